"""The room beside ccmanager, each with the same script for an agent."""

import re
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figures import Figure, Times
from benchmarks.hosts import in_room
from benchmarks.launch import launch
from benchmarks.sampling import SIZE, interleave, open_fifo, pause, shown_at
from benchmarks.throughput import POURER, pourer
from benchmarks.typist import ECHO, Typist
from support.console import ENTER, Console, ctrl
from support.world import PROGRAM

_PEER = "ccmanager"
_BUILDS = [*Path(__file__).parents[2].glob(".peers/node_modules/*/ccmanager-*/bin/ccmanager")]
_POURED_MEGABYTES, _IDLE_SECONDS = 5, 10
# It shows its state in both ways at once: as a report, and in the words of Claude Code's screen.
_REPORTER = r"""
    screens = {
        b".": ("working", "✻ Thinking… (esc to interrupt)"),
        b"?": ("blocked", "Do you want to proceed?\r\n❯ 1. Yes"),
        b"!": ("done", "Finished."),
    }
    say("ready")
    with open(SCRATCH / f"cue-{'ours' if 'PORT' in os.environ else 'theirs'}", "rb", buffering=0) as cues:
        while cue := cues.read(1):
            state, words = screens[cue]
            say("\x1b[2J\x1b[H" + words + f" {time.time()}")  # a screen that it has seen before would skip its debounce
            report(state, "permission" * (cue == b"?"), "npm install zod")
"""


def peer_command(world):
    shutil.rmtree(world.root / "home/.config/ccmanager", ignore_errors=True)  # or it offers its last sessions
    return [str(_BUILDS[0])]


def in_peer(world, name):
    """It starts whatever is called `claude`."""
    (world.bin / "claude").write_text(f'#!/bin/sh\nexec python3 -S -B "{world.root / name}.py"\n')
    (world.bin / "claude").chmod(0o755)
    console = Console(peer_command(world), world.project, world.environment, SIZE)
    console.expect("New Worktree")
    pause(console, 0.5)
    console.send(ENTER)
    return closing(console)


def beside(world, name, script):
    print(world.tear_down(), end="", file=sys.stderr)
    for record in world.json("list"):
        world.json("dismiss", record["id"])
    world.agent(script, name=name, arguments=(), interactive=True)
    return in_room(world, name), in_peer(world, name)


def cpu_seconds(pids):
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def typing(world):
    room, opening = beside(world, "echo", ECHO)
    with opening as peer:
        ours, theirs = interleave(200, Typist(room), Typist(peer), warm_up=5)
        yield Figure("Echo in the room", median(ours), _PEER, median(theirs), Times(0.5))
        status = world.status()
        sides = ([room.child.pid, status.pid, status.keeper_pid], [peer.child.pid])
        before, began = [*map(cpu_seconds, sides)], time.monotonic()
        while time.monotonic() - began < _IDLE_SECONDS:
            pause(room, 0.1)
            pause(peer, 0.1)
        ours, theirs = (
            (cpu_seconds(side) - used) / (time.monotonic() - began)
            for side, used in zip(sides, before, strict=True)
        )
        yield Figure("Idle CPU in each second, one agent", ours, _PEER, theirs)


def pouring(world):
    room, opening = beside(world, "pourer", POURER.replace("MEGABYTES", str(_POURED_MEGABYTES)))
    with opening as peer:
        ours, theirs = interleave(3, pourer(room), pourer(peer), warm_up=0)
    yield Figure(f"{_POURED_MEGABYTES} MB of output in view", median(ours), _PEER, median(theirs))


def states(world):
    def changer(console, cues, words):
        def change():
            times = []
            for cue, word in zip(".?.!", (words[0], words[1], words[0], words[2]), strict=True):
                pause(console, 0.1)
                began = time.perf_counter()
                cues.write(cue.encode())
                times.append(shown_at(console, re.compile(word).search) - began)
            return times[1], times[3]

        return change

    with open_fifo(world, "cue-ours") as our_cues, open_fifo(world, "cue-theirs") as their_cues:
        room, opening = beside(world, "reporter", _REPORTER)
        with opening as peer:
            peer.expect("ready")
            peer.send(ctrl("e"))  # back to its list
            ours, theirs = interleave(
                9,
                changer(room, our_cues, [r"working +s\d", r"needs you +s\d", r"idle +s\d"]),
                changer(peer, their_cues, [r"main.*Busy", r"main.*Waiting", r"main.*Idle"]),
            )
    for place, name in enumerate(("An agent asks", "An agent finishes")):
        medians = [median(sample[place] for sample in side) for side in (ours, theirs)]
        yield Figure(f"{name}, until the list shows it", medians[0], _PEER, medians[1], Times(0.2))


def measure(world):
    if not _BUILDS:
        sys.exit("ccmanager is the yardstick here, and is not installed. Run this through `make bench`.")
    yield from typing(world)
    ours, theirs = interleave(
        7,
        lambda: launch(world, [PROGRAM], ["type>", "Acceptance"])[0],
        lambda: launch(world, peer_command(world), ["New Worktree"])[0],
    )
    yield Figure("Launch until usable", median(ours), _PEER, median(theirs))
    yield from states(world)
    yield from pouring(world)
