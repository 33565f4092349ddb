"""Where each supervisor's time went: a bar in the order that it passed, all to one scale, and the sums."""

from __future__ import annotations

from itertools import groupby

from rich.cells import cell_len
from textual import events
from textual.strip import Strip

from switchboard_tui.core.clock import span
from switchboard_tui.core.language import tr
from switchboard_tui.core.status import status_of
from switchboard_tui.core.text import one_line
from switchboard_tui.core.timeline import GLYPHS, WORDS, Phase
from switchboard_tui.room.panes.lines import Lines, Span, cut, width_of

_TONES: dict[Phase, str] = {
    "working": "busy", "waiting": "urgent", "checking": "good", "stalled": "bad", "queued": "quiet", "idle": "quiet",
}  # fmt: skip
_SUMMED: tuple[Phase, ...] = ("working", "waiting", "checking", "stalled")
_SUM_WIDTH = 8


class TimelinePane(Lines):
    def on_mount(self) -> None:
        self.set_interval(1, self.refresh)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        rows, offset = self.room.board.rows, event.get_content_offset(self)
        if offset and offset.y > 1 and (index := self._first + offset.y - 2) < len(rows):
            self.room.select(rows[index].id)

    async def on_mouse_scroll_down(self) -> None:
        await self.room.perform("down")

    async def on_mouse_scroll_up(self) -> None:
        await self.room.perform("up")

    def render_line(self, y: int) -> Strip:
        board, now = self.room.board, self.room.clock()
        name_width, id_width = self.size.width // 5, max((cell_len(row.id) for row in board.rows), default=0)
        width = self.size.width - name_width - id_width - _SUM_WIDTH * len(_SUMMED) - 8
        page = board.rows[self._first :][: self.size.height - 2]
        longest = max([1, *(sum(row.timeline.totals(now).values()) for row in page)])
        if y == 1:
            axis = f"0 {'─' * (width - len(end := span(round(longest))) - 3)} {end}"
            return self.strip([(" " * (name_width + id_width + 5) + axis, "quiet")])
        if y == 0:
            legend = [(f" {GLYPHS[phase]} {tr(word)} ", _TONES[phase]) for phase, word in WORDS.items()]
            return self.strip(legend, base=self.room.palette.bar)
        if (index := self._first + y - 2) >= len(board.rows):
            return self.strip([])
        record = board.rows[index]
        status, totals = status_of(record), record.timeline.totals(now)
        bar = record.timeline.bar(now, max(1, round(width * sum(totals.values()) / longest)))
        title = cut([(one_line(record.title), "text")], name_width)
        name: list[Span] = [
            (f" {status.glyph} ", status.tone),
            (f"{record.id:<{id_width}} ", "quiet"),
            *title,
            (" " * (name_width + 1 - width_of(title)), "text"),
        ]
        runs = [(GLYPHS[phase] * len([*run]), _TONES[phase]) for phase, run in groupby(bar)]
        sums = [
            (
                (f"{GLYPHS[phase]} {span(round(totals[phase]))}" if totals.get(phase, 0) > 0.5 else "").rjust(
                    _SUM_WIDTH
                ),
                _TONES[phase],
            )
            for phase in _SUMMED
        ]
        base = self.room.palette.selected if record.id == board.selected_id else None
        return self.strip([*name, *(runs or [(tr("not recorded"), "quiet")])], [*sums, (" ", "text")], base)

    @property
    def _first(self) -> int:
        board, fitting = self.room.board, max(1, self.size.height - 2)
        place = next((index for index, row in enumerate(board.rows) if row.id == board.selected_id), 0)
        return place - place % fitting
