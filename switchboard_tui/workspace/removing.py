"""Removes a finished workspace, but only one whose work is safe elsewhere."""

from __future__ import annotations

import filecmp
import os
import shutil
from pathlib import Path

from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, listed
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.ignored import is_disposable
from switchboard_tui.workspace.merging import fork_point, home_branch, stranded_submodules
from switchboard_tui.workspace.snapshot import commit_tree, differences, files_in, work_tree


def why_keep(project: Git, record: Supervisor) -> str | None:
    workspace = record.workspace
    git, base = project.at(workspace.path), workspace.base
    assert base
    if (work := git.commit_of(f"refs/heads/{workspace.branch}")) is None or git.commit_of("HEAD") != work:
        return tr("it is not on its branch {branch}", branch=workspace.branch)
    if unsaved := differences(git, work, work_tree(git, workspace)):
        return tr(
            "{files} changed after its work was saved",
            files=listed([printable(file.path) for file in unsaved]),
        )
    if stranded := stranded_submodules(project, git, base, work):
        return tr("only it has the new commits in {stranded}", stranded=listed(stranded))
    onto = record.landed.onto if record.landed else home_branch(project, workspace)
    branches = (f"refs/heads/{onto}", f"{onto}@{{upstream}}") if onto else ()
    tips = filter(None, map(project.commit_of, (*branches, "HEAD")))
    if git.tree_of(work) == git.tree_of(base) or any(_holds(git, tip, record, work) for tip in tips):
        return None
    return tr(
        "{commits} on {branch}",
        commits=counted(int(git.run("rev-list", "--count", f"{base}..{work}")), "unmerged commit"),
        branch=workspace.branch,
    )


def loose_files(project: Git, record: Supervisor) -> list[str]:
    """What the branch does not hold, unless it is surely installed, cached, or a copy of the person's own."""
    workspace, git = record.workspace, project.at(record.workspace.path)
    byproducts = files_in(git, workspace.byproducts) if workspace.byproducts else []

    def is_loose(name: str) -> bool:
        ours, theirs = git.folder / name, project.folder / name
        is_copy = ours.is_file() and theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)
        return os.path.lexists(ours) and not (is_copy or is_disposable(ours))

    return [*filter(is_loose, dict.fromkeys((*workspace.copied, *git.ignored_entries(), *byproducts)))]


def remove(project: Git, record: Supervisor, loose: list[str], aside: Path) -> None:
    folder = Path(record.workspace.path)
    for name in loose:
        if os.path.lexists(folder / name):  # or it has gone with its folder
            (aside / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(folder / name, aside / name)
    # Forced, or git would refuse any that has a submodule. If it fails, no delete follows.
    project.run("worktree", "remove", "--force", str(folder))


def _holds(git: Git, tip: str, record: Supervisor, work: str) -> bool:
    """Whether the branch has the work: merged, landed by us, or squashed by someone else."""
    landed = record.landed
    if git.is_ancestor(work, tip) or (landed and landed.work == work and git.is_ancestor(landed.commit, tip)):
        return True
    fork = fork_point(git, record, tip, work)
    changed = {file.path for file in differences(git, fork, work)}
    if not changed & {file.path for file in differences(git, tip, work)}:
        return True
    squashed = commit_tree(git, git.tree_of(work), [fork], "The work as one change")
    return git.run("cherry", tip, squashed, fork).startswith("-")
