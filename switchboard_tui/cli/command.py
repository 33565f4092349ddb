"""What every command has: its link to the broker, its printer, and ways to wait."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from switchboard_tui.cli.open_room import current_folder
from switchboard_tui.cli.output import Printer, status_line, warn
from switchboard_tui.config import language_of, load_settings, use_language
from switchboard_tui.core.errors import BadInput, Disconnected, Refused, TimedOut
from switchboard_tui.core.events import ENDINGS, Event, Kind
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.home import Home
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.client import Client

if TYPE_CHECKING:
    from switchboard_tui.protocol.remote import Tunnel

T = TypeVar("T")


class Command:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.home = Home.find()
        self._tunnel: Tunnel | None = None
        try:
            self.settings = load_settings(self.home)
        except BadInput as error:  # a typo there must not keep anyone from stopping an agent
            self.settings = Settings()
            if arguments.command not in ("dispatch", "window", "ask", "plan", "goal-lint", "suggest", "doctor"):
                warn(str(error))
        if not arguments.json and arguments.command != "mcp":  # which programs read
            use_language(self.settings, language_of(os.environ))
        self.print = Printer(as_json=arguments.json, zone=self.settings.zone, host=arguments.host)

    @cached_property
    def client(self) -> Client:
        return self.connect()

    def connect(self) -> Client:
        if not (name := self.arguments.host):
            return Client(self.home)
        from switchboard_tui.protocol.remote import open_tunnel

        if (host := self.settings.machines.get(name)) is None:
            raise BadInput(f"--host: no host is called {name}. Add [hosts.{name}] to {self.home.config_file}.")
        self._tunnel = open_tunnel(name, host, current_folder())
        return Client(self.home, self._tunnel.socket, greets=False)

    @cached_property
    def folder(self) -> str:
        """The project's, on the broker's machine."""
        if self.arguments.host and self.client and self._tunnel:
            if self._tunnel.lack:
                raise Refused(self._tunnel.lack)
            return self._tunnel.folder
        return current_folder()

    def ask(self, request: m.Request, reply_type: type[T], deadline: float | None = None) -> T:
        """For a request that is safe to repeat, so that it outlasts a restart of the broker."""
        losses = 0
        while True:
            began = time.monotonic()
            try:
                return self.client.call(request, reply_type, deadline and max(deadline - began, 0.001))
            except Disconnected:
                if self.__dict__.pop("client", None) and self._tunnel:
                    warn(f"the link to {self.arguments.host} is lost; trying again")
                losses = losses + 1 if time.monotonic() - began < 1 else 0
                if deadline and time.monotonic() > deadline:
                    raise TimedOut(
                        f"{self.arguments.host or 'The broker'} did not come back in time."
                    ) from None
                if self._tunnel:  # which has worked, so it is waited for
                    time.sleep(min(losses / 4, 5))
                elif losses > 5 or self.arguments.host:
                    raise

    def _tell(self, request: m.Request) -> None:
        """For a request that must not be repeated."""
        self.print.supervisor(self.client.call(request, Supervisor))

    def _await_outcomes(self, records: list[Supervisor]) -> list[Supervisor]:
        if not self.print.as_json:
            self._narrate([record.id for record in records])
        for record in records:
            self.ask(m.AwaitOutcome(record.id), Supervisor)
        # Again, since one's outcome can change another's: a race is won, or a held order goes on.
        return [self.ask(m.AwaitOutcome(record.id), Supervisor) for record in records]

    @contextmanager
    def _progress(self, name: str = "") -> Iterator[None]:
        """On a terminal, one line says what the supervisor is doing."""
        if not sys.stderr.isatty():
            yield
            return
        self.client.on_change = lambda change: status_line(
            "".join(
                one.activity or (one.attention.summary if one.attention else "") for one in change.supervisors
            )
        )
        self.client.call(m.Follow(name or self.arguments.id), Supervisor)
        try:
            yield
        finally:
            status_line("")

    def _narrate(self, ids: list[str]) -> None:
        """Progress goes to stderr, until each has its verdict, has ended or is held."""
        since, open_ids = 0, set(ids)
        while open_ids:
            for event in self.ask(m.ReadEvents(ids, since, wait=True), list[Event]):
                print(self.print.event_line(event), file=sys.stderr)
                since = event.seq
                if event.kind in (*ENDINGS, Kind.HELD) or (
                    event.kind == Kind.VERDICT and not event.data.get("repair")
                ):
                    open_ids.discard(event.supervisor)


def is_person() -> bool:
    """An agent's own commands have no terminal."""
    return sys.stdin is not None and sys.stdin.isatty()
