"""Prints a store that this version has written, for tests/stores/. Every later version must open it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from switchboard_tui import __version__
from switchboard_tui.protocol import messages as m

from support.world import World

TURN = """
    if "that pushes" in text: sh("git push origin HEAD"); sh("git reset --hard")
    if "guarded file" in text: write("README.md", "changed"); forever()
    if "that asks" in text: report("blocked", "question", "红的还是蓝的？"); forever()
    write(f"{time.time_ns()}.txt"); say("修好了")
"""


def fill(world):
    world.chat_agent(TURN, resumable=True)
    world.agent('say("It is in cart.py.")', name="oracle")
    landed = world.finish(
        "修复购物车", acceptance=["VERIFY: true"], red_lines=["protect: tests/**", "保持 API"]
    )
    world.call(m.Land(landed.id))
    world.call(m.Dismiss(landed.id))
    world.finish("Mend the importer", acceptance=["VERIFY: false", "It reads well"])
    world.finish("Where is the total computed?", route="oracle")
    pusher = world.dispatch("Write the part that pushes", acceptance=["VERIFY: true"])
    world.wait(pusher, "permission_requested")
    world.call(m.Answer(pusher.id, "approve", always="project"))
    world.wait(pusher, "closed")
    world.wait(world.dispatch("Edit the guarded file", red_lines=["protect: README.md"]), "red_line_crossed")
    asker = world.dispatch("Write the part that asks")
    world.wait(asker, "question")
    world.dispatch("Write the tests", after=[asker.id])
    world.json("pack", "s2")
    world.call(m.OpenRoom(str(world.project)), type(None))
    world.call(m.Plan(str(world.project), {"target": "一份草稿"}, from_form=True), m.Preview)


def main():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        world = World(Path(folder).resolve())
        with patch.dict(os.environ, world.environment, clear=True):
            try:
                fill(world)
                with closing(sqlite3.connect(world.home.database)) as database:
                    (step,) = database.execute("PRAGMA user_version").fetchone()
                    dump = "\n".join([*database.iterdump(), f"PRAGMA user_version = {step};"])
            finally:
                world.tear_down()
    print(f"-- A store as {__version__} wrote it with orders under way, and its folder renamed to /scratch.")
    print(dump.replace(str(world.root), "/scratch"))


if __name__ == "__main__":
    main()
