"""Makes the worktree that an order runs in."""

from __future__ import annotations

import re
import shutil
import unicodedata
from collections import defaultdict
from itertools import count
from pathlib import Path
from threading import Lock

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.workspace.git import Git, GitError

AGENT_FILES = (
    "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".mcp.json",
    ".claude/CLAUDE.md", ".claude/settings.json", ".claude/settings.local.json", ".claude/agents", ".claude/commands",
    ".claude/hooks", ".claude/rules", ".claude/skills", ".codex/config.toml", ".gemini/settings.json",
)  # fmt: skip
"""Instructions and settings that people often keep untracked, and that an agent works badly without."""

# While git registers one worktree, it can fail on another's half-written record.
_registering: defaultdict[Path, Lock] = defaultdict(Lock)


def branch_name(supervisor_id: str, title: str, branches: list[str]) -> str:
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join([supervisor_id, *re.findall("[a-z0-9]+", letters)[:5]])[:40].rstrip("-")
    taken = {branch.lower() for branch in branches}
    stem = f"switchboard{'-' if 'switchboard' in taken else '/'}{slug}"  # a branch cannot also be a folder
    names = (stem if attempt == 1 else f"{stem}-{attempt}" for attempt in count(1))
    return next(name for name in names if not any(f"{other}/".startswith(f"{name}/") for other in taken))


def our_branches(git: Git) -> list[str]:
    return git.run(
        "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/switchboard", "refs/heads/switchboard-*"
    ).split()


def add_worktree(project: Git, path: Path, branch: str, base: str) -> None:
    """Makes the branch and its worktree, or leaves neither. A branch that exists is checked out as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    add = ("-c", "checkout.workers=0", "worktree", "add", "--quiet")  # a worker for each core
    is_new = project.commit_of(f"refs/heads/{branch}") is None
    try:
        with _registering[project.folder]:
            if is_new:
                project.run(*add, "--no-track", "-b", branch, str(path), base)
            else:  # forced, because git still lists a worktree whose folder was deleted by hand
                project.run(*add, "--force", str(path), branch)
    except GitError:
        discard_worktree(project, path, branch if is_new else None, base)
        raise


def add_checkout(project: Git, path: Path, commit: str) -> None:
    """A worktree on no branch."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _registering[project.folder]:
        project.run("worktree", "add", "--quiet", "--detach", "--no-checkout", str(path), commit)
    project.at(path).run("-c", "checkout.workers=0", "reset", "--hard", "--quiet", "--no-recurse-submodules")


def discard_worktree(project: Git, path: Path, branch: str | None, base: str) -> None:
    """Only for a worktree in which no agent has run. The branch goes only if it is still at `base`."""
    shutil.rmtree(path, ignore_errors=True)
    with _registering[project.folder]:
        project.ask("worktree", "remove", "--force", "--force", str(path))
    if branch:
        project.ask("update-ref", "-d", f"refs/heads/{branch}", base)


def files_to_copy(project: Git, patterns: tuple[str, ...]) -> tuple[str, ...]:
    """The untracked files and folders that the patterns name."""
    patterns = tuple(pattern.removeprefix("./").rstrip("/") for pattern in (*patterns, *AGENT_FILES))
    found = {
        str(path.relative_to(project.folder))
        for pattern in patterns
        for path in (
            [project.folder / pattern] if (project.folder / pattern).exists() else project.folder.glob(pattern)
        )
    }
    if not found:
        return ()
    literal = project.using(GIT_LITERAL_PATHSPECS="1")
    untracked = [
        name.rstrip("/") for name in literal.names("ls-files", "-z", "--others", "--directory", "--", *found)
    ]
    # For a file in a wholly untracked folder, git may name the folder instead.
    return tuple(sorted({name if _within(name, found) else path for name in untracked for path in found
                         if _within(name, {path}) or _within(path, {name})}))  # fmt: skip


def copy_files(project: Path, workspace: Path, names: tuple[str, ...]) -> None:
    for name in names:
        source, copy = project / name, workspace / name
        if not copy.parent.resolve().is_relative_to(workspace.resolve()):
            raise Refused(
                tr(
                    "{name} lies behind a link that leaves the workspace. Take it off the `copy` list.",
                    name=name,
                )
            )
        if copy.exists() or copy.is_symlink():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, copy, symlinks=True)
        else:
            shutil.copy2(source, copy)


def add_submodules(project: Git, workspace: Git) -> None:
    """Clones each submodule from the person's own copy where there is one, which needs no network."""
    if not (workspace.folder / ".gitmodules").exists():
        return
    entries = (
        workspace.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$") or ""
    )
    for key, _, path in (entry.partition("\n") for entry in entries.split("\0")[:-1]):
        name = key.removesuffix(".path")
        if not workspace.run("ls-files", "--stage", "--", path).startswith("160000"):
            continue
        update = ("submodule", "update", "--checkout", "--", path)
        own_copy = project.at(path)
        local = (
            "-c",
            "protocol.file.allow=always",
            "-c",
            f"{name}.url={own_copy.folder}",
            "-c",
            f"{name}.active=true",
        )
        if (own_copy.folder / ".git").exists() and workspace.ask(*local, *update) is not None:
            if origin := own_copy.ask("config", "remote.origin.url"):
                workspace.at(path).run("config", "remote.origin.url", origin)
        else:
            workspace.run(*update[:2], "--init", *update[2:])
        add_submodules(own_copy, workspace.at(path))


def _within(path: str, folders: set[str]) -> bool:
    return any(path == folder or path.startswith(folder + "/") for folder in folders)
