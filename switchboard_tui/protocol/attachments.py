"""Finds the files that go with an order, and packs them for a broker on another machine. Every call blocks."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from msgspec import structs

from switchboard_tui.core.dispatcher.batch import lines_of
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import from_home, one_line
from switchboard_tui.protocol.messages import Dispatch, Orders

Sent = TypeVar("Sent", bound=Orders)
MOST_FILES, MOST_BYTES = 50, 50_000_000


def files_on(line: str, folder: str, environment: Mapping[str, str]) -> list[Path]:
    """None unless all exist. A file that is dropped on a terminal arrives quoted, escaped or as a file: address."""

    def whole(name: str) -> Path:
        name = unquote(name.removeprefix("file://")) if name.startswith("file://") else name
        return Path(folder, from_home(name, environment))

    def is_file(path: Path) -> bool:
        with suppress(OSError, ValueError):
            return path.is_file()
        return False

    paths = [whole(line)]
    with suppress(ValueError):
        paths = paths if is_file(paths[0]) else [*map(whole, shlex.split(line))]
    return paths if all(map(is_file, paths)) else []


def excess(sizes: Sequence[int]) -> list[Problem]:
    if len(sizes) <= MOST_FILES and sum(sizes) <= MOST_BYTES:
        return []
    cause = tr(
        "{most_files} files and {most_bytes:,} bytes are the most. Name the rest in the target.",
        most_files=MOST_FILES,
        most_bytes=MOST_BYTES,
    )
    return [Problem("attachments", cause)]


def no_file(line: str) -> Problem:
    return Problem("attachments", tr("{line} is no file. Check the path.", line=one_line(line)))


def uncopied(error: OSError) -> BadInput:
    return BadInput(Problem("attachments", tr("a file cannot be copied: {error}", error=error)))


def with_uploads(request: Sent, folder: str, environment: Mapping[str, str]) -> Sent:
    """Only a dispatch carries the contents. A line that names no file here is left for the broker to refuse."""
    files: dict[str, Path] = {}

    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(resolved, value)]
        if not isinstance(value, dict):
            return value
        table = value | {name: resolved(value[name]) for name in ("orders", "order") if name in value}
        if "attachments" in value:
            table["attachments"] = []
            for line in lines_of(value["attachments"])[: MOST_FILES + 1]:
                found = files_on(line.strip(), folder, environment) if isinstance(line, str) else []
                files.update((str(path), path) for path in found)
                table["attachments"] += [*map(str, found)] or [line]
        return table

    fields = resolved(request.fields)
    try:
        if problems := excess([path.stat().st_size for path in files.values()]):
            raise BadInput(*problems)
        uploads = {
            name: path.read_bytes() if isinstance(request, Dispatch) else b"" for name, path in files.items()
        }
    except OSError as error:
        raise uncopied(error) from None
    return structs.replace(request, fields=fields, uploads=uploads)
