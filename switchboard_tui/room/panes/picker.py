"""A list that opens over the room, to choose one line from. Typing narrows it."""

from __future__ import annotations

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line


class Picker(ModalScreen[int]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss")]
    AUTO_FOCUS = "OptionList"

    def __init__(self, heading: str, lines: list[str]) -> None:
        super().__init__()
        self._heading, self._lines, self._typed = heading, lines, ""
        self._options = OptionList()

    def compose(self) -> ComposeResult:
        self._options.border_subtitle = tr("Type to search · Enter chooses · Esc closes")
        self._narrow()
        yield self._options

    def on_key(self, event: events.Key) -> None:
        if event.key == "backspace" or event.is_printable:
            self._typed = self._typed + (event.character or "") if event.is_printable else self._typed[:-1]
            self._narrow()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(int(str(event.option_id)))

    def _narrow(self) -> None:
        words, options = self._typed.casefold().split(), self._options
        options.border_title = Content(" · ".join(filter(None, [self._heading, one_line(self._typed)])))
        options.set_options(
            Option(Content(one_line(line)), str(place))
            for place, line in enumerate(self._lines)
            if all(word in line.casefold() for word in words)
        )
        options.highlighted = 0
