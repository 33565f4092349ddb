"""Thins out a flood of state reports, each of which could be an event."""

from __future__ import annotations

import time

_REPORTS_A_SECOND = 30


class ReportLimit:
    def __init__(self) -> None:
        self._second = self._count = 0
        self._late: list[bytes] = []

    def admit(self, reports: list[bytes]) -> list[bytes]:
        """Past the limit only the latest is kept, and a call with none hands it over."""
        if (second := int(time.monotonic())) != self._second:
            self._second, self._count = second, 0
        room = max(_REPORTS_A_SECOND - self._count, 0 if reports else 1)
        reports = [*self._late, *reports]
        self._count, self._late = self._count + len(reports), reports[room:][-1:]
        return reports[:room]
