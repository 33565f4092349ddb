"""What the real agents report, a budget, and an attached picture. Each scripted answer counts 100 tokens in and 20 out."""

import base64
import json
from itertools import pairwise
from pathlib import Path

import pytest
from watchfiles import watch

from switchboard_tui.agents.transcripts import rows
from switchboard_tui.protocol import messages as m

pytestmark = pytest.mark.agents

PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
QUOTA = {
    "x-codex-primary-used-percent": "42.5",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": "4000000000",
}


class Recorded:
    """A gate for the model. Claude Code records answers in batches, about 100 ms apart, and a script outruns that."""

    def __init__(self, world, words):
        self._root, self._words = world.root, words.encode()

    def wait(self, patience):
        for _ in watch(self._root, recursive=False, rust_timeout=20, yield_on_timeout=True):
            found = (row for file in self._root.rglob("*.jsonl") for row in rows(str(file), self._words))
            if any(row.get("type") == "assistant" for row in found) or (patience := patience - 0.02) < 0:
                return


def test_a_budget_pauses_and_asks_and_the_sums_are_the_agents_own(world, model, route):
    steps = [{"write": f"{number}.txt", "content": "x", "headers": QUOTA} for number in range(9)]
    for earlier, step in pairwise(steps if route == "claude" else ()):
        step["gate"] = Recorded(world, earlier["write"])
    model.script = {"": [*steps, {"say": "Done."}]}
    record = world.dispatch(route=route, token_budget=300)
    asked = world.wait(record, "budget_spent")
    written = len([*Path(record.workspace.path).glob("*.txt")])
    assert (
        2 <= written <= 3 and world.show(record).state == "waiting"
    )  # an answer may be on disk only after its call

    world.json("answer", record.id, "200")
    world.wait(record, "budget_spent", after=asked)
    assert written < len([*Path(record.workspace.path).glob("*.txt")]) < 9
    world.json("deny", record.id)
    assert "token budget is spent" in world.wait(record, "stopped").summary

    spending = world.json("spending")
    answers = 10 - len(model.script[""])
    for (total,) in spending["totals"].values():
        assert answers - 1 <= total["input_tokens"] / 100 == total["output_tokens"] / 20 <= answers
        assert bool(total["cost"]) == (route == "claude")
    assert ("42.5% of its quota" in world.run("spending").stdout) == (route == "codex")
    room = world.room()
    room.send("$")
    room.expect("Spending", "alpha", "$0.00" if route == "claude" else "not reported")


@pytest.mark.parametrize("route", ["claude"], indirect=True)
def test_tokens_are_counted_on_both_sides_of_a_clear_in_a_continued_conversation(world, model, route):
    model.script = {"": [{"write": "one", "content": "1"}, {"say": "Written."}]}
    world.finish(route=route, member="alpha", acceptance=["VERIFY: test -e one"])
    model.script = {"": [{"write": "two", "content": "2"}, {"say": "Written."}]}
    second = world.finish(route=route, member="alpha")
    assert second.assignment.memory.source and second.tokens == 240
    viewer = world.viewer(second)
    viewer.send("/clear")
    viewer.expect("❯\xa0/clear")
    viewer.send(m.Key("enter", ""))
    world.until(second, lambda now: now.conversation.id != second.conversation.id)
    model.script = {"": [{"say": "Afresh."}]}
    world.call(m.Send(second.id, "Once more"))
    world.until(second, lambda now: now.claim == "Afresh." and now.result)
    assert world.call(m.Close(second.id)).tokens == 360


def test_an_attached_picture_reaches_the_model(world, model, route):
    (world.root / "shot.png").write_bytes(base64.b64decode(PICTURE))
    record = world.dispatch(
        route=route, attachments=[str(world.root / "shot.png")], member="alpha", plan_first=False
    )
    path = f"{record.workspace.path}/switchboard-attachments/1-shot.png"
    tool, name = {
        "claude": ("Read", "file_path"),
        "codex": ("view_image", "path"),
        "gemini": ("read_file", "file_path"),
    }[route]
    model.script = {"1-shot.png": [{"tool": tool, "input": {name: path}}, {"say": "It is red."}]}
    assert world.wait(record, "turn_completed", "permission_requested").kind == "turn_completed"
    assert "image/" in json.dumps(model.requests[-1]) and "iVBOR" in json.dumps(model.requests[-1])
    assert not world.call(m.Close(record.id)).saved.files
