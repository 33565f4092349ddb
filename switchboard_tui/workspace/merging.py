"""The git work of landing. Only `advance` touches what is the person's."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.supervisor import Supervisor, Workspace
from switchboard_tui.core.text import listed
from switchboard_tui.workspace.git import Git, GitError, printable
from switchboard_tui.workspace.project import uncommitted
from switchboard_tui.workspace.snapshot import GITLINK, Difference, commit_tree, differences

CARRIED = phrase(" with your uncommitted changes")  # ends the name of such a base


class Conflicts(NamedTuple):
    paths: list[str]
    explanations: list[str]  # git's own

    @property
    def names(self) -> list[str]:
        """Git moves a file that clashes with a folder to `NAME~SIDE`."""
        return [*dict.fromkeys(re.sub(r"~(HEAD|[0-9a-f]{7,} \(.*)$", "", path) for path in self.paths)]


def home_branch(project: Git, workspace: Workspace) -> str | None:
    """The branch that the work started from or, if that was a bare commit, the person's own where it holds it."""
    name = workspace.base_name.removesuffix(CARRIED)
    names = [name, name.partition("/")[2]] if project.commit_of(f"refs/remotes/{name}") else [name]
    if found := next(
        (name for name in names if project.ask("show-ref", "--verify", f"refs/heads/{name}")), None
    ):
        return found
    current = project.ask("symbolic-ref", "--quiet", "HEAD")
    return (
        current.removeprefix("refs/heads/")
        if current and project.is_ancestor(workspace.base or "", current)
        else None
    )


def fork_point(git: Git, record: Supervisor, tip: str, work: str) -> str:
    """What the work is measured from. What was carried in, or has landed already, lies before it."""
    start, landed = record.workspace.base or work, record.landed
    if landed and git.is_ancestor(landed.commit, tip) and git.is_ancestor(start, landed.work):
        start = landed.work
    shared = git.ask("merge-base", tip, work)
    return shared if shared and git.is_ancestor(start, shared) else start


def apply_changes(git: Git, old: str, new: str, label: str) -> Conflicts:
    """Merges the changes from `old` to `new` into a clean checkout."""
    change = commit_tree(git, git.tree_of(new), [old], label)
    done = git.attempt("-c", "rerere.enabled=false", "cherry-pick", "--no-commit", change)
    conflicts = git.names("diff", "-z", "--name-only", "--diff-filter=U")
    if done.returncode and not conflicts:
        raise Refused(
            tr(
                "git could not merge in {folder}: {said}",
                folder=git.folder,
                said=done.stderr.decode(errors="replace").strip(),
            )
        )
    said = [line for line in done.stdout.decode(errors="replace").splitlines() if line.startswith("CONFLICT")]
    return Conflicts(conflicts, said)


def with_markers(folder: str, paths: tuple[str, ...]) -> tuple[str, ...]:
    files = {path: Path(folder, path) for path in paths}
    return tuple(
        path for path, file in files.items() if file.is_file() and b"\n<<<<<<< " in b"\n" + file.read_bytes()
    )


def stranded_submodules(project: Git, workspace: Git, old: str, new: str) -> list[str]:
    """Those at a commit that exists only in the workspace."""

    def is_elsewhere(file: Difference) -> bool:
        theirs, ours = project.at(file.path), workspace.at(file.path)
        return bool(
            ((theirs.folder / ".git").exists() and theirs.commit_of(file.blob))
            or ((ours.folder / ".git").exists() and ours.ask("branch", "--remotes", "--contains", file.blob))
        )

    return [
        printable(file.path)
        for file in differences(project, old, new)
        if file.mode == GITLINK and not is_elsewhere(file)
    ]


def checkout_of(project: Git, branch: str) -> Git | None:
    folder = ""
    for line in project.names("worktree", "list", "--porcelain", "-z"):
        if line.startswith("worktree "):
            folder = line.removeprefix("worktree ")
        elif line == f"branch refs/heads/{branch}":
            return project.at(folder)
    return None


def refuse_overlap(project: Git, branch: str, changed: Sequence[str], added: Sequence[str] = ()) -> None:
    """The person's uncommitted work is never touched. That goes for files that git ignores, too."""
    if (checkout := checkout_of(project, branch)) is None:
        return
    theirs = {
        *uncommitted(checkout, every_file=True),
        *(path for path in added if os.path.isfile(checkout.folder / path)),
    }
    overlap = [printable(path) for path in changed if path in theirs]
    if overlap:
        raise Refused(
            tr(
                "Nothing landed: your uncommitted work in {folder} touches {overlap} too. Commit or stash that, then land again.",
                folder=checkout.folder,
                overlap=listed(overlap),
            )
        )


def refuse_overlapping_move(project: Git, branch: str, old: str, new: str) -> None:
    files = differences(project, old, new)
    refuse_overlap(
        project, branch, [file.path for file in files], [file.path for file in files if file.status == "A"]
    )


def advance(project: Git, branch: str, old: str, new: str) -> bool:
    """Fast-forwards the branch, and its checkout with it. False when it has moved on from `old` meanwhile."""
    if project.commit_of(f"refs/heads/{branch}") != old:
        return False
    refuse_overlapping_move(project, branch, old, new)
    try:
        if checkout := checkout_of(project, branch):
            checkout.run(
                "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", new
            )
        else:  # unlike update-ref, this refuses a branch that is being rebased
            project.run("branch", "--force", "--no-track", branch, new)
    except GitError as error:
        raise Refused(
            tr(
                "Nothing landed, because {branch} could not move. {error}. Clear that, then land again.",
                branch=branch,
                error=error,
            )
        ) from None
    return True
