"""The project's events, newest last."""

from __future__ import annotations

from textual import events
from textual.strip import Strip

from switchboard_tui.core.clock import time_of_day
from switchboard_tui.core.events import Event, Kind, event_filter, word_for
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line, padded
from switchboard_tui.room.panes.lines import Lines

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
            Kind.BUDGET_SPENT,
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


class EventStream(Lines, can_focus=True):
    def __init__(self) -> None:
        super().__init__()
        self.filter = ""
        self.is_own = False  # only those of the selected supervisor
        self.held: Event | None = None  # the last in view, while it holds still
        self._events: list[Event] = []
        self._end = 0
        self._chosen_by: object = None

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset(self)
        if offset and (shown := self._at(offset.y)) and shown.supervisor in self.room.board.supervisors:
            self.room.select(shown.supervisor)

    def move(self, lines: int) -> None:
        end = max(self.size.height, self._end + lines)
        self.held = self._events[end - 1] if end < len(self._events) else None
        self.redraw()

    def hold_or_follow(self) -> None:
        self.held = None if self.held or not self._events else self._events[-1]

    def redraw(self) -> None:
        board, key = self.room.board, self.room.keymap.shown
        words = self.filter.casefold().split()
        own = board.selected_id if self.is_own else None
        chosen_by = (words, own, len(board.events), board.events[-1] if board.events else None, self.held)
        if chosen_by == self._chosen_by:
            return
        self._chosen_by, self._events = chosen_by, [*board.events]
        if words or own:
            self._events = [
                *filter(
                    event_filter(self.filter), (one for one in self._events if own in (None, one.supervisor))
                )
            ]
        self._end = len(self._events)
        if held := self.held:
            places = range(self._end, 0, -1)  # by its time only if it is hidden, since a clock can go back
            self._end = next((place for place in places if self._events[place - 1] is held), 0) or next(
                (place for place in places if self._events[place - 1].at <= held.at), 0
            )
        parts = [
            tr("only {own}", own=own) if own else "",
            tr("filter: {filter}", filter=one_line(self.filter, 30)) if words else "",
        ]
        parts += [
            tr(
                "holding still, {count} newer: {newer_events}",
                count=len(self._events) - self._end,
                newer_events=key("newer_events"),
            )
        ] * bool(self.held)
        self.room.set_subtitle(self, " · ".join(filter(None, parts)))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if (event := self._at(y)) is None:
            none = tr("No event matches.") if self.room.board.events else tr("No events yet.")
            return self.strip([(f" {none}" if not self._events and y == 0 else "", "quiet")])
        width = max(3, *(len(one.supervisor) for one in map(self._at, range(self.size.height)) if one))
        return self.strip(
            [
                (f" {time_of_day(event.at, self.room.zone)} {event.supervisor:<{width}} ", "quiet"),
                (padded(tr(word_for(event.kind)), 16) + " ", _tone(event)),
                (event.summary, "text"),
            ]
        )

    def _at(self, y: int) -> Event | None:
        index = max(0, self._end - self.size.height) + y
        return self._events[index] if index < self._end else None


def _tone(event: Event) -> str:
    if event.kind == Kind.VERDICT:
        return _VERDICT_TONES.get(event.data["verdict"], "quiet")
    return _TONES.get(event.kind, "quiet")
