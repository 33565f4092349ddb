"""Pages that open over the room: the keys, and a plan."""

from __future__ import annotations

import re
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from switchboard_tui.core.text import plain
from switchboard_tui.room.keymap import ACTIONS, SCOPE_TITLES, Keymap


class Sheet(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape,q,question_mark", "dismiss")]

    def __init__(self, heading: str, lines: list[Content]) -> None:
        super().__init__(classes=heading.lower())
        self._heading, self._lines = heading, lines

    def compose(self) -> ComposeResult:
        with VerticalScroll() as page:
            page.border_title, page.border_subtitle = self._heading, "↑ ↓ scroll · Esc closes"
            yield Static(Content("\n").join(self._lines))


def keys_sheet(keymap: Keymap) -> Sheet:
    lines = []
    for scope, title in SCOPE_TITLES.items():
        lines += [Content(""), Content.styled(title, "bold")]
        for action in ACTIONS:
            if action.scope == scope:
                keys = " ".join(keymap.shown(action.name, every=True).split(" or ")[:2])
                lines.append(Content.assemble((f"{keys:<15} ", "$primary"), action.help))
    return Sheet("Keys", lines[1:])


def plan_sheet(text: str) -> Sheet:
    def style(line: str) -> str:
        return (
            "bold"
            if re.match(r"\d+\. |── ", line)
            else "$warning"
            if line.startswith(("  risk ", "  warning "))
            else ""
        )

    return Sheet("Plan", [Content.styled(line, style(line)) for line in plain(text).splitlines()])
