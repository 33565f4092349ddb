"""Twenty agents, then a hundred: what they cost at rest, and what they do to typing when all are busy."""

import fcntl
import time
from itertools import chain
from statistics import median

from benchmarks.figures import AtMost, Figure, Times, p99
from benchmarks.hosts import PEER, in_peer, in_room, in_tmux
from benchmarks.sampling import cpu_shares, interleave, memory, own_processes, pause
from benchmarks.typist import Typist, add_echo_agent

_FEW, _MANY = 20, 100
# A screenful, and then, while the lock is free: its whole scrollback once, and six rows redrawn ten times a second.
_BUSY = r"""
    import fcntl
    report("working")
    line = "\x1b[32mok\x1b[0m {} tests/test_cart.py::test_total[{}] passed, as did the cases before it"
    say("\r\n".join(line.format(os.getpid(), n) for n in range(40)))
    brake = open(SCRATCH / f"brake-{Path(__file__).stem}")
    for tick in range(10**9):
        fcntl.flock(brake, fcntl.LOCK_SH)
        fcntl.flock(brake, fcntl.LOCK_UN)
        if tick == 0:
            say("\r\n".join(line.format(os.getpid(), n) for n in range(6000)))
        rows = [f"{'⠋⠙⠹⠸⠼⠴'[tick % 6]} Thinking… ({tick // 10}s · {tick * 7} tokens)", *(line.format(row, tick // 20) for row in range(5))]
        say("\x1b[6A" + "".join(f"\x1b[2K{row}\r\n" for row in rows), "")
        time.sleep(0.1)
"""


def add_orders(world, room, count, total):
    for number in range(count):
        record = world.dispatch(f"Mend part {number}", route="ours", red_lines=["protect: tests/**"])
        world.wait(record, "turn_started")
        pause(room, 0.01)
    room.expect(f"{total - 1} working")
    pause(room, 8)


def measure(world):
    def burst(typist, side):
        """Only this side's agents are busy, or each side would be slowed by the other's."""
        fcntl.flock(brakes[side], fcntl.LOCK_UN)
        pause(typist.console, 0.5)
        samples = [typist() for _ in range(60)]
        fcntl.flock(brakes[side], fcntl.LOCK_EX)
        time.sleep(0.3)
        return samples

    add_echo_agent(world)
    world.configure(max_parallel=_MANY)
    brakes = {side: open(world.root / f"brake-{side}", "w") for side in ("ours", "theirs")}  # noqa: SIM115
    for side, brake in brakes.items():
        fcntl.flock(brake, fcntl.LOCK_EX)
        world.agent(_BUSY, name=side, interactive=True)
    room = in_room(world, "echo")

    with in_peer(world, "theirs", _FEW) as peer:
        add_orders(world, room, _FEW - 1, _FEW)
        sides = (own_processes(world, room), [peer.child.pid])
        ours, theirs = cpu_shares(sides, [room, peer])
        yield Figure(f"Idle CPU, {_FEW} agents", ours, PEER, theirs, AtMost(0.6), "%")
        yield Figure(f"Memory, {_FEW} agents", memory(sides[0]), PEER, memory(sides[1]), AtMost(85), "MB")

    add_orders(world, room, _MANY - _FEW, _MANY)
    (ours,) = cpu_shares([own_processes(world, room)], [room])
    yield Figure(f"Idle CPU, {_MANY} agents", ours, target=AtMost(1), unit="%")

    with in_tmux(world, "echo", *["theirs"] * (_MANY - 1)) as tmux, in_peer(world, "echo") as peer:
        typists = [*map(Typist, (room, tmux, peer))]
        for typist, side in zip(typists, brakes, strict=False):  # which fills the scrollback
            burst(typist, side)
            burst(typist, side)
        bursts = interleave(
            5,
            lambda: burst(typists[0], "ours"),
            lambda: burst(typists[1], "theirs"),
            lambda: [typists[2]() for _ in range(30)],
            warm_up=0,
        )
    ours, in_the_tmux, in_the_peer = ([*chain(*side)] for side in bursts)
    name = f"Echo among {_MANY} busy agents"
    yield Figure(name, median(ours), f"{PEER}, with one", median(in_the_peer), Times(0.5))
    yield Figure(name, median(ours), "tmux", median(in_the_tmux), Times(10))
    yield Figure(f"{name}, p99", p99(ours), "tmux", p99(in_the_tmux), AtMost(35))

    fcntl.flock(brakes["ours"], fcntl.LOCK_UN)
    (ours,) = cpu_shares([own_processes(world, room)], [room], seconds=5)
    yield Figure(f"CPU, {_MANY} busy agents", ours, unit="%")
    used = memory(own_processes(world, room))
    yield Figure(f"Memory, {_MANY} busy agents with full scrollback", used, target=AtMost(250), unit="MB")
