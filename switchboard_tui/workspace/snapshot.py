"""Reads a folder's files into git as a tree, without touching its index, its HEAD or any file."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Workspace
from switchboard_tui.workspace.git import Git, GitError, printable

GITLINK = "160000"
_NO_BYTECODE = ":(exclude,glob)**/__pycache__/**\0"  # unlike most caches, it does not ignore itself
_PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
_LARGE_INDEX_BYTES = 300_000
_OUR_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Switchboard"), ("EMAIL", "switchboard@localhost"))
}


class Difference(Struct, frozen=True):
    status: str
    mode: str
    blob: str
    path: str


def work_tree(git: Git, workspace: Workspace) -> str:
    """The work as it stands: every file that git does not ignore, less what we or our checks put there."""
    return snapshot(git, workspace.copied, workspace.byproducts, workspace.base)


def touched_files(git: Git, workspace: Workspace) -> set[str]:
    """The names alone, which writes nothing into git's store."""
    names = {*git.names("diff", "-z", "--name-only", "--no-renames", workspace.base or "HEAD", "--")}
    names.update(git.names("ls-files", "-z", "--others", "--exclude-standard", "--exclude=__pycache__"))
    names.difference_update(files_in(git, workspace.byproducts) if workspace.byproducts else ())
    copied = tuple(f"{name}/" for name in workspace.copied)
    return {printable(name) for name in names if not f"{name}/".startswith(copied)}


def files_in(git: Git, tree: str) -> list[str]:
    return git.names("ls-tree", "-r", "-z", "--name-only", tree)


def snapshot(
    git: Git, excluded: tuple[str, ...] = (), byproducts: str | None = None, base: str | None = None
) -> str:
    with _scratch_index(git, copy=True) as scratch:
        _look_at_every_file(scratch)
        _add_everything(scratch, excluded)
        staged = scratch.run("ls-files", "-z", "--stage")
        entries = staged.split("\0")[:-1] if byproducts or excluded or f"{GITLINK} " in staged else []
        unwanted = (
            set(
                scratch.names(
                    "ls-tree", "-r", "-z", "--format=%(objectmode) %(objectname) 0%x09%(path)", byproducts
                )
            )
            if byproducts
            else set()
        )
        inside = tuple(f"{name}/" for name in excluded)
        updates = []
        for entry in entries:
            fields, _, path = entry.partition("\t")
            # The agent may have staged a copied file itself.
            if entry in unwanted or (
                f"{path}/".startswith(inside) and not git.ask("ls-tree", base or "HEAD", "--", path)
            ):
                updates.append(f"0 {'0' * len(fields.split()[1])}\t{path}\0")
            elif fields.startswith(GITLINK) and (git.folder / path / ".git").exists():
                updates.append(f"{GITLINK} {_nested_commit(git.at(path))}\t{path}\0")
        if updates:
            scratch.run("update-index", "-z", "--index-info", input="".join(updates))
        return scratch.run("write-tree")


def differences(git: Git, old: str, new: str) -> list[Difference]:
    fields = git.names("diff-tree", "-r", "-z", "--no-renames", "--raw", old, new)
    rows = ((header.split(), path) for header, path in zip(fields[::2], fields[1::2], strict=True))
    return [Difference(status, mode, blob, path) for (_, mode, _, blob, status), path in rows]


def new_repositories(git: Git, base: str, tree: str) -> list[str]:
    """Those made inside the work that are no submodule. A merge would bring each as an empty folder."""
    added = [file.path for file in differences(git, base, tree) if (file.status, file.mode) == ("A", GITLINK)]
    listing = added and git.ask("config", "-z", "--blob", f"{tree}:.gitmodules", "--get-regexp", r"\.path$")
    declared = {entry.partition("\n")[2] for entry in (listing or "").split("\0")}
    return [path for path in added if path not in declared]


def with_files(git: Git, tree: str | None, files: list[Difference]) -> str | None:
    """The tree with these differences applied."""
    if not files:
        return tree
    with _scratch_index(git, copy=False) as scratch:
        if tree:
            scratch.run("read-tree", tree)
        lines = "".join(f"{file.mode} {file.blob}\t{file.path}\0" for file in files)
        scratch.run("update-index", "-z", "--index-info", input=lines)
        return scratch.run("write-tree")


def check_out(git: Git, tree: str, paths: list[str]) -> None:
    """Writes these files as they are in `tree`, and leaves the index alone."""
    with _scratch_index(git, copy=False) as scratch:
        scratch.run("read-tree", tree)
        scratch.run("checkout-index", "--force", "-z", "--stdin", input="".join(f"{path}\0" for path in paths))


