"""Puts the work of earlier orders under a new workspace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.merging import apply_changes, fork_point, home_branch
from switchboard_tui.workspace.snapshot import commit_tree


class Layer(NamedTuple):
    record: Supervisor
    is_needed: bool  # by `after`. An order with which it only took turns may be left out.


def stack(git: Git, record: Supervisor, layers: Sequence[Layer]) -> tuple[str, list[str], list[str]]:
    """In a worktree where no agent has run. Returns the new base, the orders in it, and those left out."""
    head, stacked, left_out = _newest_base(git.at(record.project), record), list[str](), []
    git.run("reset", "--quiet", "--keep", head)
    for other, is_needed in layers:
        work, landed = _judged_commit(git, other), other.landed
        if landed and git.is_ancestor(landed.commit, head) and git.tree_of(landed.work) == git.tree_of(work):
            continue
        if git.is_ancestor(head, work):
            git.run("reset", "--quiet", "--keep", head := work)
        elif not git.is_ancestor(work, head):
            if conflicts := apply_changes(git, fork_point(git, other, head, work), work, other.id).names:
                git.run("reset", "--quiet", "--hard", head)
                if is_needed:
                    fix = tr(
                        "Land {stacked}, resolving that, then resume {id}.",
                        stacked=listed([*stacked, other.id]),
                        id=record.id,
                    )
                    where = tr(
                        "{stacked} in {files}",
                        stacked=listed(stacked) or tr("its base"),
                        files=listed([*map(printable, conflicts)]),
                    )
                    raise Refused(
                        tr(
                            "It cannot start on top of {id}, whose work conflicts with {where}. {fix}",
                            id=other.id,
                            where=where,
                            fix=fix,
                        )
                    )
                left_out.append(other.id)
                continue
            head = commit_tree(git, git.run("write-tree"), [head, work], f"Merge the work of {other.id}\n")
            git.run("reset", "--quiet", "--soft", head)
        stacked.append(other.id)
    return head, stacked, left_out


def _newest_base(project: Git, record: Supervisor) -> str:
    """What has landed while it waited belongs under it too."""
    base = record.workspace.base
    assert base
    branch = home_branch(project, record.workspace)
    tip = branch and project.commit_of(f"refs/heads/{branch}")
    is_pinned = record.order.base and not project.commit_of(f"refs/heads/{record.order.base}")
    return tip if tip and not is_pinned and project.is_ancestor(base, tip) else base


def _judged_commit(git: Git, record: Supervisor) -> str:
    """Exactly the files that its verdict was about."""
    assert record.result and record.result.evidence and record.result.evidence.tree and record.workspace.base
    tree, saved = record.result.evidence.tree, (record.saved and record.saved.commit) or record.workspace.base
    return (
        saved if git.tree_of(saved) == tree else commit_tree(git, tree, [saved], f"The work of {record.id}\n")
    )
