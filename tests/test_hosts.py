"""A second machine, behind a real sshd that the test starts on loopback with keys of its own."""

import getpass
import json
import re
import shlex
import shutil
import socket
import subprocess

import psutil
import pytest

from switchboard_tui.protocol import messages as m

from support.console import ENTER, TAB, ctrl
from support.world import PROGRAM, World

SSH, KEYGEN = shutil.which("ssh"), shutil.which("ssh-keygen")
SSHD = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/usr/bin")
ASKER = """
    say("its own screen"); report("blocked", "question", "Red or blue?")
    hear(read_prompt()); report("working"); hear(read_prompt()); gate("go"); write("x")
"""


class Server:
    def __init__(self, world, far):
        folder = self._folder = world.root / "ssh"
        folder.mkdir()
        for name in ("host", "user"):
            subprocess.run([KEYGEN, "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        # The far end runs with the other world's environment alone, and prints a line as a login script may.
        environment = shlex.join(f"{name}={value}" for name, value in far.environment.items())
        (folder / "enter").write_text(
            f'echo Welcome; exec env -i {environment} /bin/sh -c "$SSH_ORIGINAL_COMMAND"'
        )
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            f"StrictModes no\nUsePAM no\nPidFile none\nPermitUserRC no\nSetEnv HOME={far.root}/home\n"
            f"PasswordAuthentication no\nForceCommand /bin/sh {folder}/enter\n"
        )
        (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        (folder / "config").write_text(
            f"Host build\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentityFile {folder}/user\n"
            f"IdentitiesOnly yes\nUserKnownHostsFile {folder}/known\nKexAlgorithms curve25519-sha256\n"
        )
        (world.bin / "ssh").write_text(f'#!/bin/sh\nexec {SSH} -F {folder}/config "$@"\n')
        (world.bin / "ssh").chmod(0o755)
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            [SSHD, "-D", "-e", "-f", self._folder / "sshd_config"], stderr=subprocess.PIPE
        )
        assert b"Server listening" in (line := self._process.stderr.readline()), line

    def cut(self):
        """Ends the server and every link that it has."""
        if self._process.poll() is None:
            server = psutil.Process(self._process.pid)
            for process in [
                server,
                *(one for one in server.children(recursive=True) if one.name().startswith("sshd")),
            ]:
                process.kill()
            self._process.communicate()


@pytest.fixture
def far(world):
    assert SSHD, "these tests need OpenSSH's server"
    (world.root / "far").mkdir()
    far = World(world.root / "far")
    far.run("list")  # which starts its broker, in its own environment
    far.server = Server(world, far)
    world.configure("hosts.build", folder=f"{far.root}/{{project}}", program=PROGRAM)
    yield far
    far.server.cut()
    assert "Traceback" not in far.tear_down()


def test_one_room_lists_dispatches_types_and_answers_for_two_machines(world, far):
    world.chat_agent('say("the near screen"); forever()')
    far.chat_agent(ASKER, name="yonder")
    world.dispatch("Work here")
    room = world.room(size=(200, 50))
    room.send("n", "Work there", TAB, TAB, ctrl("n"))
    room.expect("yonder")
    room.send(TAB, TAB, "VERIFY: test -f x", ctrl("s"))
    room.expect("build:s1", "Red or blue?", "its own screen", "Work here")
    room.send("R", "Blue", ENTER)
    room.expect(absent=["needs you"])
    room.send(ENTER, "typed", ENTER, ctrl("q"))
    room.expect(lambda: far.heard()[1:] == ["Blue", "typed"])

    far.server.cut()
    room.expect("build: Disconnected", "? offline", "build offline")
    room.send("!")
    room.expect("build is offline")
    room.send("k")
    room.expect("the near screen")
    far.release("go")
    far.wait(far.call(m.Show("s1")), "closed")
    far.server.start()
    room.expect("✓ PASS", absent=["offline"])
    room.send("j", "L")
    room.expect("✓ landed")
    room.send("E")
    story = ["dispatched", "turn completed", "verdict", "closed", "landed"]
    room.expect(lambda: re.findall(f"build:s1 +({'|'.join(story)})", room.text) == story)
    assert (far.project / "x").exists() and not (world.project / "x").exists()


def test_the_commands_reach_a_host_and_a_follower_misses_nothing(world, far):
    far.chat_agent(
        'hear([os.environ.get("MINE"), os.environ["HOME"]]); say("its own screen"); gate("go"); write("x")'
    )
    world.write({"order.toml": 'target = "Work there"\nacceptance = ["VERIFY: test -f x"]'})
    made = world.json("--host", "build", "dispatch", "-f", "order.toml", env={"MINE": "a secret"})
    assert made["project"] == str(far.project) and world.json("list") == []
    attached = world.console("attach", "s1", "--host", "build")
    attached.expect("its own screen")
    attached.send(ctrl("q"))
    assert attached.exit_code() == 0 and far.heard()[1] == [None, far.environment["HOME"]]

    follower = world.console("events", "--follow", "--json", "--host", "build", size=(1000, 100))
    follower.expect("turn_started")
    far.server.cut()
    follower.expect("the link to build is lost")
    done = world.run("list", "--host", "build")
    assert done.returncode == 1 and "build cannot be reached" in done.stderr and "refused" in done.stderr
    far.release("go")
    far.wait(far.call(m.Show("s1")), "closed")
    far.server.start()
    follower.expect('"kind":"closed"')
    numbers = [json.loads(line)["seq"] for line in follower.raw.decode().splitlines() if line.startswith("{")]
    assert numbers == [*range(1, len(numbers) + 1)]

    assert "no host is called test" in world.run("list", "--host", "test").stderr
    assert "may not reach" in world.run("list", "--host", "build", env={"SWITCHBOARD_TOKEN": "x"}).stderr
    zoo = world.make_repository(world.root / "zoo", {"a": ""})
    assert "build has no folder" in world.run("dispatch", "Go", "--host", "build", cwd=zoo).stderr


def test_attachments_travel_to_a_host_and_its_ids_are_understood(world, far):
    world.write({"my shot.png": "near"}, cwd=world.root / "home")
    far.write({"my shot.png": "far", "theirs": ""}, cwd=far.root / "home")
    far.agent('write("seen", Path(re.search(r"- (switchboard-att.*)", sys.argv[1])[1]).read_text())')
    order = ("dispatch", "Look", "--host", "build", "--accept", "VERIFY: grep -q near seen", "--wait")
    assert world.json(*order, "--attach", "~/my shot.png")["verdict"] == "PASS"
    assert "~/theirs is no file" in world.run(*order, "--attach", "~/theirs").stderr
    (world.root / "home/my shot.png").unlink()
    assert world.json("dispatch", "--like", "build:s1", "--wait")["verdict"] == "PASS"
    assert world.json("show", "build:s2")["project"] == str(far.project)
    assert world.run("show", "s2", "--host", "build").stdout.startswith("build:s2 ")
    assert "different machines" in world.run("wait", "build:s1", "s1").stderr
    found = {one["name"]: one["level"] for one in json.loads(world.run("doctor", "--json").stdout)["findings"]}
    assert found["build"] == "ok"
