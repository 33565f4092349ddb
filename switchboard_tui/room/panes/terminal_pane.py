"""The selected agent's live terminal. The emulator is the broker's; this draws its frames."""

from __future__ import annotations

import asyncio
from functools import lru_cache

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Offset
from textual.strip import Strip

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.picture import Attribute, Colour, Row, unpack_look
from switchboard_tui.protocol.messages import Copy, Frame, Key, Mouse, Scroll
from switchboard_tui.room.driver import key_name
from switchboard_tui.room.panes.lines import Lines
from switchboard_tui.room.panes.painting import paint_rows

Cell = tuple[int, int]
"""A row, counted from the top of the scrollback, and a column."""
_REVERSE = Style(reverse=True)
_RICH_NAMES = dict(
    zip(Attribute, ("bold", "dim", "italic", "underline", "blink", "reverse", "conceal", "strike"), strict=True)
)


@lru_cache(maxsize=4096)
def _style(look: int, base: Style) -> Style:
    foreground, background, attributes = unpack_look(look)
    switches = {_RICH_NAMES[attribute]: True for attribute in attributes}
    return base + Style(color=_colour(foreground), bgcolor=_colour(background), **switches)  # type: ignore[arg-type]


def _colour(colour: Colour) -> Color | None:
    if colour is None:
        return None
    return Color.from_ansi(colour) if isinstance(colour, int) else Color.from_rgb(*colour)


def strip_of(row: Row, base: Style, width: int) -> Strip:
    return Strip([Segment(text, _style(look, base)) for text, look in row]).adjust_cell_length(width, base)


class TerminalPane(Lines, can_focus=True):
    def __init__(self) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self._rows: dict[int, Row] = {}
        self._stale: set[int] = set()
        self._anchor: Cell | None = None
        self._selection: tuple[Cell, Cell] | None = None

    def clear(self) -> None:
        self.frame, self._rows, self._selection = None, {}, None
        self.refresh()

    def show(self, frame: Frame) -> None:
        old, self.frame = self.frame, frame
        self._rows.update(frame.rows)
        self._place_cursor()
        if old is None or old.height != frame.height or (self._selection and old.top != frame.top):
            self._stale |= {*range(self.size.height)}
        else:
            self._stale |= {*frame.rows, old.cursor[1], frame.cursor[1]}
        self.call_next(self._paint)  # once for all the frames that a slow terminal has let pile up

    def _paint(self) -> None:
        stale, self._stale = self._stale, set()
        paint_rows(self, stale)

    def press(self, event: events.Key) -> None:
        self._unselect()
        is_text = event.is_printable and not event.key.startswith(("alt+", "ctrl+"))
        self.room.link.tell(Key(key_name(event), (event.character or "") if is_text else ""))

    def page(self, direction: int) -> None:
        self.room.link.tell(Scroll(direction * max(1, self.size.height - 1)))

    def render_line(self, y: int) -> Strip:
        frame, base, width = self.frame, self.room.palette.base, self.size.width
        if frame is None or y >= frame.height:
            return self.strip(
                [
                    (
                        tr(" Select a supervisor to see its terminal.")
                        if y == 0 and not self.room.board.selected
                        else "",
                        "quiet",
                    )
                ]
            )
        line = strip_of(self._rows.get(y, []), base, width)
        if self._selection:
            (first, start), (last, end) = sorted(self._selection)
            if first <= (row := frame.top + y) <= last:
                return _reversed(line, start if row == first else 0, end + 1 if row == last else width)
        if self.has_focus and frame.cursor_visible and y == frame.cursor[1]:
            x = frame.cursor[0]
            is_wide = line.crop(x, x + 1).text != line.crop(x, x + 2).text[:1]
            return _reversed(line, x, x + 1 + is_wide)
        return line

    def on_focus(self) -> None:
        self._place_cursor()

    def on_resize(self) -> None:
        self._place_cursor()
        self.room.detail.view()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._unselect()
        self.capture_mouse()
        if self._agent_wants(event):
            self._forward("press", event.button, event)
        elif event.button == 1:
            self._anchor = self._cell(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._anchor:
            if not 0 <= event.y < self.size.height:
                self.room.link.tell(Scroll(-1 if event.y < 0 else 1))
            self._selection = (self._anchor, self._cell(event))
            self.refresh()
        elif self._agent_wants(event) and self.has_focus:
            self._forward("motion", event.button, event)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        if self._anchor and self._selection:
            self.run_worker(self._copy(*self._selection))
        elif self._agent_wants(event):
            self._forward("release", event.button, event)
        self._anchor = None

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._forward("press", 4, event)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._forward("press", 5, event)

    def _agent_wants(self, event: events.MouseEvent) -> bool:
        """With Shift or Ctrl the mouse is always ours, for selecting."""
        return self.frame is not None and self.frame.wants_mouse and not (event.shift or event.ctrl)

    def _forward(self, action: str, button: int, event: events.MouseEvent) -> None:
        event.stop()
        row, column = self._cell(event)
        top = self.frame.top if self.frame else 0
        self.room.link.tell(Mouse(action, button, column, row - top, ["alt"] if event.meta else []))  # type: ignore[arg-type]

    def _cell(self, event: events.MouseEvent) -> Cell:
        x, y = self.size.clamp_offset(Offset(event.x, event.y))
        return (self.frame.top if self.frame else 0) + y, x

    def _unselect(self) -> None:
        if self._selection:
            self._selection = None
            self.refresh()

    def _place_cursor(self) -> None:
        """An IME draws its candidates at the real cursor."""
        if self.frame and self.has_focus:
            self.app.cursor_position = self.content_region.offset + Offset(*self.frame.cursor)

    async def _copy(self, start: Cell, end: Cell) -> None:
        from switchboard_tui.room import clipboard

        try:
            if not (text := await self.room.link.call(Copy(start, end), str)):
                return
            if await asyncio.to_thread(clipboard.copy_with_tool, text):
                self.room.say(tr("Copied."))
            else:
                self.app.copy_to_clipboard(text)
                self.room.say(clipboard.keep_in_file(text, self.room.home.state / "selection.txt"))
        except (Refused, OSError) as error:
            self.room.complain(tr("Nothing was copied: {error}", error=error))


def _reversed(line: Strip, start: int, end: int) -> Strip:
    middle = Strip(Segment.apply_style(line.crop(start, end), post_style=_REVERSE))
    return Strip.join([line.crop(0, start), middle, line.crop(end, line.cell_length)])
