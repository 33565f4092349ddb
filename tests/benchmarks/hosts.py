"""The same scripted agents in the room and in tmux, each seen through a console that types at the first."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from benchmarks.sampling import SIZE
from support.console import ENTER, Console

_TMUX = shutil.which("tmux")  # now, since the scratch PATH has none


def open_window(world, agent):
    return world.json("window", "--route", agent)["id"]


def in_room(world, *agents):
    for agent in agents:
        open_window(world, agent)
    room = world.room(size=SIZE)
    room.send(ENTER)
    room.expect("Leave")
    return room


@contextmanager
def in_tmux(world, *agents):
    if not _TMUX:
        sys.exit("tmux is the yardstick here, and is not on PATH. Install it, or name other measurements.")
    tmux = [_TMUX, "-S", str(world.root / "tmux"), "-f", "/dev/null"]
    first, *others = (["python3", "-S", "-B", str(world.root / f"{agent}.py")] for agent in agents)
    console = Console([*tmux, "new-session", *first], world.project, world.environment, SIZE)
    try:
        console.expect("[0]")  # its status line
        for command in others:
            subprocess.run([*tmux, "new-window", "-d", *command], env=world.environment, check=True)
        yield console
    finally:
        subprocess.run([*tmux, "kill-server"], env=world.environment)
        console.close()
