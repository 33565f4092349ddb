"""The actions that change what is in view, and that leave the room for a shell or an editor."""

from __future__ import annotations

from functools import partial

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.spending import Spending
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.acting.relay_commands import RelayCommands
from switchboard_tui.room.links import host_of
from switchboard_tui.room.palette import Palette, theme_files

_WHOLE = 10**9


class ViewCommands(RelayCommands):
    async def zoom(self) -> None:
        await self._room.views.toggle("detail")

    async def zoom_list(self) -> None:
        await self._room.views.toggle("list")

    async def wall(self) -> None:
        await self._room.views.toggle("wall")

    async def timeline(self) -> None:
        await self._room.views.toggle("timeline")

    async def events(self) -> None:
        await self._room.views.toggle("events")

    async def filter_events(self) -> None:
        room = self._room
        (await room.bar()).open(
            tr("Supervisors, kinds or words"), None, room.events.filter, on_change=self._filter_events
        )

    def _filter_events(self, text: str) -> None:
        self._room.events.filter, self._room.events.held = text.strip(), None
        self._room.events.redraw()

    def own_events(self) -> None:
        self._room.events.is_own = not self._room.events.is_own

    def hold_events(self) -> None:
        self._room.events.hold_or_follow()

    def older_events(self) -> None:
        self._room.events.move(-self._room.events.size.height)

    def newer_events(self) -> None:
        self._room.events.move(self._room.events.size.height)

    events_page_up, events_page_down = older_events, newer_events

    def older_event(self) -> None:
        self._room.events.move(-1)

    def newer_event(self) -> None:
        self._room.events.move(1)

    def first_event(self) -> None:
        self._room.events.move(-_WHOLE)

    def last_event(self) -> None:
        self._room.events.move(_WHOLE)

    def leave_events(self) -> None:
        self._room.views.show("")
        self._room.focus_list()

    def projects(self) -> None:
        everywhere = not self._room.link.local.everywhere
        for link in self._room.link:
            link.show_projects(everywhere=everywhere)

    async def spending(self) -> None:
        from switchboard_tui.room.panes.sheet import spending_sheet

        room, lines = self._room, []
        request = m.ReadSpending(None if room.link.local.everywhere else room.folder)
        for host, found in (await room.link.call_each(request, Spending)).items():
            lines += ["", f"── {host}"] * bool(host)
            lines += [str(found)] if isinstance(found, Refused) else found.lines(room.zone, room.clock())
        await room.push_screen(spending_sheet(lines))

    async def digest(self) -> None:
        from switchboard_tui.room.panes.sheet import absence_sheet

        room = self._room
        if (absence := room.away.absence) is None:
            raise Refused(tr("Nothing has happened while you were away."))
        room.away.is_news = False
        await room.push_screen(absence_sheet(absence, room.zone))

    def theme(self) -> None:
        """Past any that has a fault."""
        room, names = self._room, [*theme_files(self._room.home)]
        place = names.index(room.palette.name) + 1 if room.palette.name in names else 0
        for name in [*names[place:], *names[:place]]:
            try:
                room.use_palette(Palette(name, room.home))
            except Refused as error:
                room.complain(str(error))
            else:
                return

    def shell(self) -> None:
        from switchboard_tui.room import outside

        self._in_workspace(outside.shell_here())

    def editor(self) -> None:
        from switchboard_tui.room import outside

        self._in_workspace(outside.EDITOR_HERE)

    def edit_field(self) -> None:
        from switchboard_tui.room import outside
        from switchboard_tui.room.writing.field import Field

        if isinstance(field := self._room.screen.focused, Field):
            field.replace_all(self._room.suspended(partial(outside.edit, field.text)))

    edit_message = edit_field

    def _in_workspace(self, script: str) -> None:
        from switchboard_tui.room import outside

        record = self._selected
        if (link := self._room.link.of(record.id)).name and link.state == "lost":
            raise link.offline
        self._room.suspended(partial(outside.run_in, record.workspace.path, script, host_of(record.id)))
