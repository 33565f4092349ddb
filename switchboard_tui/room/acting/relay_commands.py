"""The actions that move a task between agents, and that take one up from outside."""

from __future__ import annotations

import time
from functools import partial

from switchboard_tui.core.clock import dated
from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import relay as r
from switchboard_tui.protocol.messages import Plan, Preview
from switchboard_tui.room.acting.order_commands import OrderCommands


class RelayCommands(OrderCommands):
    def handoff(self) -> None:
        record = self._selected
        if record.has_succeeded:
            self._room.ask(
                tr("{id} is done. Hand it to another agent all the same?", id=record.id),
                partial(self._hand_off, record.id, ""),
            )
        elif is_busy(record) and not record.attention:
            self._room.ask(
                tr("{id} is at work. End its turn, and hand it off?", id=record.id),
                partial(self._hand_off, record.id, ""),
            )
        else:
            self._room.request(partial(self._hand_off, record.id, ""))

    async def handoff_to(self) -> None:
        record = self._selected
        installed = (await self._room.link.of(record.id).call(Plan(self._room.folder, {}), Preview)).routes
        if not (routes := [route for route in installed if route != record.order.route]):
            raise Refused(tr("No other agent is installed. See `switchboard peers`."))
        await self._pick(
            tr("Hand {id} to", id=record.id), routes, lambda place: self._hand_off(record.id, routes[place])
        )

    def adopt(self) -> None:
        room = self._room

        async def offer() -> None:
            storages = await room.link.call(r.FindConversations(room.folder), list[r.Storage])
            if not (
                found := sorted(
                    (one for storage in storages for one in storage.conversations),
                    key=lambda one: -one.updated_at,
                )
            ):
                raise Refused(
                    tr("No agent has stored a conversation for this project. See `switchboard envs`.")
                )
            room.clear_notifications()
            lines = [
                f"{one.peer} · {dated(one.updated_at, time.time(), room.zone)} · {one.title}" for one in found
            ]
            await self._pick(tr("Adopt a conversation"), lines, lambda place: self._adopt(found[place]))

        room.say(tr("Looking for this project's conversations…"))
        room.request(offer)

    async def _adopt(self, outside: r.Outside) -> None:
        room = self._room
        room.say(tr("Reading it…"))
        packet = (
            await room.link.call(r.Pack(room.folder, source=outside.peer, session=outside.id), r.Packed)
        ).packet
        route = outside.peer if outside.peer in (await (await room.form()).look()).routes else ""
        fields = {"target": packet.goal, "route": route, "packet": packet.id, "workspace": "in-place"}
        await self._fill_form(fields, tr("that conversation"))

    async def _hand_off(self, name: str, route: str) -> None:
        record = await self._room.link.call(r.HandOff(name, route), Supervisor)
        self._room.say(
            tr("{name} goes on with {route}, in the same workspace.", name=name, route=record.order.route)
        )
