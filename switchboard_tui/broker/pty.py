"""Non-blocking I/O on one agent's pty. The descriptors belong to the keeper link."""

from __future__ import annotations

import asyncio
import os
import termios
import time
from collections.abc import Callable
from contextlib import suppress

_READ_BUDGET = 0.001  # seconds in one go, so that a flood delays another agent's echo by no more
_MAX_UNWRITTEN = 4_000_000


class Pty:
    def __init__(self, fds: list[int], on_output: Callable[[bytes], None], on_exit: Callable[[], None]) -> None:
        self._fd, self._life = fds
        self._on_output = on_output
        self._on_exit = on_exit
        self._unwritten = bytearray()
        self._loop = asyncio.get_running_loop()
        self.running = True
        self._loop.add_reader(self._fd, self._read)
        self._loop.add_reader(self._life, self._exited)

    @property
    def is_drained(self) -> bool:
        return not self._unwritten

    @property
    def is_line_buffered(self) -> bool:
        with suppress(termios.error):
            return bool(termios.tcgetattr(self._fd)[3] & termios.ICANON)
        return False

    def write(self, data: bytes) -> None:
        if self.running and len(self._unwritten) < _MAX_UNWRITTEN:
            was_drained = self.is_drained
            self._unwritten += data
            if was_drained and not self._write_some():
                self._loop.add_writer(self._fd, self._write_rest)

    def resize(self, columns: int, rows: int) -> None:
        with suppress(termios.error):
            termios.tcsetwinsize(self._fd, (rows, columns))

    def close(self) -> None:
        self._drain()
        self.running = False
        self._loop.remove_reader(self._life)
        self._loop.remove_reader(self._fd)
        self._loop.remove_writer(self._fd)

    def _write_some(self) -> bool:
        try:
            del self._unwritten[: os.write(self._fd, self._unwritten)]
        except BlockingIOError:
            pass
        except OSError:
            self._unwritten.clear()
        return self.is_drained

    def _write_rest(self) -> None:
        if self._write_some():
            self._loop.remove_writer(self._fd)

    def _read(self) -> bool:
        pieces = []
        deadline = time.monotonic() + _READ_BUDGET
        try:
            while piece := os.read(self._fd, 1 << 16):
                pieces.append(piece)
                if len(piece) < 512 or time.monotonic() > deadline:
                    break
            else:
                self._loop.remove_reader(self._fd)
        except BlockingIOError:
            pass
        except OSError:  # Linux's way to say that the other end is closed
            self._loop.remove_reader(self._fd)
        if pieces:
            self._on_output(b"".join(pieces))
        return bool(pieces)

    def _drain(self) -> None:
        for _ in range(64):  # bounded, because a child that it left behind may write for ever
            if not self._read():
                return

    def _exited(self) -> None:
        self._loop.remove_reader(self._life)
        self._drain()
        self.running = False
        self._on_exit()
