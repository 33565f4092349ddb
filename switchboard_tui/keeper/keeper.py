"""The keeper's loop. It has one thread, so that forking is safe, and it holds no rules."""

from __future__ import annotations

import os
import resource
import selectors
import signal
import socket
import time
from contextlib import suppress

from switchboard_tui import __version__
from switchboard_tui.home import Home
from switchboard_tui.keeper.channel import Channel, Note, let_run
from switchboard_tui.keeper.spawn import spawn
from switchboard_tui.protocol import daemon

_MAX_OPEN_FILES = 4096  # room for hundreds of agents; each spawn may close this many one by one
_DRAINED_BYTES = 8_000_000
_FIRST_RETRY, _LAST_RETRY = 0.02, 30.0


class Keeper:
    def __init__(self, home: Home, listener: socket.socket) -> None:
        self._home = home
        self._listener = listener
        self._selector = selectors.DefaultSelector()
        self._broker: Channel | None = None
        self._held: dict[str, Note] = {}  # by supervisor: its environment and, once it runs, its pids and fds
        self._restart_at: float | None = time.monotonic() + 10
        self._drained_from: dict[str, int] = {}  # each journal's size when the broker left it
        self._retry = _FIRST_RETRY
        self._connected_at = 0.0
        self._dismissed = False

    def run(self) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps; exit codes come from the minders
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        soft = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        self._selector.register(self._listener, selectors.EVENT_READ, self._accept)
        while self._broker or self._held or (self._restart_at and not self._connected_at):
            timeout = None if self._restart_at is None else max(0, self._restart_at - time.monotonic())
            for key, _ in self._selector.select(timeout):
                if self._selector.get_map().get(key.fd) is key:  # an earlier handler may have dropped it
                    key.data()
            if self._restart_at is not None and time.monotonic() >= self._restart_at:
                self._restart_broker()

    def _accept(self) -> None:
        link, _ = self._listener.accept()
        if self._broker:
            self._lose_broker()
        for key in list(self._selector.get_map().values()):
            if key.fileobj is not self._listener:
                self._selector.unregister(key.fileobj)
        self._broker = Channel(link)
        self._connected_at, self._restart_at, self._dismissed = time.monotonic(), None, False
        self._selector.register(link, selectors.EVENT_READ, self._serve)
        with suppress(OSError):  # a broken link shows itself at the next read
            for held in self._held.values():
                self._broker.send(held | {"op": "held"}, held["fds"])
            self._broker.send({"op": "ready", "pid": os.getpid(), "version": __version__})

    def _serve(self) -> None:
        assert self._broker
        try:
            for note in self._broker.receive():
                self._obey(self._broker, note)
        except OSError:
            self._lose_broker()

    def _obey(self, broker: Channel, note: Note) -> None:
        if note["op"] == "leave":
            self._dismissed = True
            return
        for fd in self._held.pop(note["id"], {}).get("fds", ()):
            os.close(fd)
        if note["op"] == "hold":
            self._held[note["id"]] = note
        elif note["op"] == "spawn":
            try:
                pids, fds = spawn(**note.pop("command"))
            except Exception as error:
                broker.send({"op": "spawned", "id": note["id"], "error": str(error)})
            else:
                self._held[note["id"]] = note | pids | {"fds": fds}
                try:
                    broker.send({"op": "spawned", "id": note["id"]} | pids, fds)
                finally:
                    let_run(fds)

    def _lose_broker(self) -> None:
        assert self._broker
        self._selector.unregister(self._broker.socket)
        self._broker.socket.close()
        self._broker, self._drained_from = None, {}
        for held in self._held.values():
            if held["fds"]:  # an agent freezes when nobody reads its pty
                self._selector.register(
                    held["fds"][0], selectors.EVENT_READ, lambda held=held: self._drain(held)
                )
        if time.monotonic() - self._connected_at > 2:
            self._retry = _FIRST_RETRY
        self._restart_at = None if self._dismissed else time.monotonic() + self._retry

    def _drain(self, held: Note) -> None:
        try:
            data = os.read(held["fds"][0], 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._selector.unregister(held["fds"][0])
            return
        with suppress(OSError), open(held["journal"], "a+b") as journal:
            start = self._drained_from.setdefault(held["id"], journal.tell())
            journal.write(data)
            if journal.tell() - start > _DRAINED_BYTES:  # only its latest output is kept
                journal.seek(-_DRAINED_BYTES // 4, os.SEEK_END)
                tail = journal.read()
                journal.truncate(start)
                journal.write(tail)

    def _restart_broker(self) -> None:
        self._restart_at = None
        if not self._home.state.exists():  # nobody can ever come for these agents
            self._held.clear()
        if self._held:
            with suppress(OSError):
                daemon.start(self._home, "broker")
            self._retry = min(self._retry * 2, _LAST_RETRY)
            self._restart_at = time.monotonic() + max(self._retry, 1)
