"""One broker, which agents and their records outlive."""

import json
import subprocess

from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.client import Client

from support.world import PROGRAM, await_exit, is_alive


def test_clients_that_start_together_get_one_broker(world):
    options = {"cwd": world.project, "env": world.environment, "stdout": subprocess.PIPE}
    clients = [subprocess.Popen([PROGRAM, "doctor", "--json"], **options) for _ in range(6)]
    brokers = {json.loads(client.communicate()[0])["findings"][0]["detail"] for client in clients}
    assert len(brokers) == 1 and f"pid {world.status().pid}," in brokers.pop()


def test_an_agent_and_its_screen_outlive_the_broker(world):
    world.chat_agent('say("before"); gate("go"); say("after"); write("x")')
    record = world.dispatch(acceptance=['VERIFY: test -f x -a -n "$SCRATCH"'])
    world.viewer(record).expect("before")
    pid, seen = world.show(record).pid, world.events(record)
    world.kill(world.status().pid)

    assert (world.show(record).pid, world.show(record).state) == (pid, "working")
    assert world.events(record) == seen
    world.release("go")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert world.output(record).split()[:2] == ["before", "after"]
    assert len(world.heard()) == 1


def test_the_keeper_restarts_a_dead_broker_unasked(world):
    world.agent('gate("go"); write("x")')
    record = world.until(
        world.dispatch(acceptance=['VERIFY: date > "$SCRATCH/gate-checked"']), lambda now: now.pid
    )
    keeper = world.status().keeper_pid
    world.kill(world.status().pid)
    world.release("go")
    await_exit(record.pid)
    world.await_file("gate-checked")
    assert world.status().keeper_pid == keeper


def test_a_turn_that_ended_with_no_broker_gets_its_verdict(world):
    world.chat_agent(
        'gate("go"); say("x" * 300_000); write("x"); report("done"); write(SCRATCH / "gate-done"); forever()'
    )
    record = world.dispatch(acceptance=["VERIFY: test -f x"])
    world.wait(record, "turn_started")
    assert "1 live supervisor will go unwatched" in world.run("broker", "stop").stdout
    world.release("go")
    world.await_file("gate-done")
    world.disconnect()
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"


def test_an_exit_code_outlives_the_keeper_and_then_the_broker(world):
    world.agent('gate("go"); sys.exit(42)')
    record = world.until(world.dispatch(), lambda now: now.pid)
    first = world.status()
    world.kill(first.keeper_pid)
    world.wait(world.dispatch(), "started")  # so the new keeper is up
    assert world.status().keeper_pid != first.keeper_pid
    world.kill(first.pid)

    assert world.show(record).state == "working"
    world.release("go")
    assert world.wait(record, "exited").data == {"exit_code": 42}


def test_a_check_cut_short_by_a_restart_runs_again(world):
    world.agent('write("x")')
    check = 'VERIFY: test -e "$SCRATCH/pid" || { echo $$ > "$SCRATCH/pid"; exec sleep 600; }'
    record = world.dispatch(acceptance=[check])
    world.await_file("pid")
    world.kill(world.status().pid)

    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert not is_alive(int((world.root / "pid").read_text()))
    assert len(world.events(record, "turn_completed")) == 1


def test_a_record_whose_process_is_gone_is_marked_stale_and_settled(world):
    world.chat_agent('write("half.txt"); say("ready"); forever()')
    record = world.dispatch()
    world.viewer(record).expect("ready")
    status, pid = world.status(), world.show(record).pid
    world.kill(status.pid, status.keeper_pid)
    await_exit(pid)

    world.wait(record, "failed", after=world.wait(record, "stale"))
    assert world.show(record).saved.files == ("half.txt",)
    assert "ready" in world.output(record)


def test_each_agent_gets_its_own_clients_environment_which_is_never_stored(cold_world):
    world = cold_world
    world.agent('hear([os.environ.get(name) for name in ("MINE", "CLAUDECODE", "GIT_DIR", "FIRST")])')
    world.json("list", env={"FIRST": "the broker's starter"})
    for secret in ("secret-one", "secret-two"):
        world.json(
            "dispatch", "Go", "--wait", env={"MINE": secret, "CLAUDECODE": "1", "GIT_DIR": "/nowhere"}, code=1
        )

    assert world.heard() == [["secret-one", None, None, None], ["secret-two", None, None, None]]
    assert not any(b"secret-" in path.read_bytes() for path in world.home.state.rglob("*") if path.is_file())


def test_checks_follow_a_new_ssh_agent_and_a_running_agent_is_marked(world):
    world.chat_agent('gate("go"); write("x")')
    (world.root / "A").touch()
    made = world.json(
        "dispatch", 'Go VERIFY: test "$SSH_AUTH_SOCK" = "$SCRATCH/B"', env={"SSH_AUTH_SOCK": f"{world.root}/A"}
    )
    record = world.call(m.Show(made["id"]))
    world.wait(record, "turn_started")
    world.room(env={"SSH_AUTH_SOCK": f"{world.root}/B"})

    assert "SSH agent socket is stale" in world.wait(record, "note").summary
    world.release("go")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"


def test_a_client_that_never_reads_does_not_hold_up_the_agent(world):
    world.agent('gate("go")\nfor line in range(200_000): say(f"line {line} " * 5)\nwrite("x")')
    record = world.dispatch(acceptance=["VERIFY: true"])
    deaf = Client(world.home)
    deaf.tell(m.View(record.id, 100, 30, raw=True))
    world.release("go")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert "line 199999" in world.output(record)


def test_the_broker_leaves_when_nothing_is_live_and_nobody_is_attached(world):
    status = world.status()
    world.disconnect()
    await_exit(status.pid, status.keeper_pid, patience=90)
    assert world.json("broker", "status")["running"] is False


def test_a_state_folder_with_a_long_path_works(cold_world):
    world = cold_world
    deep = {"SWITCHBOARD_HOME": str(world.root / ("很长的文件夹" * 10))}
    assert world.json("list", env=deep) == []
    await_exit(world.json("broker", "stop", env=deep)["pid"])
