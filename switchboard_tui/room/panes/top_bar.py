"""The project, the counts, and the watchdog's next check."""

from __future__ import annotations

import time
from collections import Counter

from textual.strip import Strip

from switchboard_tui.core.clock import span, zoned
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.status import status_of
from switchboard_tui.core.text import listed, one_line
from switchboard_tui.protocol.messages import GetStatus
from switchboard_tui.room.panes.lines import Lines, Span, width_of

_LINK_WORDS = {
    "connecting": (phrase("Connecting…"), "quiet"),
    "lost": (phrase("Disconnected"), "bad"),
    "stopped": (phrase("Broker stopped"), "bad"),
}


class TopBar(Lines):
    _skew = 0.0

    def on_mount(self) -> None:
        self._next_second()

    def _next_second(self) -> None:
        skew, self._skew = self._skew, time.time() - time.monotonic()
        if skew and abs(self._skew - skew) > 1:  # the machine has slept, or its clock was set
            self.room.link.local.tell(GetStatus())
        self.refresh()
        self.set_timer(1.001 - self.room.clock() % 1, self._next_second)

    def render_line(self, y: int) -> Strip:
        board = self.room.board
        name: list[Span] = [(" " + one_line(board.project.rpartition("/")[2], 24), "strong")]
        branch: list[Span] = [(f" ({one_line(board.branch, 24)})", "quiet")] if board.branch else []
        if self.room.link.local.everywhere:
            branch = [(tr(" + all projects"), "accent")]
        counts = self._counts()
        for lead in (tr("Next watchdog check"), tr("Next check")):
            right = self._watchdog(lead)
            if width_of([*name, *branch, *counts, *right]) < self.size.width - 1:
                return self.strip([*name, *branch, *counts], right, self.room.palette.bar)
        if width_of([*name, *counts, *right]) >= self.size.width - 1:
            right = [*right[:2], (" ", "quiet")]  # the countdown goes before any count does
        while len(counts) > 2 and width_of([*name, *counts, *right]) >= self.size.width - 1:
            counts = counts[:-2]
        return self.strip([*name, *counts], right, self.room.palette.bar)

    def _counts(self) -> list[Span]:
        records = self.room.board.supervisors.values()
        tally = Counter(
            "needs you" if record.attention else "to land" if record.is_to_land else "queued" if record.state == State.QUEUED
            else "working" if status_of(record).tone == "busy" else ""
            for record in records
        )  # fmt: skip
        spans: list[Span] = []
        for word, tone in (
            ("needs you", "urgent"),
            ("working", "busy"),
            ("queued", "quiet"),
            (phrase("to land"), "good"),
        ):
            if number := tally[word]:
                wording = tr(phrase("need you") if word == "needs you" and number > 1 else word)
                spans += [
                    (" · " if spans else "  ", "quiet"),
                    (tr("{number} {state}", number=number, state=wording), tone),
                ]
        if down := [link.name for link in self.room.link.hosts.values() if link.state == "lost"]:
            spans[:0] = [("  ", "quiet"), (tr("{down} offline", down=listed(down, 2)), "bad")]
        return spans

    def _watchdog(self, lead: str) -> list[Span]:
        room = self.room
        if room.link.local.state != "connected" or (at := room.board.next_check_at) is None:
            word, tone = _LINK_WORDS.get(room.link.local.state, _LINK_WORDS["connecting"])
            return [(tr(word) + " ", tone)]
        return [
            (f"{lead} ", "quiet"),
            (zoned(at, room.zone), "text"),
            (tr(", in {time} ", time=span(at - room.clock())), "quiet"),
        ]
