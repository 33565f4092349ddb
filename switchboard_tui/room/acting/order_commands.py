"""The actions that write, plan and send orders, and that move them in the queue."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import UNCONFIRMED_BYPASS, as_typed, from_template
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.acting.result_commands import ResultCommands

_WINDOW_FIELDS = (
    "host",
    "route",
    "workspace",
    "base",
    "carry",
    "authority",
    "tier",
    "model",
    "effort",
    "mcp",
    "red_lines",
    "allow",
    "lift",
)
_EARLIER_ORDERS = 100
_BYPASS_QUESTION = phrase("Bypass: the agent runs anything without asking, and only the red lines hold. Go on?")


class OrderCommands(ResultCommands):
    _unsplit: Mapping[str | None, str] = {}  # the last split that was put away, by its target, with its edits

    async def new(self) -> None:
        self._room.views.show("")
        self._room.screen.remove_class("-detail")
        self._room.show_inbox(wanted=False)
        (await self._room.form()).enter()

    async def rewrite(self) -> None:
        record = self._selected
        # A rewritten order starts with its repairs unspent.
        await self._fill_form(
            record.typed_fields | self._place_of(record) | {"chain": ""}, tr("the order of {id}", id=record.id)
        )

    def _place_of(self, record: Supervisor) -> dict[str, str]:
        link = self._room.link.of(record.id)
        if record.project != link.project:
            raise Refused(
                tr(
                    "{id} is of another project. Open the room in {project} to write its orders.",
                    id=record.id,
                    project=record.project,
                )
            )
        return {"host": link.name} if link.name else {}

    async def begin_from(self) -> None:
        room = self._room
        starts = [
            (
                tr("template {name}: {target}", name=name, target=table.get("target", "")),
                name,
                from_template(table, ""),
            )
            for name, table in room.settings.templates.items()
        ]
        earlier = await room.link.local.call(
            m.List(True, [], room.board.project, _EARLIER_ORDERS), list[Supervisor]
        )
        by_title = {one.title: one for one in earlier if not (one.order.is_plain_window or one.reviews)}
        starts += [
            (f"{one.id} {one.title}", one.id, dict(one.fields_to_repeat)) for one in reversed(by_title.values())
        ]
        if not starts:
            raise Refused(tr("There is no earlier order, and config.toml has no [templates.NAME]."))

        async def fill(place: int) -> None:
            _, name, fields = starts[place]
            await self._fill_form({field: as_typed(value) for field, value in fields.items()}, name)
            if (
                "{target}" in (frame := room.settings.templates.get(name, {}).get("target", ""))
                and not room.question
            ):
                (await room.form()).open_gap(*frame.split("{target}", 1))
            room.redraw()

        await self._pick(tr("Begin from"), [line for line, _, _ in starts], fill)

    async def _fill_form(self, fields: dict[str, str], what: str) -> None:
        form = await self._room.form()

        async def load() -> None:
            form.load(fields)
            await self.new()

        if "target" in form.values:
            self._room.ask(tr("Replace your draft with {what}?", what=what), load)
        else:
            await load()

    async def dispatch(self, *, confirmed: bool = False) -> None:
        form = await self._room.form()
        if gaps := form.gaps:
            await form.refuse(gaps)
            return
        try:
            records = await self._start(form.values, from_form=True, confirm_bypass=confirmed)
        except Refused as error:
            if error.problems == [UNCONFIRMED_BYPASS]:
                self._room.ask(tr(_BYPASS_QUESTION), partial(self.dispatch, confirmed=True))
            else:
                await form.refuse(error.problems)
            return
        form.load({})
        await form.unfold(wanted=False)
        self._room.focus_list()
        self._room.select(records[0].id)
        if records[0].assignment.is_request and records[0].assignment.group and not self._room.is_narrow:
            self._room.detail.action_open_tab("Answer")

    async def window(self, *, confirmed: bool = False) -> None:
        values = (await self._room.form()).values
        fields = {name: values[name] for name in _WINDOW_FIELDS if name in values}
        try:
            self._room.select((await self._start(fields, plain_window=True, confirm_bypass=confirmed))[0].id)
        except Refused as error:
            if error.problems != [UNCONFIRMED_BYPASS]:
                raise
            self._room.ask(tr(_BYPASS_QUESTION), partial(self.window, confirmed=True))
        else:
            self._focus_terminal()

    async def plan(self) -> None:
        from switchboard_tui.core.dispatcher import telling
        from switchboard_tui.room.panes.sheet import plan_sheet

        room, form = self._room, await self._room.form()
        preview = await room.link.call(
            m.Plan(room.folder, form.values, from_form=True, depth="exact"), m.Preview
        )
        if preview.problems:
            await form.refuse(preview.problems)
        else:
            await room.push_screen(plan_sheet(telling.plan(preview.orders, preview.settings.voice.title)))

    async def split(self) -> None:
        form = await self._room.form()
        values = form.values
        if "split" in values:
            self._unsplit = {values.get("target"): values["split"]}
            form.set_split("")
        elif parts := self._unsplit.get(values.get("target")) or (await form.look()).split:
            form.set_split(parts)
        else:
            raise Refused(
                tr(
                    "This reads as one task. {ask_for_split} asks an agent to split it.",
                    ask_for_split=self._room.keymap.shown("ask_for_split"),
                )
            )

    async def ask_for_split(self) -> None:
        room, form = self._room, await self._room.form()
        asked = form.values

        async def ask() -> None:
            try:
                parts = await room.link.call(m.AskForSplit(room.folder, asked), str)
            finally:
                form.set_asking(wanted=False)
            if any(form.values.get(name) != asked.get(name) for name in ("target", "split")):
                raise Refused(
                    tr("You have changed the order meanwhile, so this split is not used:\n{parts}", parts=parts)
                )
            form.set_split(parts)

        if not form.is_asking:
            form.set_asking(wanted=True)
            room.request(ask)

    async def pattern(self) -> None:
        await (await self._room.form()).next_pattern()

    async def next_field(self) -> None:
        (await self._room.form()).step(1)

    async def previous_field(self) -> None:
        (await self._room.form()).step(-1)

    async def choose(self) -> None:
        await (await self._room.form()).choose()

    async def more(self) -> None:
        form = await self._room.form()
        await form.unfold(wanted=not form.unfolded)

    async def carry(self) -> None:
        (await self._room.form()).toggle_carry()

    async def enforce(self) -> None:
        (await self._room.form()).enforce()

    def resend(self) -> None:
        async def send(name: str) -> None:
            record = await self._room.link.call(m.Resend(name), Supervisor)
            self._room.say(
                tr(
                    "{name} goes again as {id}: {acknowledgement}",
                    name=name,
                    id=record.id,
                    acknowledgement=record.assignment.acknowledgement,
                )
            )

        self._room.request(partial(send, self._selected.id))

    def sooner(self) -> None:
        self._room.request(m.Move(self._selected.id, "up"))

    def later(self) -> None:
        self._room.request(m.Move(self._selected.id, "down"))

    async def follow_up(self) -> None:
        title = tr("Send them their differences, and (if you like)")
        (await self._room.bar()).open(title, partial(m.FollowUp, self._selected.id))

    async def _start(self, fields: dict[str, Any], **options: Any) -> list[Supervisor]:
        return await self._room.link.call(m.Dispatch(self._room.folder, fields, **options), list[Supervisor])

    def _focus_terminal(self) -> None:
        self._room.detail.action_open_tab("Terminal")
        self._room.screen.set_focus(self._room.detail.terminal)

    async def _pick(self, heading: str, lines: list[str], then: Callable[[int], Awaitable[None]]) -> None:
        from switchboard_tui.room.panes.picker import Picker

        def chosen(place: int | None) -> None:
            if place is not None:
                self._room.request(partial(then, place))

        await self._room.push_screen(Picker(heading, lines), chosen)
