"""What one agent, client or other user of the machine does harms nobody else."""

import os
import socket
import stat

import psutil
import pytest

from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import wire
from switchboard_tui.protocol.client import Client

from support.world import is_alive

CYCLES = int(os.environ.get("CYCLES", 50))
PESTS = {
    "floods": 'while True: say("y" * 79 + "\\r\\n" * 50)',
    "prints random bytes": "import random; random.seed(1)\nwhile True: os.write(1, random.randbytes(4096))",
    "asks its terminal and never reads": 'while True: say("\\x1b[6n\\x1b[c" * 500, "")',
    "reports without end": 'for n in range(10**9): report("blocked", "question", f"Is it {n}?")',
    "ignores SIGTERM and forks away": """
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    if os.fork(): os._exit(0)
    (SCRATCH / "runaway").write_text(str(os.getpid()))
forever()""",
}


@pytest.mark.parametrize("pest", PESTS)
def test_a_pest_and_a_deaf_client_harm_no_other_order(world, pest):
    world.chat_agent(PESTS[pest], name="pest")
    world.chat_agent(name="honest")
    record = world.dispatch("Be a pest", route="pest")
    pid = world.wait(record, "started").data["pid"]
    deaf = Client(world.home)
    deaf.tell(m.OpenRoom(str(world.project)))
    deaf.tell(m.View(record.id, 100, 30, raw=True))
    deaf.tell(m.RawInput(b"x" * 5_000_000))

    assert world.finish(route="honest", acceptance=["VERIFY: test -f work.txt"]).verdict == "PASS"
    stopped = world.call(m.Stop(record.id))
    assert stopped.state == "stopped" and not is_alive(pid)
    assert len(world.events(record)) < 50 * (stopped.ended_at - stopped.created_at + 2)
    assert "forks" not in pest or not is_alive(int((world.root / "runaway").read_text()))


def test_output_on_disk_is_capped_with_a_broker_and_without(world):
    flood = 'for _ in range(30): say("an old line of output\\r\\n" * 45_000)'
    world.agent(f'for n in "12":\n gate(n)\n {flood}\n say("end " + n); write(SCRATCH / n)\nforever()')
    record = world.until(world.dispatch(), lambda now: now.pid)
    journal = world.home.supervisor_folder(record.id) / "screen"
    for step in "12":
        world.release(step)
        world.await_file(step)
        assert journal.stat().st_size < 20_000_000
        world.run("broker", "stop")
    world.home.log.write_text("an old line\n" * 300_000)
    world.disconnect()
    world.viewer(record).expect("end 2")
    assert world.home.log.stat().st_size <= 2_000_000


def test_start_and_stop_cycles_leave_processes_descriptors_and_memory_flat(world):
    world.configure("agents.sh", command=["sh", "-c", "sleep 600 & echo $! >> $SCRATCH/pids; echo up; wait"])

    def cycle():
        record = world.dispatch(route="sh", workspace="in-place")
        viewer = world.viewer(record)
        viewer.expect("up")
        viewer.close()
        world.call(m.Stop(record.id))
        world.call(m.Dismiss(record.id))
        status = world.status()
        ours = [psutil.Process(status.pid), psutil.Process(status.keeper_pid)]
        return sum(one.num_fds() for one in ours), sum(one.memory_info().rss for one in ours)

    descriptors, memory = zip(*(cycle() for _ in range(CYCLES)), strict=True)
    print(f"descriptors {descriptors[::50]}, MB {[used // 100_000 / 10 for used in memory[::50]]}")
    assert min(descriptors[-5:]) <= min(descriptors[:5])
    assert (
        min(memory[-5:]) - memory[CYCLES // 3] < 5_000_000
    )  # the broker keeps up to 50 archived records at hand
    assert not psutil.Process(world.status().keeper_pid).children()
    assert not any(is_alive(int(pid)) for pid in (world.root / "pids").read_text().split())
    assert len(world.call(m.List(everything=True), list[Supervisor])) == CYCLES


def test_state_is_private_even_in_a_folder_that_is_not(cold_world):
    world = cold_world
    world.agent('write("x")')
    world.home.state.chmod(0o755)
    old_mask = os.umask(0)
    try:
        world.json("dispatch", "Write x", "--accept", "VERIFY: true", "--wait")
        world.json("pack", "s1")
    finally:
        os.umask(old_mask)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in world.home.state.iterdir()}
    assert {"broker.sock", "keeper.sock", "switchboard.db-wal", "workspaces"} < modes.keys()
    assert [name for name, mode in modes.items() if mode & 0o077] == ["config.toml"]  # the person's own


def test_a_request_past_a_limit_is_refused_and_the_broker_goes_on(world):
    def nested(depth):
        value = []
        for _ in range(depth):
            value = [value]
        return value

    broker = world.status().pid
    for target, cause in (
        (nested(60), "more than 50 deep"),
        (nested(5000), "more than 50 deep"),
        ("x" * 100_001, "longer than 100,000 bytes"),
        ("x" * wire.MAX_REQUEST_BYTES, "larger than 64,000,000 bytes"),
    ):
        with pytest.raises(BadInput, match=cause):
            world.dispatch(target)
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(world.home.broker_socket))
        link.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert link.recv(1) == b""
    assert world.status().pid == broker


def test_escapes_and_markup_stay_text_in_the_commands_the_report_and_the_palette(world):
    hostile = "[/x] [@click=app.quit]y \x1b]0;title\x07\x1b[2J\x9b31m\u202ez"
    world.configure(auto_repair=False)
    world.agent(
        f'write({hostile!r}.replace("/", ""), {hostile!r}); say({hostile!r}); sh("touch \\"$(printf \'\\\\033[2J\')\\"")'
    )
    world.write({"noise": hostile})
    record = world.finish(
        hostile, red_lines=[hostile], acceptance=[f"VERIFY: cat {world.project}/noise; false"]
    )
    assert "[/x]" in record.result.reason
    for command in ("list", "inbox", "events", "show s1", "report s1", "output s1", "diff s1", "pack s1"):
        for flags in ([], ["--json"]):
            console = world.console(*command.split(), *flags)
            assert console.exit_code() == 0 and console.raw
            assert not {"\x1b", "\x07", "\x9b"} & set(console.raw.decode()), command
    room = world.room(size=(200, 50))
    room.expect("PARTIAL")
    room.send(b"\x10")
    room.expect("Search for commands")
    room.send("Accept")
    room.expect("cannot be accepted", "[/x] [@click=app.quit]y")
    assert b"\x1b]0;title" not in room.raw
    world.call(m.Close(record.id))
    assert not {"\x1b", "\x9b"} & set((world.home.supervisor_folder("s1") / "report.md").read_text())
