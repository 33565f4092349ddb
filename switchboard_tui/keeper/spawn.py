"""Starts one agent on a pty."""

from __future__ import annotations

import ctypes
import os
import signal
import socket
import sys
from typing import Any

import pexpect

_PR_SET_CHILD_SUBREAPER = 36
_LIFE_FD = 9

# Only a parent learns an exit code, and the keeper can die. So each agent's parent is this shell, which costs
# next to no memory. It sends the agent's pid down the life line, writes the exit code to a file, and closes the
# line. Then it lingers, so that whatever the agent left running can still be found under it.
# The agent runs only on `let_run`. So if the broker never heard of a spawn, it can safely ask again.
_MINDER = """
exit_file=$1; cd "$2" || exit; shift 2
exec 8>&2 2>/dev/null
trap : INT QUIT TERM
/bin/sh -c 'echo $$ >&9; read -r _ <&9 || kill -9 0; exec 9>&- 2>&8 8>&-; exec "$@"' switchboard "$@"
echo $? 1<>"$exit_file"
exec 9>&-
kill -STOP $$
"""


class _Spawn(pexpect.spawn):  # type: ignore[type-arg]
    """pexpect's spawn, with one descriptor left open for the child."""

    def __init__(self, inherited_fd: int, *args: Any, **options: Any) -> None:
        self._inherited_fd = inherited_fd
        super().__init__(*args, **options)

    def _spawnpty(self, args: Any, **options: Any) -> Any:
        return super()._spawnpty(args, pass_fds=[self._inherited_fd], **options)  # type: ignore[misc]


def spawn(
    argv: list[str], cwd: str, env: dict[str, str], size: list[int], exit_file: str
) -> tuple[dict[str, int], list[int]]:
    """Returns the two pids, and the descriptors of the pty and of a socket that closes when the agent exits."""
    life, life_writer = (end.detach() for end in socket.socketpair())

    def in_child() -> None:
        os.dup2(life_writer, _LIFE_FD)
        os.set_inheritable(_LIFE_FD, True)
        for number in (
            signal.SIGPIPE,
            signal.SIGXFSZ,
            signal.SIGCHLD,
            signal.SIGINT,
            signal.SIGQUIT,
            signal.SIGHUP,
        ):
            signal.signal(number, signal.SIG_DFL)
        if sys.platform == "linux":  # orphans then stay under the minder, even with a cleared environment
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    try:
        arguments = ["-c", _MINDER, "switchboard-minder", exit_file, cwd, *argv]
        child: Any = _Spawn(
            life_writer, "/bin/sh", arguments, env=env, preexec_fn=in_child, dimensions=size[::-1]
        )
    except BaseException:
        os.close(life)
        raise
    finally:
        os.close(life_writer)
    # Keep the descriptor and disarm the object, which would block on close and kill the child when dropped.
    pty = os.dup(child.child_fd)
    child.ptyproc.fileobj.close()
    child.ptyproc.closed = True
    if not (pid := os.read(life, 32)):
        os.close(pty)
        os.close(life)
        raise FileNotFoundError(f"the folder {cwd} cannot be entered")
    os.set_blocking(pty, False)
    os.set_blocking(life, False)
    return {"pid": int(pid), "minder": child.pid}, [pty, life]
