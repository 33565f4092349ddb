"""A list that opens over the room, to choose one line from."""

from __future__ import annotations

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList

from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line


class Picker(ModalScreen[int]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape,q", "dismiss")]
    AUTO_FOCUS = "OptionList"

    def __init__(self, heading: str, lines: list[str]) -> None:
        super().__init__()
        self._heading, self._lines = heading, lines

    def compose(self) -> ComposeResult:
        options = OptionList(*(Content(one_line(line)) for line in self._lines))
        options.border_title, options.border_subtitle = Content(self._heading), tr("Enter chooses · Esc closes")
        yield options

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)
