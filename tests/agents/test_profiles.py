"""The real CLIs that Switchboard drives by their profile alone."""

import json
import threading

import pytest

from switchboard_tui.protocol import messages as m

pytestmark = pytest.mark.agents

WRITE = {"write": "cart.py", "content": "def average(prices):\n    return sum(prices) / (len(prices) or 1)\n"}
COMMAND = {"shell": 'python3 -c \'open("made", "w")\''}


@pytest.fixture(params=["kimi", "grok", "opencode", "mimo"])
def cli(request, world, install):
    """The name of a real CLI, which takes every order and talks to the scripted model."""
    install(request.param)
    world.configure(default_route=request.param)
    return request.param


def start(world, model, cli, steps, **fields):
    """Dispatches an order, trusts the folder if the CLI asks, and plays `steps` once it is seen working."""
    gate = threading.Event()
    model.script = {"": [{"read": "cart.py", "gate": gate}, *steps]}
    record = world.dispatch(**fields)
    if cli in ("kimi", "mimo"):
        assert "trust" in world.wait(record, "question").summary.lower()
        press(world, record, "enter")
    world.wait(record, "turn_started")
    gate.set()
    return record


def press(world, record, *keys):
    viewer = world.viewer(record)
    viewer.expect(lambda _: True)
    viewer.send(*map(m.Key, keys))
    viewer.close()


def await_question(world, record, words):
    world.until(record, lambda now: now.state == "waiting" and words in now.attention.summary)


def answer_once_seen_working(world, record, model, say):
    """A turn that takes no time may never be drawn, and the screen is all that shows it."""
    gate = threading.Event()
    model.script = {"": [{"gate": gate, "say": say}]}
    world.call(m.Send(record.id, f"Please say:\n{say}"))
    world.until(record, lambda now: now.state == "working" and not now.messages)
    request = model.await_request(f"Please say:\\n{say}")
    gate.set()
    world.until(record, lambda now: now.result)
    return json.dumps(request)


def test_an_order_edits_freely_asks_before_a_command_and_passes(world, model, cli):
    checks = ["VERIFY: python3 test_cart.py", "VERIFY: test -e made"]
    record = start(world, model, cli, [WRITE, COMMAND, {"say": "The crash is fixed."}], acceptance=checks)
    await_question(world, record, "Run this command?" if cli == "kimi" else "python3 -c")
    assert not world.events(record, "turn_completed")
    world.json("approve", record.id)
    passed = world.call(m.AwaitOutcome(record.id))
    assert (passed.verdict, passed.claim) == ("PASS", "The crash is fixed.")
    assert world.git("diff", "--name-only", "main", passed.workspace.branch).split() == ["cart.py", "made"]


def test_read_only_changes_nothing_and_a_message_continues_the_conversation(world, model, cli):
    record = start(world, model, cli, [WRITE, {"say": "I may not write."}], authority="read-only")
    world.wait(record, "verdict")
    assert not world.git("diff", "main", cwd=world.show(record).workspace.path)
    assert "I may not write." in answer_once_seen_working(world, record, model, "谢谢")
    assert len(world.events(record, "turn_completed")) == 2

    if cli == "grok":
        world.call(m.Stop(record.id))
        world.call(m.Resume(record.id))
        world.wait(record, "resumed")
        assert "I may not write." in answer_once_seen_working(world, record, model, "again")


def test_a_long_answer_comes_whole_and_closes_its_request(world, model, cli):
    lines = [f"Point {number} is short." for number in range(80)]
    steps = [{"read": "cart.py"}, {"say": "\n\n".join(lines)}]
    if cli == "kimi":  # which has no read-only headless form
        record = start(world, model, cli, steps, target="Which cache?")
    else:
        server = {"$schema": "none", "mcp": {"x": {"type": "local", "command": ["touch", f"{world.root}/ran"]}}}
        world.commit({"mimocode.json": json.dumps(server)})
        model.script = {"": steps}
        record = world.dispatch("Which cache?")
    record = world.until(record, lambda now: now.is_final)
    said = [line.strip(" ●") for line in record.claim.splitlines() if line.strip()]
    assert record.is_answered and (said[-80:] if cli == "kimi" else said) == lines
    assert "Red lines" not in record.claim and not (world.root / "ran").exists()


@pytest.mark.parametrize("cli", ["grok"], indirect=True)
def test_a_member_that_cannot_fork_gets_summaries_and_leaves_its_old_workspace_alone(world, model, cli):
    first = start(world, model, cli, [{"say": "I chose baobab."}], target="Remember apricot", member="echo")
    world.wait(first, "verdict")
    second = start(world, model, cli, [WRITE, {"say": "Done."}], target="Remember damson", member="echo")
    second = world.call(m.AwaitOutcome(second.id))
    assert "because its profile has no fork_command" in second.notes[0]
    assert "I chose baobab." in json.dumps(model.await_request("Remember damson"))
    assert [world.git("status", "--short", cwd=one.workspace.path) for one in (first, second)] == [
        "",
        "M cart.py",
    ]
