"""Where each supervisor's time went: a bar in the order that it passed, and the sums."""

from __future__ import annotations

from itertools import groupby

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.strip import Strip

from switchboard_tui.core.clock import span
from switchboard_tui.core.language import tr
from switchboard_tui.core.status import status_of
from switchboard_tui.core.text import one_line
from switchboard_tui.core.timeline import GLYPHS, WORDS, Phase
from switchboard_tui.room.panes.lines import Lines, Span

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
        if offset and offset.y and (index := self._first + offset.y - 1) < len(rows):
            self.room.select(rows[index].id)

    async def on_mouse_scroll_down(self) -> None:
        await self.room.perform("down")

    async def on_mouse_scroll_up(self) -> None:
        await self.room.perform("up")

    def render_line(self, y: int) -> Strip:
        board, now = self.room.board, self.room.clock()
        if y == 0:
            legend = [(f" {GLYPHS[phase]} {tr(word)} ", _TONES[phase]) for phase, word in WORDS.items()]
            return self.strip(legend, base=self.room.palette.bar)
        if (index := self._first + y - 1) >= len(board.rows):
            return self.strip([])
        record = board.rows[index]
        status, totals = status_of(record), record.timeline.totals(now)
        name_width, id_width = self.size.width // 5, max(cell_len(row.id) for row in board.rows)
        bar = record.timeline.bar(now, self.size.width - name_width - id_width - _SUM_WIDTH * len(_SUMMED) - 8)
        name: list[Span] = [
            (f" {status.glyph} ", status.tone),
            (f"{record.id:<{id_width}} ", "quiet"),
            (set_cell_size(one_line(record.title), name_width) + " ", "text"),
        ]
        runs = [(GLYPHS[phase] * len([*run]), _TONES[phase]) for phase, run in groupby(bar)]
        sums = [
            (
                (f"{GLYPHS[phase]} {span(round(totals[phase]))}" if totals.get(phase, 0) >= 0.5 else "").rjust(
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
        board, fitting = self.room.board, max(1, self.size.height - 1)
        place = next((index for index, row in enumerate(board.rows) if row.id == board.selected_id), 0)
        return place - place % fitting
