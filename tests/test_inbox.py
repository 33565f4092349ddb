"""Answering and correcting agents, in the room and from the CLI."""

import json
import sys

import pytest

from switchboard_tui import hook
from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m

from support.console import ENTER, TAB, ctrl

MENU = """
    raw(); pointed, options = 0, {options}
    while True:
        say("\\x1b[2J\\x1b[HDo you trust this folder?")
        for place, option in enumerate(options):
            say(f"{{'❯' if place == pointed else ' '}} {{place + 1}}. {{option}}")
        key = os.read(0, 99)
        if key == b"\\r":
            hear(options[pointed]); say("\\x1b[2J"); forever()
        pointed += {{b"\\x1b[B": 1, b"\\x1b[A": -1}}[key]
"""


@pytest.mark.parametrize(
    ("options", "answer", "chosen"),
    [
        (["No, exit", "Yes, always", "Yes"], ["approve"], "Yes"),
        (["Yes", "No, exit"], ["deny"], "No, exit"),
        (["Red", "Green", "Blue"], ["answer", "3"], "Blue"),
    ],
)
def test_a_dialog_gets_the_option_that_was_meant(world, options, answer, chosen):
    world.agent(MENU.format(options=options), interactive=True)
    record = world.dispatch()
    world.until(record, lambda now: now.attention and len(now.attention.options) == len(options))
    world.json(answer[0], record.id, *answer[1:])
    world.await_file("heard")
    assert world.heard() == [chosen]


def test_a_dialog_with_no_plain_yes_gets_no_key(world):
    world.agent(MENU.format(options=["Upgrade your plan", "Yes, always"]), interactive=True)
    record = world.dispatch()
    world.until(record, lambda now: now.attention and now.attention.options)
    with pytest.raises(Refused, match="no plain yes"):
        world.call(m.Answer(record.id, "approve"))
    room = world.room()
    room.send("i")
    room.expect("2. Yes, always", "1-2", absent=["y Allow", "y allow", "N Deny", "N deny"])
    room.send("y")
    room.expect("Choose an option by its number")
    assert world.heard() == [] and world.show(record).attention


def test_the_inbox_holds_every_agents_needs_oldest_first_and_takes_the_answers(world):
    turn = """
        if "Late" in text: gate("late"); hear(sh("git reset --hard"))
        if "Asks" in text: report("blocked", "question", "红 or blue?"); hear(read_prompt()); report("working")
        write("a")
    """
    world.chat_agent(turn)
    late, asks = world.dispatch("Late"), world.dispatch("Asks")
    world.wait(asks, "question")
    world.finish("Quiet")
    world.release("late")
    world.wait(late, "permission_requested")
    assert [item["id"] for item in world.json("inbox")] == [asks.id, late.id]

    room = world.room(size=(80, 24))
    room.send("i")
    room.expect("Inbox", "红 or blue?", "R reply", absent=["s3 Quiet"])
    room.send("j")
    room.expect("git reset --hard", "y once")
    room.send("N", "Keep it", ENTER)
    assert "Keep it" in world.wait(late, "answered").data["text"]
    room.expect("R reply")
    with pytest.raises(Refused, match="something else by now"):
        world.call(m.Answer(asks.id, "reply", "late", since=1.0))
    world.json("answer", asks.id, "红")
    room.expect("Nothing needs you")
    world.wait(asks, "turn_completed")
    assert "红" in world.heard()


def test_the_form_says_how_each_line_is_held_and_bypass_is_confirmed(world):
    world.chat_agent("forever()")
    room = world.room()
    room.send("n", "Tidy up", TAB, "不要推送", ENTER, "protect: docs/**")
    room.expect("advisory  不要推送", "Ctrl+T adds never: git push", "detected  protect: docs/**")
    room.send(ctrl("t"))
    room.expect("blocked   never: git push")
    room.send(ctrl("o"), "bypass", ctrl("s"))
    room.expect("Bypass: the agent runs anything")
    assert world.json("list") == []
    room.send("y")
    room.expect("● working")
    assert world.json("list")[0]["order"]["authority"] == "bypass"


def test_after_two_corrections_that_did_not_help_the_room_proposes_a_rewrite(world):
    turn = """
        if "Correction" not in text:
            os.read(0, 1); say("Interrupted")
        write("a")
    """
    world.chat_agent(turn)
    record = world.dispatch("Mend the cart", acceptance=["VERIFY: false"])
    world.wait(record, "turn_started")
    room = world.room()
    room.send("C")
    room.expect("Interrupt s1 (fake: Mend the cart) with")
    room.send("Use cents", ENTER)
    room.expect("Correction: Use cents”: its turn began", "◐ PARTIAL")
    assert "Correction: Use cents" in world.heard()
    world.json("correct", record.id, "Cents, I said")
    room.expect("two corrections have not helped")
    room.send("e")
    room.expect("Target        Mend the cart", "VERIFY: false")


def test_a_hook_call_in_an_unknown_form_is_refused_and_sets_no_state(world):
    world.agent("forever()", arguments=(), adapter="claude", interactive=True)
    record = world.dispatch()
    world.wait(record, "started")
    call = json.dumps({"event": "ToolWillRun", "command": "git push"}).encode()
    answer = hook.forward(str(world.home.broker_socket), record.token, call, 30)
    now = world.show(record)
    assert answer.startswith(b"\0") and not now.guarded and now.state in ("starting", "unknown")
    assert "unknown form" in now.notes[0]


def test_a_write_that_goes_ahead_after_a_denial_shows_as_breached(world):
    world.commit({"tests/a.py": "1\n"})
    script = f"""
        def call(**fields):
            command = [{sys.executable!r}, {hook.__file__!r}, {str(world.home.broker_socket)!r}, os.environ["SWITCHBOARD_TOKEN"]]
            return subprocess.run(command, input=json.dumps({{"session_id": "1", **fields}}), text=True, capture_output=True).stdout
        call(hook_event_name="UserPromptSubmit", prompt=sys.argv[-1])
        hear(call(hook_event_name="PreToolUse", tool_name="Write", tool_input={{"file_path": "tests/a.py", "content": "2"}}))
        write("tests/a.py", "2"); forever()
    """
    world.agent(script, arguments=(), adapter="claude", interactive=True)
    record = world.finish(red_lines=["protect: tests/**"], acceptance=["VERIFY: true"])
    assert '"deny"' in world.heard()[0] and record.guarded and record.verdict == "BLOCKED"
    assert "breached" in world.run("list").stdout and world.run("accept", record.id).returncode == 1
