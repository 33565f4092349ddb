"""Another machine's broker, through the person's own ssh. The far end is `switchboard connect`."""

from __future__ import annotations

import os
import shlex
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from switchboard_tui.core.errors import Disconnected, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.settings import Host
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home
from switchboard_tui.protocol.client import Client
from switchboard_tui.protocol.messages import VERSION

_GREETING = b"switchboard-link "
_PATIENCE = 30
# It never asks, since the room has the terminal, and it gives a dead link up within 15 s.
_OPTIONS = (
    "BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=2",
    "ClearAllForwardings=yes", "RemoteCommand=none",
)  # fmt: skip


class Tunnel(NamedTuple):
    socket: socket.socket
    folder: str  # the project's there or, lacking that, the home folder
    lack: str  # why no order can be sent there, if none can


def open_tunnel(name: str, host: Host, project: str) -> Tunnel:
    """It blocks. The broker there is greeted with that machine's environment, and never sees ours."""
    import subprocess
    import tempfile

    if "SWITCHBOARD_TOKEN" in os.environ:
        raise Refused(tr("A supervised process may not reach other machines. Ask the person."))
    wanted, (ours, theirs) = _folder_there(host, project_of(project)), socket.socketpair()
    options = [word for option in _OPTIONS for word in ("-o", option)]
    command = ["ssh", "-T", *options, "--", name, f"{host.program} connect -- {shlex.quote(wanted)}"]
    with tempfile.TemporaryFile() as errors:
        try:
            with theirs:
                ssh = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=errors,
                    start_new_session=True,
                )
        except FileNotFoundError:
            raise Refused(tr("ssh is not on PATH. Install OpenSSH's client.")) from None
        threading.Thread(target=ssh.wait, daemon=True).start()
        if (greeting := _read_greeting(ours)) is None:
            ssh.kill()
            ours.close()
            errors.seek(0)
            said = one_line(errors.read().decode(errors="replace")[-300:], 300).rstrip(".") or tr(
                "it gave no answer"
            )
            trial = shlex.join(["ssh", name, f"{host.program} --version"])
            fix = tr("`{command}` must work without asking anything.", command=trial)
            raise Disconnected(tr("{name} cannot be reached: {said}. {fix}", name=name, said=said, fix=fix))
    version, has_project, folder = greeting.split(" ", 2)
    if version != str(VERSION):
        ours.close()
        raise Refused(
            tr("{name} has another version of Switchboard. Install the same on both machines.", name=name)
        )
    lack = tr(
        "{name} has no folder {wanted}. Clone the project there, or set hosts.{name}.folder in config.toml.",
        name=name,
        wanted=wanted,
    )
    return Tunnel(ours, folder, "" if has_project == "yes" else lack)


def serve_tunnel(home: Home, folder: str) -> NoReturn:
    """Carries bytes between standard input and output and this machine's broker."""
    has_project = (place := Path(folder).expanduser()).is_dir()
    os.chdir(place if has_project else Path.home())
    link = Client(home).socket

    def carry_in() -> None:
        with suppress(OSError):
            while data := os.read(0, 1 << 16):
                link.sendall(data)
        os._exit(0)

    data = b"\n%s%d %s %s\n" % (_GREETING, VERSION, b"yes" if has_project else b"no", os.getcwdb())
    threading.Thread(target=carry_in, daemon=True).start()
    with suppress(OSError):
        while data:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            data = link.recv(1 << 16)
    os._exit(0)


def project_of(folder: str) -> Path:
    here = Path(folder)
    return next((one for one in (here, *here.parents) if (one / ".git").exists()), here)


def _folder_there(host: Host, project: Path) -> str:
    """By default, at the same place under the home folder."""
    if host.folder:
        return host.folder.replace("{project}", project.name)
    home = Path.home().resolve()
    return f"~/{project.relative_to(home)}" if project.is_relative_to(home) else str(project)


def _read_greeting(link: socket.socket) -> str | None:
    """A login script may print lines of its own first."""
    link.settimeout(_PATIENCE)
    with suppress(OSError), link.makefile("rb", buffering=0) as lines:
        for line in lines:
            if line.startswith(_GREETING):
                link.settimeout(None)
                return os.fsdecode(line[len(_GREETING) : -1])
    return None
