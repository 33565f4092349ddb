"""`switchboard list`, from start to exit."""

import asyncio
import sys
from statistics import median

from msgspec.structs import replace

from switchboard_tui.store.store import Store

from benchmarks.figures import Figure
from benchmarks.sampling import interleave, run_time
from support.world import PROGRAM

_MANY = 500


async def store_copies(world, record):
    """Running this many orders would take longer than all the measurements together."""
    store = await Store.open(world.home.database)
    await store.commit([replace(record, id=f"s{number}") for number in range(2, _MANY + 1)], [])
    await store.close()


def figure(world, count):
    assert len(world.json("list")) == count
    ours, bare = interleave(
        21, lambda: run_time(world, PROGRAM, "list"), lambda: run_time(world, sys.executable, "-c", "pass")
    )
    return Figure(f"switchboard list, {count} listed", median(ours), "python -c pass", median(bare))


def measure(world):
    world.agent('write("fix.txt"); say("The cart now rejects a negative quantity.")')
    record = world.dispatch("Reject negative quantities", acceptance=["VERIFY: test -f fix.txt"])
    record = world.until(record, lambda latest: latest.is_final)
    yield figure(world, 1)
    print(world.tear_down(), end="", file=sys.stderr)
    asyncio.run(store_copies(world, record))
    yield figure(world, _MANY)
