"""The room: it lays out the panes, routes each key, and redraws what the broker reports."""

from __future__ import annotations

import asyncio
import gc
import signal
import socket
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line, plain
from switchboard_tui.home import Home
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.board import Board
from switchboard_tui.room.commands import Commands
from switchboard_tui.room.detail import Detail
from switchboard_tui.room.driver import RoomDriver, key_name
from switchboard_tui.room.event_stream import EventStream
from switchboard_tui.room.footer import Footer
from switchboard_tui.room.keymap import ACTIONS, Keymap, Scope
from switchboard_tui.room.link import Link
from switchboard_tui.room.palette import Palette
from switchboard_tui.room.request_pane import RequestPane
from switchboard_tui.room.supervisor_list import SupervisorList
from switchboard_tui.room.top_bar import TopBar

if TYPE_CHECKING:
    from textual.worker import WorkType

    from switchboard_tui.room.bar import Bar
    from switchboard_tui.room.form import Form

_TYPING_PAUSE, _ARCHIVE_ROWS = 0.1, 200
_FORM_DELAY = 0.03  # seconds for the list and the terminal to be drawn first
_WIDE = 110  # columns from which the detail pane fits beside the list


class Question(NamedTuple):
    text: str
    if_yes: m.Request | Callable[[], Awaitable[None]]


def escape(text: str) -> str:
    """The palette reads markup."""
    return one_line(text, 300).replace("[", "\\[")


