"""A manager's link to the broker: one connection, on which any number of calls wait at once."""

from __future__ import annotations

import asyncio
import hashlib
import os
import time
from pathlib import Path
from typing import Any, TypeVar

from msgspec import json

from switchboard_tui.config import load_settings
from switchboard_tui.core.errors import BadInput, Disconnected, Problem, Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.relayed import Managed
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line, plain
from switchboard_tui.home import Home
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import relay as r
from switchboard_tui.protocol.async_client import AsyncClient
from switchboard_tui.protocol.client import reach_broker

T = TypeVar("T")
Fields = dict[str, Any]
_POLLS, _POLL_SECONDS = 3, 120


class Link:
    def __init__(self, home: Home, folder: str) -> None:
        self.home, self.folder = home, folder
        self.manager = "a manager"
        self.zone = load_settings(home).zone
        self._client: AsyncClient | None = None
        self._connecting = asyncio.Lock()
        self.handed_out: set[str] = set()  # the ids of requests
        self._was_stopped = False
        self._polls: dict[str, tuple[int, float]] = {}

    async def call(self, request: m.Request, reply_type: type[T]) -> T:
        async with self._connecting:
            if self._client is None or self._client.lost.is_set():
                client, self._was_stopped = AsyncClient(self.home, self._on_push), False
                await client.open(await asyncio.to_thread(reach_broker, self.home))
                self._client = client
        return await self._client.call(request, reply_type)

    async def ask(self, request: m.Request, reply_type: type[T]) -> T:
        """For a request that is safe to repeat, so that it outlasts a crash of the broker."""
        for _ in range(5):
            try:
                return await self.call(request, reply_type)
            except Disconnected:
                if self._was_stopped:
                    raise Refused("The person stopped the broker. Any call starts it again.") from None
        return await self.call(request, reply_type)

    async def find(self, name: str) -> Supervisor:
        try:
            return await self.ask(r.FindManaged(name), Supervisor)
        except BadInput:
            fix = "See list_managed_claude_supervisors."
            raise BadInput(
                f"managed_claude_unknown_supervisor: none is called {one_line(name, 100)}. {fix}"
            ) from None

    async def next_events(
        self, ids: list[str], since: int, kinds: list[str], deadline: float, limit: int = 5000
    ) -> list[Event]:
        seconds = max(0, deadline - time.monotonic())
        return await self.ask(m.ReadEvents(ids, since, kinds, True, limit, seconds), list[Event])

    async def latest_events(self, record: Supervisor, count: int) -> list[Event]:
        kept: list[Event] = []
        while count and (
            page := await self.ask(m.ReadEvents([record.id], kept[-1].seq if kept else 0), list[Event])
        ):
            kept = [*kept, *page][-count:]
        return kept

    async def dispatch(self, folder: str, fields: Fields, managed: Managed) -> list[Supervisor]:
        return await self.call(m.Dispatch(folder, fields, is_person=False, managed=managed), list[Supervisor])

    async def project(self, given: str) -> str:
        """A folder, or the name of a project that has supervisors. An unknown one is never taken for the server's."""
        if not (name := plain(given).strip()):
            return self.folder
        if os.sep not in name:
            known = {record.project for record in await self.ask(m.List(), list[Supervisor])} | {self.folder}
            if len(named := [folder for folder in known if Path(folder).name == name]) == 1:
                return named[0]
        if os.path.isdir(path := os.path.join(self.folder, os.path.expanduser(name))):
            return os.path.realpath(path)
        raise BadInput(
            Problem(
                "project", f"{one_line(name, 200)} is no folder, nor one project's name. Give its whole path."
            )
        )

    async def polling_notice(self, record: Supervisor, instead: str) -> Fields:
        """Counts a look at its status that did not wait."""
        count, last = self._polls.get(record.id, (0, 0.0))
        count = count + 1 if time.monotonic() - last < _POLL_SECONDS else 1
        self._polls[record.id] = (count, time.monotonic())
        if count == _POLLS:
            summary = f"it keeps polling, and was pointed to {instead}"
            await self.call(
                r.Remark(record.project, kind="note", by=self.manager, summary=summary, id=record.id),
                r.Remarked,
            )
        notice = f"You are polling, which spends your tokens. Use {instead}: it returns the moment that there is news."
        return {"polling_notice": notice} if count >= _POLLS else {}

    def has_waited(self, record: Supervisor) -> None:
        self._polls.pop(record.id, None)

    def _on_push(self, push: m.Push) -> None:
        self._was_stopped |= isinstance(push, m.Goodbye)


def key_of(*request: Any) -> str:
    return hashlib.sha256(json.encode(request, order="sorted")).hexdigest()[:24]


def filled(fields: Fields) -> Fields:
    """What is left empty takes the project's default."""
    return {name: value for name, value in fields.items() if value not in ("", [], None)}
