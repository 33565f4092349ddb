"""The broker's socket: frames in, frames out."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
import resource
import signal
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

import msgspec
from msgspec import msgpack

from switchboard_tui import hook
from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.ledger import Ledger
from switchboard_tui.broker.recovery import recover
from switchboard_tui.broker.serving import hooks
from switchboard_tui.broker.serving.session import Session
from switchboard_tui.broker.window.keeper_link import KeeperLink
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.tables import is_too_deep
from switchboard_tui.home import Home
from switchboard_tui.protocol import wire
from switchboard_tui.protocol.messages import (
    AwaitOutcome,
    Failure,
    Goodbye,
    Incoming,
    ReadEvents,
    Reply,
    Request,
)
from switchboard_tui.store.store import Store

_CONGESTED_BYTES = 1 << 19
_HOPELESS_BYTES = 64 << 20  # a client this far behind is dropped, and resumes from its sequence number
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # from sys/un.h on macOS
_requests = msgpack.Decoder(tuple[int, Request])


class Connection(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self, broker: Broker, everyone: set[Connection]) -> None:
        self._broker = broker
        self._everyone = everyone
        self._splitter = wire.Splitter(wire.MAX_REQUEST_BYTES)
        self._session = Session(
            broker,
            self.send,
            lambda: self._transport.get_write_buffer_size() > _CONGESTED_BYTES,
            self._is_supervised,
        )
        self._hook: asyncio.Task[None] | None = None
        self.tasks: dict[asyncio.Task[None], Request] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._everyone.add(self)
        self._count()

    def connection_lost(self, exc: Exception | None) -> None:
        self._everyone.discard(self)
        self._session.close()
        if self._hook:
            self._hook.cancel()
        for task, request in self.tasks.items():
            if isinstance(request, ReadEvents | AwaitOutcome):  # the rest go on without their caller
                task.cancel()
        self._count()

    def data_received(self, data: bytes) -> None:
        try:
            frames = [*self._splitter.feed(data)]
        except ConnectionError:  # no client of ours sends this
            self._transport.abort()
            return
        for frame in frames:
            if frame.startswith(wire.HOOK_MARK):
                self._hook = asyncio.create_task(self._answer_hook(frame))
                continue
            call = 0
            try:
                call, request = _requests.decode(frame)
                if not self._session.handle_at_once(request):
                    if is_too_deep(msgpack.decode(frame)):
                        raise RecursionError
                    task = asyncio.create_task(self._answer(call, request))
                    self.tasks[task] = request
                    task.add_done_callback(self.tasks.pop)
                elif call:
                    self.send(Reply(call, msgpack.encode(None)))
            except Exception as error:
                self._refuse(call, error)

    def send(self, message: Incoming) -> None:
        if self._transport.get_write_buffer_size() > _HOPELESS_BYTES:
            self._transport.abort()
        if not self._transport.is_closing():
            self._transport.write(wire.framed(msgpack.encode(message)))

    def _count(self) -> None:
        self._broker.clients = len(self._everyone)
        self._broker.leave_if_unused()

    async def _answer(self, call: int, request: Request) -> None:
        try:
            value = await self._session.answer(request)
            if call:
                self.send(Reply(call, value))
        except Exception as error:
            self._refuse(call, error)
        finally:
            if self._transport.is_closing():
                self._session.close()

    def _refuse(self, call: int, error: Exception) -> None:
        if isinstance(error, msgspec.DecodeError):
            error = Refused(
                tr(
                    "The broker cannot read this request ({error}). Run `switchboard broker stop`, then try again.",
                    error=error,
                )
            )
        elif isinstance(error, RecursionError):
            error = wire.too_nested()
        elif not isinstance(error, Refused):
            logging.error("a request failed", exc_info=error)
            error = Refused(
                tr("The broker met an error: {error!r}. See {log}.", error=error, log=self._broker.home.log)
            )
        self.send(Failure(call, error.exit_code, error.problems))

    async def _answer_hook(self, frame: bytes) -> None:
        def reply(data: bytes) -> None:
            if not self._transport.is_closing():
                self._transport.write(wire.framed(data))

        token, _, body = frame[1:].partition(b"\n")
        reply(await hooks.answer(self._broker, token, body, lambda: reply(hook.HOLD)))

    def _is_supervised(self) -> bool:
        link = self._transport.get_extra_info("socket")
        if sys.platform == "darwin":
            pid = link.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
        else:
            pid = struct.unpack("3i", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        return self._broker.is_supervised(pid)


class _Apology(asyncio.Protocol):
    """Tells each waiting client why there is no broker."""

    def __init__(self, error: Refused) -> None:
        self._failure = Failure(0, error.exit_code, error.problems)

    def connection_made(self, transport: Any) -> None:
        transport.write(wire.framed(msgpack.encode(self._failure)))


async def serve(home: Home, listener: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(
        ThreadPoolExecutor(32)
    )  # its threads mostly wait, for git or for a process to end
    try:
        ledger = Ledger(await Store.open(home.database))
        await ledger.load(home.used_numbers())
        keeper = KeeperLink(home)
        await keeper.open()
    except Refused as error:
        logging.error("%s", error)
        apology = error
        await loop.create_unix_server(lambda: _Apology(apology), sock=listener)
        await asyncio.sleep(0.3)
        return
    broker = Broker(home, ledger, keeper)
    await recover(broker)
    broker.sweep()
    broker.leave_if_unused()
    loop.add_signal_handler(signal.SIGTERM, broker.leaving.set)
    connections: set[Connection] = set()
    server = await loop.create_unix_server(lambda: Connection(broker, connections), sock=listener)
    gc.freeze()
    gc.set_threshold(20_000)  # a long list of records would set off hundreds of collections
    await broker.leaving.wait()
    server.close()
    keeper.leave()
    with suppress(TimeoutError):
        await asyncio.wait_for(ledger.flush(), 5)
    await asyncio.sleep(0)  # for the replies that waited on that
    for connection in () if broker.has_successor else connections:
        connection.send(Goodbye())
    await ledger.store.close()


def main(home: Home, listener: socket.socket) -> None:
    logging.basicConfig(format="%(asctime)s broker %(levelname)s %(message)s", level=logging.INFO)
    logging.getLogger("watchfiles").setLevel(logging.ERROR)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # three for each agent, and macOS allows 256 at first
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    try:
        asyncio.new_event_loop().run_until_complete(serve(home, listener))
    except Exception:
        logging.exception("the broker failed")
    # Not by unwinding, which would cancel work half-way. The next broker takes it up as after a crash.
    os._exit(0)
