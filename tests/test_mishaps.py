"""A reboot, an upgrade, a sleep, a clock that is set, and a workspace that is deleted."""

import os
import shutil
import signal
import time
from datetime import datetime
from pathlib import Path

import switchboard_tui
from switchboard_tui.protocol import messages as m

from support.console import ctrl
from support.world import await_exit

# The wall clock of every Python that is started with this, ahead by the seconds in a file.
SETTABLE_CLOCK = """
import time
real = time.time
time.time = lambda: real() + float(open({!r}).read() or 0)
"""


def reboot(world, *records):
    status, pids = world.status(), [world.show(record).pid for record in records]
    world.kill(status.pid, status.keeper_pid)  # which hangs up on the agents
    await_exit(*pids)


def test_after_a_reboot_one_key_resumes_each_conversation_where_it_was(world):
    turn = """
        if "Target\\nMend the cart" in text: write("half.txt"); forever()
        if "restart interrupted" in text: write("rest.txt")
    """
    world.chat_agent(turn, before="if sys.argv[1] == '--resume': hear(sys.argv[2])", resumable=True)
    at_work = world.dispatch("Mend the cart", acceptance=["VERIFY: test -f half.txt -a -f rest.txt"])
    follower = world.dispatch("Write the notes", after=[at_work.id])
    at_rest = world.finish("Tidy the list")
    at_work = world.until(at_work, lambda now: now.turn == "running")
    reboot(world, at_work, at_rest)
    before = len(world.heard())

    room = world.room()
    room.expect("A restart interrupted 2. Ctrl+R resumes them.", "▲ cut off")
    room.send(ctrl("r"))
    room.expect("✓ PASS", "◇ unverified", absent=["cut off", "interrupted 2"])
    world.wait(follower, "turn_completed")
    heard = world.heard()[before:]
    assert {at_work.conversation.id, at_rest.conversation.id} < set(heard)
    assert sum(text.startswith("A restart interrupted you") for text in heard) == 1
    assert "Nothing in this project was interrupted" in world.run("resume", "interrupted").stderr


def test_a_shutdown_interrupts_and_what_cannot_be_resumed_is_named(world):
    world.agent('if "restart interrupted" not in sys.argv[1]: say("up"); forever()', name="once")
    world.chat_agent('say("up"); forever()', name="forgetful")
    records = [world.dispatch(route=route) for route in ("once", "forgetful")]
    for record in records:
        world.viewer(record, typing=False).expect("up")
        os.kill(world.show(record).pid, signal.SIGTERM)
        world.wait(record, "failed")
    done = world.run("resume", "interrupted")
    assert done.returncode == 1 and "s2 cannot be resumed" in done.stderr and done.stdout.startswith("s1 ")
    world.wait(records[0], "turn_completed")


def test_a_newer_version_replaces_the_broker_and_the_keeper_under_a_running_agent(cold_world):
    world, older = cold_world, cold_world.root / "older/switchboard_tui"
    shutil.copytree(Path(switchboard_tui.__file__).parent, older)
    (older / "__init__.py").write_text('__version__ = "0.0.9"\n')
    as_older = {"PYTHONPATH": str(older.parent)}
    world.chat_agent('say("before"); gate("go"); write("x")')
    world.json("dispatch", "Write x", "--accept", "VERIFY: test -f x", env=as_older)
    pid = world.json("wait", "s1", "--for", "started", env=as_older)["data"]["pid"]
    old = world.json("broker", "status")

    assert world.json("show", "s1")["pid"] == pid
    new = world.status()
    assert (old["version"], new.version) == ("0.0.9", switchboard_tui.__version__)
    await_exit(old["pid"], old["keeper_pid"])
    assert world.json("show", "s1", env=as_older)["pid"] == pid and world.status().pid == new.pid
    world.release("go")
    record = world.call(m.AwaitOutcome("s1"))
    assert (record.verdict, len(world.heard())) == ("PASS", 1) and "before" in world.output(record)


def test_a_sleep_or_a_set_clock_moves_the_time_on_show_and_raises_no_alarm(cold_world):
    world, ahead = cold_world, cold_world.root / "ahead"
    ahead.touch()
    (world.root / "sitecustomize.py").write_text(SETTABLE_CLOCK.format(str(ahead)))
    world.chat_agent("forever()")
    world.json("dispatch", "Go", "--run-timeout", "900", env={"PYTHONPATH": str(world.root)})
    world.json("wait", "s1", "--for", "turn_started")
    for seconds in (8 * 3600, -86_400):
        ahead.write_text(str(seconds))
        shown = world.json("show", "s1")
        assert 240 < datetime.fromisoformat(shown["next_check_at"]).timestamp() - seconds - time.time() <= 302
        assert (shown["state"], shown["attention"]) == ("working", None)


def test_time_for_which_the_whole_machine_stood_still_is_no_stall_and_no_time_out(world):
    world.chat_agent('gate("go"); write("x")')
    record = world.dispatch(stall_timeout=3, run_timeout=4, acceptance=["VERIFY: test -f x"])
    world.wait(record, "turn_started")
    broker = world.status().pid
    os.kill(broker, signal.SIGSTOP)
    time.sleep(6)  # the pause itself
    os.kill(broker, signal.SIGCONT)
    world.until(record, lambda now: now.attention or now.next_check_at > time.time() + 1)
    world.release("go")
    assert world.wait(record, "stall", "run_timeout", "verdict").data.get("verdict") == "PASS"


def test_a_workspace_deleted_under_its_agent_is_named_and_troubles_no_other(world):
    turn = 'gate("go")\nif "bystander" in text: write("tests/x"); forever()'
    world.chat_agent(turn)
    lines = {"red_lines": ["protect: tests/**"], "acceptance": ["VERIFY: true"]}
    victim = world.dispatch("Write the cart", **lines)
    world.wait(victim, "turn_started")
    shutil.rmtree(victim.workspace.path)
    other = world.dispatch("Write the bystander", **lines)
    world.wait(other, "turn_started")
    world.release("go")

    victim = world.call(m.AwaitOutcome(victim.id))
    assert (victim.verdict, victim.repair_rounds) == ("BLOCKED", 0) and "is gone" in victim.result.reason
    world.wait(other, "red_line_crossed")
    assert not any("cannot be watched" in note for note in world.show(other).notes)
    ended = world.wait(victim, "failed")
    world.call(m.Send(victim.id, "Go on"))
    world.wait(victim, "turn_started", after=ended)
    assert Path(victim.workspace.path, "README.md").exists() and "not committed is gone" in world.heard()[-1]
