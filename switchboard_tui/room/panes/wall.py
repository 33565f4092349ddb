"""Several live terminals at once. Each keeps its own size, and its latest lines are wrapped to fit its tile."""

from __future__ import annotations

import math
import re
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from rich._wrap import divide_line
from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from switchboard_tui.core.language import tr
from switchboard_tui.core.picture import Row
from switchboard_tui.core.status import status_of
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol.messages import Frame, Watch
from switchboard_tui.room.panes.lines import Lines
from switchboard_tui.room.panes.request_pane import answer_keys
from switchboard_tui.room.panes.terminal_pane import strip_of

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room

_SMALLEST = (40, 9)  # columns and rows of a tile
_MOST_TILES = 12
_WRITING = re.compile(r"[^\s\u2500-\u259f]")


class Tile(Lines):
    def __init__(self) -> None:
        super().__init__()
        self.record: Supervisor | None = None
        self._rows: dict[int, Row] = {}
        self._lines: list[Strip] | None = None

    def show(self, record: Supervisor | None) -> None:
        self.display = record is not None
        self.set_class(record is not None and record.id == self.room.board.selected_id, "-selected")
        if record and record is not self.record:
            if not self.record or self.record.id != record.id:
                self._rows, self._lines = {}, None
            self.set_class(record.attention is not None, "-urgent")
            self.border_title = Content(one_line(f"{record.id} {record.assignment.member} · {record.title}"))
            self.refresh()
        self.record = record

    def take(self, frame: Frame) -> None:
        self._rows = {y: row for y, row in (self._rows | frame.rows).items() if y < frame.height}
        self._lines = None
        self.refresh()

    def on_resize(self) -> None:
        self._lines = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._lines = None

    def _last_lines(self, height: int) -> list[Strip]:
        lines: list[Strip] = []
        for _, row in sorted(self._rows.items(), reverse=True):
            if len(lines) >= height:
                break
            if lines or any(text.strip() for text, _ in row):
                lines[:0] = _wrapped(row, self.room.palette.base, self.size.width)
        return lines[-height:]

    def render_line(self, y: int) -> Strip:
        record, palette, height = self.record, self.room.palette, self.size.height - 1
        if y < height or record is None:
            self._lines = self._last_lines(height) if self._lines is None else self._lines
            return self._lines[y] if y < len(self._lines) else self.strip([])
        status = status_of(record)
        return self.strip(
            [(f" {status.label}  ", status.tone), (one_line(record.detail), "text")], base=palette.bar
        )

    async def on_click(self, event: events.Click) -> None:
        if self.record:
            self.room.select(self.record.id)
            if event.chain == 2:
                await self.room.perform("type")


class Wall(Widget):
    def __init__(self) -> None:
        self._tiles = [Tile() for _ in range(_MOST_TILES)]
        self._watched: list[str] = []
        self.across = 1
        super().__init__(*self._tiles)

    @property
    def room(self) -> Room:
        return cast("Room", self.app)

    def on_resize(self) -> None:
        self.redraw()

    def on_frame(self, frame: Frame) -> None:
        for tile in self._tiles:
            if tile.record and tile.record.id == frame.id:
                tile.take(frame)

    def reconnected(self) -> None:
        self._watched = []

    def redraw(self) -> None:
        """The page of rows that holds the selected one."""
        board, (width, height) = self.room.board, self.room.size
        most_across, most_down = (
            max(1, min(4, width // _SMALLEST[0])),
            max(1, min(3, (height - 2) // _SMALLEST[1])),
        )
        fitting = most_across * most_down
        place = next((index for index, row in enumerate(board.rows) if row.id == board.selected_id), 0)
        shown = board.rows[place - place % fitting :][:fitting] if self.room.views.name == "wall" else []
        across = self.across = min(
            most_across, max(1, math.ceil(math.sqrt(len(shown))), math.ceil(len(shown) / most_down))
        )
        if self.styles.grid_size_columns != across:
            self.styles.grid_size_columns = across
        for index, tile in enumerate(self._tiles):
            tile.show(record := shown[index] if index < len(shown) else None)
            is_selected = record is not None and record.id == board.selected_id
            keys = (
                "".join(text for text, _ in answer_keys(record, self.room.keymap))
                if record and is_selected
                else ""
            )
            count = tr("{place} of {count}", place=place + 1, count=len(board.rows)) * (
                is_selected and len(board.rows) > fitting
            )
            self.room.set_subtitle(tile, keys.strip() or count)
        if (names := [record.id for record in shown]) != self._watched:
            self._watched = names
            self.room.link.tell(Watch(names))


def _wrapped(row: Row, base: Style, width: int) -> list[Strip]:
    """What runs over is left out if it is only padding or the rest of a frame."""
    text = "".join(text for text, _ in row)
    whole, cuts = strip_of(row, base, cell_len(text)), [0, *divide_line(text, max(2, width)), len(text)]
    return [
        whole.crop(cell_len(text[:start]), cell_len(text[:end])).adjust_cell_length(width, base)
        for start, end in pairwise(cuts)
        if start == 0 or _WRITING.search(text, start, end)
    ]
