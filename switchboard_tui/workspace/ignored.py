"""The files in a workspace that git ignores: what is installed, built or cached there."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from switchboard_tui.core.foundations import CODE_SUFFIXES, DATA_SUFFIXES, is_configuration
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.worktree import copy_files

_DEPENDENCIES = {"node_modules", "vendor", ".tox", ".nox", ".bundle", ".yarn", "Pods"}
_BUILT = {"target", "build", "dist", "out", "htmlcov", "coverage"}
_CACHES = {"__pycache__", ".hypothesis", ".cache", ".gradle", ".next", ".DS_Store", ".coverage"}
_COPIED_BYTES, _COPIED_FILES = 200_000_000, 5000


def is_dependency(path: Path) -> bool:
    return path.name in _DEPENDENCIES or (path / "pyvenv.cfg").exists()


def is_cache(path: Path) -> bool:
    return path.name in _CACHES or (path.name.startswith(".") and path.name.endswith("_cache"))


def is_disposable(path: Path) -> bool:
    is_tagged = (path / "CACHEDIR.TAG").exists()  # as Cargo's target folder is
    return is_dependency(path) or is_cache(path) or is_tagged or path.suffix in (".egg-info", ".pyc", ".o")


def new_code(git: Git, since: float, until: float) -> list[str]:
    """Code, data and configuration, written between those times, that checks can see and a merge would not bring."""

    def is_new_code(file: Path) -> bool:
        with suppress(OSError):
            return (
                file.name.endswith(CODE_SUFFIXES + DATA_SUFFIXES) or is_configuration(file.name)
            ) and since < file.lstat().st_ctime < until
        return False

    paths = {name: git.folder / name for name in git.ignored_entries()}
    return [
        name
        for name, path in paths.items()
        if not (is_disposable(path) or path.name in _BUILT) and any(map(is_new_code, _files(path)))
    ]


def lend(source: Path, copy: Path, names: Iterable[str]) -> None:
    """Gives a checkout these entries. Dependencies, and whatever else is too large to copy, are linked."""
    room = _COPIED_BYTES
    for name in names:
        path = source / name
        if is_cache(path) or os.path.lexists(copy / name):
            continue
        with suppress(OSError):  # a socket, or a file that a running program has just removed
            sizes = (
                []
                if is_dependency(path) or path.is_symlink()
                else [file.lstat().st_size for file in _files(path)]
            )
            if sizes and len(sizes) < _COPIED_FILES and sum(sizes) <= room:
                room -= sum(sizes)
                copy_files(source, copy, (name,))
            elif path.name not in _BUILT:  # or building in the copy would overwrite the workspace's own
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).symlink_to(path)


def _files(path: Path) -> Iterator[Path]:
    within = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    return islice(within, _COPIED_FILES) if path.is_dir() else iter([path])
