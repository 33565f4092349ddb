"""One client's view of one terminal: frames out, keys and mouse in."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from switchboard_tui.broker.job import Job
from switchboard_tui.core.picture import Row
from switchboard_tui.protocol import messages
from switchboard_tui.protocol.messages import (
    Frame,
    Key,
    Mouse,
    Output,
    Paste,
    RawInput,
    Scroll,
    TerminalInput,
    View,
)
from switchboard_tui.terminal.modes import ALTERNATE_SCROLL, FOCUS_EVENTS, SYNCHRONIZED_OUTPUT
from switchboard_tui.terminal.replay import repaint

_FRAME_INTERVAL, _PASSIVE_INTERVAL = 1 / 30, 1 / 8
_LONGEST_HOLD = 0.15  # a program may hold frames while it draws, but not for ever
_WHEEL = {4: -3, 5: 3}
_LARGEST = 1000


class Viewer:
    def __init__(
        self,
        job: Job,
        send: Callable[[messages.Push], None],
        is_congested: Callable[[], bool],
        *,
        is_passive: bool = False,
    ) -> None:
        """A passive one only looks on, and at fewer frames."""
        self.is_passive = is_passive
        self._interval = _PASSIVE_INTERVAL if is_passive else _FRAME_INTERVAL
        self.job = job
        self.raw = False
        self.typing = False
        self._send = send
        self._is_congested = is_congested
        self._size = job.screen.emulator.size
        self._top: int | None = None  # None follows the live screen
        self._shown: list[Row] = []
        self._last_frame: Frame | None = None
        self._drawn_at = 0.0
        self._due: asyncio.TimerHandle | None = None
        self._echoes_owed = 0
        self._out_of_step = True
        job.screen.watchers.append(self)

    @staticmethod
    def bounded(view: View) -> tuple[int, int]:
        return min(max(view.columns, 2), _LARGEST), min(max(view.rows, 2), _LARGEST)

    def configure(self, view: View) -> None:
        job, screen = self.job, self.job.screen
        if view.typing != self.typing and screen.emulator.mode(FOCUS_EVENTS):
            job.write(b"\x1b[I" if view.typing else b"\x1b[O")
        self.raw, self.typing = view.raw, view.typing
        self._size = self.bounded(view)
        if not view.raw:
            screen.set_background(dark=view.dark)
            job.broker.pane_size, job.broker.dark = self._size, view.dark
        # The pty has one size. Whoever is typing decides it.
        if self.typing or not any(watcher.typing for watcher in screen.watchers):
            job.resize(self._size)
        self.on_reset()
        job.reconsider()

    def close(self) -> None:
        if self._due:
            self._due.cancel()
        watchers = self.job.screen.watchers
        watchers.remove(self)
        if heirs := [one for one in reversed(watchers) if isinstance(one, Viewer) and not one.is_passive]:
            self.job.resize(max(heirs, key=lambda heir: heir.typing)._size)
        self.job.reconsider()

    def on_output(self, data: bytes) -> None:
        if self.raw and not self._out_of_step and not self._is_congested():
            self._send(Output(data))
        elif self.raw:  # a slow client skips ahead; it never holds up the pty
            self._out_of_step = True
            self._schedule(_FRAME_INTERVAL)
        elif self.job.screen.emulator.mode(SYNCHRONIZED_OUTPUT):
            self._schedule(_LONGEST_HOLD)
        elif (wait := self._drawn_at + self._interval - time.monotonic()) > 0 and not self._echoes_owed:
            self._schedule(wait)
        else:
            self._echoes_owed = max(0, self._echoes_owed - 1)
            self._draw()

    def on_reset(self) -> None:
        if self.raw and self.job.record.is_final:
            return
        self._top = None
        if self._out_of_step or not self.raw:
            self._draw()

    def take(self, given: TerminalInput) -> None:
        emulator = self.job.screen.emulator
        match given:
            case Key(name, text):
                self._type(text.encode() if text else emulator.encode_key(name))
            case Paste(text):
                self._type(emulator.encode_paste(text))
            case RawInput(data):
                self._type(data)
            case Scroll(lines):
                self._scroll(lines)
            case Mouse() if emulator.wants_mouse:
                self.job.write(
                    emulator.encode_mouse(given.action, given.button, given.x, given.y, given.modifiers)
                )
            case Mouse(button=button) if button in _WHEEL:
                if emulator.on_alternate_screen and emulator.mode(ALTERNATE_SCROLL):
                    self.job.write(
                        emulator.encode_key("up" if _WHEEL[button] < 0 else "down") * abs(_WHEEL[button])
                    )
                else:
                    self._scroll(_WHEEL[button])

    def _type(self, data: bytes) -> None:
        self.job.resize(self._size)
        self._echoes_owed = 2
        self.job.courier.person_typed(data)
        if self._top is not None:
            self._top = None
            self._draw()

    def _scroll(self, lines: int) -> None:
        history = self.job.screen.emulator.history
        top = max(0, (history if self._top is None else self._top) + lines)
        self._top = top if top < history else None
        self._draw()

    def _schedule(self, wait: float) -> None:
        loop = asyncio.get_running_loop()
        if self._due is None or self._due.when() > loop.time() + wait + 0.001:
            if self._due:
                self._due.cancel()
            self._due = loop.call_later(wait, self._draw)

    def _draw(self) -> None:
        if self._due:
            self._due.cancel()
            self._due = None
        if self._is_congested():
            self._schedule(_FRAME_INTERVAL)
            return
        emulator = self.job.screen.emulator
        self._out_of_step = False
        if self.raw:
            self._send(Output(repaint(emulator)))
            return
        history = emulator.history
        if self._top is not None and self._top >= history:
            self._top = None
        rows, shown = emulator.rows(self._top), self._shown
        frame = Frame(
            id=self.job.record.id,
            rows={},
            height=len(rows),
            cursor=emulator.cursor,
            cursor_visible=emulator.cursor_visible and self._top is None and self.job.is_running,
            top=history if self._top is None else self._top,
            history=history,
            wants_mouse=emulator.wants_mouse,
        )
        changed = {y: row for y, row in enumerate(rows) if y >= len(shown) or row != shown[y]}
        if changed or frame != self._last_frame:
            frame.rows = changed
            self._send(frame)
            frame.rows = {}
        self._shown, self._last_frame, self._drawn_at = rows, frame, time.monotonic()
