"""From a key press until its echo is on the person's screen."""

from statistics import median

from benchmarks.figures import Figure, Times, p99
from benchmarks.hosts import in_room, in_tmux, open_window
from benchmarks.sampling import SIZE, interleave
from benchmarks.typist import Typist, add_echo_agent


def measure(world):
    add_echo_agent(world)
    consoles = [in_room(world, "echo"), world.console("attach", open_window(world, "echo"), size=SIZE)]
    with in_tmux(world, "echo") as tmux_console:
        room, attach, tmux = interleave(300, *map(Typist, [*consoles, tmux_console]), warm_up=5)
    yield Figure("Echo in the room", median(room), "tmux", median(tmux), Times(10))
    yield Figure("Echo in the room, p99", p99(room), "tmux", p99(tmux))
    yield Figure("Echo when attached", median(attach), "tmux", median(tmux), Times(2.5))
    yield Figure("Echo when attached, p99", p99(attach), "tmux", p99(tmux))
