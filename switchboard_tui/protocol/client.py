"""The blocking client. It leaves asyncio unloaded, which would double a command's start-up time."""

from __future__ import annotations

import re
import socket
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from switchboard_tui import __version__
from switchboard_tui.core.errors import Disconnected, Refused, TimedOut
from switchboard_tui.core.language import tr
from switchboard_tui.home import Home
from switchboard_tui.protocol import daemon, wire
from switchboard_tui.protocol.messages import (
    Change,
    Failure,
    GetStatus,
    Goodbye,
    Incoming,
    Reply,
    Request,
    Shutdown,
    Status,
)

T = TypeVar("T")


def reach_broker(home: Home) -> socket.socket:
    try:
        if link := daemon.connect(home, "broker"):
            _retire_if_older(Client(home, link, greets=False))
        return daemon.connect_or_start(home, "broker")
    except OSError as error:
        fix = tr("Free some disk space, or set SWITCHBOARD_HOME to a folder of your own.")
        raise Refused(tr("The broker cannot start: {error}. {fix}", error=error, fix=fix)) from None


def _retire_if_older(client: Client) -> None:
    """The keeper holds the agents meanwhile, and the next broker is ours."""

    def numbers(version: str) -> list[int]:
        return [*map(int, re.findall(r"\d+", version))]

    with closing(client), suppress(Refused):  # whatever is wrong with it shows at the first real request
        if numbers(client.call(GetStatus(), Status, timeout=1).version) < numbers(__version__):
            stop_broker(client, Shutdown(has_successor=True))


def lost_broker(home: Home) -> Disconnected:
    return Disconnected(tr("The broker went away. Try again; if it keeps happening, read {log}.", log=home.log))


class Client:
    def __init__(self, home: Home, link: socket.socket | None = None, *, greets: bool = True) -> None:
        self.home = home
        self.socket = link or reach_broker(home)
        self.pushed: deque[Incoming] = deque()
        self.on_change: Callable[[Change], None] | None = None  # takes these in place of `pushed`
        self._splitter = wire.Splitter()
        self._calls = 0
        with suppress(Disconnected):  # a broker that is just dying shows itself at the first call
            self._write(wire.hello() if greets else b"")

    def tell(self, request: Request) -> None:
        self._write(wire.encode_request(0, request))

    def call(self, request: Request, reply_type: type[T], timeout: float | None = None) -> T:
        self._calls += 1
        self._write(wire.encode_request(self._calls, request))
        self.socket.settimeout(timeout)
        while True:
            for message in self.pushed:
                if isinstance(message, Reply | Failure) and message.call in (0, self._calls):
                    self.pushed.remove(message)
                    return wire.unwrap(message, reply_type)
                if isinstance(message, Goodbye):
                    raise Refused(tr("The broker was stopped. Any command starts it again."))
            self.receive()

    def receive(self) -> None:
        """Read once from the socket into `pushed`."""
        try:
            data = self.socket.recv(1 << 18)
        except TimeoutError:
            raise TimedOut(tr("Nothing matched in time. Give a longer --timeout to keep waiting.")) from None
        except OSError:
            data = b""
        if not data:
            raise lost_broker(self.home)
        for message in map(wire.decode_incoming, self._splitter.feed(data)):
            if self.on_change and isinstance(message, Change):
                self.on_change(message)
            else:
                self.pushed.append(message)

    def close(self) -> None:
        self.socket.close()

    def _write(self, data: bytes) -> None:
        try:
            self.socket.sendall(data)
        except OSError:
            raise lost_broker(self.home) from None


def stop_broker(client: Client, request: Shutdown) -> Status:
    """Returns once the broker is gone."""
    status = client.call(request, Status)
    with suppress(Disconnected):
        while True:
            client.receive()
    client.close()
    return status
