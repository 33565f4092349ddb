"""What happened while the person was away."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from switchboard_tui.core.events import Event, Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.status import status_of
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, one_line

ON_THE_WAY = {
    Kind.RED_LINE_DENIED: "denial",
    Kind.REPAIR: "repair",
    Kind.STALL: "stall",
    Kind.HANDOFF: "handoff",
    Kind.FALLBACK: "fallback",
}


class Absence:
    def __init__(
        self, since: float, until: float, records: Iterable[Supervisor], events: Iterable[Event]
    ) -> None:
        self.since, self.until = since, until
        self._kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for event in events:
            if since < event.at <= until and event.kind in (*ON_THE_WAY, Kind.LANDED, Kind.VERDICT):
                self._kinds[event.supervisor][event.kind] += 1
        moved = (
            one
            for one in records
            if one.id in self._kinds
            or any(since < (at or 0) <= until for at in (one.attention_since, one.ended_at))
        )
        self.records = sorted(moved, key=lambda one: (not one.attention, not one.is_to_land))

    @property
    def headline(self) -> str:
        return tr(", ").join(
            tr("{count} {word}", count=count, word=tr(word))
            for word, count in Counter(status_of(one).word for one in self.records).items()
        )

    def lines(self, record: Supervisor) -> list[str]:
        """Under its status and title."""
        kinds = self._kinds[record.id]
        met = tr(", ").join(counted(kinds[kind], noun) for kind, noun in ON_THE_WAY.items() if kinds[kind])
        return [*filter(None, [one_line(record.detail, 300), met and tr("On the way: {met}", met=met)])]
