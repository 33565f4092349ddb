"""Fingerprints and copies of guarded files that git does not hold: a secret must not enter its store."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_LARGEST_COPY, _ALL_COPIES = 10_000_000, 200_000_000

Prints = dict[str, str]
"""By path: `MODE DIGEST`, `link TARGET`, or for a file too large to copy `large SIZE TIME`."""


class KeptFiles:
    def __init__(self, workspace: Path, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder
        self._accepted = folder / "accepted.json"
        self._known: dict[tuple[str, int, int, int], str] = {}

    @property
    def accepted(self) -> Prints | None:
        return json.loads(self._accepted.read_bytes()) if self._accepted.exists() else None

    def read(self, paths: Iterable[str]) -> Prints:
        prints, accepted, spent = {}, self.accepted or {}, 0
        for path in sorted(paths):
            with suppress(OSError):
                status = (self._workspace / path).lstat()
                spent += status.st_size if status.st_size <= _LARGEST_COPY else 0
                # A file keeps its kind of print, or growth elsewhere would look like a change to it.
                is_over = accepted[path].startswith("large") if path in accepted else spent > _ALL_COPIES
                if stat.S_ISLNK(status.st_mode):
                    prints[path] = f"link {os.readlink(self._workspace / path)}"
                elif is_over or status.st_size > _LARGEST_COPY:
                    prints[path] = f"large {status.st_size} {status.st_mtime_ns}"
                elif stat.S_ISREG(status.st_mode):
                    prints[path] = f"{stat.S_IMODE(status.st_mode):o} {self._copy(path, status)}"
        return prints

    def accept(self, prints: Prints) -> None:
        if prints != self.accepted:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (fresh := self._accepted.with_suffix(".new")).write_text(json.dumps(prints))
            fresh.replace(self._accepted)

    def restore(self, paths: Iterable[str]) -> None:
        """What stood there is moved aside, never deleted."""
        accepted, aside = self.accepted or {}, self._folder / f"reverted-{time.time_ns()}"
        for path in paths:
            kind, _, value = accepted.get(path, "").partition(" ")
            if kind == "large":
                continue
            if os.path.lexists(file := self._workspace / path):
                (aside / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(file, aside / path)
            if kind:
                file.parent.mkdir(parents=True, exist_ok=True)
            if kind == "link":
                file.symlink_to(value)
            elif kind:
                file.touch(int(kind, 8))
                shutil.copyfile(self._folder / value, file)
                file.chmod(int(kind, 8))

    def _copy(self, path: str, status: os.stat_result) -> str:
        key = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if key not in self._known or time.time() - status.st_ctime < 2:  # time stamps are coarser than writes
            data = (self._workspace / path).read_bytes()
            self._known[key] = hashlib.sha256(data).hexdigest()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (copy := self._folder / self._known[key]).exists():
                copy.write_bytes(data)
        return self._known[key]
