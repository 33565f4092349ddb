"""Starts each queued order when its turn comes, and shows what the rest wait for."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.agents import catalog
from switchboard_tui.broker.dispatch import sequels
from switchboard_tui.broker.window import starting
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.dispatcher.crew import Member, next_member
from switchboard_tui.core.dispatcher.turns import (
    Turn,
    awaits_a_message,
    has_failed,
    in_queue,
    is_busy,
    place_of,
    schedule,
    takes_member,
)
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.messages import Post

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.job import Job


class Queue:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._records = broker.ledger.records
        latest = max(self._records.values(), key=lambda record: record.assignment.assigned_at, default=None)
        self._last_member = latest.assignment.member if latest else ""
        self._seen: dict[str, tuple[object, ...]] = {}
        self._is_due = False

    def notice(self, job: Job) -> None:
        """Most changes to a supervisor, such as a tool call, can give nobody a turn."""
        record = job.record
        standing = (
            is_busy(record),
            has_failed(record),
            awaits_a_message(record),
            record.verdict,
            record.is_final,
            record.landed,
            job.has_typist,
            record.packet,
            record.attention and record.attention.kind == "stall",
        )
        if self._seen.get(record.id) != standing:
            self._seen[record.id] = standing
            sequels.follow(job)
            self.advance_soon()

    def forget(self, supervisor_id: str) -> None:
        self._seen.pop(supervisor_id, None)

    def advance_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self.advance)

    def turns(self, drawn_up: Iterable[Supervisor] = ()) -> dict[str, Turn]:
        """As they stand, or as they would with these orders too."""
        broker, records = self._broker, self._records | {record.id: record for record in drawn_up}
        if not any(record.state == State.QUEUED for record in records.values()):
            return {}
        in_use = [name for name, job in broker.jobs.items() if job.has_typist and not job.record.is_final]
        return {turn.record.id: turn for turn in schedule(records, broker.settings, self._last_member, in_use)}

    def advance(self, turns: dict[str, Turn] | None = None) -> None:
        self._is_due = False
        for name, turn in (turns or self.turns()).items():
            if turn.record.state == State.QUEUED:
                (self._show if turn.wait else self._start)(self._broker.jobs[name], turn)

    def assign(self, turn: Turn) -> None:
        """Gives the order its member, and with that the member's own agent if the route was left open."""
        record, assignment = turn.record, turn.record.assignment
        member = self._broker.settings.members.get(name := turn.member or record.order.member, Member())
        if turn.member:
            assignment.member, assignment.speciality, assignment.assigned_at = (
                name,
                member.speciality,
                time.time(),
            )
        if member.agent in assignment.open_to and member.agent != record.order.route:
            with suppress(BadInput, KeyError):  # config.toml has changed since, so the route stays
                record.profile = catalog.profiles(self._broker.settings)[member.agent]
                spare = [record.order.route, *assignment.spare_routes] if assignment.is_auto else []
                assignment.spare_routes = tuple(route for route in spare if route != member.agent)
                assignment.route_reason = tr("it is {name}'s own agent", name=name)
                record.order = structs.replace(record.order, route=member.agent)

    def start_anyway(self, job: Job) -> None:
        record = job.record
        if record.managed and record.managed.approval:
            raise Refused(tr("{id} waits for your approval. See `switchboard inbox`.", id=record.id))
        starting.refuse_shared_checkout(job)
        member = record.order.member or next_member(
            [*self._broker.settings.members], self._busy, self._last_member
        )
        self._start(job, Turn(record, member if takes_member(record) else ""))

    def move(self, job: Job, to: str) -> None:
        """Among the orders of its own project, which are all that a room shows."""
        record = job.record
        line = [other for other in in_queue(self._records.values()) if other.project == record.project]
        if record.state != State.QUEUED:
            raise Refused(
                tr("{id} is {state}, so it has no place in the queue.", id=record.id, state=tr(record.state))
            )
        places, old = [*map(place_of, line)], line.index(record)
        new = {"first": 0, "up": max(0, old - 1), "down": old + 1, "last": len(line)}[to]
        line.insert(new, line.pop(old))
        for other, place in zip(line, places, strict=True):
            if other.assignment.place != place:
                other.assignment.place = place
                self._broker.ledger.write(other)
        job.log(
            Kind.QUEUED, tr("moved to place {place} of {count}", place=line.index(record) + 1, count=len(line))
        )
        self.advance()

    def lend(self, environment: dict[str, str], folder: str) -> None:
        """The environment is never stored. After a reboot, only a client in the same project has the right one."""
        for job in self._broker.jobs.values():
            if job.record.assignment.lacks_environment and Path(folder).is_relative_to(job.record.project):
                job.environment, job.record.assignment.lacks_environment = environment, False
                self._broker.keeper.hold(job.record.id, environment)
                self.advance_soon()

    def posts(self) -> list[Post]:
        members, busy = self._broker.settings.members, self._busy
        following = next_member([*members], busy, self._last_member)
        return [
            Post(name, member.speciality, member.agent or None, busy.get(name, []), name == following)
            for name, member in (members | {name: Member() for name in busy if name not in members}).items()
        ]

    @property
    def _busy(self) -> dict[str, list[str]]:
        orders: dict[str, list[str]] = {}
        for record in self._records.values():
            if is_busy(record) and record.assignment.member:
                orders.setdefault(record.assignment.member, []).append(record.id)
        return orders

    def _start(self, job: Job, turn: Turn) -> None:
        record, assignment = job.record, job.record.assignment
        has_waited = bool(record.activity)
        self.assign(turn)
        job.adapter = catalog.adapter_for(record.profile)
        if turn.member and not record.order.member:
            self._last_member = turn.member
        assignment.is_held = assignment.lacks_environment = False
        record.attention = None
        self._broker.keeper.hold(record.id, job.environment)
        if has_waited:
            who = (
                tr("{member} on {route}", member=turn.member, route=record.order.route)
                if turn.member
                else record.order.route
            )
            job.log(
                Kind.ASSIGNED,
                tr("its turn has come: {who}", who=who),
                member=turn.member or None,
                route=record.order.route,
            )
        own = self._broker.settings.members.get(turn.member, Member()).agent
        if own and assignment.open_to and own not in assignment.open_to:
            job.note(
                tr(
                    "{member}'s own agent, {own}, is not installed or may not be called, so {route} takes it.",
                    member=turn.member,
                    own=own,
                    route=record.order.route,
                )
            )
        starting.start(job)

    def _show(self, job: Job, turn: Turn) -> None:
        record, assignment = job.record, job.record.assignment
        attention = Attention("held", turn.wait) if turn.failed else None
        if record.managed and record.managed.approval:
            attention = Attention(
                "approval",
                record.managed.approval,
                "\n".join([record.order.target, *record.order.red_lines, *record.order.acceptance]),
            )
        if (record.activity, record.attention, assignment.is_held) == (turn.wait, attention, turn.is_held):
            return
        kind = (
            Kind.HELD if turn.is_held and not assignment.is_held else None if record.activity else Kind.QUEUED
        )
        record.activity, record.attention = turn.wait, attention
        if attention and attention.kind == "approval":
            job.log(Kind.PERMISSION_REQUESTED, attention.summary)
            return
        assignment.is_held = turn.is_held
        job.move(State.QUEUED, kind, turn.wait)
