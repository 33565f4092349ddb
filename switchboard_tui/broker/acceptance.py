"""Gathers the evidence for a verdict by running the order's checks ourselves."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from functools import partial
from glob import glob
from typing import TYPE_CHECKING

from msgspec import structs, to_builtins

from switchboard_tui.broker import closing
from switchboard_tui.broker.commands import run_command
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed, one_line
from switchboard_tui.core.verdict import CheckRun, Evidence, Result, failures, judge
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import differences, new_repositories, with_byproducts, work_tree

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


def check(job: Job) -> None:
    async def run() -> None:
        result = await collect(job)
        job.move(job.tracker.state)
        announce(job, result)
        job.phase = None
        closing.close_if_passed(job)

    job.move(State.CHECKING)
    job.begin(run)


def abandon(job: Job) -> None:
    """The agent took up work again, so the files are moving."""
    if job.phase:
        job.phase.cancel()


def announce(job: Job, result: Result) -> None:
    record = job.record
    record.result, job.was_reopened = result, False
    if record.attention is None or record.attention.kind in ("verdict", "error"):
        record.attention = (
            Attention("verdict", result.reason) if result.verdict in ("PARTIAL", "BLOCKED") else None
        )
    tree = result.evidence and result.evidence.tree
    job.log(
        Kind.VERDICT, f"{result.label}: {result.reason}", verdict=result.verdict, tree=tree, claim=record.claim
    )


async def current_tree(job: Job) -> str | None:
    workspace = job.record.workspace
    if not os.path.isdir(workspace.path):
        raise Refused(f"The workspace {workspace.path} is gone. Resuming makes it again from its branch.")
    return await job.in_workspace(lambda git: work_tree(git, workspace)) if workspace.in_git else None


async def is_current(job: Job) -> bool:
    """Whether the verdict is about the files as they are now."""
    result = job.record.result
    return result is not None and (result.evidence is None or result.evidence.tree == await current_tree(job))


async def collect(job: Job) -> Result:
    try:
        evidence = await _gather(job)
        await count_tokens(job)
        if (crossing := job.record.crossing) and crossing.certain:
            return Result("BLOCKED", crossing.summary, evidence)
        return judge(job.record.order, evidence)
    except Refused as error:
        return Result("BLOCKED", f"the result cannot be checked. {error}")
    finally:
        job.show_activity("")


async def count_tokens(job: Job) -> None:
    if (conversation := job.record.conversation) and conversation.transcript:
        with suppress(LookupError, TypeError):  # a version whose transcript has another form
            job.record.usage = await asyncio.to_thread(job.adapter.read_usage, conversation) or job.record.usage


async def accept(job: Job) -> None:
    """The person's sign-off stands for what no command can show. It never outweighs a failed check."""
    record = job.record
    if record.crossing:
        raise Refused(
            f"{record.crossing.summary}. First run `switchboard approve {record.id}` to allow that, or `deny` to revert it."
        )
    if not (record.result and (evidence := record.result.evidence)):
        raise Refused(f"{record.id} has no result to accept. Run `switchboard verify {record.id}` first.")
    if not await is_current(job):
        raise Refused(
            f"The files have changed since the checks ran. Run `switchboard verify {record.id}` again."
        )
    if found := failures(evidence):
        raise Refused(f"{record.id} cannot be accepted while this fails: {found[0]}. Send the agent a message.")
    announce(job, judge(record.order, structs.replace(evidence, confirmed=True)))


async def _gather(job: Job) -> Evidence:
    record, workspace = job.record, job.record.workspace
    tree = await job.sentry.look() or await current_tree(job)
    if record.crossing and record.crossing.certain:
        return Evidence(tree=tree, crossed=record.crossing.summary)
    before_checks = tree
    # A verdict is about one tree. If the checks themselves change the work, they run once more on the result.
    for is_second_run in (False, True):
        runs = await _run_checks(job)
        after = await current_tree(job) if runs else tree
        moved = after != tree
        if moved and tree and after and job.tracker.state == State.IDLE:  # or new files may be the agent's
            moved = not await job.in_workspace(
                partial(_set_byproducts_aside, record, tree, after, is_second_run)
            )
            after = await current_tree(job)
        tree = after
        if not moved:
            break
    await job.sentry.look()
    if before_checks and tree and tree != before_checks and not record.crossing:
        await _note_guarded_changes(job, before_checks, tree)
    base_tree = (
        await job.in_workspace(lambda git: git.run("rev-parse", f"{workspace.base}^{{tree}}")) if tree else None
    )
    return Evidence(
        tree=tree,
        checks=runs,
        changed=tree != base_tree if tree else None,
        missing=tuple(path for path in record.order.deliverables if not _delivered(workspace.path, path)),
        missing_from_branch=await job.in_workspace(partial(_missing_from_branch, record, tree))
        if tree and workspace.branch
        else (),
        moved_during_checks=moved,
        crossed=record.crossing.summary if record.crossing else "",
    )


async def _run_checks(job: Job) -> tuple[CheckRun, ...]:
    commands, limit = job.record.order.checks, job.broker.settings.check_timeout
    runs = []
    for number, command in enumerate(commands, 1):
        job.show_activity(f"check {number} of {len(commands)}: {one_line(command)}", limit)
        runs.append(run := await run_command(command, job.record.workspace.path, job.marked_environment, limit))
        job.log(Kind.CHECK, run.summary, **to_builtins(run))
    return tuple(runs)


def _set_byproducts_aside(record: Supervisor, before: str, after: str, is_second_run: bool, git: Git) -> bool:
    """Files that the checks create, or rewrite on every run, are not the work. Returns whether that was all."""
    workspace = record.workspace
    assert workspace.base
    changes = differences(git, before, after)
    new = (
        {file.path for file in differences(git, workspace.base, after) if file.status == "A"}
        if is_second_run
        else set()
    )
    wanted = tuple(os.path.normpath(path) + "/" for path in record.order.deliverables)
    byproducts = [
        file
        for file in changes
        if (file.status == "A" or file.path in new) and not f"{file.path}/".startswith(wanted)
    ]
    workspace.byproducts = with_byproducts(git, workspace.byproducts, byproducts)
    return len(byproducts) == len(changes)


async def _note_guarded_changes(job: Job, before: str, after: str) -> None:
    changes = await job.in_workspace(lambda git: differences(git, before, after))
    if guarded := [printable(file.path) for file in changes if job.guard.paths.line_for(file.path)]:
        job.note(f"The checks changed what a red line guards, and that is part of the work: {listed(guarded)}")


def _missing_from_branch(record: Supervisor, tree: str, git: Git) -> tuple[str, ...]:
    """What the checks saw in the workspace, and git does not hold."""
    workspace = record.workspace
    assert workspace.base
    found = [f"{path} (a repository of its own)" for path in new_repositories(git, workspace.base, tree)]
    for deliverable in record.order.deliverables:
        paths = set(_delivered(workspace.path, deliverable))
        if paths and git.ignored(paths) == paths:
            found.append(f"{deliverable} (git ignores it)")
    return tuple(map(printable, found))


def _delivered(folder: str, deliverable: str) -> list[str]:
    if os.path.exists(os.path.join(folder, deliverable)):
        return [deliverable]
    return glob(deliverable, root_dir=folder, recursive=True)
