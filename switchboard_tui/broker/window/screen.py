"""One supervisor's terminal: the emulator, its journal, and who is watching."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from switchboard_tui.agents.signals import STATUS_PREFIX, STATUS_QUERY
from switchboard_tui.broker.window.journal import Header, Journal
from switchboard_tui.terminal.emulator import DamagedSnapshot, Emulator
from switchboard_tui.terminal.replay import transcript

_CHECKPOINT_BYTES = 8_000_000
_LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"
_PARTING_SECONDS = 5


class Watcher(Protocol):
    raw: bool
    typing: bool

    def on_output(self, data: bytes) -> None: ...
    def on_reset(self) -> None: ...


class Screen:
    def __init__(self, journal: Path, size: tuple[int, int], reply: Callable[[bytes], None]) -> None:
        self.watchers: list[Watcher] = []
        self.journal = Journal(journal)
        self.last_status = b""
        self.dark = True
        self._reply = reply
        self._reports: list[bytes] = []
        self._parting_picture = (0.0, b"")
        self._replaying = True
        header, snapshot, output = (found := self.journal.read()) or (Header(*size), b"", b"")
        try:
            self._use(Emulator(header.columns, header.rows, snapshot))
        except DamagedSnapshot:
            self._use(Emulator(header.columns, header.rows))
        self.last_status = header.status
        self.emulator.feed(output)
        self.emulator.compact()
        self.journal.appended = len(output)
        self.replayed = [*filter(None, [header.status]), *self._reports]
        self._reports = []
        self._replaying = False
        if not found:
            self.journal.restart(header, b"")

    def feed(self, data: bytes) -> list[bytes]:
        """Returns the state reports that `data` held."""
        self.journal.append(data)
        before, leave, after = data.rpartition(_LEAVE_ALTERNATE_SCREEN)
        if leave:
            self.emulator.feed(before)
            self._keep_picture()
        self.emulator.feed(leave + after)
        if self.journal.appended > _CHECKPOINT_BYTES:
            self._checkpoint()
        for watcher in self.watchers:
            watcher.on_output(data)
        reports, self._reports = self._reports, []
        return reports

    def print(self, data: bytes) -> None:
        """Shows output that did not come through a pty."""
        self.feed(data.replace(b"\n", b"\r\n"))

    def turn_page(self) -> None:
        """Moves what is on the screen into the scrollback."""
        self.feed(b"\r\n" * self.emulator.size[1] + b"\x1b[H")

    def resize(self, columns: int, rows: int, *, live: bool) -> None:
        self.emulator.resize(columns, rows)
        self.emulator.compact()
        if live:  # output is replayed at one size
            self._checkpoint()
        self._reset_watchers()

    def set_background(self, *, dark: bool) -> None:
        self.dark = dark
        self.emulator.set_background(dark=dark)

    def settle(self) -> None:
        """Once the program is gone: keeps what it showed, and drops the modes that it set."""
        self._keep_picture()
        if self.emulator.on_alternate_screen:
            self.emulator.feed(_LEAVE_ALTERNATE_SCREEN)
        taken_at, picture = self._parting_picture
        text = transcript(self.emulator) if self.emulator.contents().strip() else b""
        if time.monotonic() - taken_at < _PARTING_SECONDS:
            text += picture
        self._parting_picture = (0.0, b"")
        self.last_status = b""
        self._use(Emulator(*self.emulator.size))
        self.emulator.feed(text)
        self.emulator.compact()
        self.journal.restart(Header(*self.emulator.size), text)
        self._reset_watchers()

    def _keep_picture(self) -> None:
        """A full-screen program wipes its picture as it exits, and that picture is its output."""
        if self.emulator.on_alternate_screen:
            self._parting_picture = (time.monotonic(), transcript(self.emulator))

    def _checkpoint(self) -> None:
        with suppress(DamagedSnapshot):
            snapshot = self.emulator.snapshot()
            self.journal.restart(Header(*self.emulator.size, len(snapshot), self.last_status), snapshot)

    def _reset_watchers(self) -> None:
        for watcher in self.watchers:
            watcher.on_reset()

    def _use(self, emulator: Emulator) -> None:
        self.emulator = emulator
        emulator.set_background(dark=self.dark)
        emulator.listen(self._answer, self._on_osc)

    def _answer(self, data: bytes) -> None:
        # An attached terminal sees the same query and answers for itself.
        if not self._replaying and not any(watcher.raw for watcher in self.watchers):
            self._reply(data)

    def _on_osc(self, content: bytes) -> None:
        if content == STATUS_QUERY:
            if not self._replaying:
                self._reply(b"\x1b]" + STATUS_QUERY + b"\x07")
        elif content.startswith(STATUS_PREFIX):
            self._reports.append(content)
            if b":id=" not in content:
                self.last_status = content
