"""The project's events, newest last."""

from __future__ import annotations

from textual.strip import Strip

from switchboard_tui.core.clock import time_of_day
from switchboard_tui.core.events import Event, Kind
from switchboard_tui.room.lines import Lines

_TONES: dict[str, str] = {
    **dict.fromkeys(
        (
            Kind.PERMISSION_REQUESTED,
            Kind.QUESTION,
            Kind.STALL,
            Kind.PLAN_READY,
            Kind.RED_LINE_CROSSED,
            Kind.LANDING_HELD,
            Kind.HELD,
        ),
        "urgent",
    ),
    **dict.fromkeys(
        (Kind.FAILED, Kind.DELIVERY_FAILED, Kind.AGENT_ERROR, Kind.STALE, Kind.RUN_TIMEOUT, Kind.LOGIN_FAILED),
        "bad",
    ),
    **dict.fromkeys(
        (
            Kind.NOTE,
            Kind.RED_LINE_DENIED,
            Kind.QUOTA_SPENT,
            Kind.REPAIR,
            Kind.OVERLAP,
            Kind.REVIEWED,
            Kind.FALLBACK,
            Kind.HANDOFF,
            Kind.JUDGE_FAILED,
            Kind.JUDGE_LIMIT,
        ),
        "warning",
    ),
    Kind.CHAIN_BUDGET_EXCEEDED: "bad",
    Kind.LANDED: "good",
}
_VERDICT_TONES = {"PASS": "good", "PARTIAL": "warning", "BLOCKED": "bad"}


class EventStream(Lines):
    _held_at: int | None = None  # the last event in view, while the person has scrolled up

    def on_mount(self) -> None:
        self.border_title = "Events"

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def move(self, lines: int) -> None:
        events = self.room.board.events
        end = max(self.size.height, self._end() + lines)
        self._held_at = events[end - 1].seq if end < len(events) else None
        self.room.set_subtitle(
            self, f"{self.room.keymap.shown('newer_events')} for newer" if self._held_at else ""
        )
        self.refresh()

    def render_line(self, y: int) -> Strip:
        events, end = self.room.board.events, self._end()
        index = max(0, end - self.size.height) + y
        if index >= end:
            return self.strip([(" No events yet." if not events and y == 0 else "", "quiet")])
        event = events[index]
        tone = _tone(event)
        return self.strip(
            [
                (f" {time_of_day(event.at, self.room.zone)} {event.supervisor:<4}", "quiet"),
                (f"{event.kind.replace('_requested', '').replace('chain_', '').replace('_', ' '):<17}", tone),
                (event.summary, "text"),
            ]
        )

    def _end(self) -> int:
        events = self.room.board.events
        return len(events) if self._held_at is None else sum(event.seq <= self._held_at for event in events)


def _tone(event: Event) -> str:
    if event.kind == Kind.VERDICT:
        return _VERDICT_TONES.get(event.data["verdict"], "quiet")
    return _TONES.get(event.kind, "quiet")
