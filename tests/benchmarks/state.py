"""From an agent's report of its state until the room's list shows it."""

import re
import time
from itertools import cycle
from statistics import median

from benchmarks.figures import AtMost, Figure, p99
from benchmarks.sampling import SIZE, interleave, open_fifo, pause, shown_at

_REPORTER = """
    report("working")
    with open(SCRATCH / "cue", "rb", buffering=0) as cues:
        while cue := cues.read(1):
            report("blocked", "permission", "npm install zod") if cue == b"?" else report("working")
"""
_CROWD = 100


def measure(world):
    world.configure(max_parallel=_CROWD)
    world.agent(_REPORTER, name="reporter", interactive=True)
    world.chat_agent("forever()", name="bystander")
    changes = cycle([(b"?", re.compile(r"needs you +s1 ")), (b".", re.compile(r"working +s1 "))])

    def change():
        cue, row = next(changes)
        pause(room, 0.05)
        began = time.perf_counter()
        cues.write(cue)
        return shown_at(room, row.search) - began

    def figures(name):
        (samples,) = interleave(150, change, warm_up=2)
        yield Figure(name, median(samples), target=AtMost(25))
        yield Figure(f"{name}, p99", p99(samples), target=AtMost(75))

    with open_fifo(world, "cue") as cues:
        world.dispatch(route="reporter")
        room = world.room(size=SIZE)
        room.expect("1 working")
        yield from figures("State shown")
        for _ in range(_CROWD - 1):
            world.wait(world.dispatch(route="bystander"), "turn_started")
            pause(room, 0.001)
        room.expect(f"{_CROWD} working")
        yield from figures(f"State shown among {_CROWD}")
