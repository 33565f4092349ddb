"""Pages that open over the room: the keys, and a plan."""

from __future__ import annotations

import re
from datetime import tzinfo
from itertools import pairwise
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widget import Widget

from switchboard_tui.core.absence import Absence
from switchboard_tui.core.clock import dated
from switchboard_tui.core.language import tr
from switchboard_tui.core.status import status_of
from switchboard_tui.core.text import one_line, padded, plain
from switchboard_tui.room.acting.actions import ACTIONS, SCOPE_TITLES
from switchboard_tui.room.acting.keymap import Keymap
from switchboard_tui.room.panes.lines import breaks_under_its_lead

_STYLES = {
    "urgent": "$urgent",
    "bad": "$error",
    "warning": "$warning",
    "good": "$success",
    "busy": "",
    "quiet": "$quiet",
}


class _Page(Widget):
    def __init__(self, lines: list[Content]) -> None:
        super().__init__()
        self._lines = lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content("\n").join(self._rows(self.size.width))

    def _rows(self, width: int) -> list[Content]:
        rows = []
        for line in self._lines:
            cuts, indent = breaks_under_its_lead(line.plain, width) if line.cell_length > width > 1 else ([], 0)
            first, *rest = line.divide(cuts)
            rows += [first.rstrip(), *(part.rstrip().pad_left(indent) for part in rest)]
        return rows


class Sheet(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape,q,question_mark", "dismiss")]
    AUTO_FOCUS = "VerticalScroll"

    def __init__(self, heading: str, lines: list[Content], *, is_wide: bool = True) -> None:
        super().__init__(classes="-wide-page" if is_wide else "")
        self._heading, self._lines = heading, lines

    def compose(self) -> ComposeResult:
        with VerticalScroll() as page:
            page.border_title, page.border_subtitle = self._heading, tr("↑ ↓ scroll · Esc closes")
            yield _Page(self._lines)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self or (
            isinstance(event.widget, VerticalScroll) and event.y in (0, event.widget.size.height + 1)
        ):
            self.dismiss()


def keys_sheet(keymap: Keymap) -> Sheet:
    lines = []
    for scope, title in SCOPE_TITLES.items():
        lines += [Content(""), Content.styled(tr(title), "bold")]
        for action in ACTIONS:
            if action.scope == scope:
                keys = " ".join(keymap.shown(action.name, every=True).split(" or ")[:2])
                lines.append(Content.assemble((padded(keys, 15) + " ", "$primary"), tr(action.help)))
    return Sheet(tr("Keys"), lines[1:], is_wide=False)


def plan_sheet(text: str) -> Sheet:
    def style(line: str) -> str:
        return (
            "bold"
            if re.match(r"\d+\. |── ", line)
            else "$warning"
            if line.startswith((f"  {tr('risk')} ", f"  {tr('warning')} "))
            else ""
        )

    return Sheet(tr("Plan"), [Content.styled(line, style(line)) for line in plain(text).splitlines()])


def spending_sheet(lines: list[str]) -> Sheet:
    shown = [
        Content.styled(line, "bold" if line.startswith("── ") or (not before and line and "  " in line) else "")
        for before, line in pairwise(["", *lines])
    ]
    return Sheet(tr("Spending in the last 30 days"), shown)


def absence_sheet(absence: Absence, zone: tzinfo | None) -> Sheet:
    lines = [Content.styled(absence.headline, "bold")]
    for record in absence.records:
        status = status_of(record)
        head = Content.assemble(
            (padded(status.label, 13), _STYLES[status.tone]),
            (f"{record.id} ", "$quiet"),
            one_line(record.title),
        )
        lines += [
            Content(""),
            head,
            *(Content.styled(" " * 13 + line, "$quiet") for line in absence.lines(record)),
        ]
    return Sheet(tr("Since {time}", time=dated(absence.since, absence.until, zone)), lines)
