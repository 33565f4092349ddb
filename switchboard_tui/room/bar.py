"""The one-field bar above the footer, for a message or a filter."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from switchboard_tui.room.field import Field


class Bar(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self.field = Field("bar", multiline=True)
        self.recipient: str | None = None  # None while it holds the filter
        self._label = Static(markup=False)
        self._unsent: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield from (self._label, self.field)

    def open(self, recipient: str | None, text: str = "") -> None:
        self.recipient = recipient
        self._label.update(f"Message to {recipient}" if recipient else "Filter")
        self.field.set_text(self._unsent.pop(recipient or "", text))
        self.display = True
        self.screen.set_focus(self.field)

    def close(self) -> None:
        if self.recipient and self.field.text:
            self._unsent[self.recipient] = self.field.text
        self.display = False
