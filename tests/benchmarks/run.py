"""Measures Switchboard from outside, each figure beside a yardstick from the same run.

To add a measurement, write a module with a generator `measure(world)` of figures, and name it below.
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

sys.path[0] = str(Path(__file__).parents[1])  # tests/, as under pytest

from support.world import World  # noqa: E402

MEASUREMENTS = (
    "echo",
    "flood",
    "throughput",
    "state",
    "crowd",
    "launch",
    "archive",
    "inbox",
    "dispatch",
    "hook",
    "verdict",
    "dispatcher",
    "relay",
    "peer",
)


def take(name):
    measure = importlib.import_module(f"benchmarks.{name}").measure
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/tmp") as folder:
        world = World(Path(folder).resolve())
        with patch.dict(os.environ, world.environment, clear=True):  # agents get their client's environment
            try:
                yield from measure(world)
            finally:
                print(world.tear_down(), end="", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(MEASUREMENTS)}")
    names = parser.parse_args().names or MEASUREMENTS
    if unknown := [name for name in names if name not in MEASUREMENTS]:
        parser.error(f"no measurement is called {unknown[0]}. Use any of: {', '.join(MEASUREMENTS)}.")
    began, figures = time.monotonic(), []
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name}", file=sys.stderr)
        for figure in take(name):
            print(f"      {figure.row}", file=sys.stderr)
            figures.append(figure)
    print("\n| Measurement | Ours | Yardstick | Ratio | Target |\n|---|--:|--:|--:|---|")
    print("\n".join(figure.row for figure in figures))
    print(
        f"\nMedians unless named otherwise. {platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}, {time.monotonic() - began:.0f} s."
    )


if __name__ == "__main__":
    main()
