"""Stalls are flagged at the time shown, and only stalls are."""

import pytest

from switchboard_tui.protocol import messages as m

from support.world import is_alive


def test_a_spinner_is_flagged_once_at_the_time_shown_and_not_killed(world):
    world.chat_agent("spin()")
    record = world.dispatch(stall_timeout=2)
    shown = []
    stalled = world.until(record, lambda now: now.attention or shown.append(now.next_check_at))
    stall = world.wait(record, "stall")

    assert stalled.attention.kind == "stall"
    assert shown[-1] - 0.05 <= stall.at < stalled.next_check_at
    world.until(record, lambda now: now.next_check_at >= stalled.next_check_at + 2)
    assert len(world.events(record, "stall")) == 1
    assert is_alive(stalled.pid)


LIVE_WORK = {
    "a quiet build": 'subprocess.run([sys.executable, "-c", "import time\\nend = time.time() + 6\\nwhile time.time() < end: pass"])',
    "a log": 'for step in range(20): say(f"step {step}"); time.sleep(0.3)',
    "a progress bar": 'for step in range(20): say(f"\\rDownloading {step * 5}%", ""); time.sleep(0.3)',
    "silent edits": 'for step in range(20): write("draft.txt", str(step)); time.sleep(0.3)',
}


@pytest.mark.parametrize("work", LIVE_WORK)
def test_live_work_is_no_stall(world, work):
    world.agent(LIVE_WORK[work])
    record = world.dispatch(stall_timeout=2)
    assert world.wait(record, "stall", "verdict").kind == "verdict"


def test_a_sleeping_child_is_no_sign_of_life(world):
    world.agent('sh("sleep 600")')
    world.wait(world.dispatch(stall_timeout=2), "stall")


def test_set_up_and_waiting_for_the_person_are_no_stall(world):
    world.configure(idle_timeout=4)
    world.write({".switchboard.toml": 'setup = "sleep 4"'})
    world.chat_agent('report("blocked", "question", "Which one?"); forever()')
    record = world.dispatch(stall_timeout=2)
    assert world.wait(record, "stall", "closed").kind == "closed"


def test_progress_clears_a_stall(world):
    world.chat_agent('gate("go"); say("Found the cause"); forever()')
    record = world.dispatch(stall_timeout=2)
    world.wait(record, "stall")
    world.release("go")
    world.wait(record, "stall_cleared")


def test_run_timeout_stops_the_agent_and_says_so(world):
    world.agent('write("half.txt")\nfor step in range(999): say(f"step {step}"); time.sleep(0.2)')
    record = world.finish(run_timeout=2)
    assert (record.state, record.saved.files) == ("stopped", ("half.txt",))
    assert "run_timeout of 2 s" in record.attention.summary


def test_a_pass_stays_open_only_while_someone_types_in_it(world):
    world.chat_agent('gate("go"); write("x")')
    record = world.dispatch(acceptance=["VERIFY: true"])
    viewer = world.viewer(record)
    world.release("go")
    assert world.until(record, lambda now: now.activity == "open while you type in it").verdict == "PASS"

    viewer.client.tell(m.View(record.id, 100, 30, typing=False))
    world.wait(record, "closed")


def test_a_stalled_window_closes_with_its_result_collected(world):
    world.configure(idle_timeout=1)
    world.chat_agent('write("x"); spin()')
    record = world.dispatch(stall_timeout=2, acceptance=["VERIFY: test -f y"])
    assert "watchdog closed it" in world.wait(record, "closed").summary
    closed = world.show(record)
    assert (closed.verdict, closed.saved.files) == ("PARTIAL", ("x",))


def test_a_question_outlives_its_window_and_an_answer_resumes_the_conversation(world):
    world.configure(idle_timeout=2)
    turn = 'if "work" in text: report("blocked", "question", "Red or blue?"); forever()'
    world.chat_agent(turn, before="hear(sys.argv[1:] if sys.argv[1] == '--resume' else None)", resumable=True)
    record = world.dispatch()
    waiting = world.until(record, lambda now: now.attention)
    assert world.wait(record, "closed").at >= waiting.closes_at - 0.05
    (listed,) = world.json("list")
    assert (listed["attention"]["kind"], listed["attention"]["summary"]) == ("question", "Red or blue?")

    world.call(m.Send(record.id, "Blue"))
    world.wait(record, "turn_completed")
    assert world.heard()[-2:] == [["--resume", waiting.conversation.id], "Blue"]
