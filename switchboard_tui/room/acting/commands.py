"""What each action in the keymap does."""

from __future__ import annotations

import time
from functools import partial
from typing import Literal

from msgspec import structs

from switchboard_tui.core.attention import FOR_THE_AGENT
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.acting.view_commands import ViewCommands
from switchboard_tui.room.filtering import set_filter

_TIME_TO_READ = 0.3  # seconds. A key pressed sooner was meant for the request before.


class Commands(ViewCommands):
    """A method for each action, under the action's name."""

    def inbox(self) -> None:
        self._room.views.show("")
        self.leave()
        self._room.show_inbox(wanted=not self._room.board.in_inbox)

    def approve(self) -> None:
        self._room.request(self._answer("approve"))

    def always(self) -> None:
        self._room.request(structs.replace(self._answer("approve"), always="order"))

    def always_here(self) -> None:
        self._room.request(structs.replace(self._answer("approve"), always="project"))

    def option(self) -> None:
        keys = self._room.keymap.keys["option"]
        if self._room.last_key not in keys:
            raise Refused(tr("Press the option's own key."))
        number, attention = keys.index(self._room.last_key) + 1, self._selected.attention
        if attention and number <= len(attention.options):
            self._room.request(structs.replace(self._answer("reply"), text=str(number)))

    async def deny(self) -> None:
        answer = self._answer("deny")
        if self._selected.attention and self._selected.attention.kind in (
            "red_line",
            "dialog",
            "question",
            "budget",
            *FOR_THE_AGENT,
        ):
            self._room.request(answer)
        else:
            (await self._room.bar()).open(
                tr("Deny {id}, because", id=answer.id), lambda text: structs.replace(answer, text=text)
            )

    async def reply(self) -> None:
        answer = self._answer("reply")
        (await self._room.bar()).open(
            tr("Reply to {id}", id=answer.id), lambda text: structs.replace(answer, text=text)
        )

    async def correct(self) -> None:
        record = self._selected
        title = tr(
            "Interrupt {id} ({route}: {title}) with",
            id=record.id,
            route=record.order.route,
            title=one_line(record.title, 24),
        )
        (await self._room.bar()).open(title, partial(m.Correct, record.id))

    async def type(self) -> None:
        if self._selected.is_final:
            try:
                await self._room.link.call(m.Resume(self._selected.id), Supervisor)
            except Refused:
                self._room.detail.action_open_tab("Terminal")
                raise
        if self._room.views.name == "wall":
            self._room.views.show("detail", then="wall")
        self._focus_terminal()

    def attach(self) -> None:
        from switchboard_tui.room.attach import attach

        room, name = self._room, self._selected.id
        room.suspended(partial(attach, room.link.of(name).connect, name.rpartition(":")[2], room.keymap))

    async def message(self) -> None:
        (await self._room.bar()).open(
            tr("Message to {id}", id=self._selected.id), partial(m.Send, self._selected.id)
        )

    async def filter(self) -> None:
        self._room.focus_list()
        (await self._room.bar()).open(
            tr("Filter"), None, self._room.board.filter, on_change=partial(set_filter, self._room)
        )

    async def submit(self) -> None:
        bar = await self._room.bar()
        if bar.send:
            await self._room.link.call(bar.send(bar.field.text), Supervisor)
            bar.field.set_text("")
        elif bar.filters:
            bar.filters(bar.field.text)
        self._room.screen.set_focus(bar.opened_from)

    async def new_line(self) -> None:
        (await self._room.bar()).field.put("\n")

    async def leave_bar(self) -> None:
        if (bar := await self._room.bar()).filters:
            bar.filters("")
        self._room.screen.set_focus(bar.opened_from)

    def close(self) -> None:
        record = self._selected
        self._room.request(m.Dismiss(record.id) if record.is_final else m.Close(record.id))

    def stop(self) -> None:
        record = self._selected
        self._room.ask(
            tr("Stop {id}? Its work is saved first. {title}", id=record.id, title=record.title),
            m.Stop(record.id),
        )

    def resume(self) -> None:
        self._room.request(m.Resume(self._selected.id))

    def resume_all(self) -> None:
        if not (
            names := [name for name, record in self._room.board.supervisors.items() if record.is_interrupted]
        ):
            raise Refused(tr("Nothing was interrupted."))
        for name in names:
            self._room.request(m.Resume(name))

    def down(self, by: int = 1) -> None:
        wall = self._room.views.shown_wall
        self._room.board.step(by * (wall.across if wall else 1))

    def up(self) -> None:
        self.down(-1)

    def next_tab(self, by: int = 1) -> None:
        (self._room.board if self._room.views.shown_wall else self._room.detail).step(by)

    def previous_tab(self) -> None:
        self.next_tab(-1)

    def page_up(self) -> None:
        self._page(-1)

    def page_down(self) -> None:
        self._page(1)

    history_up, history_down = page_up, page_down

    def back(self) -> None:
        room = self._room
        room.clear_notifications()
        room.away.is_news = False
        if room.views.name:
            room.views.show("")
        elif room.detail.tab == "Terminal" and not (room.is_narrow and room.screen.has_class("-detail")):
            room.show_inbox(wanted=False)
            set_filter(room, "")
            self._filter_events("")
        room.detail.action_open_tab("Terminal")
        self.leave()

    leave_diff = back

    def leave(self) -> None:
        self._room.views.go_back()
        self._room.screen.remove_class("-detail")
        self._room.focus_list()

    leave_form = leave

    async def palette(self) -> None:
        from textual.command import CommandPalette

        from switchboard_tui.room.acting.command_palette import Actions

        await self._room.push_screen(CommandPalette([Actions], placeholder=tr("Search for commands…")))

    async def help(self) -> None:
        from switchboard_tui.room.panes.sheet import keys_sheet

        await self._room.push_screen(keys_sheet(self._room.keymap))

    async def demo(self) -> None:
        await self.quit("demo")

    async def quit(self, then: str | None = None) -> None:
        await (await self._room.form()).keep_draft(only_if_changed=True)
        self._room.exit(then)

    def _answer(self, decision: Literal["approve", "deny", "reply"]) -> m.Answer:
        if time.monotonic() - self._room.request_changed_at < _TIME_TO_READ:
            raise Refused(tr("Another request has just taken its place. Read that, then press again."))
        return m.Answer(self._selected.id, decision, since=self._selected.attention_since)

    def _page(self, direction: int) -> None:
        room = self._room
        if room.board.in_inbox and room.scope == "room" and room.detail.tab == "Terminal":
            room.request_pane.page.page(direction)
        else:
            room.detail.scroll_page(direction)
