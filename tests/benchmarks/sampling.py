"""Ways to take samples fairly."""

import os
import random
import select
import subprocess
import time

from support.console import PATIENCE

SIZE = (160, 50)


def interleave(count, *sides, warm_up=1):
    """Each side's samples. The sides take turns in a random order, so that other load falls on all alike."""
    samples = {side: [] for side in sides}
    for _ in range(warm_up + count):
        for side in random.sample(sides, len(sides)):
            samples[side].append(side())
    return [samples[side][warm_up:] for side in sides]


def shown_at(console, condition):
    """When the bytes arrived that made `condition` true of the screen's text. Reading them is not counted."""
    arrived, deadline = time.perf_counter(), time.monotonic() + PATIENCE
    while not condition(console.text):
        select.select([console.child.child_fd], [], [], max(0, deadline - time.monotonic()))
        arrived = time.perf_counter()
        assert time.monotonic() < deadline and console.read(0), f"it never showed in:\n{console.text}"
    return arrived


def pause(console, seconds):
    """Takes in output for about this long. An even pace would fall into step with a frame timer."""
    deadline = time.monotonic() + seconds * random.uniform(0.5, 1.5)
    while (left := deadline - time.monotonic()) > 0:
        console.read(left)


def run_time(world, *argv, cwd=None):
    began = time.perf_counter()
    subprocess.run(argv, cwd=cwd or world.project, env=world.environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def open_fifo(world, name):
    """A line to an agent that needs no polling. It is open both ways, so that neither end waits for the other."""
    os.mkfifo(world.root / name)
    return open(world.root / name, "r+b", buffering=0)
