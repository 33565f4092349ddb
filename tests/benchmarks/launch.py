"""From starting the program until the room is drawn."""

import sys
import time
from statistics import median

from benchmarks.figures import Figure, Times
from benchmarks.sampling import SIZE, interleave, shown_at
from support.console import Console
from support.world import PROGRAM, World

_MINIMAL_APP = """
from textual.app import App
from textual.widgets import Static

class Minimal(App):
    def compose(self):
        yield Static("Hello")

Minimal().run()
"""
YARDSTICK = "minimal Textual app"


def launch(world, argv, *stages):
    """The time until each stage, which is the texts that the screen must hold."""
    console = Console(argv, world.project, world.environment, SIZE)
    began = time.perf_counter()
    try:
        return [
            shown_at(console, lambda text, stage=stage: all(part in text for part in stage)) - began
            for stage in stages
        ]
    finally:
        console.close()


def minimal(world):
    return launch(world, [sys.executable, "-c", _MINIMAL_APP], ["Hello"])


def measure(world):
    def warm():
        return launch(world, [PROGRAM], ["Supervisors"], ["● working", "its own screen"], ["Acceptance"])

    def cold():
        try:
            return launch(unused, [PROGRAM], ["Supervisors"], ["Next watchdog check"], ["Acceptance"])
        finally:
            print(unused.tear_down(), end="", file=sys.stderr)

    world.chat_agent('say("its own screen"); forever()')
    world.wait(world.dispatch(), "turn_started")
    (world.root / "cold").mkdir()
    unused = World(world.root / "cold")
    *sides, bare = interleave(11, warm, cold, lambda: minimal(world))
    yield from figures(sides[0], bare, "", Times(1.3))
    yield from figures(sides[1], bare, ", cold broker", None)


def figures(ours, bare, condition, target):
    first, usable, full = map(median, zip(*ours, strict=True))
    bare = median(sample[0] for sample in bare)
    yield Figure(f"Launch to the first frame{condition}", first, YARDSTICK, bare)
    yield Figure(f"Launch to a usable room{condition}", usable, YARDSTICK, bare, target)
    yield Figure(f"Launch to the order form{condition}", full, YARDSTICK, bare)
