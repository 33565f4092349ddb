"""A terminal's state on disk: a line of JSON, an emulator snapshot, and then the raw output since.

The keeper appends to it while no broker runs. A closed window has no snapshot, only styled text, so it stays
readable whatever becomes of the emulator's own format.
"""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct, json


class Header(Struct):
    columns: int
    rows: int
    snapshot_bytes: int = 0
    status: bytes = b""  # the agent's last state report before the snapshot


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.appended = 0
        self._fd: int | None = None

    def read(self) -> tuple[Header, bytes, bytes] | None:
        try:
            line, _, rest = self.path.read_bytes().partition(b"\n")
            header = json.decode(line, type=Header)
        except (OSError, msgspec.DecodeError):
            return None
        return header, rest[: header.snapshot_bytes], rest[header.snapshot_bytes :]

    def restart(self, header: Header, body: bytes) -> None:
        self.close()
        self.appended = 0
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            fresh = self.path.with_suffix(".new")
            fresh.write_bytes(json.encode(header) + b"\n" + body)
            fresh.replace(self.path)
        except OSError as error:  # a full disk must not stop the live screen
            logging.error("cannot write %s: %s", self.path, error)

    def append(self, data: bytes) -> None:
        self.appended += len(data)
        with suppress(OSError):
            if self._fd is None:
                self._fd = os.open(self.path, os.O_WRONLY | os.O_APPEND)
            os.write(self._fd, data)

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None
