"""The room's connection to one broker, which mends itself."""

from __future__ import annotations

import asyncio
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Literal, TypeVar

from msgspec import structs

from switchboard_tui.core.errors import BadInput, Disconnected, Problem, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import names_in
from switchboard_tui.core.settings import Host
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home
from switchboard_tui.protocol import daemon
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.async_client import AsyncClient
from switchboard_tui.protocol.base import About
from switchboard_tui.protocol.client import Client, reach_broker

T = TypeVar("T")
_FIRST_RETRY, _LONGEST_RETRY = 0.05, 5.0


class Link:
    """To the broker on this machine."""

    name = ""

    def __init__(self, home: Home, folder: str, on_news: Callable[[Link, m.Push | None], None]) -> None:
        self.state: Literal["connecting", "connected", "lost", "stopped"] = "connecting"
        self.trouble = self.project = ""
        self.everywhere = False
        self.last_seq = 0  # 0 asks for the latest events anew
        self._home, self._folder, self._on_news = home, folder, on_news
        self._client: AsyncClient | None = None
        self._snapshots_owed = 0  # for a change of scope. What comes before them is out of date.
        self._settled = asyncio.Event()
        self._wanted = asyncio.Event()

    @property
    def offline(self) -> Disconnected:
        """The list shows the cause."""
        return Disconnected(tr("{name} is offline. Try again when its link is back.", name=self.name))

    def tell(self, request: m.Request) -> None:
        if self._client:
            self._client.tell(self._outgoing(request))

    async def call(self, request: m.Request, reply_type: type[T]) -> T:
        await self._settled.wait()
        if self._client is None and self.name:
            raise self.offline
        if self._client is None:
            raise Disconnected(self.trouble or tr("The broker is not connected, so nothing was sent."))
        return self._incoming(await self._client.call(self._outgoing(request), reply_type))

    def connect(self) -> Client:
        """A further link, for a raw attach. It blocks."""
        return Client(self._home)

    def start_broker(self) -> None:
        self.state = "connecting"
        self._wanted.set()

    def show_projects(self, *, everywhere: bool) -> None:
        self.everywhere, self.last_seq = everywhere, 0
        self._snapshots_owed += self._client is not None
        self._open_room()

    async def keep_up(self, opened: socket.socket | None = None) -> None:
        """`opened` has greeted the broker and asked for the room already."""
        retry = _FIRST_RETRY
        while True:
            try:
                if link := opened or await self._reach():
                    await self._stay(link, is_open=opened is not None)
            except Refused as error:
                self.trouble = str(error)
            retry = _FIRST_RETRY if self.state == "connected" else min(retry * 2, _LONGEST_RETRY)
            opened, self._client, self._snapshots_owed = None, None, 0
            self.state = "stopped" if self.state == "stopped" else "lost"
            self._settled.set()
            self._on_news(self, None)
            self._wanted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), retry)

    async def _reach(self) -> socket.socket | None:
        """A broker that was told to stop stays stopped, until something else starts it."""
        if self.state == "stopped":
            return daemon.connect(self._home, "broker")
        return await asyncio.to_thread(reach_broker, self._home)

    async def _stay(self, link: socket.socket, *, is_open: bool) -> None:
        client = AsyncClient(self._home, self._receive, greets=not (is_open or self.name))
        await client.open(link)
        self._client = client
        try:
            if not is_open:
                self._open_room()
            await client.lost.wait()
        finally:
            client.close()

    def _open_room(self) -> None:
        self.tell(m.OpenRoom(self._folder, self.last_seq, self.everywhere, is_remote=bool(self.name)))

    def _receive(self, push: m.Push) -> None:
        if self._snapshots_owed and isinstance(push, m.Snapshot | m.Change):
            self._snapshots_owed -= isinstance(push, m.Snapshot)
            self.last_seq, push.events = 0, push.events * (not self._snapshots_owed)
        if isinstance(push, m.Goodbye):
            self.state = "stopped"
        elif isinstance(push, m.Failure) and self.state != "connected" and self._client:
            self.trouble = " ".join(map(str, push.problems))
            self._client.close()
        elif isinstance(push, m.Snapshot):
            self.state, self.trouble, self.project = "connected", "", push.project
            self._settled.set()
        elif isinstance(push, m.Change) and push.trouble is not None:
            self.trouble = push.trouble
        self._on_news(self, self._incoming(push))
        if isinstance(push, m.Snapshot | m.Change) and push.events:
            self.last_seq = push.events[-1].seq

    def _outgoing(self, request: m.Request) -> m.Request:
        return request

    def _incoming(self, value: T) -> T:
        return value


