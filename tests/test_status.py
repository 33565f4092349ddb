"""Finished, frozen, crashed and waiting never look alike, and unknown says unknown."""

import os
import signal

from switchboard_tui.protocol import messages as m

PATTERNS = {"interactive": True, "working": ["esc to interrupt"], "idle": ["^> ?$"]}


def test_an_unfamiliar_spinner_over_a_prompt_box_is_not_idle(world):
    script = """
        for tick in range(10**6):
            say(f"\\x1b[H{'◴◷◶◵'[tick % 4]} Brewing\\r\\n> ", "")
            time.sleep(0.05)
    """
    world.agent(script, **PATTERNS)
    record = world.dispatch(stall_timeout=2)
    states = set()
    world.until(record, lambda now: states.add(now.state) or now.attention)
    assert "idle" not in states and "unknown" in states


def test_screen_patterns_end_a_turn(world):
    script = 'say("esc to interrupt"); gate("go"); write("x"); say("Finished"); say("> ", ""); forever()'
    world.agent(script, **PATTERNS)
    record = world.dispatch(acceptance=["VERIFY: test -f x"])
    world.wait(record, "turn_started")
    world.release("go")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"


def test_an_agent_with_no_signals_is_unknown_until_the_person_verifies(world):
    world.agent('write("x"); say("I may be done"); forever()', interactive=True)
    record = world.dispatch(acceptance=["VERIFY: test -f x"])
    world.until(record, lambda now: now.state == "unknown")
    assert world.call(m.Verify(record.id)).verdict == "PASS"
    assert world.events(record, "turn_completed")


def test_a_state_that_we_do_not_know_is_unknown(world):
    world.agent('report("working"); report("pondering"); forever()', interactive=True)
    record = world.dispatch()
    world.wait(record, "turn_started")
    world.until(record, lambda now: now.state == "unknown")


def test_a_subagent_that_finishes_does_not_end_the_turn(world):
    world.chat_agent('say("\\x1b]7501;state=done:id=child\\x07marker"); forever()')
    record = world.dispatch()
    world.viewer(record).expect("marker")
    assert world.show(record).state == "working"


def test_an_answer_in_the_pane_clears_the_alert(world):
    script = 'raw(); say("Run the tool?\\r\\n❯ 1. Yes\\r\\n  2. No", ""); os.read(0, 1); say("\\x1b[2J\\x1b[Hrunning"); forever()'
    world.agent(script)
    record = world.dispatch()
    waiting = world.until(record, lambda now: now.attention)
    assert (waiting.state, waiting.attention.summary) == ("waiting", "Run the tool? 1. Yes 2. No")

    world.viewer(record).send("1")
    world.until(record, lambda now: now.state == "working" and not now.attention)


def test_a_numbered_summary_is_no_dialog(world):
    world.agent('say("My plan:\\r\\n1. Read\\r\\n2. Fix"); forever()')
    record = world.dispatch(stall_timeout=2)
    assert world.wait(record, "stall", "question").kind == "stall"


def test_an_interrupted_turn_goes_idle_and_is_not_restarted(world):
    world.agent(
        'raw(); report("working"); os.read(0, 1); report("idle"); hear(os.read(0, 99).decode())',
        interactive=True,
    )
    record = world.dispatch(stall_timeout=2)
    world.wait(record, "turn_started")
    world.viewer(record).send(m.Key("escape"))
    idle = world.until(record, lambda now: now.state == "idle" and now.result)
    assert idle.next_check_at == idle.closes_at
    assert world.heard() == []


def test_a_killed_agent_has_failed(world):
    world.chat_agent("forever()")
    record = world.dispatch()
    world.wait(record, "turn_started")
    os.kill(world.show(record).pid, signal.SIGKILL)
    assert "killed by signal 9" in world.wait(record, "failed").summary
    assert world.show(record).verdict == "BLOCKED"


def test_a_reported_error_is_blocked_and_not_checked(world):
    world.chat_agent('write("x"); report("error", "api", "The server is overloaded"); forever()')
    record = world.finish(acceptance=["VERIFY: true"])
    assert (record.verdict, record.attention.summary) == ("BLOCKED", "The server is overloaded")
