"""Lint and grade beside typing, `switchboard plan` as a whole process, and the start of a queued order."""

import sys
import time
from itertools import pairwise
from statistics import median

from switchboard_tui.protocol import messages as m

from benchmarks.dispatch import make_project
from benchmarks.figures import AtMost, Figure, p99
from benchmarks.sampling import interleave, run_time
from support import labelled
from support.world import PROGRAM, await_exit

_MORNING = "Fix the login style, look up Redis caching and update the README"


def glances(world, texts):
    def glance(text):
        began = time.perf_counter()
        world.call(m.Plan(str(world.project), {"target": text}, from_form=True, depth="glance"), m.Preview)
        return time.perf_counter() - began

    return [*map(glance, texts)][1:]


def plans(world, name, project, *arguments, before=lambda: None):
    def plan():
        before()
        return run_time(world, PROGRAM, "plan", *arguments, cwd=project)

    ours, bare = interleave(15, plan, lambda: run_time(world, sys.executable, "-c", "pass"))
    return Figure(f"switchboard plan, {name}", median(ours), "python -c pass", median(bare), AtMost(150))


def queued_starts(world, count):
    """Each order is after the last, so all the rest are queued meanwhile."""
    orders = [{"target": f"Add part {n}", "after": [n] if n else []} for n in range(count)]
    records = world.dispatch_all(orders=orders, acceptance=["VERIFY: test -e work"], baseline=False)[:12]
    world.wait(records[-1], "closed")
    at = [{event.kind: event.at for event in world.events(record)} for record in records]
    pairs = list(pairwise(at))
    yield Figure(
        f"Turn to start, {count} queued", median(new["assigned"] - old["verdict"] for old, new in pairs)
    )
    beyond = (new["assigned"] - old["verdict"] + new["started"] - new["workspace_ready"] for old, new in pairs)
    yield Figure(f"Turn to agent running, {count} queued", median(beyond), target=AtMost(50))
    stop_broker(world, "--agents")


def stop_broker(world, *flags):
    world.disconnect()
    status = world.json("broker", "stop", *flags)
    await_exit(status["pid"], status["keeper_pid"])


def measure(world):
    world.configure("agents.shell", command=["sh", "-c", "echo $SWITCHBOARD_SUPERVISOR >> work", "{prompt}"])
    world.configure(default_route="shell")
    requests = [request["text"] for request in labelled.load("tuning")[:80]]
    typed = glances(world, [text[:end] for text in requests for end in range(1, len(text) + 1, 5)])
    yield Figure("Lint, grade and split for a key", median(typed), target=AtMost(5))
    yield Figure("Lint, grade and split for a key, p99", p99(typed), target=AtMost(5))
    pasted = "\n".join(f"- {text.splitlines()[0]}" for text in requests)
    yield Figure("The same in a list of 80 tasks", median(glances(world, [pasted] * 20)), target=AtMost(5))

    yield plans(world, "3 orders", world.project, _MORNING)
    yield plans(world, "80 orders", world.project, "--", pasted)
    yield plans(world, "20,000 files", make_project(world, 20_000), _MORNING)
    yield plans(world, "cold broker", world.project, _MORNING, before=lambda: stop_broker(world))
    yield from queued_starts(world, 12)
    yield from queued_starts(world, 200)
