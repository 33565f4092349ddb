"""The room: it lays out the panes, routes each key, and redraws what the broker reports."""

from __future__ import annotations

import asyncio
import gc
import os
import signal
import socket
import time
from collections.abc import Awaitable, Callable
from datetime import tzinfo
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from switchboard_tui.config import language_of, use_language
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import plain
from switchboard_tui.home import Home
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.acting.actions import Scope
from switchboard_tui.room.acting.commands import Commands
from switchboard_tui.room.acting.keymap import Keymap
from switchboard_tui.room.away import Away
from switchboard_tui.room.board import Board
from switchboard_tui.room.calling import Caller
from switchboard_tui.room.driver import RoomDriver, key_name
from switchboard_tui.room.filtering import set_filter
from switchboard_tui.room.link import Link
from switchboard_tui.room.links import Links
from switchboard_tui.room.palette import Palette
from switchboard_tui.room.panes.detail import Detail
from switchboard_tui.room.panes.event_stream import EventStream
from switchboard_tui.room.panes.footer import Footer
from switchboard_tui.room.panes.request_pane import RequestPane
from switchboard_tui.room.panes.supervisor_list import SupervisorList
from switchboard_tui.room.panes.top_bar import TopBar
from switchboard_tui.room.reloading import reload_settings
from switchboard_tui.room.views import Views

if TYPE_CHECKING:
    from switchboard_tui.room.writing.bar import Bar
    from switchboard_tui.room.writing.form import Form

_FORM_DELAY = 0.03  # seconds for the list and the terminal to be drawn first
T = TypeVar("T")
_WIDE = 110  # columns from which the detail pane fits beside the list
_TALL = 36  # rows from which the events get more of them


class Question(NamedTuple):
    text: str
    if_yes: m.Request | Callable[[], Awaitable[None]]


