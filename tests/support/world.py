"""A whole Switchboard installation in a scratch folder."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
from watchfiles import watch

from switchboard_tui.core.errors import Disconnected
from switchboard_tui.core.events import Event
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.home import Home
from switchboard_tui.protocol import daemon
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.client import Client, stop_broker

from support.console import PATIENCE, Console

_INSTALLED = os.environ.get("SWITCHBOARD_UNDER_TEST")
PROGRAM = _INSTALLED or str(Path(sys.executable).with_name("switchboard"))
# PATH holds these and nothing else, so that no real agent on this machine can be found.
_TOOLS = (
    "git sh bash env cat sleep touch test true false mkdir rm grep sed head tail ls cp mv printf chmod ln uname"
)
_TOOLS += " basename dirname tr wc tee date id xargs find seq"
_FOUND = {name: shutil.which(name) for name in _TOOLS.split()}
_ON_REQUEST = {name: shutil.which(name) for name in ("make", "node", "npm", "diff")}
_PUPPET = Path(__file__).parent


class World:
    def __init__(self, root):
        self.root = root
        self.project = root / "shop"
        self.home = Home(root / "state", root / "state")
        self.bin = root / "bin"
        for folder in (self.bin, root / "home", root / "tmp", self.home.state):
            folder.mkdir()
        for name, path in (_FOUND | {"python3": os.path.realpath(sys.executable)}).items():
            (self.bin / name).symlink_to(path)
        self.environment = {
            "PATH": str(self.bin),
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "SWITCHBOARD_HOME": str(self.home.state),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SCRATCH": str(root),
        }
        self._settings, self._tables = {}, {}
        self._consoles = []
        self._client = None
        self.starts_warm = False
        self.make_repository(self.project, {"README.md": "A shop.\n"})

    # Setting the scene

    def git(self, *arguments, cwd=None, check=True):
        identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@localhost",
            "-c",
            "protocol.file.allow=always",
        ]
        done = subprocess.run(
            ["git", *identity, *map(str, arguments)],
            cwd=cwd or self.project,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def make_repository(self, folder, files, branch="main"):
        folder.mkdir()
        self.git("init", "-qb", branch, cwd=folder)
        if files:
            self.commit(files, cwd=folder)
        return folder

    def write(self, files, cwd=None):
        for name, text in files.items():
            path = (cwd or self.project) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def commit(self, files, cwd=None):
        self.write(files, cwd)
        self.git("add", "--", *files, cwd=cwd)
        self.git("commit", "-qm", "Add files", cwd=cwd)

    def configure(self, table=None, **settings):
        (self._tables.setdefault(table, {}) if table else self._settings).update(settings)
        lines = []
        for name, values in {"": self._settings, **self._tables}.items():
            lines += [f"[{name}]"] if name else []
            lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
        self.home.config_file.write_text("\n".join(lines) + "\n")

    def provide(self, *names):
        """Puts more of this machine's programs on PATH."""
        for name in names:
            if name == "pytest":
                (self.bin / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -B -m pytest "$@"\n')
                (self.bin / name).chmod(0o755)
                self.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
            elif not (self.bin / name).exists():
                assert _ON_REQUEST[name], f"these tests need {name}"
                (self.bin / name).symlink_to(_ON_REQUEST[name])
        self.environment |= {"npm_config_update_notifier": "false", "npm_config_offline": "true"}
        os.environ.update(self.environment)

    def agent(self, script, name="fake", arguments=("{prompt}",), resumable=False, **profile):
        """An agent that runs `script`, with the names in puppet.py at hand."""
        path = self.root / f"{name}.py"
        path.write_text(
            f"import sys; sys.path.insert(0, {str(_PUPPET)!r})\nfrom puppet import *\n{textwrap.dedent(script)}"
        )
        command = [str(self.bin / "python3"), "-S", "-B", str(path)]
        if resumable:
            profile["resume_command"] = [*command, "--resume", "{session}"]
        self.configure(f"agents.{name}", command=[*command, *arguments], **profile)
        self.configure(default_route=self._settings.get("default_route", name))

    def chat_agent(self, turn='write("work.txt", text)', before="", **options):
        """An interactive agent that reports its state, and runs `turn` for each prompt, with `text` set."""
        body = textwrap.indent(textwrap.dedent(turn), "    ")
        self.agent(f"{textwrap.dedent(before)}\nfor text in turns():\n{body}", interactive=True, **options)

    # Using it

    def run(self, *arguments, cwd=None, env=None):
        self._warm_up()
        return subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=cwd or self.project, env=self.environment | (env or {}), capture_output=True, text=True, timeout=120,
            stdin=subprocess.DEVNULL,
        )  # fmt: skip

    def json(self, *arguments, code=0, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    def console(self, *arguments, size=(160, 50), cwd=None, env=None):
        self._warm_up()
        return self.console_of(PROGRAM, *arguments, size=size, cwd=cwd, env=env)

    def _warm_up(self):
        """Takes the first keeper and broker from the nursery."""
        if self.starts_warm and not _INSTALLED and not self.home.lock("broker").exists():
            daemon.start(self.home, "keeper")
            daemon.start(self.home, "broker")

    def console_of(self, program, *arguments, size=(160, 50), cwd=None, env=None):
        self._consoles.append(
            Console(
                [str(self.bin / program), *arguments], cwd or self.project, self.environment | (env or {}), size
            )
        )
        return self._consoles[-1]

    def room(self, **options):
        console = self.console(**options)
        console.expect("Acceptance", "heck ")
        return console

    def call(self, request, reply_type=Supervisor, timeout=PATIENCE):
        for attempts_left in range(5, -1, -1):
            try:
                if self._client is None:
                    if _INSTALLED and not daemon.is_running(self.home, "broker"):
                        self.run("list")  # so that the program under test starts its own broker
                    self._warm_up()
                    self._client = Client(self.home)
                return self._client.call(request, reply_type, timeout)
            except Disconnected:
                self._client = None
                if not attempts_left:
                    raise
        return None

    def dispatch(self, target="Do the work", *, cwd=None, **fields):
        return self.dispatch_all(cwd=cwd, target=target, **fields)[0]

    def dispatch_all(self, *, cwd=None, **fields):
        self.disconnect()  # a new connection reads the settings and the environment anew
        return self.call(m.Dispatch(str(cwd or self.project), fields), list[Supervisor])

    def disconnect(self):
        if self._client:
            self._client.close()
        self._client = None

    def finish(self, target="Do the work", **fields):
        return self.call(m.AwaitOutcome(self.dispatch(target, **fields).id))

    def show(self, record):
        return self.call(m.Show(record.id))

    def events(self, record, *kinds):
        return self.call(m.ReadEvents([record.id], kinds=[*kinds]), list[Event])

    def wait(self, record, *kinds, after=None):
        request = m.ReadEvents([record.id], after.seq if after else 0, [*kinds], wait=True, limit=1)
        try:
            return self.call(request, list[Event])[0]
        except Exception as error:
            self.disconnect()
            story = "\n".join(f"{event.kind}: {event.summary}" for event in self.events(record))
            raise AssertionError(
                f"no {kinds} came:\n{story}\n{self.show(record).detail}\n{self.output(record)}"
            ) from error

    def until(self, record, condition):
        """Follows the supervisor as a room would, until `condition` holds of it."""
        self.status()  # it tries again, should a killed broker's socket linger
        client = Client(self.home)
        try:
            client.call(m.OpenRoom(record.project), type(None))
            client.socket.settimeout(PATIENCE)
            while True:
                while client.pushed:
                    for latest in getattr(client.pushed.popleft(), "supervisors", ()):
                        if latest.id == record.id and condition(record := latest):
                            return latest
                try:
                    client.receive()
                except Exception as error:
                    raise AssertionError(
                        f"it stayed {record.state}: {record.detail}\n{self.output(record)}"
                    ) from error
        finally:
            client.close()

    def viewer(self, record, size=(100, 30), typing=True):
        return Viewer(self.home, record, size, typing)

    def output(self, record):
        return self.call(m.ReadOutput(record.id), str)

    def status(self):
        return self.call(m.GetStatus(), m.Status)

    def heard(self):
        """What the fake agents took as prompts."""
        path = self.root / "heard"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def release(self, gate):
        """Lets an agent past `gate(name)`."""
        (self.root / f"gate-{gate}").touch()

    def await_file(self, name):
        """For when asking the broker would itself start one."""
        path = self.root / name
        deadline = time.monotonic() + PATIENCE
        for _ in watch(self.root, recursive=False, debounce=50, rust_timeout=200, yield_on_timeout=True):
            if path.exists() and path.stat().st_size:
                return
            assert time.monotonic() < deadline, f"{name} never appeared"

    def await_no_broker(self):
        with (self.home.state / "broker.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)

    def kill(self, *pids):
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)  # so that none of them sees another die
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        await_exit(*pids)

    def tear_down(self):
        for console in self._consoles:
            console.close()
        self.disconnect()
        if daemon.is_running(self.home, "broker") or daemon.is_running(self.home, "keeper"):
            status = stop_broker(Client(self.home), m.Shutdown(stop_agents=True))
            await_exit(status.pid, status.keeper_pid)
        return self.home.log.read_text() if self.home.log.exists() else ""


class Viewer:
    """A pane without the room around it."""

    def __init__(self, home, record, size, typing):
        self.client = Client(home)
        self.rows = {}
        self.frame = None
        self.client.call(m.View(record.id, *size, typing=typing), type(None))

    @property
    def text(self):
        return "\n".join("".join(text for text, _ in self.rows[y]).rstrip() for y in range(self.frame.height))

    def send(self, *inputs):
        for given in inputs:
            self.client.tell(m.Key("", given) if isinstance(given, str) else given)

    def expect(self, wanted, timeout=PATIENCE):
        self.client.socket.settimeout(timeout)
        while True:
            while self.client.pushed:
                self.frame = self.client.pushed.popleft()
                self.rows.update(self.frame.rows)
            if self.frame and (wanted(self) if callable(wanted) else wanted in self.text):
                return
            try:
                self.client.receive()
            except Exception as error:
                raise AssertionError(f"{wanted!r} never showed in:\n{self.text}") from error

    def close(self):
        self.client.close()


def is_alive(pid):
    try:
        process = psutil.Process(pid)
        # It shows as a zombie once its first thread ends, while the others still hold its sockets open.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def await_exit(*pids, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while alive := [pid for pid in pids if pid and is_alive(pid)]:
        assert time.monotonic() < deadline, f"{alive} did not exit"
        time.sleep(0.005)  # no portable event tells of the end of a process that is not our child