class RemoteLink(Link):
    """To another machine's. In the room its supervisors bear its name, as in `build:s1`."""

    def __init__(
        self, home: Home, folder: str, on_news: Callable[[Link, m.Push | None], None], name: str, host: Host
    ) -> None:
        super().__init__(home, folder, on_news)
        self.name, self.host = name, host
        self._folder_there = self._lack = ""

    def connect(self) -> Client:
        from switchboard_tui.protocol.remote import open_tunnel

        return Client(self._home, open_tunnel(self.name, self.host, self._folder).socket, greets=False)

    async def _reach(self) -> socket.socket | None:
        from switchboard_tui.protocol.remote import open_tunnel

        if self.state == "stopped":
            return None
        link, self._folder_there, self._lack = await _in_daemon_thread(
            lambda: open_tunnel(self.name, self.host, self._folder)
        )
        return link

    def _outgoing(self, request: m.Request) -> m.Request:
        if isinstance(request, About):
            return structs.replace(request, id=self._bare(request.id))
        if isinstance(request, m.Watch):
            return m.Watch([*map(self._bare, request.ids)])
        if isinstance(request, m.List) and request.project:
            return structs.replace(request, project=self.project)
        if isinstance(request, m.Orders):
            from switchboard_tui.protocol.attachments import with_uploads
            from switchboard_tui.protocol.remote import project_of

            if self._lack:
                raise Refused(self._lack)
            fields = {name: value for name, value in request.fields.items() if name != "host"}
            fields |= (
                {"after": [*map(self._predecessor, names_in(fields["after"]))]} if "after" in fields else {}
            )
            request = with_uploads(
                structs.replace(request, fields=fields), str(project_of(self._folder)), os.environ
            )
            return structs.replace(request, folder=self._folder_there)
        return (
            structs.replace(request, folder=self._folder_there) if getattr(request, "folder", None) else request
        )

    def _incoming(self, value: Any) -> Any:
        if isinstance(value, m.Snapshot | m.Change):
            self._incoming(value.supervisors)
            value.events = [
                structs.replace(one, supervisor=f"{self.name}:{one.supervisor}") for one in value.events
            ]
        elif isinstance(value, list):
            for item in value:
                self._incoming(item)
        elif isinstance(value, Supervisor | m.Frame):
            value.id = f"{self.name}:{value.id}"
            if isinstance(value, Supervisor):
                value.assignment.group = tuple(f"{self.name}:{name}" for name in value.assignment.group)
                after = tuple(f"{self.name}:{name}" for name in value.order.after)
                value.order = structs.replace(value.order, after=after)
        return value

    def _predecessor(self, name: str) -> str:
        """A bare id is one of this machine's in the room, and would be another order's there."""
        if not name.startswith(f"{self.name}:"):
            cause = tr(
                "{name} is not on {host}. Name one that is, as in {host}:s1.",
                name=one_line(name, 40),
                host=self.name,
            )
            raise BadInput(Problem("after", cause))
        return self._bare(name)

    def _bare(self, supervisor_id: str) -> str:
        return supervisor_id.removeprefix(f"{self.name}:")


async def _in_daemon_thread(work: Callable[[], T]) -> T:
    """So that quitting never waits for a host that does not answer."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)
