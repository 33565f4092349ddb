"""What the room knows of the broker's state."""

from __future__ import annotations

from collections import deque
from heapq import merge

from switchboard_tui.core.dispatcher.turns import place_of
from switchboard_tui.core.events import Event
from switchboard_tui.core.search import matches
from switchboard_tui.core.supervisor import Supervisor, inbox_of
from switchboard_tui.protocol.messages import Change, Snapshot
from switchboard_tui.room.links import host_of

_KEPT_EVENTS = 10_000


class Board:
    def __init__(self, folder: str) -> None:
        self.project = folder
        self.branch = ""
        self.in_git = True
        self.has_agents = True
        self.supervisors: dict[str, Supervisor] = {}
        self.archive: dict[str, Supervisor] = {}  # the dismissed ones that match the filter
        self.events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self.next_sweep_at: float | None = None
        self.filter = ""
        self.in_inbox = False
        self.is_pinned = False  # the person is typing into the selected one, or reading its diff
        self.put_last: set[str] = set()
        self.rows: list[Supervisor] = []
        self.selected_id: str | None = None

    @property
    def selected(self) -> Supervisor | None:
        return self.supervisors.get(self.selected_id or "") or self.archive.get(self.selected_id or "")

    @property
    def asked(self) -> tuple[str, float | None] | None:
        """Which request an answer key would answer."""
        return (record.id, record.attention_since) if (record := self.selected) and record.attention else None

    @property
    def next_check_at(self) -> float | None:
        """The soonest supervisor's check or, with none, the watchdog's round of all records."""
        times = [record.next_check_at for record in self.supervisors.values() if record.next_check_at]
        return min(times, default=self.next_sweep_at)

    def apply(self, news: Snapshot | Change, host: str, *, is_anew: bool) -> None:
        if isinstance(news, Snapshot):
            self.forget(host, events_too=is_anew)
            if not host:
                self.project, self.branch, self.in_git = news.project, news.branch, news.in_git
        self.next_sweep_at = (not host and news.next_sweep_at) or self.next_sweep_at
        if isinstance(news, Snapshot) and self.events:
            self.events = deque(merge(self.events, news.events, key=lambda event: event.at), _KEPT_EVENTS)
        else:
            self.events.extend(news.events)
        for record in news.supervisors:
            if record.dismissed:
                self.supervisors.pop(record.id, None)
                if record.id in self.archive:
                    self.archive[record.id] = record
            else:
                self.archive.pop(record.id, None)
                self.supervisors[record.id] = record
        self.arrange()

    def forget(self, host: str, *, events_too: bool) -> None:
        self.supervisors = {name: record for name, record in self.supervisors.items() if host_of(name) != host}
        if events_too:
            self.events = deque((one for one in self.events if host_of(one.supervisor) != host), _KEPT_EVENTS)

    def arrange(self) -> None:
        """Rows keep the order of dispatch, so that nothing moves under the person's hand, unless they move it."""
        place = next((index for index, row in enumerate(self.rows) if row.id == self.selected_id), 0)
        words = self.filter.casefold().split()
        records = (
            inbox_of(self.supervisors.values())
            if self.in_inbox
            else [*sorted(self.supervisors.values(), key=place_of), *(self.archive.values() if words else ())]
        )
        self.rows = [record for record in records if not words or matches(record, words)]
        if self.put_last:
            self.rows.sort(key=lambda row: row.id in self.put_last)
        if any(row.id == self.selected_id for row in self.rows):
            return
        if self.is_pinned and self.selected:
            self.rows.insert(place, self.selected)
        else:
            self.selected_id = self.rows[min(place, len(self.rows) - 1)].id if self.rows else None

    def step(self, by: int) -> None:
        if ids := [row.id for row in self.rows]:
            self.selected_id = ids[max(0, min(ids.index(self.selected_id or ids[0]) + by, len(ids) - 1))]
