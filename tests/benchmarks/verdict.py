"""From the end of a turn until its first check runs; then landing the work, and reading a large diff."""

import select
import time
from itertools import count
from statistics import median

from switchboard_tui.protocol import messages as m

from benchmarks.dispatch import make_project
from benchmarks.figures import AtMost, Figure
from benchmarks.sampling import interleave, open_fifo, run_time, shown_at
from support.console import ESCAPE, PATIENCE
from support.world import PROGRAM

_TURN = """
    write("part0/module0.py", str(time.time())); write(f"new-{time.time_ns()}.py")
    (SCRATCH / "worked").write_bytes(b"1")
    with open(SCRATCH / "cue", "rb", buffering=0) as cue: cue.read(1)
"""
_CHECK = 'VERIFY: case $PWD in */workspaces/*) printf 1 > "$SCRATCH/checking";; esac'


def take(fifo):
    assert select.select([fifo], [], [], PATIENCE)[0], "nothing came"
    fifo.read(1)


def figures(world, fifos, files, samples, target):
    worked, cue, checking = fifos
    project, names = make_project(world, files), count()

    def first_check():
        record = world.dispatch(cwd=project, acceptance=[_CHECK], red_lines=["protect: part1/"])
        take(worked)
        world.until(record, lambda now: now.baseline)
        while any(world.home.trials.iterdir()):  # the base is done with, as after any turn of real length
            time.sleep(0.1)
        began = time.perf_counter()
        cue.write(b"1")
        take(checking)
        seconds = time.perf_counter() - began
        world.call(m.AwaitOutcome(record.id))
        status = run_time(world, "git", "--no-optional-locks", "status", "-s", cwd=record.workspace.path)
        return seconds, status, run_time(world, PROGRAM, "land", record.id, cwd=project), by_hand()

    def by_hand():
        path = world.root / f"hand-{files}-{next(names)}"
        return run_time(
            world, "sh", "-c", f"git worktree add -q --detach {path} && git worktree remove {path}", cwd=project
        )

    checks, statuses, landings, checkouts = map(
        median, zip(*(first_check() for _ in range(samples)), strict=True)
    )
    yield Figure(f"Turn's end to first check, {files:,} files", checks, "git status", statuses, AtMost(target))
    yield Figure(f"Landing, {files:,} files", landings, "git worktree add, remove", checkouts)


def diff_figure(world):
    world.agent(
        'for n in range(100): write(f"m{n}.py", "".join(f"def f{k}(a): return a + {k}\\n" for k in range(500)))',
        name="big",
    )
    record = world.finish(route="big")
    room = world.room()

    def ours():
        began = time.perf_counter()
        room.send("d")
        seconds = shown_at(room, lambda text: "1 +def f0(a)" in text) - began
        room.send(ESCAPE)
        room.expect(absent=["+def f0(a)"])
        return seconds

    def git():
        return run_time(world, "git", "diff", "--color", "main", record.workspace.branch)

    world.call(m.Close(record.id))
    mine, theirs = interleave(7, ours, git)
    return Figure("A 50,000-line diff in the room", median(mine), "git diff --color", median(theirs))


def measure(world):
    world.chat_agent(_TURN)
    with (
        open_fifo(world, "worked") as worked,
        open_fifo(world, "cue") as cue,
        open_fifo(world, "checking") as checking,
    ):
        yield from figures(world, (worked, cue, checking), 1_000, samples=7, target=100)
        yield from figures(world, (worked, cue, checking), 50_000, samples=3, target=500)
    yield diff_figure(world)
