"""The one-field bar above the footer, for words to an agent or for the filter."""

from __future__ import annotations

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from switchboard_tui.protocol.messages import Request
from switchboard_tui.room.writing.field import Field


class Bar(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self.field = Field("bar", multiline=True)
        self.send: Callable[[str], Request] | None = None  # None while it holds the filter
        self.filters: Callable[[str], None] | None = None
        self.opened_from: Widget | None = None
        self._title = ""
        self._label = Static(markup=False)
        self._unsent: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield from (self._label, self.field)

    def open(
        self,
        title: str,
        send: Callable[[str], Request] | None,
        text: str = "",
        *,
        on_change: Callable[[str], None] | None = None,
    ) -> None:
        self.app.clear_notifications()
        self.filters = on_change
        self._title, self.send, self.opened_from = title, send, self.screen.focused
        self._label.update(title)
        self.field.set_text(self._unsent.pop(title, text))
        self.display = True
        self.screen.set_focus(self.field)

    def close(self) -> None:
        if self.send and self.field.text:
            self._unsent[self._title] = self.field.text
        self.display = False
