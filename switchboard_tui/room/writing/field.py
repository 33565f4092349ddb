"""A text field that grows with its text."""

from __future__ import annotations

from textual import events
from textual.widgets import TextArea

from switchboard_tui.core.text import plain


class Field(TextArea):
    def __init__(self, name: str, *, multiline: bool) -> None:
        super().__init__(name=name, id=f"field-{name}", compact=True, highlight_cursor_line=False)
        self.multiline = multiline
        self.cursor_blink = False  # a blink would repaint twice a second for ever

    async def press(self, event: events.Key) -> None:
        """Applies a key before it returns.

        Left to Textual, letters and bound keys take different queues, so a burst from an IME or a slow link
        can have its Backspace or Tab applied out of turn.
        """
        if event.is_printable and event.character:
            self.put(event.character)
        elif event.key in ("enter", "shift+enter", "alt+enter", "ctrl+j"):
            self.put("\n")
        elif (bound := self.screen.active_bindings.get(event.key)) and bound.node is self:
            await self.app.run_action(bound.binding.action, self)

    def put(self, text: str) -> None:
        text = plain(text)
        self.replace(
            text if self.multiline else text.replace("\n", " "),
            *self.selection,
            maintain_selection_offset=False,
        )

    def replace_all(self, text: str) -> None:
        """Which can be undone."""
        self.history.checkpoint()
        self.select_all()
        self.put(text)
        self.history.checkpoint()

    def set_text(self, text: str) -> None:
        self.load_text(text)
        self.move_cursor(self.document.end)
