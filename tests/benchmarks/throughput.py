"""How long the agent in view takes to get a great deal of output onto the screen."""

import os
import time
from contextlib import closing
from statistics import median

from benchmarks.figures import Figure, Times
from benchmarks.hosts import in_room, in_tmux
from benchmarks.sampling import interleave, pause, shown_at

_MEGABYTES = 50
POURER = r"""
    raw()
    report("idle")
    lines = "".join(f"\x1b[32mok\x1b[0m tests/test_cart.py::test_total[{n:03}] passed\r\n" for n in range(1000))
    say("poured up to a")
    while mark := os.read(0, 1).decode():
        for _ in range(MEGABYTES * 1_000_000 // len(lines)):
            say(lines, "")
        say("poured up to " + mark)
"""


def pourer(console):
    marks = iter("bcdefghij")

    def pour():
        mark = next(marks)
        pause(console, 0.1)
        began = time.perf_counter()
        console.send(mark)
        return shown_at(console, lambda text: f"poured up to {mark}" in text) - began

    console.expect("poured up to a")
    return pour


def measure(world):
    world.agent(POURER.replace("MEGABYTES", str(_MEGABYTES)), name="pourer", arguments=(), interactive=True)
    with in_tmux(world, "pourer") as console:
        sides = (pourer(in_room(world, "pourer")), pourer(console), lambda: bare_pty(world))
        room, tmux, bare = map(median, interleave(7, *sides, warm_up=0))
    yield Figure(f"{_MEGABYTES} MB of output in view", room, "tmux", tmux, Times(1))
    yield Figure(f"{_MEGABYTES} MB of output in view", room, "a bare pty", bare)


def bare_pty(world):
    """The same output, read and thrown away."""
    with closing(world.console_of("python3", "-S", "-B", str(world.root / "pourer.py"))) as console:
        console.expect("poured up to a")
        began, tail = time.perf_counter(), b""
        console.send("b")
        while b"up to b" not in tail:
            tail = tail[-20:] + os.read(console.child.child_fd, 1 << 16)[-40:]
        return time.perf_counter() - began