def commit_tree(git: Git, tree: str, parents: list[str], message: str, *, sign: bool = False) -> str:
    """Runs no hook and, unless told to, asks for no signature: saving work must not fail or wait."""
    has_identity = git.ask("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT") is not None
    author = git if has_identity else git.using(**_OUR_IDENTITY)
    return author.run(
        "commit-tree",
        "-S" if sign else "--no-gpg-sign",
        tree,
        *(f"-p{parent}" for parent in parents),
        input=message,
    )


def _nested_commit(git: Git) -> str:
    """A commit for a submodule or nested repository as it stands. The same files give the same commit."""
    head, tree = git.commit_of("HEAD"), snapshot(git)
    if head and tree == git.run("rev-parse", "HEAD^{tree}"):
        return head
    when = git.run("log", "-1", "--no-show-signature", "--format=%ct") if head else "1000000000"
    dated = git.using(GIT_AUTHOR_DATE=f"@{when} +0000", GIT_COMMITTER_DATE=f"@{when} +0000")
    commit = commit_tree(dated, tree, [head] if head else [], "Uncommitted work, saved by Switchboard")
    git.run("update-ref", f"refs/switchboard/saved/{commit[:12]}", commit)
    return commit


def _look_at_every_file(scratch: Git) -> None:
    """A file that is flagged as unchanged would hide its edits. One left out by a sparse checkout stays flagged."""
    flagged = [entry[2:] for entry in scratch.names("ls-files", "-z", "-v") if entry[0] in "hsS"]
    if present := "".join(f"{path}\0" for path in flagged if os.path.lexists(scratch.folder / path)):
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            scratch.run("update-index", flag, "-z", "--stdin", input=present)


def _add_everything(scratch: Git, excluded: tuple[str, ...]) -> None:
    # Exclusion keeps a secret such as .env out of git's object store altogether.
    pathspec = "".join([".\0", _NO_BYTECODE, *(f":(exclude,literal){name}\0" for name in excluded)])
    options = ("-c", "core.safecrlf=false", *_PLAIN_INDEX)
    add = (
        *options,
        "add",
        "--all",
        "--sparse",
        "--ignore-errors",
        "--pathspec-from-file=-",
        "--pathspec-file-nul",
    )
    done = scratch.attempt(*add, input=pathspec)
    errors = [line for line in os.fsdecode(done.stderr).splitlines() if line.startswith(("error:", "fatal:"))]
    unborn = [
        line.removeprefix("error: '").removesuffix("/' does not have a commit checked out") for line in errors
    ]
    if nested := [path for path in unborn if (scratch.folder / path / ".git").is_dir()]:
        plain = Git(scratch.folder, {k: v for k, v in scratch.environment.items() if k != "GIT_INDEX_FILE"})
        lines = "".join(f"{GITLINK} {_nested_commit(plain.at(path))}\t{path}\0" for path in nested)
        scratch.run("update-index", "-z", "--index-info", input=lines)
    if errors := [line for line in errors if not any(f"'{path}/'" in line for path in nested)]:
        raise GitError(
            tr(
                "git cannot read the files in {folder}: {errors}",
                folder=scratch.folder,
                errors=" ".join(errors[:3]),
            )
        )


def settle_index(git: Git) -> None:
    """Git rereads every file that is as new as the index, which after a checkout may be most of them.

    Refreshing the index ends that, but takes a lock that the agent may need. So we refresh a copy of our own.
    """
    index = git.folder / git.run("rev-parse", "--git-path", "index")
    if index.stat().st_size > _LARGE_INDEX_BYTES:
        settled = _settled(index)
        shutil.copy2(index, fresh := settled.with_suffix(".new"))
        git.using(GIT_INDEX_FILE=str(fresh)).run(*_PLAIN_INDEX, "update-index", "-q", "--refresh")
        fresh.replace(settled)


def _settled(index: Path) -> Path:
    return index.with_name(f"switchboard-index-{index.stat().st_mtime_ns}")


@contextmanager
def _scratch_index(git: Git, *, copy: bool) -> Iterator[Git]:
    top, index = git.run("rev-parse", "--show-cdup", "--git-path", "index").split("\n", 1)
    if top:  # git climbed to a repository further up, which is not ours to write to
        raise GitError(
            tr(
                "{folder} has lost its .git. The files are still there; copy them out by hand.",
                folder=git.folder,
            )
        )
    with tempfile.TemporaryDirectory(prefix="switchboard-") as folder:
        scratch = Path(folder, "index")
        if copy and (git.folder / index).exists():
            settled = _settled(git.folder / index)
            # With its time, by which git judges what it must reread.
            shutil.copy2(settled if settled.exists() else git.folder / index, scratch)
        yield git.using(GIT_INDEX_FILE=str(scratch))
