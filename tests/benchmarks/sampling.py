"""Ways to take samples fairly."""

import os
import random
import select
import subprocess
import time

import psutil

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


def own_processes(world, room):
    """The room, the broker, the keeper and the shell that minds each agent."""
    status = world.status()
    minders = [child.pid for child in psutil.Process(status.keeper_pid).children()]
    return [room.child.pid, status.pid, status.keeper_pid, *minders]


def cpu_shares(sides, consoles, seconds=15):
    """Of one core, for each list of pids."""

    def used(pids):
        return sum(sum(psutil.Process(pid).cpu_times()) for pid in pids)

    before, began = [*map(used, sides)], time.monotonic()
    while time.monotonic() - began < seconds:
        for console in consoles:
            pause(console, 0.1)
    return [(used(pids) - old) / (time.monotonic() - began) for pids, old in zip(sides, before, strict=True)]


def memory(pids):
    """PSS, which only Linux reports."""
    return sum(getattr(used := psutil.Process(pid).memory_full_info(), "pss", used.uss) for pid in pids)
