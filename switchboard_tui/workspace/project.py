"""The person's own checkout. It is only ever read."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import from_home, one_line
from switchboard_tui.workspace.git import Git, printable

_MAX_WALKED_FILES = 50_000


class Project(Struct, frozen=True):
    root: str
    in_git: bool
    head: str | None = None
    branch: str = ""


def find_project(git: Git) -> Project:
    if not git.folder.is_dir():
        raise Refused(tr("The folder {folder} is gone. Change to your project's folder.", folder=git.folder))
    done = git.attempt("rev-parse", "--show-toplevel", "HEAD", "--abbrev-ref", "HEAD")
    said = done.stderr.decode(errors="replace")
    lines = os.fsdecode(done.stdout).splitlines()
    if done.returncode == 0:
        return Project(
            "\n".join(lines[:-2]), True, lines[-2], lines[-2][:7] if lines[-1] == "HEAD" else lines[-1]
        )
    if lines:  # no commit yet
        return Project(lines[0], True, None, git.ask("symbolic-ref", "--short", "HEAD") or "")
    if "not a git repository (or any" in said:
        return Project(str(git.folder.resolve()), False)
    if "must be run in a work tree" in said:
        raise Refused(
            tr(
                "{folder} is git's own storage, with no files checked out. Change to a checkout.",
                folder=git.folder,
            )
        )
    raise Refused(tr("git cannot open {folder}: {said}", folder=git.folder, said=one_line(said, 600)))


def resolve_base(git: Git, project: Project, base: str) -> str:
    """The commit for a new worktree, or a refusal."""
    in_place = tr('or set workspace to "in-place"')
    if not project.in_git:
        raise BadInput(
            Problem(
                "workspace",
                tr(
                    "{root} is no git repository. Run `git init` and commit, {in_place}.",
                    root=project.root,
                    in_place=in_place,
                ),
            )
        )
    if base:
        if commit := git.commit_of(base):
            return commit
        raise BadInput(
            Problem(
                "base",
                tr("this repository has no branch or commit called {base}. See `git branch -a`.", base=base),
            )
        )
    if project.head is None:
        raise BadInput(
            Problem(
                "workspace",
                tr(
                    "a worktree needs a first commit, and there is none. Commit once, {in_place}.",
                    in_place=in_place,
                ),
            )
        )
    return project.head


def uncommitted(git: Git, *, every_file: bool = False) -> list[str]:
    untracked = "all" if every_file else "normal"
    return [entry[3:] for entry in git.names("status", "--porcelain", "-z", "--no-renames", f"-u{untracked}")]


def uncommitted_names(git: Git, copied: tuple[str, ...]) -> list[str]:
    """What the person has changed and a new worktree would lack."""
    roots = {name.split("/")[0] + "/" for name in copied}
    return [printable(name) for name in uncommitted(git) if name not in {*copied, *roots, ".switchboard.toml"}]


def last_change(git: Git, *, in_git: bool) -> float:
    """When work in the folder last changed, in wall time."""
    paths: list[Path] = []
    latest = 0.0
    if in_git:
        paths = [git.folder / name for name in uncommitted(git, every_file=True)]
        if log := git.ask("rev-parse", "--git-path", "logs/HEAD"):
            paths.append(git.folder / log)
    else:
        for parent, _, names in os.walk(git.folder):
            paths += [Path(parent, name) for name in names]
            if len(paths) > _MAX_WALKED_FILES:
                break
    for path in paths:
        with suppress(OSError):
            latest = max(latest, path.lstat().st_mtime)
    return latest


def paths_beginning(git: Git, start: str) -> list[str]:
    """In the project, unless `start` leads from elsewhere. A folder ends in a slash."""
    folder, slash, stem = start.rpartition("/")
    place = Path(find_project(git).root, from_home(folder + slash, git.environment))
    with suppress(OSError, ValueError), os.scandir(place) as entries:
        names = (
            one.name + "/" * one.is_dir() for one in entries if one.name.startswith(stem) and one.name != ".git"
        )
        return sorted(
            folder + slash + printable(name) for name in islice(names, 1000) if stem or name[0] != "."
        )
    return []
