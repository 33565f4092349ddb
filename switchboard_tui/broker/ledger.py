"""The broker's memory of supervisors. Every change is committed first and published after."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Callable, Collection, Iterable
from typing import Any

from msgspec import msgpack

from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.events import Event, Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.search import searched_words
from switchboard_tui.core.secrets import redact, redact_all
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.store.store import Store

Listener = Callable[[list[Supervisor], list[tuple[str, Event]]], None]
_GATHERING = 0.1  # seconds
_copier = msgpack.Decoder(Supervisor)


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.records: dict[str, Supervisor] = {}
        self.listeners: set[Listener] = set()
        self.committed_seq = 0
        self.trouble: Refused | None = None
        self._seq = 0
        self._number = 0
        self._changed: dict[str, bool] = {}  # whether the change must be stored
        self._events: list[tuple[str, Event]] = []
        self._writer: asyncio.Task[None] | None = None
        self._flushes: list[asyncio.Future[None]] = []
        self._shown_late: set[str] = set()
        self._attempts: list[asyncio.Future[None]] = []
        self._published = asyncio.Event()

    async def load(self, used_numbers: list[int]) -> None:
        self.records = {record.id: record for record in await self.store.listed()}
        self.committed_seq = self._seq = await self.store.last_seq()
        self._number = max([await self.store.last_number(), *used_numbers])

    def next_ids(self, count: int) -> list[str]:
        """They are taken by `add`."""
        return [f"s{self._number + step}" for step in range(1, count + 1)]

    def add(self, record: Supervisor) -> None:
        self._number += 1
        self.records[record.id] = record

    async def find(self, supervisor_id: str) -> Supervisor:
        name = supervisor_id.strip().lower()
        if record := self.records.get(name) or await self.store.supervisor(name):
            return self.records.setdefault(name, record)
        raise BadInput(
            tr(
                "No supervisor is called {supervisor_id}. See `switchboard list --all`.",
                supervisor_id=one_line(supervisor_id, 40),
            )
        )

    async def load_kin(self, names: Iterable[str]) -> None:
        """Brings these to hand, dismissed or not, with whatever stands in for them, before them or under them."""
        wanted, seen = [*names], set[str]()
        while wanted:
            if (name := wanted.pop()) not in seen:
                seen.add(name)
                wanted += _kin_of(await self.find(name))

    def let_go_of_archive(self, in_use: Collection[str]) -> None:
        """Keeps the records on the list, those in use, and their kin. The rest are read again when asked for."""
        records, kept = self.records, {*in_use, *self._changed, *self._shown_late}
        wanted = [name for name, record in records.items() if not record.dismissed or name in kept]
        kept = set()
        while wanted:
            if (name := wanted.pop()) not in kept and name in records:
                kept.add(name)
                wanted += _kin_of(records[name])
        for name in records.keys() - kept:
            del records[name]

    def listed(self, project: str | None) -> list[Supervisor]:
        """By number, which no change of the clock can upset."""
        records = (one for one in self.records.values() if not one.dismissed and project in (None, one.project))
        return sorted(records, key=lambda record: int(record.id[1:]))

    async def search(self, project: str | None, words: Iterable[str] = (), limit: int = 0) -> list[Supervisor]:
        """Dismissed ones too."""
        await self.try_flush()
        stored = await self.store.search(project, searched_words(words), limit)
        return [self.records.get(record.id, record) for record in stored]

    def write(self, record: Supervisor, *, durable: bool = True) -> None:
        self.records[record.id] = record
        self._changed[record.id] = durable or self._changed.get(record.id, False)
        self._start_writer()

    def show_soon(self, record: Supervisor) -> None:
        """For a change that a hundred busy agents make all the time, so that a room redraws once for them all."""

        def show() -> None:
            for name in self._shown_late:
                self.write(self.records[name], durable=False)
            self._shown_late.clear()

        if not self._shown_late:
            asyncio.get_running_loop().call_later(_GATHERING, show)
        self._shown_late.add(record.id)

    def log(
        self, record: Supervisor, kind: Kind, summary: str, data: dict[str, Any], secrets: Collection[str] = ()
    ) -> None:
        self.post(record.project, kind, summary, data, secrets, about=(record.id, record.executor_type))
        self.write(record)

    def post(
        self,
        project: str,
        kind: Kind,
        summary: str,
        data: dict[str, Any],
        secrets: Collection[str],
        about: tuple[str, str] = ("-", "manager"),
    ) -> int:
        """An event, which need be about no supervisor. Returns its number."""
        self._seq += 1
        summary = one_line(redact(summary[:20_000], secrets), 600)
        self._events.append(
            (project, Event(self._seq, time.time(), *about, kind, summary, redact_all(data, secrets)))
        )
        self._start_writer()
        return self._seq

    async def await_events(self, names: Collection[str], kinds: Collection[str], since: int) -> list[Event]:
        """The next that match, straight from the commit: a query for each of a hundred waiters would delay them all."""
        found: asyncio.Future[list[Event]] = asyncio.get_running_loop().create_future()

        def look(_: list[Supervisor], events: list[tuple[str, Event]]) -> None:
            if not found.done() and (
                matching := [
                    e
                    for _, e in events
                    if e.seq > since and (not names or e.supervisor in names) and (not kinds or e.kind in kinds)
                ]
            ):
                found.set_result(matching)

        self.listeners.add(look)
        try:
            return await found
        finally:
            self.listeners.discard(look)

    async def flush(self) -> None:
        """Returns when everything written so far is on disk."""
        if self._writer:
            self._flushes.append(flushed := asyncio.get_running_loop().create_future())
            await flushed

    async def try_flush(self) -> None:
        """As `flush`, but it also returns when the store is in trouble."""
        if self._writer and not self.trouble:
            self._attempts.append(ended := asyncio.get_running_loop().create_future())
            self._flushes.append(ended)
            try:
                await ended
            finally:
                self._attempts.remove(ended)

    async def next_change(self) -> None:
        await self._published.wait()

    def _start_writer(self) -> None:
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_batches())
            self._writer.add_done_callback(_die_on_error)

    async def _write_batches(self) -> None:
        while self._changed or self._events or self._flushes:
            changed, events, flushes = self._changed, self._events, self._flushes
            self._changed, self._events, self._flushes = {}, [], []
            # Copies, so that clients see exactly what was committed.
            records = [_copier.decode(msgpack.encode(self.records[name])) for name in changed]
            if (durable := [record for record in records if changed[record.id]]) or events:
                await self._commit(durable, events)
            if events:
                self.committed_seq = events[-1][1].seq
            for listener in list(self.listeners):
                listener(records, events)
            self._published.set()
            self._published = asyncio.Event()
            for flushed in flushes:
                if not flushed.done():
                    flushed.set_result(None)
        self._writer = None

    async def _commit(self, records: list[Supervisor], events: list[tuple[str, Event]]) -> None:
        """Nothing is dropped when the disk is full: the batch waits, and new requests are refused meanwhile."""
        while True:
            try:
                await self.store.commit(records, events)
            except Refused as error:
                if not self.trouble:
                    logging.error("%s", error)
                    self.trouble = error
                    self._tell_of_trouble()
                await asyncio.sleep(1)
            else:
                self.trouble = None
                return

    def _tell_of_trouble(self) -> None:
        for listener in list(self.listeners):
            listener([], [])
        for ended in self._attempts:
            if not ended.done():
                ended.set_result(None)


def _kin_of(record: Supervisor) -> list[str]:
    kin = record.assignment
    return [*filter(None, [kin.replaced_by, *kin.group, *(kin.stands_on or ()), *record.order.after])]


def _die_on_error(writer: asyncio.Task[None]) -> None:
    """A broker that cannot record must not go on. The keeper starts another from what is stored."""
    if error := writer.exception():
        logging.error("the ledger failed", exc_info=error)
        os._exit(1)
