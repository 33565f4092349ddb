"""The room's connection to the broker, which mends itself."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from switchboard_tui.core.errors import Disconnected, Refused
from switchboard_tui.home import Home
from switchboard_tui.protocol import daemon
from switchboard_tui.protocol.async_client import AsyncClient
from switchboard_tui.protocol.client import reach_broker
from switchboard_tui.protocol.messages import Failure, Goodbye, OpenRoom, Push, Request
from switchboard_tui.room.board import Board

T = TypeVar("T")
_LONGEST_RETRY = 5.0


class Link:
    def __init__(
        self, home: Home, board: Board, on_push: Callable[[Push], None], on_lost: Callable[[], None]
    ) -> None:
        self._home = home
        self._board = board
        self._on_push = on_push
        self._on_lost = on_lost
        self._client: AsyncClient | None = None
        self._settled = asyncio.Event()
        self._wanted = asyncio.Event()

    def tell(self, request: Request) -> None:
        if self._client:
            self._client.tell(request)

    async def call(self, request: Request, reply_type: type[T]) -> T:
        await self._settled.wait()
        if self._client is None:
            raise Disconnected(self._board.trouble or "The broker is not connected, so nothing was sent.")
        return await self._client.call(request, reply_type)

    def start_broker(self) -> None:
        self._board.link = "connecting"
        self._wanted.set()

    async def keep_up(self, folder: str, link: socket.socket | None) -> None:
        board, retry = self._board, 0.05
        while True:
            client = AsyncClient(self._home, self._receive)
            try:
                # A broker that was told to stop stays stopped, until something else starts it.
                link = link or (
                    daemon.connect(self._home, "broker")
                    if board.link == "stopped"
                    else await asyncio.to_thread(reach_broker, self._home)
                )
                if link:
                    await self._stay(client, link, folder)
                    retry = 0.05
            except Refused as error:
                board.trouble = board.trouble or str(error)
            link, self._client = None, None
            board.link = "stopped" if board.link == "stopped" else "lost"
            self._settled.set()
            self._on_lost()
            self._wanted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), retry)
            retry = min(retry * 2, _LONGEST_RETRY)

    async def _stay(self, client: AsyncClient, link: socket.socket, folder: str) -> None:
        await client.open(link)
        try:
            self._client = client
            await client.call(OpenRoom(folder, self._board.last_seq), type(None))
            self._settled.set()
            await client.lost.wait()
        finally:
            client.close()

    def _receive(self, push: Push) -> None:
        if isinstance(push, Goodbye):
            self._board.link = "stopped"
        elif isinstance(push, Failure):
            self._on_refusal(push)
        else:
            self._on_push(push)

    def _on_refusal(self, push: Failure) -> None:
        if self._board.link != "connected":
            self._board.trouble = " ".join(map(str, push.problems))
