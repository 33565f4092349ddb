"""Sends each request to the broker that it concerns: this machine's, or a host's."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.settings import Host
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.base import About
from switchboard_tui.room.link import Link, RemoteLink

T = TypeVar("T")


def host_of(supervisor_id: str | None) -> str:
    return (supervisor_id or "").rpartition(":")[0]


class Links:
    def __init__(self, home: Home, folder: str, on_news: Callable[[Link, m.Push | None], None]) -> None:
        self.local = Link(home, folder, on_news)
        self.hosts: dict[str, RemoteLink] = {}
        self._home, self._folder, self._on_news = home, folder, on_news
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._viewed = self.local

    def __iter__(self) -> Iterator[Link]:
        return iter([self.local, *self.hosts.values()])

    def use(self, hosts: Mapping[str, Host]) -> list[str]:
        """Returns the names of those that are dropped."""
        dropped = [name for name, link in self.hosts.items() if hosts.get(name) != link.host]
        for name in dropped:
            del self.hosts[name]
            self._tasks.pop(name).cancel()
        for name in [name for name in hosts if name not in self.hosts]:
            link = self.hosts[name] = RemoteLink(self._home, self._folder, self._on_news, name, hosts[name])
            link.everywhere = self.local.everywhere
            self._tasks[name] = asyncio.create_task(link.keep_up())
        return dropped

    def of(self, supervisor_id: str | None) -> Link:
        return self.hosts.get(host_of(supervisor_id), self.local)

    def for_form(self, fields: Mapping[str, str]) -> Link:
        if not (name := fields.get("host", "").strip()):
            return self.local
        if name not in self.hosts:
            fix = suggestion(name, [*self.hosts]) if self.hosts else tr("Clear it.")
            raise BadInput(
                Problem("host", tr("no host is called {name}. {fix}", name=one_line(name, 40), fix=fix))
            )
        return self.hosts[name]

    def tell(self, request: m.Request) -> None:
        if isinstance(request, m.Watch):
            for link in self:
                link.tell(m.Watch([name for name in request.ids if self.of(name) is link]))
            return
        if isinstance(request, m.View):
            if self._viewed is not (link := self.of(request.id)):
                self._viewed.tell(m.View("", request.columns, request.rows, dark=request.dark))
            self._viewed = link
        self._link_for(request).tell(request)

    async def call(self, request: m.Request, reply_type: type[T]) -> T:
        return await self._link_for(request).call(request, reply_type)

    async def call_each(self, request: m.Request, reply_type: type[T]) -> dict[str, T | Refused]:
        """Of every broker that is connected, by its name."""

        async def attempt(link: Link) -> T | Refused:
            try:
                return await link.call(request, reply_type)
            except Refused as error:
                return error

        links = [link for link in self if link.state == "connected" or not link.name]
        return dict(zip([link.name for link in links], await asyncio.gather(*map(attempt, links)), strict=True))

    def _link_for(self, request: m.Request) -> Link:
        if isinstance(request, About):
            if host_of(request.id) and host_of(request.id) not in self.hosts:
                raise Refused(tr("{host} is no longer in config.toml.", host=host_of(request.id)))
            return self.of(request.id)
        if isinstance(request, m.Orders):
            return self.for_form(request.fields)
        return self._viewed if isinstance(request, m.TerminalInput | m.Copy) else self.local
