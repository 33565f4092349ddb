"""Real Claude Code under the installed program."""

import json
import re
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m

from support.console import BACKSPACE, TAB, ctrl

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("claude")]

CHECK = "VERIFY: python3 test_cart.py"
FIX = [
    {"tool": "Read", "input": {"file_path": "cart.py"}},
    {
        "write": "cart.py",
        "content": "def average(prices):\n    return sum(prices) / len(prices) if prices else 0\n",
    },
    {"shell": "python3 test_cart.py"},
    {"say": "The crash is fixed."},
]


def own_words(request):
    """What the model was last told by the person."""
    content = next(message for message in reversed(request["messages"]) if message["role"] == "user")["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def test_a_fix_a_false_claim_and_a_hang_from_the_form(world, model):
    model.script = {
        "empty cart": [*FIX],
        "only say so": [{"say": "All tests pass."}],
        "never answer": [{"gate": threading.Event(), "say": ""}],
    }
    room = world.room()
    room.send("n", "Fix the crash on an empty cart", TAB * 3, CHECK, ctrl("s"))
    room.expect("✓ PASS", "c Dismiss", "The crash is fixed.")
    fixed = world.call(m.Show("s1"))
    assert "if prices else 0" in world.git("show", f"{fixed.workspace.branch}:cart.py")
    archive = Path(world.wait(fixed, "closed").data["archive"]).read_text()
    assert "Verdict: PASS" in archive and "The crash is fixed." in archive

    room.send("n", "Fix it, or only say so", TAB * 3, CHECK, ctrl("s"))
    room.expect("⊘ BLOCKED", "both repairs are spent", "ZeroDivisionError")

    room.send("n", "You will never answer", ctrl("o"), TAB * 18, "6", ctrl("s"))
    room.expect(re.compile(r"● working +s3"))
    hung = world.call(m.Show("s3"))
    shown = []
    clock = re.compile(r"watchdog check (\S+) UTC \(UTC\+00:00\), in 0:0[0-2]")
    room.expect(lambda: "▲ stalled" in room.text or shown.extend(clock.findall(room.text)))
    assert f"{datetime.fromtimestamp(world.wait(hung, 'stall').at + 0.005, UTC):%T}" == shown[-1]
    room.send("x", "y")
    room.expect("■ stopped")


def test_orders_and_messages_reach_the_model_as_the_persons_own_words(world, model):
    record = world.finish("长订单 line\n" * 400 + "the end")
    assert re.match(
        r"Carry out this dispatch order.*\n\n## Target\n长订单", own_words(model.await_request("the end"))
    )

    message = (
        "Please mend these:\n"
        + "".join(f"! item {n} /x 修复 😀\n\n" for n in range(40))
        + "字" * 3000
        + " thanks"
    )
    world.call(m.Send(record.id, message))
    assert own_words(model.await_request("thanks")) == message
    world.call(m.Send(record.id, "!touch owned @cart"))
    assert own_words(model.await_request("owned")).strip() == "Message: !touch owned @cart"
    world.until(record, lambda now: not now.messages)
    assert len(world.events(record, "delivered")) == 3


def test_a_message_neither_answers_a_dialog_nor_joins_a_draft(world, model):
    model.script = {"": [{"shell": 'python3 -c \'open("made", "w")\''}, {"say": "Made it."}]}
    record = world.dispatch()
    assert "python3 -c" in world.wait(record, "permission_requested").summary
    world.call(m.Send(record.id, "A nudge"))
    viewer = world.viewer(record)
    viewer.expect("Do you want to proceed?")
    assert not Path(record.workspace.path, "made").exists()

    viewer.send("1")
    world.wait(record, "verdict", after=world.wait(record, "delivered", after=world.wait(record, "verdict")))
    viewer.send("half a line")
    viewer.expect("half a line")
    world.call(m.Send(record.id, "Another nudge"))
    world.until(record, lambda now: now.messages and "unsent text" in now.messages[0].reason)
    viewer.send(m.Key("ctrl+c"))
    assert own_words(model.await_request("Another nudge")) == "Another nudge"


def test_esc_makes_it_idle_and_nothing_is_glued_to_the_restored_prompt(world, model):
    model.script = {"": [{"gate": threading.Event(), "say": ""}]}
    record = world.dispatch(acceptance=[CHECK])
    model.await_request("Do the work")
    world.viewer(record).send(m.Key("escape"))
    world.wait(record, "turn_interrupted")
    world.call(m.Send(record.id, "A nudge"))
    idle = world.until(record, lambda now: now.messages and "unsent text" in now.messages[0].reason)
    assert (idle.state, idle.verdict) == ("idle", None)


def test_resume_brings_back_that_conversation_or_says_it_is_missing(world, model):
    records = {
        word: world.finish(f"Remember {word}", workspace="in-place", mode="consult")
        for word in ("apricot", "baobab")
    }
    for word, record in records.items():
        world.call(m.Close(record.id))
        world.call(m.Send(record.id, f"Which word, {record.id}?"))
        request = json.dumps(model.await_request(f"Which word, {record.id}?"))
        assert [other for other in records if f"Remember {other}" in request] == [word]
        world.until(record, lambda now: not now.messages and now.result)
        world.call(m.Close(record.id))

    world.call(m.Resume(record.id))
    world.until(record, lambda now: now.state == "idle")
    world.viewer(record, typing=False).expect("Which word")
    Path(world.call(m.Close(record.id)).conversation.transcript).rename(world.root / "moved")
    with pytest.raises(Refused, match=r"cannot be resumed: Claude Code's transcript \S+ is not in"):
        world.call(m.Resume(record.id))


def test_the_persons_settings_stay_the_same_and_their_hooks_still_fire(world, model):
    hook = {"hooks": [{"type": "command", "command": 'touch "$SCRATCH/their-hook"'}]}
    settings = json.dumps({"hooks": {"UserPromptSubmit": [hook]}}, indent=3)
    world.write({".claude/settings.json": settings}, cwd=world.root / "home")
    world.call(m.Close(world.finish().id))
    assert (world.root / "home/.claude/settings.json").read_text() == settings
    assert (world.root / "their-hook").exists()


def test_its_question_is_answered_from_the_inbox(world, model):
    options = [{"label": label, "description": label} for label in ("English", "中文")]
    question = {"question": "Which language?", "header": "Language", "options": options, "multiSelect": False}
    model.script = {"": [{"tool": "AskUserQuestion", "input": {"questions": [question]}}, {"say": "Thanks."}]}
    record = world.dispatch()
    assert world.wait(record, "question").summary == "Which language?"
    world.json("answer", record.id, "2")
    world.wait(record, "verdict")
    assert "中文" in json.dumps(model.requests[-1]["messages"][-1:], ensure_ascii=False)


def test_a_quiet_command_within_its_own_deadline_is_no_stall(world, model):
    model.script = {"": [{"shell": "python3 -c 'import time; time.sleep(12)'"}, {"say": "Slept."}]}
    record = world.dispatch(stall_timeout=6, allow=["python3"])
    assert world.wait(record, "stall", "verdict").kind == "verdict"


def test_a_turn_carries_on_through_a_broker_restart(world, model):
    model.script = {"": [FIX[0] | {"gate": (gate := threading.Event())}, *FIX[1:]]}
    record = world.dispatch(acceptance=[CHECK])
    model.await_request("Do the work")
    world.kill(world.status().pid)
    gate.set()
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert len(world.events(record, "delivered")) == 1


def test_an_api_error_is_blocked_and_says_why(world, model):
    error = {"type": "invalid_request_error", "message": "Your credit balance is too low to access the API."}
    model.script = {"": [{"status": 400, "error": error, "repeat": True}]}
    record = world.finish(acceptance=["VERIFY: true"])
    assert record.verdict == "BLOCKED" and "credit balance" in record.attention.summary.lower()


def test_shift_enter_in_a_plain_window_begins_a_new_line(world, model):
    room = world.room()
    room.send("w")
    room.expect("Leave", "accept edits on", "◇ idle")
    room.send("first", "\x1b[13;2u", "第二行x", BACKSPACE)
    room.expect("第二行", absent=["第二行x"])
    room.send("\r")
    assert own_words(model.await_request("第二行")) == "first\n第二行"
