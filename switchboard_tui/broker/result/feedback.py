"""What the person sends back about finished work: failures, findings, a held landing, or comments on its diff."""

from __future__ import annotations

import os

from msgspec import structs

from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result import repair
from switchboard_tui.broker.result.conflicts import dropped_foundations
from switchboard_tui.broker.window import closing, steering
from switchboard_tui.core.diff import Comment
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.landing import HeldBack
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.prompt import catch_up_prompt, comments_prompt, findings_prompt, repair_prompt
from switchboard_tui.core.verdict import Result
from switchboard_tui.workspace import merging
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.saving import private_refs
from switchboard_tui.workspace.snapshot import work_tree

_MOST_COMMENTS = 200


async def send_back(job: Job) -> None:
    record = job.record
    await job.rest()
    await job.drift.refresh()
    spent = await repair.rounds_spent(job.broker, record)
    if not record.is_final and (record.turn != "none" or job.courier.has_pending):
        raise Refused(tr("{id} is at work. Wait for its verdict.", id=record.id))
    if held := record.held_back:
        await _catch_up(job, held)
        return
    result, findings = record.result, record.findings
    if findings and findings.is_open:
        reason, text = (
            tr("the findings of {reviewer}", reviewer=findings.reviewer),
            findings_prompt(findings, spent + 1),
        )
    elif result and result.evidence and record.faults:
        reason, text = result.reason, repair_prompt(result.evidence, spent + 1)
    else:
        raise Refused(
            tr("{id} has nothing to repair. Run its checks again, or send it a message.", id=record.id)
        )
    if spent >= REPAIR_ROUNDS:
        raise repair.exhaust(job, result or Result("BLOCKED", reason))
    record.set_aside()
    repair.spend(job, spent, reason)
    await steering.send(job, text, leads=False)


def set_aside(job: Job) -> None:
    record = job.record
    record.set_aside()
    record.attention = record.result.attention if record.result and not record.is_final else None
    job.log(Kind.ANSWERED, tr("set aside by you"))


async def _catch_up(job: Job, held: HeldBack) -> None:
    """Merges the branch into the workspace. That costs no repair round: the work was not at fault."""
    record, workspace = job.record, job.record.workspace
    if not os.path.isdir(workspace.path):
        raise Refused(
            tr(
                "The workspace {path} is gone. Resume {id}, which makes it again.",
                path=workspace.path,
                id=record.id,
            )
        )

    explanations: list[str] = []

    def merge(git: Git) -> bool:
        tip, work = (
            git.run("rev-parse", "--verify", f"refs/heads/{name}") for name in (held.onto, workspace.branch)
        )
        fork = merging.fork_point(git, record, tip, work)
        if has_moved := git.tree_of(fork) != git.tree_of(tip):
            conflicts = merging.apply_changes(git, fork, tip, held.onto)
            explanations.extend(conflicts.explanations)
            git.run("reset", "--quiet")  # an agent's sandbox may keep it from marking them resolved
            workspace.conflicts, workspace.conflict_tree = (
                tuple(map(printable, conflicts.paths)),
                work_tree(git, workspace),
            )
            git.run("update-ref", f"{private_refs(record)}/conflicts", workspace.conflict_tree)
            workspace.squash_only |= not git.is_ancestor(fork, tip)
            workspace.base, workspace.base_name, record.baseline = tip, held.onto, ()
        return has_moved

    async def bring_up_to_date() -> bool:
        await closing.save(job)
        if record.saved and record.saved.error:
            raise Refused(
                tr("The work cannot be saved, so nothing was merged. {error}", error=record.saved.error)
            )
        record.held_back = None
        try:
            return await job.in_workspace(merge)
        except Refused:
            record.held_back = held
            raise

    dropped = await dropped_foundations(job)
    has_moved = await job.attend(bring_up_to_date)
    record.result, record.overlaps = None, {}  # those that still hold are found again
    await steering.send(job, catch_up_prompt(held, explanations, dropped, has_moved=has_moved), leads=False)


def add_comment(job: Job, comment: Comment) -> None:
    record = job.record
    kept = [old for old in record.comments if (old.path, old.line) != (comment.path, comment.line)]
    if comment.text.strip():
        kept.append(structs.replace(comment, text=steering.checked_text(comment.text)))
        if len(kept) > _MOST_COMMENTS:
            raise Refused(
                tr("{most_comments} comments are waiting. Send those first.", most_comments=_MOST_COMMENTS)
            )
        steering.checked_text(comments_prompt(kept))
    record.comments = kept
    job.save()


async def send_comments(job: Job) -> None:
    record, comments = job.record, job.record.comments
    if not comments:
        raise Refused(tr("{id} has no comments to send. Write them in its diff.", id=record.id))
    record.comments = []
    try:
        await steering.send(job, comments_prompt(comments))
    except Refused:
        record.comments = comments
        raise
