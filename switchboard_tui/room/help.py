"""Every action with its live keys."""

from __future__ import annotations

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from switchboard_tui.room.keymap import ACTIONS, SCOPE_TITLES, Keymap


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape,q,question_mark", "dismiss")]

    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self._keymap = keymap

    def compose(self) -> ComposeResult:
        lines = []
        for scope, title in SCOPE_TITLES.items():
            lines += [Content(""), Content.styled(title, "bold")]
            for action in ACTIONS:
                if action.scope == scope:
                    keys = " ".join(self._keymap.shown(action.name, every=True).split(" or ")[:2])
                    lines.append(Content.assemble((f"{keys:<15} ", "$primary"), action.help))
        with VerticalScroll() as page:
            page.border_title, page.border_subtitle = "Keys", "↑ ↓ scroll · Esc closes"
            yield Static(Content("\n").join(lines[1:]))
