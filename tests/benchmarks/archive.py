"""Reading, with one supervisor stored and then with years of them."""

import asyncio
import re
import sys
import time
from itertools import cycle
from statistics import median

from msgspec.structs import replace

from switchboard_tui.store.store import Store

from benchmarks.figures import AtMost, Figure, Times
from benchmarks.launch import figures, launch, minimal
from benchmarks.sampling import SIZE, interleave, pause, run_time, shown_at
from support.console import ESCAPE
from support.world import PROGRAM

_ARCHIVED, _LISTED, _EVENTS_EACH = 10_000, 200, 100


async def store_copies(world, record, events):
    """Running this many orders would take longer than all the measurements together."""
    store, seq = await Store.open(world.home.database), events[-1].seq
    for first in range(2, _ARCHIVED + _LISTED, 500):
        copies = [
            replace(
                record,
                id=f"s{number}",
                dismissed=number <= _ARCHIVED + 1,
                order=replace(record.order, target=f"Reject negative quantities in ticket-{number}x"),
            )
            for number in range(first, min(first + 500, _ARCHIVED + _LISTED + 1))
        ]
        more = [
            (record.project, replace(events[step % len(events)], seq=(seq := seq + 1), supervisor=copy.id))
            for copy in copies
            for step in range(_EVENTS_EACH)
        ]
        await store.commit(copies, more)
    await store.close()


def commands(world, size, *command_lines, target=None):
    sides = [lambda line=line: run_time(world, PROGRAM, *line.split()) for line in command_lines]
    *ours, bare = map(median, interleave(15, *sides, lambda: run_time(world, sys.executable, "-c", "pass")))
    for line, seconds in zip(command_lines, ours, strict=True):
        yield Figure(f"`{line}`, {size}", seconds, "`python -c pass`", bare, target)


def key_time(room, keys, shows):
    pause(room, 0.1)
    began = time.perf_counter()
    room.send(keys)
    return shown_at(room, shows) - began


def measure(world):
    def search():
        number = next(numbers)
        room.send("/")
        room.expect("Filter")
        seconds = key_time(room, f"ticket-{number}x", re.compile(rf"s{number} ").search)
        room.send(ESCAPE)
        room.expect(f" of {_LISTED}")
        return seconds

    def moving(keys, rows):
        def press():
            pause(room, 0.2)
            before = room.text.splitlines()[rows]
            return key_time(room, next(keys), lambda text: text.splitlines()[rows] != before)

        return press

    world.agent('write("fix.txt"); say("The cart now rejects a negative quantity.")')
    record = world.dispatch("Reject negative quantities", acceptance=["VERIFY: test -f fix.txt"])
    record = world.until(record, lambda latest: latest.is_final)
    yield from commands(world, "1 stored", "list", "show s1", "events s1", "report s1", target=AtMost(100))

    events = world.events(record)
    print(world.tear_down(), end="", file=sys.stderr)
    asyncio.run(store_copies(world, record, events))
    size = f"{_ARCHIVED:,} archived"
    yield from commands(world, size, "list", "show s5000", "events s5000", "report s5000", target=AtMost(100))
    yield from commands(world, size, "list --all ticket-5000x", "list --all")

    stages, stored = (["Supervisors"], ["✓ PASS"], ["Acceptance"]), f"{_ARCHIVED * _EVENTS_EACH:,} events"
    launches = interleave(11, lambda: launch(world, [PROGRAM], *stages), lambda: minimal(world))
    yield from figures(*launches, f", {stored}", Times(1.3))

    room, numbers = world.room(size=SIZE), iter(range(1234, _ARCHIVED, 1000))
    yield Figure(f"Search in the room, {size}", median(*interleave(5, search)))
    yield Figure(f"A page of events, {stored}", median(*interleave(15, moving(cycle("["), slice(-9, -2)))))
    yield Figure(f"The next row, {_LISTED} listed", median(*interleave(15, moving(cycle("j"), slice(1, 2)))))
