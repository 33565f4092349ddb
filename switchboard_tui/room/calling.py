"""Calls the person by their terminal's bell and title."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from switchboard_tui.core import alert
from switchboard_tui.core.settings import Alerts
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line

_LEAST_GAP = 10  # seconds between bells, so that a burst rings once


class Caller:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._calls = alert.Calls()
        self._title = ""
        self._rang_at = float(-_LEAST_GAP)

    def ring_for(self, changed: list[Supervisor], settings: Alerts, *, is_news: bool) -> None:
        is_called = self._calls.new_among(changed) and is_news
        if is_called and settings.bell and time.monotonic() - self._rang_at > _LEAST_GAP:
            self._rang_at = time.monotonic()
            self._write("\a")

    def show_title(self, project: str, records: Iterable[Supervisor], settings: Alerts) -> None:
        title = f"Switchboard · {project.rpartition('/')[2]}"
        if calling := [*filter(alert.is_calling, records)]:
            title = f"▲ {alert.headline(calling)}: {one_line(alert.reason_of(calling[0]), 60)} · {title}"
        if settings.title and title != self._title:
            self._title = title
            self._write(f"\x1b]2;{one_line(title)}\x1b\\")
