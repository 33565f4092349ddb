"""Forks real brokers from a process that has loaded their modules, which was half of a short test's time.

Only a broker that the test's own process starts comes from here. The program and the keeper start theirs as always.
"""

import gc
import importlib
import json
import os
import runpy
import socket
import subprocess
import sys
import threading
import time
from functools import cache

_turn = threading.Lock()


@cache
def _nursery():
    ours, theirs = socket.socketpair()
    subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=theirs, cwd="/", env={"LANG": "C.UTF-8"}, start_new_session=True
    )
    theirs.close()
    return ours


def launch(module, arguments, environment, fds, log):
    """In place of `daemon.launch`."""
    with _turn:
        socket.send_fds(_nursery(), [json.dumps([module, arguments, environment]).encode()], [log, *fds])
        _nursery().recv(1)


def _serve(link):
    for module in ("broker.window.screen", "broker.serving.server", "keeper.keeper", "guard.shell"):
        importlib.import_module(f"switchboard_tui.{module}")
    importlib.import_module("watchfiles")
    gc.freeze()

    while (received := socket.recv_fds(link, 1 << 16, 3))[0]:
        (module, arguments, environment), (log, *fds) = json.loads(received[0]), received[1]
        if (child := os.fork()) == 0:
            os.setsid()
            for number, fd in enumerate((os.open(os.devnull, os.O_RDONLY), log, log)):
                os.dup2(fd, number)
            os.environ.clear()
            os.environ.update(environment)
            time.tzset()
            sys.argv = [module, *arguments, *map(str, fds)]
            runpy.run_module(module, run_name="__main__")
            os._exit(0)
        for fd in (log, *fds):
            os.close(fd)
        os.waitpid(child, 0)
        link.send(b".")


if __name__ == "__main__":
    _serve(socket.socket(fileno=0))
