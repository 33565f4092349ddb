"""`switchboard pack`, and how soon a manager's wait wakes."""

import sys
import time
from concurrent.futures import wait
from statistics import median

import psutil

from switchboard_tui.protocol.relay import Remark, Remarked

from benchmarks.figures import AtMost, Figure, p99
from benchmarks.sampling import interleave, run_time
from support import transcripts
from support.manager import managing
from support.world import PROGRAM

_WAITERS = 100


def packing(world, turns, count, target=None):
    path = transcripts.claude(world, transcripts.ordinary(turns))
    parse = f"import json\nfor line in open({str(path)!r}): json.loads(line)"
    ours, parsed = interleave(
        count, lambda: run_time(world, PROGRAM, "pack"), lambda: run_time(world, sys.executable, "-c", parse)
    )
    memory = psutil.Process(world.status().pid).memory_info().rss
    name = f"switchboard pack, {path.stat().st_size / 1e6:.0f} MB (broker at {memory / 1e6:.0f} MB)"
    return Figure(name, median(ours), "json.loads of each line", median(parsed), target)


def waking(world):
    world.configure(max_parallel=_WAITERS)
    world.agent("forever()")
    records = [
        world.dispatch(f"Build part {number}", route="direct", workspace="in-place", authority="read-only")
        for number in range(_WAITERS)
    ]
    with managing(world) as manager:

        def begin(record, since):
            waiter = manager.begin(
                "wait_supervisor_event",
                supervisor_id=record.id,
                event_types=["agent_event"],
                since_seq=since,
                wait_seconds=180,
            )
            waiter.add_done_callback(lambda _: woken.append(time.time()))
            return waiter

        woken, samples = [], []
        waiters = [begin(record, 0) for record in records]
        for place, record in enumerate(records):
            wait(waiters, timeout=0.05 if place else 2)  # so that each has reached the broker
            world.call(
                Remark(record.project, kind="agent_event", by="bench", summary="now", id=record.id), Remarked
            )
            seq = waiters[place].result()["seq"]
            samples.append(woken[-1] - world.events(record, "agent_event")[0].at)
            waiters[place] = begin(record, seq)
        for waiter in waiters:
            waiter.cancel()
    yield Figure(f"An MCP wait wakes, {_WAITERS} waiting", median(samples), target=AtMost(10))
    yield Figure(f"An MCP wait wakes, {_WAITERS} waiting, p99", p99(samples))


def measure(world):
    world.write({"cart.py": "coupon = 1\n"})
    yield packing(world, 200, 15, AtMost(150))
    yield packing(world, 40_000, 1)
    yield from waking(world)
