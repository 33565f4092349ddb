"""Looks at how an agent has resolved the conflicts of a held landing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from switchboard_tui.core.diff import parse_diff
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import differences

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


async def dropped_foundations(job: Job) -> list[Supervisor]:
    """The orders that it was built on, and that the person has dismissed instead of landing."""
    under = [await job.broker.ledger.find(name) for name in job.record.assignment.stands_on or ()]
    return [one for one in under if one.dismissed and one.workspace.branch and not one.landed]


async def left_undecided(job: Job, tree: str | None) -> tuple[str, ...]:
    """A conflict over a binary or deleted file has no markers, so leaving it alone looks like resolving it."""
    workspace = job.record.workspace
    if not (tree and workspace.conflicts):
        return ()
    changes = await job.in_workspace(lambda git: differences(git, workspace.conflict_tree, tree))
    touched = {printable(file.path) for file in changes}
    return tuple(path for path in workspace.conflicts if path not in touched)


async def with_dismissed_lines(job: Job, tree: str | None) -> tuple[str, ...]:
    """The agent's side of a conflict holds the work that it was built on, which would land with it."""
    workspace = job.record.workspace
    if not (tree and workspace.conflicts and (dropped := await dropped_foundations(job))):
        return ()

    def find(git: Git) -> tuple[str, ...]:
        dismissed = {
            line
            for one in dropped
            if one.saved and one.saved.commit
            for line in _added_lines(git, one, one.saved.commit)
        }
        kept = {path for path, _ in dismissed & _added_lines(git, job.record, tree)}
        return tuple(path for path in workspace.conflicts if path in kept)

    return await job.in_workspace(find)


def _added_lines(git: Git, record: Supervisor, work: str) -> set[tuple[str, str]]:
    """Each with its file. A blank line or a lone bracket is anybody's."""
    assert record.workspace.base
    diff = git.run("-c", "core.quotePath=false", "diff-tree", "-p", "-U0", record.workspace.base, work)
    return {
        (file.path, line.text.strip())
        for file in parse_diff(printable(diff))
        for line in file.lines
        if line.kind == "+" and re.search(r"\w", line.text)
    }
