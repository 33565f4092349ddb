"""The client for a program with an event loop."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable
from typing import TypeVar, cast

from switchboard_tui.home import Home
from switchboard_tui.protocol import wire
from switchboard_tui.protocol.client import lost_broker
from switchboard_tui.protocol.messages import Failure, Push, Reply, Request

T = TypeVar("T")


class AsyncClient(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self, home: Home, on_push: Callable[[Push], None], *, greets: bool = True) -> None:
        self._greets = greets
        self.lost = asyncio.Event()
        self._home = home
        self._on_push = on_push
        self._splitter = wire.Splitter()
        self._calls = 0
        self._waiting: dict[int, asyncio.Future[Reply | Failure | None]] = {}

    async def open(self, link: socket.socket) -> None:
        await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=link)

    def tell(self, request: Request) -> None:
        if not self._transport.is_closing():
            self._transport.write(wire.encode_request(0, request))

    async def call(self, request: Request, reply_type: type[T]) -> T:
        if self._transport.is_closing():
            raise lost_broker(self._home)
        self._calls += 1
        self._transport.write(wire.encode_request(self._calls, request))
        future = self._waiting[self._calls] = asyncio.get_running_loop().create_future()
        if (answer := await future) is None:
            raise lost_broker(self._home)
        return wire.unwrap(answer, reply_type)

    def close(self) -> None:
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(wire.hello() if self._greets else b"")

    def data_received(self, data: bytes) -> None:
        for message in map(wire.decode_incoming, self._splitter.feed(data)):
            if isinstance(message, Reply | Failure) and message.call:
                if not (future := self._waiting.pop(message.call)).done():
                    future.set_result(message)
            elif not isinstance(message, Reply):
                self._on_push(message)

    def connection_lost(self, exc: Exception | None) -> None:
        for future in self._waiting.values():
            if not future.done():
                future.set_result(None)
        self.lost.set()
