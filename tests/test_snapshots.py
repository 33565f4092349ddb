"""Pictures of the main screens, drawn from a real broker. `make snapshots` renews them: look before committing."""

import asyncio
import inspect
from pathlib import Path

import pytest
from msgspec import json, structs

from switchboard_tui.config import load_settings
from switchboard_tui.core.timeline import Timeline
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.app import Room

NOW = 1_800_000_000


class SteadyRoom(Room):
    """The room, with what differs from run to run pinned: times, ports, paths and hashes."""

    CSS_PATH = Path(inspect.getfile(Room)).with_name("room.tcss")

    def __init__(self, world):
        super().__init__(world.home, str(world.project), load_settings(world.home))
        self.clock = lambda: NOW
        self._root = str(world.root).encode()

    def on_news(self, link, push):
        if isinstance(push, m.Snapshot | m.Change):
            push = json.decode(json.encode(push).replace(self._root, b"/scratch"), type=type(push))
            push.next_sweep_at = NOW + 42
            push.events = [structs.replace(event, at=NOW - 60 + event.seq) for event in push.events]
            push.events = [structs.replace(e, summary=e.summary.partition(", port")[0]) for e in push.events]
            for record in push.supervisors:
                _pin(record)
        super().on_news(link, push)


def _pin(record):
    record.workspace.port = 4100 + int(record.id[1:])
    record.timeline = Timeline(stretches=[("working", 25), ("checking", 5)])
    record.created_at, record.ended_at = NOW - 60, record.ended_at and NOW - 30
    record.attention_since = record.attention_since and NOW - 50 + int(record.id[1:])
    record.closes_at = record.closes_at and NOW + 1790
    record.next_check_at = record.next_check_at and (record.closes_at or NOW + 252)
    if record.result and (evidence := record.result.evidence):
        checks = tuple(structs.replace(check, seconds=0.1) for check in evidence.checks)
        record.result = structs.replace(record.result, evidence=structs.replace(evidence, checks=checks))


def fill(world):
    turn = r"""
        say("\x1b[1mReading\x1b[0m cart.py \x1b[32m✓\x1b[0m 购物车")
        if "Migrate" in text: report("blocked", "permission", "npm install zod"); forever()
        if "Speed" in text: forever()
        write("cart.py" if "Fix" in text else "discount.py", "def total(prices):\n    return sum(prices)\n"); say(""); say("All tests pass.")
    """
    world.configure(auto_repair=False)
    world.chat_agent(turn, name="claude")
    world.finish("Fix the crash on empty input", acceptance=["VERIFY: grep -c total cart.py"], baseline=False)
    world.finish("修复购物车的折扣计算", acceptance=["VERIFY: echo 2 failed; exit 1"], baseline=False)
    world.wait(world.dispatch("Speed up the importer"), "turn_started")
    world.wait(world.dispatch("Migrate the cart API"), "permission_requested")
    world.dispatch("Test the importer", after=["s3"])


SCENES = {
    "empty": ("", lambda room: "Acceptance" in _text(room)),
    "busy": ("j j j", lambda room: True),
    "form": ("n R e j e c t tab K e e p tab x", lambda room: "no agent is called" in _text(room)),
    "split": (
        "n F i x space i t s space c s s comma space a d d space r e f u n d s ctrl+g",
        lambda room: "2 orders" in _text(room),
    ),
    "inbox": ("i j", lambda room: "s4 · permission" in _text(room)),
    "terminal": ("j enter", lambda room: "All tests pass." in _text(room)),
    "report": ("d right", lambda room: "Verdict" in _text(room)),
    "light": ("T T d", lambda room: "+def total" in _text(room)),
    "wall": ("W", lambda room: _text(room).count("Reading") == (3 if room.is_narrow else 4)),
    "help": ("question_mark", lambda room: "Keys" in _text(room)),
}


def _text(room):
    return "\n".join(strip.text for strip in room.screen._compositor.render_strips())


@pytest.mark.parametrize("size", [(80, 24), (160, 50)], ids=["80x24", "160x50"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(world, snap_compare, scene, size):
    world.configure(timezone="Asia/Shanghai")
    world.agent("pass", name="claude") if scene in ("empty", "help") else fill(world)
    keys, is_ready = SCENES[scene]

    async def play(pilot):
        room = pilot.app

        async def until(condition):
            async with asyncio.timeout(45):
                while not condition():
                    await pilot.pause()

        await until(lambda: "stall after" in _text(room))
        await pilot.press(*keys.split())
        await until(
            lambda: (
                is_ready(room) and (room.detail.terminal.frame or not room.board.selected or scene == "wall")
            )
        )
        await (await room.form()).keep_draft()  # a round trip, behind any frame that is on its way

    assert snap_compare(SteadyRoom(world), terminal_size=size, run_before=play)