class Room(App[str | None], inherit_bindings=False):
    CSS_PATH = "room.tcss"
    AUTO_FOCUS = "SupervisorList"

    def __init__(
        self, home: Home, folder: str, settings: Settings, connection: socket.socket | None = None
    ) -> None:
        self.palette = Palette(settings.theme)
        self.keymap = Keymap(settings.keys)
        super().__init__(driver_class=RoomDriver)
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]
        self.register_theme(self.palette.theme)
        self.theme = self.palette.theme.name
        self.home, self.folder, self.zone = home, folder, settings.zone
        self.clock: Callable[[], float] = time.time
        self.board = Board(folder)
        self.link = Link(home, self.board, self.on_push, self.redraw)
        self.question: Question | None = None
        self.top_bar, self.list, self.detail = TopBar(), SupervisorList(), Detail()
        self.events, self.footer = EventStream(), Footer()
        self._connection = connection
        self._commands = Commands(self)
        self.request_pane = RequestPane()
        self.last_key = ""
        self.request_changed_at = 0.0
        self._left = Widget(self.list, self.request_pane, Widget(id="form-to-come"), id="left")
        self._draft: asyncio.Future[dict[str, str]] | None = None
        self._form: asyncio.Task[Form] | None = None
        self._bar: Bar | None = None
        self._subtitles: dict[Widget, str] = {}

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, Widget(self._left, self.detail, id="middle"), self.events, self.footer)

    def on_load(self) -> None:
        loop = asyncio.get_running_loop()
        self._draft = loop.create_future()
        if not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM):
                loop.add_signal_handler(number, self.exit)
        self.run_worker(self.link.keep_up(self.folder, self._connection))

    def on_ready(self) -> None:
        self.redraw()
        self.set_timer(_FORM_DELAY, lambda: self.run_worker(self.form()))

    @property
    def is_narrow(self) -> bool:
        return self.size.width < _WIDE

    @property
    def scope(self) -> Scope:
        focused = self.screen_stack[0].focused
        if focused is None or focused is self.list:
            return "room"
        if focused is self.detail.terminal:
            return "terminal"
        if self.detail.is_in_diff:
            return "diff"
        return "bar" if self._bar and focused is self._bar.field else "form"

    async def form(self) -> Form:
        """Built after the first frame, which its text areas would delay by a third."""
        self._form = self._form or asyncio.create_task(self._build_form())
        return await asyncio.shield(self._form)

    async def _build_form(self) -> Form:
        from switchboard_tui.room.form import Form

        form = Form()
        form.border_title = "Dispatch order"
        with self.batch_update():
            await self._left.mount(form)
            await form.build()
            await self._left.remove_children("#form-to-come")
        assert self._draft
        self._draft.add_done_callback(lambda draft: form.load(draft.result() | form.values))
        gc.freeze()
        gc.enable()
        return form

    async def bar(self) -> Bar:
        from switchboard_tui.room.bar import Bar

        if self._bar is None:
            self._bar = Bar()
            await self.screen.mount(self._bar, before=self.footer)
        return self._bar

    # From the broker

    def on_push(self, push: m.Push) -> None:
        if isinstance(push, m.Frame):
            self.detail.on_frame(push)
        elif isinstance(push, m.Snapshot | m.Change):
            asked = self.board.asked
            self.board.apply(push)
            if asked and self.board.asked not in (None, asked):
                self.request_changed_at = time.monotonic()
            if isinstance(push, m.Snapshot):
                self.detail.reconnected()
                if self._draft and not self._draft.done():
                    self._draft.set_result(push.draft)
            if push.events:
                self.events.refresh()
            self.redraw()

    def redraw(self) -> None:
        if not (self.detail.terminal.is_mounted and self.screen_stack):
            return
        self.list.redraw()
        self.detail.redraw()
        if self.board.in_inbox:
            self.request_pane.show(self.board.selected)
        self.top_bar.refresh()
        self.footer.refresh()

    # From the person

    async def on_event(self, event: events.Event) -> None:
        """Each key is dealt with in full before the next, so that typing ahead goes where it was meant to."""
        if (
            not isinstance(event, events.Key | events.Paste)
            or event.is_forwarded
            or len(self.screen_stack) != 1
        ):
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            self._paste(event.text)
        elif self.question:
            await self.answer(yes=event.key == "y")
        elif action := self.keymap.live(scope := self.scope, key_name(event)):
            self.last_key = key_name(event)
            await self.perform(action.name)
        elif scope == "terminal":
            self.detail.terminal.press(event)
        elif scope == "form":
            await (await self.form()).press(self.screen.focused, event)  # type: ignore[arg-type]
        elif scope == "bar":
            await (await self.bar()).field.press(event)

    def _paste(self, text: str) -> None:
        if self.scope == "terminal":
            self.link.tell(m.Paste(text))
        elif self.scope in ("form", "bar"):
            self.screen.focused.put(text)  # type: ignore[union-attr]

    async def perform(self, name: str) -> None:
        action = self.keymap.action(name)
        try:
            if name == "resume" and self.board.link == "stopped":
                self.link.start_broker()
            elif why_not := action.why_not(self.board.selected):
                self.say(why_not)
            elif isawaitable(work := getattr(self._commands, name)()):
                await work
        except Refused as error:
            self.complain(str(error))
        self.redraw()

    def request(self, request: m.Request | Callable[[], Awaitable[None]]) -> None:
        """Sends a request that may take long. Its effects come back as changes."""

        async def send() -> None:
            try:
                await (request() if callable(request) else self.link.call(request, Supervisor))
            except Refused as error:
                self.complain(str(error))

        self.run_worker(send())

    def ask(self, text: str, if_yes: m.Request | Callable[[], Awaitable[None]]) -> None:
        self.question = Question(text, if_yes)

    async def answer(self, *, yes: bool) -> None:
        question, self.question = self.question, None
        if question and yes and callable(question.if_yes):
            try:
                await question.if_yes()
            except Refused as error:
                self.complain(str(error))
        elif question and yes and not callable(question.if_yes):
            self.request(question.if_yes)
        self.footer.refresh()

    def select(self, supervisor_id: str) -> None:
        if not any(row.id == supervisor_id for row in self.board.rows):
            self.show_inbox(wanted=False)
            self.set_filter("")
        self.board.selected_id = supervisor_id
        self.redraw()

    def show_inbox(self, *, wanted: bool) -> None:
        if wanted != self.board.in_inbox:
            self.board.in_inbox = wanted
            self.board.selected_id = None if wanted else self.board.selected_id
            self.board.rows = []
            self.board.arrange()
            self.list.border_title = "Inbox" if wanted else "Supervisors"
            self.screen.set_class(wanted, "-inbox")

    def set_filter(self, text: str) -> None:
        if text.strip() != self.board.filter:
            self.run_worker(
                cast("WorkType[None]", partial(self._search_archive, text.split())),
                group="archive",
                exclusive=True,
            )
        self.board.filter = text.strip()
        self.board.arrange()
        self.redraw()

    async def _search_archive(self, words: list[str]) -> None:
        found = []
        if words:
            await asyncio.sleep(_TYPING_PAUSE)
            with suppress(Refused):
                found = await self.link.call(
                    m.List(True, words, self.board.project, _ARCHIVE_ROWS), list[Supervisor]
                )
        self.board.archive = {record.id: record for record in found if record.dismissed}
        self.board.arrange()
        self.redraw()

    def focus_list(self) -> None:
        self.screen.set_focus(self.list)

    def on_descendant_focus(self) -> None:
        if self._bar and self._bar.display and self.scope != "bar":
            self._bar.close()
        self.redraw()

    def on_text_area_changed(self) -> None:
        if self._bar and self.scope == "bar" and self._bar.send is None:
            self.set_filter(self._bar.field.text)

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    def action_open_tab(self, tab: str) -> None:
        self.detail.action_open_tab(tab)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for action in ACTIONS:
            if action.scope == "room":
                about = action.why_not(self.board.selected) or action.help
                title = f"{action.label} ({self.keymap.shown(action.name)})"
                yield SystemCommand(escape(title), escape(about), partial(self.perform, action.name))

    # For the panes

    def say(self, text: str) -> None:
        self.notify(plain(text), markup=False)

    def complain(self, text: str) -> None:
        self.notify(plain(text), severity="error", timeout=12, markup=False)

    def set_subtitle(self, pane: Widget, text: str) -> None:
        if self._subtitles.get(pane, "") != text:  # setting it repaints the whole pane
            self._subtitles[pane] = text
            pane.border_subtitle = Content(text)

    def use_palette(self, palette: Palette) -> None:
        self.palette = palette
        self.register_theme(palette.theme)
        self.theme = palette.theme.name

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return dict(self.palette.theme.variables)
