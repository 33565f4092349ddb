"""`kill -9` at seeded moments under load. For a long run: KILLS=200 SEED=2 make test ARGS=tests/test_faults.py"""

import os
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from switchboard_tui.core.errors import Disconnected, Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.client import Client

from support.console import PATIENCE

KILLS, SEED = int(os.environ.get("KILLS", 9)), int(os.environ.get("SEED", 1))
AGENT = """
    name = re.search(r"part-\\w+", text)[0]
    time.sleep(0.2)
    write(name)
"""


def once(world, request, reply_type=Supervisor):
    with closing(Client(world.home)) as client:
        return client.call(request, reply_type, PATIENCE)


def until_answered(world, request, reply_type=Supervisor):
    while True:
        with suppress(Disconnected):
            return once(world, request, reply_type)


def keep_working(world, worker, done):
    """Sends orders and lands them. Returns the events that it was shown."""
    seen, number = [], 0
    while not done.is_set():
        name = f"part-{worker}x{(number := number + 1)}"
        fields = {
            "target": f"Write {name}",
            "acceptance": [f"VERIFY: sleep 0.1; test -e {name}"],
            "fresh": True,
        }
        with suppress(Disconnected):  # then it was not acknowledged, and may or may not exist
            (record,) = once(world, m.Dispatch(str(world.project), fields), list[Supervisor])
            record = until_answered(world, m.AwaitOutcome(record.id))
            events = until_answered(world, m.ReadEvents([record.id]), list[Event])
            assert record.verdict == "PASS", "\n".join(f"{event.kind}: {event.summary}" for event in events)
            seen += events
            try:
                until_answered(world, m.Land(record.id))
            except Refused as error:  # the reply was lost, and not the landing
                assert "already" in str(error), f"{record.id}: {error}"
            assert (world.project / name).exists()
    return seen


def test_killing_the_room_the_broker_or_the_keeper_loses_nothing_and_repeats_nothing(world):
    world.chat_agent(AGENT)
    chance, done, room = random.Random(SEED), threading.Event(), world.room()
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(keep_working, world, worker, done) for worker in range(3)]
        try:
            for _ in range(KILLS):
                deadline = time.monotonic() + chance.uniform(0.1, 0.7)
                while (left := deadline - time.monotonic()) > 0:
                    room.read(left)
                status = until_answered(world, m.GetStatus(), m.Status)
                victim = chance.choice([status.pid, status.keeper_pid, room.child.pid])
                world.kill(victim)
                if victim == room.child.pid:
                    room.close()
                    room = world.console()
                # Each holds the ptys for the other, so one must be back before the other goes.
                while (status := until_answered(world, m.GetStatus(), m.Status)).keeper_pid in (None, victim):
                    room.read(0.01)
        finally:
            done.set()
        seen = [event for worker in workers for event in worker.result()]

    records = [world.call(m.AwaitOutcome(one.id)) for one in world.call(m.List(), list[Supervisor])]
    assert seen and {record.verdict for record in records} == {"PASS"}
    assert [
        event for event in seen if event not in world.call(m.ReadEvents([event.supervisor]), list[Event])
    ] == []
    heard = Counter(re.search(r"part-\w+", prompt)[0] for prompt in world.heard())
    assert heard == Counter(record.order.target.split()[1] for record in records)
    landed = [record for record in records if record.landed]
    assert len(world.git("rev-list", "main").split()) == len(landed) + 1 and not world.git("status", "--short")
    assert not [*world.home.trials.glob("*")]
    room.expect(f"{landed[-1].id} ", "Next watchdog check", absent=["Disconnected"])
