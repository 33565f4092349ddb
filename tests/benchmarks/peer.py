"""The room beside ccmanager, each with the same script for an agent."""

import re
import sys
import time
from statistics import median

from benchmarks.figures import Figure, Times
from benchmarks.hosts import PEER, in_peer, in_room, peer_command
from benchmarks.launch import launch
from benchmarks.sampling import interleave, open_fifo, pause, shown_at
from benchmarks.throughput import POURER, pourer
from benchmarks.typist import ECHO, Typist
from support.console import ctrl
from support.world import PROGRAM

_POURED_MEGABYTES = 5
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


def beside(world, name, script):
    print(world.tear_down(), end="", file=sys.stderr)
    for record in world.json("list"):
        world.json("dismiss", record["id"])
    world.agent(script, name=name, arguments=(), interactive=True)
    return in_room(world, name), in_peer(world, name)


def typing(world):
    room, opening = beside(world, "echo", ECHO)
    with opening as peer:
        ours, theirs = interleave(200, Typist(room), Typist(peer), warm_up=5)
        yield Figure("Echo in the room", median(ours), PEER, median(theirs), Times(0.5))


def pouring(world):
    room, opening = beside(world, "pourer", POURER.replace("MEGABYTES", str(_POURED_MEGABYTES)))
    with opening as peer:
        ours, theirs = interleave(3, pourer(room), pourer(peer), warm_up=0)
    yield Figure(f"{_POURED_MEGABYTES} MB of output in view", median(ours), PEER, median(theirs))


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
        yield Figure(f"{name}, until the list shows it", medians[0], PEER, medians[1], Times(0.2))


def measure(world):
    yield from typing(world)
    ours, theirs = interleave(
        7,
        lambda: launch(world, [PROGRAM], ["type>", "Acceptance"])[0],
        lambda: launch(world, peer_command(world), ["New Worktree"])[0],
    )
    yield Figure("Launch to the order form", median(ours), PEER, median(theirs))
    yield from states(world)
    yield from pouring(world)