class Room(App[str | None], inherit_bindings=False):
    CSS_PATH = "room.tcss"
    AUTO_FOCUS = "SupervisorList"

    def __init__(
        self,
        home: Home,
        folder: str,
        settings: Settings,
        connection: socket.socket | None = None,
        *,
        everywhere: bool = False,
    ) -> None:
        """`connection` has asked for the room already."""
        self.settings, self.settings_fault = settings, ""
        use_language(settings, language_of(os.environ))
        self.palette = Palette(settings.theme, home)
        self.keymap = Keymap(settings.keys)
        super().__init__(driver_class=RoomDriver, ansi_color=bool(os.environ.get("NO_COLOR")) or None)
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "-short"), (_TALL, "-tall")]
        self.register_theme(self.palette.theme)
        self.theme = self.palette.theme.name
        self.home, self.folder = home, folder
        self.views = Views(self)
        self.clock: Callable[[], float] = time.time
        self.board = Board(folder)
        self.link = Links(home, folder, self.on_news)
        self.link.local.everywhere = everywhere
        self._caller = Caller(
            lambda text: self._driver.write(text) if self._driver and self._is_drawn else None
        )
        self._is_drawn = False
        self.away = Away(self.board)
        self.guide: Callable[[Room], str] | None = None  # the demo's next step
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

    def get_default_screen(self) -> Screen[Any]:
        """Textual applies breakpoints only after the first frame, which would flicker and resize an agent twice."""
        classes = "-narrow" if self.is_narrow else "-wide", "-tall" if self.size.height >= _TALL else "-short"
        return Screen(id="_default", classes=" ".join(classes))

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, Widget(self._left, self.detail, id="middle"), self.events, self.footer)

    def on_load(self) -> None:
        loop = asyncio.get_running_loop()
        self._draft = loop.create_future()
        if not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM):
                loop.add_signal_handler(number, self.exit)
        self.run_worker(self.link.local.keep_up(self._connection))
        self.list.border_title, self.events.border_title = tr("Supervisors"), tr("Events")

    def on_ready(self) -> None:
        self._is_drawn = True
        self.link.use(self.settings.machines)
        self.redraw()
        self.set_timer(_FORM_DELAY, lambda: self.run_worker(self.form()))

    @property
    def zone(self) -> tzinfo | None:
        return self.settings.zone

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
        if focused is self.events:
            return "events"
        if self.detail.is_in_diff:
            return "diff"
        return "bar" if self._bar and focused is self._bar.field else "form"

    async def form(self) -> Form:
        """Built after the first frame, which its text areas would delay by a third."""
        self._form = self._form or asyncio.create_task(self._build_form())
        return await asyncio.shield(self._form)

    @property
    def built_form(self) -> Form | None:
        return self._form.result() if self._form and self._form.done() else None

    async def _build_form(self) -> Form:
        from switchboard_tui.room.writing.form import Form

        form = Form()
        form.border_title = tr("Dispatch order")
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
        from switchboard_tui.room.writing.bar import Bar

        if self._bar is None:
            self._bar = Bar()
            await self.screen.mount(self._bar, before=self.footer)
        return self._bar

    # From the broker

    def on_news(self, link: Link, push: m.Push | None) -> None:
        """None tells that the link is lost."""
        if isinstance(push, m.Frame):
            (self.views.shown_wall or self.detail).on_frame(push)
            return
        if isinstance(push, m.Snapshot | m.Change):
            asked = self.board.asked
            self.board.apply(push, link.name, is_anew=not link.last_seq)
            if asked and self.board.asked not in (None, asked):
                self.request_changed_at = time.monotonic()
            others = [
                one
                for one in push.supervisors
                if not (self.detail.terminal.has_focus and one is self.board.selected)
            ]
            self._caller.ring_for(
                others, self.settings.alerting, is_news=bool(link.last_seq) or isinstance(push, m.Change)
            )
        if isinstance(push, m.Snapshot):
            self._take_snapshot(link, push)
        elif isinstance(push, m.Change) and push.settings_changed and not link.name:
            reload_settings(self)
        self.redraw()

    def _take_snapshot(self, link: Link, snapshot: m.Snapshot) -> None:
        self.away.look_again()
        self.detail.reconnected()
        if self.views.wall:
            self.views.wall.reconnected()
        if link.name and (form := self.built_form):
            form.ask_broker()
        if self._draft and not self._draft.done() and not link.name:
            self._draft.set_result(snapshot.draft)
            if snapshot.last_visit_at:
                self.away.note(snapshot.last_visit_at, self.clock())

    def redraw(self) -> None:
        if not (self.detail.terminal.is_mounted and self.screen_stack):
            return
        self.list.redraw()
        self.detail.redraw()
        self.events.redraw()
        if self.board.in_inbox:
            self.request_pane.show(self.board.selected)
        self.views.redraw()
        self.top_bar.refresh()
        self.footer.refresh()
        if self._is_drawn:
            self._caller.show_title(self.board.project, self.board.supervisors.values(), self.settings.alerting)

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
            stopped = [link for link in self.link if link.state == "stopped"]
            is_about_a_live_one = self.board.selected and self.link.of(self.board.selected_id) not in stopped
            if (
                name == "resume"
                and stopped
                and not (is_about_a_live_one and not action.why_not(self.board.selected))
            ):
                for link in stopped:
                    link.start_broker()
            elif why_not := action.why_not(self.board.selected):
                self.say(why_not)
            elif isawaitable(work := getattr(self._commands, name)()):
                await work
        except Refused as error:
            self.complain(str(error))
        self.board.is_pinned = self.board.is_pinned or self.scope in ("terminal", "diff")
        self.redraw()

    def suspended(self, work: Callable[[], T]) -> T:
        """Runs it with the terminal to itself."""
        with self.suspend():
            try:
                results = [work()]
            except Refused as error:  # raised through `suspend`, it would leave the room suspended
                results, refusal = [], error
        if not results:
            raise refusal
        return results[0]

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
            set_filter(self, "")
        self.board.selected_id = supervisor_id
        self.redraw()

    def show_inbox(self, *, wanted: bool) -> None:
        if wanted != self.board.in_inbox:
            self.board.in_inbox = wanted
            self.board.selected_id = None if wanted else self.board.selected_id
            self.board.rows = []
            self.board.arrange()
            self.list.border_title = tr("Inbox") if wanted else tr("Supervisors")
            self.screen.set_class(wanted, "-inbox")

    def focus_list(self) -> None:
        self.screen.set_focus(self.list)

    def on_descendant_focus(self) -> None:
        if self._bar and self._bar.display and self.scope != "bar":
            self._bar.close()
        if self.scope != "bar":
            self.board.is_pinned = self.scope in ("terminal", "diff")
            self.board.arrange()
        self.redraw()

    def on_text_area_changed(self) -> None:
        if self._bar and self.scope == "bar" and self._bar.filters:
            self._bar.filters(self._bar.field.text)

    def on_app_blur(self) -> None:
        self.away.leave(self.clock())

    def on_app_focus(self) -> None:
        self.away.come_back(self.clock())
        self.redraw()

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    def action_open_tab(self, tab: str) -> None:
        self.detail.action_open_tab(tab)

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
        if self.theme != palette.theme.name:
            self.register_theme(palette.theme)
            self.theme = palette.theme.name

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return dict(self.palette.theme.variables)
