"""Reads an agent's transcript: one JSON object a line, of which the last may be half written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import DecodeError, json

_TAIL_BYTES = 65536


def rows(path: str | None, containing: bytes = b"", *, only_tail: bool = False) -> Iterator[dict[str, Any]]:
    with suppress(OSError), open(path or os.devnull, "rb") as file:
        if only_tail:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        for line in file:
            if containing in line:
                with suppress(DecodeError):
                    yield json.decode(line, type=dict)
