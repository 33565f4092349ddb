"""Echo while ten other agents write as fast as they can."""

import time
from itertools import chain
from statistics import median

from benchmarks.figures import Figure, Times, p99
from benchmarks.hosts import in_room, in_tmux
from benchmarks.sampling import interleave
from benchmarks.typist import Typist, add_echo_agent

_AGENTS = 10
_FLOOD = r"""
    report("working")
    lines = "".join(f"\x1b[32mok\x1b[0m tests/test_cart.py::test_total[{n}] passed\r\n" for n in range(500))
    while True:
        gate(Path(__file__).stem)
        say(lines, "")
"""


def measure(world):
    def burst(typist, flood):
        """Only this side's agents flood, or each side would be slowed by the other's."""
        world.release(flood)
        time.sleep(0.2)
        samples = [typist() for _ in range(25)]
        (world.root / f"gate-{flood}").unlink()
        time.sleep(0.2)
        return samples

    add_echo_agent(world)
    for name in ("room-flood", "tmux-flood"):
        world.agent(_FLOOD, name=name, arguments=(), interactive=True)
    ours = Typist(in_room(world, "echo", *["room-flood"] * _AGENTS))
    with in_tmux(world, "echo", *["tmux-flood"] * _AGENTS) as console:
        theirs = Typist(console)
        bursts = interleave(
            5, lambda: burst(ours, "room-flood"), lambda: burst(theirs, "tmux-flood"), warm_up=0
        )
    room, tmux = ([*chain(*side)] for side in bursts)
    yield Figure(f"Echo beside {_AGENTS} floods", median(room), "tmux", median(tmux), Times(1.5))
    yield Figure(f"Echo beside {_AGENTS} floods, p99", p99(room), "tmux", p99(tmux))
