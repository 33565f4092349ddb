"""Reaches the broker or the keeper, starting it when it is not there."""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import sys
import time
from pathlib import Path
from typing import Literal

from switchboard_tui.home import Home

Daemon = Literal["broker", "keeper"]

_PATIENCE = 15
# A daemon outlives the shell that started it, and agents get their own client's environment instead.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "LD_LIBRARY_PATH")


def connect(home: Home, daemon: Daemon) -> socket.socket | None:
    link = socket.socket(socket.AF_UNIX)
    try:
        if home.sockets.lstat().st_uid != os.getuid():
            raise PermissionError(f"{home.sockets} belongs to another user")
        link.connect(str(_socket_path(home, daemon)))
    except (FileNotFoundError, ConnectionError):
        link.close()
        return None
    return link


def connect_or_start(home: Home, daemon: Daemon) -> socket.socket:
    deadline = time.monotonic() + _PATIENCE
    while (link := connect(home, daemon)) is None:
        if time.monotonic() > deadline:
            raise TimeoutError(f"the {daemon} holds its lock but does not listen; see {home.log}")
        if not start(home, daemon):
            time.sleep(0.005)  # another client is starting it, or the last one is still leaving
    return link


def start(home: Home, daemon: Daemon) -> bool:
    """Start the daemon unless one exists.

    The lock and the listening socket are made here and inherited. So there is never a second daemon, and
    callers can connect at once, however long it takes to load.
    """
    home.create()
    with home.lock(daemon).open("a") as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        path = _socket_path(home, daemon)
        path.unlink(missing_ok=True)
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(512)
        environment = {
            name: value for name, value in os.environ.items() if name in _INHERITED or name.startswith("PYTHON")
        }
        with home.log.open("ab") as log:
            arguments, fds = [str(home.config), str(home.state)], [listener.fileno(), lock.fileno()]
            launch(f"switchboard_tui.{daemon}", arguments, environment, fds, log.fileno())
    return True


def launch(module: str, arguments: list[str], environment: dict[str, str], fds: list[int], log: int) -> None:
    """Returns once the daemon has forked."""
    import subprocess

    lean = ["-X", "no_debug_ranges"]  # the columns in a traceback cost a megabyte
    subprocess.run(
        [sys.executable, "-P", *lean, "-m", module, *arguments, *map(str, fds)],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        cwd="/",
        env=environment,
        pass_fds=fds,
        start_new_session=True,
    )


def is_running(home: Home, daemon: Daemon) -> bool:
    try:
        with home.lock(daemon).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def take_over() -> tuple[Home, socket.socket]:
    """The daemon's side of `start`. It forks, so that it is no child of whoever started it."""
    if os.fork():
        os._exit(0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # inherited as ignored, it would hide every exit code
    config, state, listener, lock = sys.argv[1:]
    for fd in (listener, lock):
        os.set_inheritable(int(fd), False)
    return Home(Path(config), Path(state)), socket.socket(fileno=int(listener))


def _socket_path(home: Home, daemon: Daemon) -> Path:
    return home.broker_socket if daemon == "broker" else home.keeper_socket


def load_asyncio_without_tls() -> None:
    """Its optional OpenSSL costs 5 ms and 2 MB, and we speak only over Unix sockets. `import ssl` still works."""
    if "ssl" not in sys.modules:
        sys.modules["ssl"] = None  # type: ignore[assignment]
        import asyncio  # noqa: F401

        del sys.modules["ssl"]
