"""Gathers the evidence for a verdict by running the order's checks ourselves."""

from __future__ import annotations

import asyncio
import os
from contextlib import nullcontext
from functools import partial
from glob import glob
from typing import TYPE_CHECKING

from switchboard_tui.broker.result import conflicts, tampering
from switchboard_tui.broker.result.checks import run_checks, slot
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed
from switchboard_tui.core.verdict import Evidence
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.merging import with_markers
from switchboard_tui.workspace.project import last_change
from switchboard_tui.workspace.snapshot import differences, new_repositories, with_files, work_tree

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


async def current_tree(job: Job) -> str | None:
    workspace = job.record.workspace
    if not os.path.isdir(workspace.path):
        raise Refused(
            tr("The workspace {path} is gone. Resuming makes it again from its branch.", path=workspace.path)
        )
    return await job.in_workspace(lambda git: work_tree(git, workspace)) if workspace.in_git else None


async def gather(job: Job) -> Evidence:
    job.baseline.interrupt()
    async with slot(job) if job.record.order.checks else nullcontext():
        return await tampering.examine(job, await _check_workspace(job))


async def _check_workspace(job: Job) -> Evidence:
    record, workspace = job.record, job.record.workspace
    tree = await job.sentry.look() or await current_tree(job)
    if record.crossing and record.crossing.certain:
        return Evidence(tree=tree, crossed=record.crossing.summary)
    before_checks, changed = tree, None
    if not workspace.in_git:  # where only the files' times can tell
        changed = await job.in_workspace(partial(last_change, in_git=False)) > workspace.ready_at
    # A verdict is about one tree. If the checks themselves change the work, they run once more on the result.
    for is_second_run in (False, True):
        looking = asyncio.ensure_future(asyncio.to_thread(job.background_tasks))
        runs = await run_checks(job, record.order.checks, job.place)
        # Otherwise new files may be the agent's. What changes again in a second run is the checks' own.
        is_at_rest = job.tracker.state == State.IDLE and (is_second_run or not await looking)
        after = await current_tree(job) if runs else tree
        moved = after != tree
        if moved and tree and after and is_at_rest:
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
    if tree and (base := workspace.base):
        changes = await job.in_workspace(lambda git: differences(git, base, tree))
        job.drift.compare({printable(file.path) for file in changes})
        changed = bool(changes)
    return Evidence(
        tree=tree,
        checks=runs,
        changed=changed,
        unmerged=await asyncio.to_thread(with_markers, workspace.path, workspace.conflicts),
        missing=tuple(path for path in record.order.deliverables if not _delivered(workspace.path, path)),
        missing_from_branch=await job.in_workspace(partial(_missing_from_branch, record, tree))
        if tree and workspace.branch
        else (),
        undecided=await conflicts.left_undecided(job, tree),
        revived=await conflicts.with_dismissed_lines(job, tree),
        moved_during_checks=moved,
        crossed=record.crossing.summary if record.crossing else "",
    )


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
    workspace.byproducts = with_files(git, workspace.byproducts, byproducts)
    return len(byproducts) == len(changes)


async def _note_guarded_changes(job: Job, before: str, after: str) -> None:
    changes = await job.in_workspace(lambda git: differences(git, before, after))
    if guarded := [printable(file.path) for file in changes if job.guard.paths.line_for(file.path)]:
        job.note(
            tr(
                "The checks changed what a red line guards, and that is part of the work: {guarded}",
                guarded=listed(guarded),
            )
        )


def _missing_from_branch(record: Supervisor, tree: str, git: Git) -> tuple[str, ...]:
    """What the checks saw in the workspace, and git does not hold."""
    workspace = record.workspace
    assert workspace.base
    found = [
        tr("{path} (a repository of its own)", path=path)
        for path in new_repositories(git, workspace.base, tree)
    ]
    for deliverable in record.order.deliverables:
        paths = set(_delivered(workspace.path, deliverable))
        if paths and git.ignored(paths) == paths:
            found.append(tr("{deliverable} (git ignores it)", deliverable=deliverable))
    return tuple(map(printable, found))


def _delivered(folder: str, deliverable: str) -> list[str]:
    if os.path.exists(os.path.join(folder, deliverable)):
        return [deliverable]
    return glob(deliverable, root_dir=folder, recursive=True)
