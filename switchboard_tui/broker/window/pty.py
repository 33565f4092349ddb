"""Non-blocking I/O on one agent's pty. The descriptors belong to the keeper link."""

from __future__ import annotations

import asyncio
import os
import termios
from collections.abc import Callable
from contextlib import suppress

from switchboard_tui.broker.window.turns import in_turn

_READ_BYTES = 16_000  # in one go, since another agent's echo waits while they are emulated
_FLOOD_BYTES = 2000
_MAX_UNWRITTEN = 4_000_000


class Pty:
    def __init__(self, fds: list[int], on_output: Callable[[bytes], None], on_exit: Callable[[], None]) -> None:
        self._fd, self._life = fds
        self._on_output = on_output
        self._on_exit = on_exit
        self._unwritten = bytearray()
        self._loop = asyncio.get_running_loop()
        self.running = True
        self._may_have_output = True
        self._listen()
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
        self._stop_listening()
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

    def _listen(self) -> None:
        if self._may_have_output:
            self._loop.add_reader(self._fd, self._readable)

    def _stop_listening(self) -> None:
        self._may_have_output = False
        self._loop.remove_reader(self._fd)

    def _readable(self) -> None:
        if self._read() >= _FLOOD_BYTES and self._may_have_output:
            self._loop.remove_reader(self._fd)
            in_turn(self._read_on)

    def _read_on(self) -> None:
        if self._may_have_output and self._read() >= _FLOOD_BYTES:
            in_turn(self._read_on)
        else:
            self._listen()

    def _read(self) -> int:
        """A pty gives 4 KB at a time. Each piece is emulated at once, while the system fetches the next."""
        taken = 0
        while taken < _READ_BYTES:
            try:
                piece = os.read(self._fd, _READ_BYTES)
            except BlockingIOError:
                break
            except OSError:  # Linux's way to say that the other end is closed
                piece = b""
            if not piece:
                self._stop_listening()
                break
            self._on_output(piece)
            taken += len(piece)
            if len(piece) < 512:
                break
        return taken

    def _drain(self) -> None:
        for _ in range(64):  # bounded, because a child that it left behind may write for ever
            if not self._read():
                return

    def _exited(self) -> None:
        self._loop.remove_reader(self._life)
        self._drain()
        self.running = False
        self._on_exit()
