"""A scrolling page of plain text: a diff, a report or an order."""

from __future__ import annotations

from collections.abc import Callable

from rich.cells import cell_len
from textual.strip import Strip

from switchboard_tui.core.language import tr
from switchboard_tui.core.text import plain
from switchboard_tui.room.panes.lines import Lines, wrapped

_LONGEST_LINE = 4000


def diff_tone(line: str) -> str:
    if line.startswith(("diff ", "+++ ", "--- ")):
        return "strong"
    return {"+": "good", "-": "bad", "@": "busy"}.get(line[:1], "text")


def prose_tone(line: str) -> str:
    return "strong" if line.startswith(("#", tr("Verdict:"))) else "quiet" if line.startswith("```") else "text"


class TextPane(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self._tone: Callable[[str], str] = prose_tone
        self._lines: list[tuple[str, str]] = []
        self._first = self._width = 0

    def show(self, text: str, tone: Callable[[str], str], *, from_top: bool) -> None:
        self._first = 0 if from_top else self._first
        if (text, tone) != (self._text, self._tone) or from_top:
            self._text, self._tone = text, tone
            self._wrap()

    def _wrap(self) -> None:
        self._width, width = self.size.width, max(10, self.size.width - 2)
        self._lines = []
        for line in plain(self._text).expandtabs(4).split("\n"):
            parts = [line]
            if len(line) * 2 > width and cell_len(line := line[:_LONGEST_LINE]) > width:
                parts = wrapped(line, width)
            self._lines += [(part, line) for part in parts]
        self.move(0)

    def on_mouse_scroll_up(self) -> None:
        self.move(-3)

    def on_mouse_scroll_down(self) -> None:
        self.move(3)

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self.size.height - 1))

    def move(self, lines: int) -> None:
        self._first = max(0, min(self._first + lines, len(self._lines) - self.size.height))
        self.refresh()

    def line_at(self, y: int) -> str:
        return self._lines[self._first + y][1] if self._first + y < len(self._lines) else ""

    def render_line(self, y: int) -> Strip:
        if self._width != self.size.width:  # Textual tells of a new size only after it has drawn a frame
            self._wrap()
        part, line = self._lines[self._first + y] if self._first + y < len(self._lines) else ("", "")
        return self.strip([(f" {part}", self._tone(line))])
