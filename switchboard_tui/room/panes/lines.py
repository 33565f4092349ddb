"""The base of every pane: lines of toned text, drawn with Textual's line API and never read as markup."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from rich._wrap import divide_line
from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room

Span = tuple[str, str]
"""Text and its tone."""
_LEAD = re.compile(r" *(?:[-•] |\d+\. |\S.{0,14}?  +)?")


def width_of(spans: Sequence[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def entry_at(entries: Sequence[tuple[str, Sequence[Span]]], x: int) -> str | None:
    """The name of the one, among several in a line, that covers this column."""
    for name, spans in entries:
        if (x := x - width_of(spans)) < 0:
            return name
    return None


def cut(spans: Sequence[Span], width: int) -> list[Span]:
    """At most `width` cells, cut between characters."""
    if width_of(spans) <= width:
        return [*spans]
    kept: list[Span] = []
    for text, tone in spans:
        if cell_len(text) >= width:
            return [*kept, (set_cell_size(text, width - 1) + "…", tone)] if width > 0 else kept
        kept.append((text, tone))
        width -= cell_len(text)
    return kept


def wrap(spans: Sequence[Span], width: int) -> list[list[Span]]:
    """Rows of at most `width` cells, broken between characters."""
    rows: list[list[Span]] = [[]]
    room = width = max(2, width)
    for text, tone in spans:
        while cell_len(text) > room:
            head = chop_cells(text, room)[0] if room > 1 else ""
            rows[-1].append((head, tone))
            rows.append([])
            text, room = text[len(head) :], width
        rows[-1].append((text, tone))
        room -= cell_len(text)
    return rows


def wrapped(text: str, width: int) -> list[str]:
    """Between words, where it can."""
    cuts, indent = breaks_under_its_lead(text, width)
    return [
        " " * indent * bool(start) + text[start:end].rstrip() for start, end in pairwise([0, *cuts, len(text)])
    ]


def breaks_under_its_lead(text: str, width: int) -> tuple[list[int], int]:
    """Where to break a line, and by how much to indent the rest: to beneath what follows its bullet or label."""
    lead = match[0] if (match := _LEAD.match(text)) and cell_len(match[0]) * 2 < width else ""
    cuts = divide_line(text[len(lead) :], width - cell_len(lead))
    return [len(lead) + place for place in cuts], cell_len(lead)


class Lines(Widget):
    ALLOW_SELECT = False

    @property
    def room(self) -> Room:
        return cast("Room", self.app)

    def strip(self, left: Sequence[Span], right: Sequence[Span] = (), base: Style | None = None) -> Strip:
        """One full line. When it is too narrow, the left part gives way."""
        palette, width = self.room.palette, self.size.width
        base = base or palette.base
        right = cut(right, width)
        left = cut(left, width - width_of(right) - bool(right))
        spans = [*left, (" " * (width - width_of(left) - width_of(right)), "text"), *right]
        return Strip([Segment(text, palette.style(tone, base)) for text, tone in spans if text], width)
