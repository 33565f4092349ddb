"""From starting `switchboard dispatch` until the agent runs in its own worktree."""

import json
import select
import subprocess
import time
from itertools import count
from statistics import median

from benchmarks.figures import AtMost, Figure
from benchmarks.sampling import interleave, open_fifo, run_time
from support.console import PATIENCE
from support.world import PROGRAM


def make_project(world, files):
    project = world.make_repository(world.root / f"files-{files}", {})
    world.write({f"part{n // 100}/module{n}.py": f"VALUE = {n}\n" * 40 for n in range(files)}, project)
    world.git("add", ".", cwd=project)
    world.git("-c", "gc.auto=0", "commit", "-qm", "Add files", cwd=project)
    world.git("gc", "-q", cwd=project)  # packed as a clone is, and now, not in the background of a sample
    return project


def figure(world, running, files, samples):
    project, names = make_project(world, files), (f"plain-{files}-{n}" for n in count())

    def dispatch():
        argv = [PROGRAM, "dispatch", "Do the work", "--json"]
        began = time.perf_counter()
        with subprocess.Popen(argv, cwd=project, env=world.environment, stdout=subprocess.PIPE) as command:
            assert select.select([running], [], [], PATIENCE)[0], "the agent never ran"
            seconds = time.perf_counter() - began
            running.read(1)
            world.json("stop", json.load(command.stdout)["id"])
        return seconds

    def plain():
        name = next(names)
        return run_time(world, "git", "worktree", "add", "-q", "-b", name, world.root / name, cwd=project)

    ours, git = interleave(samples, dispatch, plain, warm_up=0)
    ours, git = median(ours), median(git)
    return Figure(
        f"Dispatch, {files:,} files", ours, "`git worktree add`", git, AtMost(round(git * 1000) + 100)
    )


def measure(world):
    # A shell, because a Python agent's own start would be counted as ours.
    script = 'echo > "$SCRATCH/running"; exec sleep 600'
    world.configure("agents.shell", command=["sh", "-c", script, "{prompt}"])
    world.configure(default_route="shell")
    world.status()
    with open_fifo(world, "running") as running:
        yield figure(world, running, 1_000, samples=9)
        yield figure(world, running, 20_000, samples=5)
