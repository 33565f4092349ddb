"""Files that go with an order. They are copied at dispatch, since a screenshot may be gone by its turn. Every call blocks."""

from __future__ import annotations

import hashlib
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from switchboard_tui.core.errors import Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.prompt import attached_paths
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line

MOST_FILES, MOST_BYTES = 50, 50_000_000


def find(lines: tuple[str, ...], folder: str, home: str) -> tuple[tuple[str, ...], list[Problem]]:
    """Whole paths. A file that is dropped on a terminal arrives quoted, escaped or as a file: address."""

    def whole(name: str) -> Path:
        name = unquote(name.removeprefix("file://")) if name.startswith("file://") else name
        return Path(folder, home + name[1:] if name.startswith("~/") else name)

    def is_file(path: Path) -> bool:
        with suppress(OSError, ValueError):
            return path.is_file()
        return False

    found, causes = [], []
    for line in lines[: MOST_FILES + 1]:
        paths = [whole(line)]
        with suppress(ValueError):
            paths = paths if is_file(paths[0]) else [*map(whole, shlex.split(line))]
        if all(map(is_file, paths)):
            found += paths
        else:
            causes.append(tr("{line} is no file. Check the path.", line=one_line(line)))
    if len(found) > MOST_FILES or sum(path.stat().st_size for path in found) > MOST_BYTES:
        causes.append(
            tr(
                "{most_files} files and {most_bytes:,} bytes are the most. Name the rest in the target.",
                most_files=MOST_FILES,
                most_bytes=MOST_BYTES,
            )
        )
    return tuple(map(str, found)), [Problem("attachments", cause) for cause in causes]


def keep(path: str, shelf: Path) -> str:
    data = Path(path).read_bytes()
    copy = shelf / hashlib.sha256(data).hexdigest()[:16] / Path(path).name
    if not (copy.exists() and copy.stat().st_size == len(data)):
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(data)
    return str(copy)


def put_in_workspace(record: Supervisor) -> None:
    for kept, name in zip(record.order.attachments, attached_paths(record), strict=True):
        (copy := Path(record.workspace.path, name)).parent.mkdir(exist_ok=True)
        shutil.copyfile(kept, copy)
