"""When the person was last away from the room, and what they missed."""

from __future__ import annotations

from switchboard_tui.core.absence import Absence
from switchboard_tui.room.board import Board

_SHORTEST = 60  # seconds. Less is a glance at another window.


class Away:
    def __init__(self, board: Board) -> None:
        self.is_news = False
        self._board = board
        self._left_at: float | None = None
        self._span: tuple[float, float] | None = None
        self._absence: Absence | None = None

    @property
    def absence(self) -> Absence | None:
        if self._span and self._absence is None:
            self._absence = Absence(*self._span, self._board.supervisors.values(), self._board.events)
        return self._absence if self._absence and self._absence.records else None

    def look_again(self) -> None:
        self._absence = None

    def leave(self, now: float) -> None:
        self._left_at = now

    def come_back(self, now: float) -> None:
        if self._left_at and now - self._left_at > _SHORTEST:
            self.note(self._left_at, now)
        self._left_at = None

    def note(self, left_at: float, now: float) -> None:
        self._span, self.is_news, self._absence = (left_at, now), True, None
