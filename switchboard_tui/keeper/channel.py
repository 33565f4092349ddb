"""The link between the broker and the keeper: lines of JSON, with file descriptors alongside."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

Note = dict[str, Any]


class Channel:
    def __init__(self, link: socket.socket) -> None:
        self.socket = link
        self._buffer = b""
        self._fds: list[int] = []

    def send(self, note: Note, fds: Sequence[int] = ()) -> None:
        line = json.dumps(note | {"fds": len(fds)}).encode() + b"\n"
        sent = socket.send_fds(self.socket, [line], fds) if fds else 0
        self.socket.sendall(line[sent:])

    def receive(self) -> list[Note]:
        """The notes that one read completes, each with its descriptors under "fds"."""
        data, fds, _, _ = socket.recv_fds(self.socket, 1 << 16, 16)
        if not data:
            raise ConnectionResetError
        for fd in fds:
            os.set_inheritable(fd, False)
        self._fds += fds
        *lines, self._buffer = (self._buffer + data).split(b"\n")
        notes = [json.loads(line) for line in lines]
        for note in notes:
            note["fds"], self._fds = self._fds[: note["fds"]], self._fds[note["fds"] :]
        return notes


def let_run(fds: Sequence[int]) -> None:
    """Starts a spawned agent. The keeper and the broker both do it, since either may die before it can."""
    with suppress(OSError):
        os.write(fds[1], b"\n")
