"""Reads an agent's transcript: one JSON object a line, of which the last may be half written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import DecodeError, json

_TAIL_BYTES = 65536
_LONGEST_ROW = 8 << 20  # bytes. Only a picture or a tool's flood is longer.


def rows(
    path: str | None, containing: bytes | tuple[bytes, ...] = b"", *, only_tail: bool = False
) -> Iterator[dict[str, Any]]:
    marks = containing if isinstance(containing, tuple) else (containing,)
    with suppress(OSError), open(path or os.devnull, "rb") as file:
        if only_tail:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        while line := file.readline(_LONGEST_ROW):  # the pieces of a longer one are no JSON, and drop out
            if any(mark in line for mark in marks):
                with suppress(DecodeError, UnicodeDecodeError, RecursionError):
                    yield json.decode(line, type=dict)
