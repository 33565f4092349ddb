"""The broker's side of the keeper. Both hold every pty, so either can replace the other."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

from switchboard_tui import __version__
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.home import Home
from switchboard_tui.keeper.channel import Channel, Note, let_run
from switchboard_tui.protocol import daemon

_SPAWN_TRIES = 5


class KeeperLink:
    def __init__(self, home: Home) -> None:
        self.pid: int | None = None
        self.held: dict[str, Note] = {}
        self._home = home
        self._channel: Channel | None = None
        self._ready = asyncio.Event()
        self._has_replaced_one = False
        self._spawning: dict[str, asyncio.Future[Note | None]] = {}

    async def open(self) -> None:
        self._connect()
        try:
            await asyncio.wait_for(self._ready.wait(), 20)
        except TimeoutError:
            raise Refused(tr("The keeper did not start. The cause is in {log}.", log=self._home.log)) from None

    def hold(self, supervisor_id: str, environment: dict[str, str]) -> None:
        """Keeps the environment in the keeper's memory, and lets go of any pty."""
        self._drop(supervisor_id)
        self.held[supervisor_id] = {"id": supervisor_id, "environment": environment, "fds": []}
        self._hand_over(supervisor_id)

    def update(self, supervisor_id: str, environment: dict[str, str]) -> None:
        if supervisor_id in self.held:
            self.held[supervisor_id]["environment"] = environment
            self._hand_over(supervisor_id)

    def release(self, supervisor_id: str) -> None:
        self._drop(supervisor_id)
        self._send({"op": "release", "id": supervisor_id})

    async def spawn(self, supervisor_id: str, journal: Path, **command: Any) -> Note:
        for _ in range(_SPAWN_TRIES):
            await self._ready.wait()
            note = self.held[supervisor_id]
            note["journal"] = str(journal)
            future = self._spawning[supervisor_id] = asyncio.get_running_loop().create_future()
            self._send(note | {"op": "spawn", "command": command})
            if (answer := await asyncio.shield(future)) is None:  # the keeper died, and nothing has run
                continue
            if "error" in answer:
                raise Refused(tr("The agent could not be started: {answer}.", answer=answer["error"]))
            return note
        raise Refused(
            tr("The agent could not be started: the keeper keeps dying. See {log}.", log=self._home.log)
        )

    async def settle(self, supervisor_id: str) -> None:
        """Waits out a spawn that is under way, so that its process can be found."""
        if future := self._spawning.get(supervisor_id):
            await asyncio.shield(future)

    def leave(self) -> None:
        """Tells the keeper not to start another broker."""
        self._send({"op": "leave"})

    def _connect(self) -> None:
        self._channel = Channel(daemon.connect_or_start(self._home, "keeper"))
        asyncio.get_running_loop().add_reader(self._channel.socket, self._receive, self._channel)

    def _receive(self, channel: Channel) -> None:
        try:
            notes = channel.receive()
        except OSError:
            self._replace(channel)
            return
        for note in notes:
            if note["op"] == "held":
                self.held[note["id"]] = note
            elif note["op"] == "ready":
                self.pid = note["pid"]
                if note.get("version") == __version__ or self._has_replaced_one:
                    self._ready.set()
                else:  # it would start brokers of its own version. We hold every pty by now.
                    self._has_replaced_one = True
                    os.kill(note["pid"], signal.SIGKILL)
            else:
                self.held[note["id"]] |= note
                if note["fds"]:
                    let_run(note["fds"])
                self._spawning.pop(note["id"]).set_result(note)

    def _replace(self, channel: Channel) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(channel.socket)
        channel.socket.close()
        logging.warning("the keeper (pid %s) is gone; starting another", self.pid)
        while self._spawning:
            self._spawning.popitem()[1].set_result(None)
        delay = 0 if self.pid else 0.2  # one that cannot start must not spin
        self._ready.clear()
        self._channel = self.pid = None
        loop.call_later(delay, self._hand_everything_over)

    def _hand_everything_over(self) -> None:
        self._connect()
        for supervisor_id in self.held:
            self._hand_over(supervisor_id)

    def _hand_over(self, supervisor_id: str) -> None:
        note = self.held[supervisor_id]
        self._send(note | {"op": "hold"}, note["fds"])

    def _drop(self, supervisor_id: str) -> None:
        for fd in self.held.pop(supervisor_id, {}).get("fds", ()):
            os.close(fd)

    def _send(self, note: Note, fds: list[int] | None = None) -> None:
        if self._channel:
            with suppress(OSError):  # the reader notices, and the next keeper is told everything
                self._channel.send(note, fds or ())
