"""The same scripted agents in the room, in tmux and in ccmanager, each seen through a console that types at the first."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from benchmarks.sampling import SIZE, pause
from support.console import ENTER, PATIENCE, Console, ctrl

PEER = "ccmanager"
_BUILDS = [*Path(__file__).parents[2].glob(".peers/node_modules/*/ccmanager-*/bin/ccmanager")]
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


def peer_command(world):
    if not _BUILDS:
        sys.exit("ccmanager is the yardstick here, and is not installed. Run this through `make bench`.")
    shutil.rmtree(world.root / "home/.config/ccmanager", ignore_errors=True)  # or it offers its last sessions
    return [str(_BUILDS[0])]


def in_peer(world, name, worktrees=1):
    """It starts whatever is called `claude`."""
    (world.bin / "claude").write_text(f'#!/bin/sh\nexec python3 -S -B "{world.root / name}.py"\n')
    (world.bin / "claude").chmod(0o755)
    project = world.make_repository(Path(tempfile.mkdtemp(dir=world.root)) / "shop", {"README.md": "A shop.\n"})
    for number in range(1, worktrees):
        world.git(
            "worktree", "add", "-qb", f"part{number:02}", project.with_name(f"part{number:02}"), cwd=project
        )
    console = Console(peer_command(world), project, world.environment, SIZE)
    deadline = time.monotonic() + 3 * PATIENCE
    while (
        running := len(psutil.Process(console.child.pid).children())
    ) < worktrees or "Search" in console.text:
        assert time.monotonic() < deadline, console.text
        if "Search" in console.text:  # its list, which drops a key now and then
            for key in [*["\x1b[B"] * min(running, worktrees - 1), ENTER]:
                pause(console, 0.1)
                console.send(key)
        elif running:
            console.send(ctrl("e"))
        pause(console, 1)
    return closing(console)
