"""The commands. Each sends requests and prints the replies; the rules are the broker's."""

from __future__ import annotations

import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from msgspec import structs

from switchboard_tui.cli.command import Command
from switchboard_tui.cli.output import warn
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.events import DECISIONS, Event, event_filter
from switchboard_tui.core.published import published
from switchboard_tui.core.spending import GROUPINGS, Spending
from switchboard_tui.core.supervisor import Supervisor, inbox_of
from switchboard_tui.core.text import counted, table
from switchboard_tui.core.timeline import GLYPHS
from switchboard_tui.protocol import daemon
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.client import Client, stop_broker

_SIMPLE: dict[str, Callable[[str], m.Request]] = {"show": m.Show, "dismiss": m.Dismiss, "resume": m.Resume}
_LONG: dict[str, Callable[[str], m.Request]] = {
    "close": m.Close,
    "stop": m.Stop,
    "verify": m.Verify,
    "accept": m.Accept,
    "cancel": m.Cancel,
}

_RELAY = ("pack", "bridge", "init", "envs", "workspace", "job-status", "invoke", "handoff", "delegate")


def run(arguments: Namespace) -> int:
    _take_host_from_ids(arguments)
    name = f"run_{arguments.command.replace('-', '_')}"
    kind: type[Command] = Commands
    if arguments.command == "resume" and arguments.id == "interrupted":
        name = "resume_interrupted"
    elif arguments.command in _RELAY or (
        arguments.command == "resume" and not re.fullmatch(r"(?i)\s*s\d+\s*", arguments.id)
    ):
        from switchboard_tui.cli.relaying import Relaying

        kind = Relaying
    elif arguments.command in _SIMPLE | _LONG:
        return Commands(arguments).steer()
    elif not hasattr(Commands, name):
        from switchboard_tui.cli.dispatching import Dispatching

        kind = Dispatching
    code: int | None = getattr(kind(arguments), name)()
    return code or 0


def _take_host_from_ids(arguments: Namespace) -> None:
    """The room's `build:s1` is s1 with `--host build`."""

    def bare(name: str) -> str:
        if not (found := re.fullmatch(r"(.+):(s\d+)", name)):
            return name
        if arguments.host not in (None, "", found[1]):
            raise BadInput(f"{name} is not on {arguments.host}. Give one command for each host.")
        arguments.host = found[1]
        return found[2]

    for field in vars(arguments).keys() & {"id", "ids", "after", "like"}:
        if isinstance(given := getattr(arguments, field), str):
            setattr(arguments, field, bare(given))
        elif given:
            names = [*map(bare, given)]
            if names != given and {*names} & {*given}:
                raise BadInput(f"{' and '.join(given)} are on different machines. Give one command for each.")
            setattr(arguments, field, names)


class Commands(Command):
    def steer(self) -> int:
        name = self.arguments.command
        request = (_SIMPLE | _LONG)[name](self.arguments.id)
        with self._progress() if name in _LONG else nullcontext():
            record = (
                self.client.call(request, Supervisor) if name == "resume" else self.ask(request, Supervisor)
            )
        self.print.supervisor(record)
        return int(name == "verify" and record.verdict != "PASS")

    def run_list(self) -> None:
        records = self.ask(m.List(self.arguments.all, self.arguments.words), list[Supervisor])
        none = "No supervisors. Start one with `switchboard dispatch TARGET`."
        self.print.supervisors(
            records, "Nothing matches. --all searches the archive too." if self.arguments.words else none
        )

    def resume_interrupted(self) -> None:
        """Those of this project alone, since each takes this shell's environment."""
        here = [
            one for one in self.ask(m.List(), list[Supervisor]) if Path(self.folder).is_relative_to(one.project)
        ]
        if not (names := [one.id for one in here if one.ending and one.ending.interrupted and one.attention]):
            raise Refused("Nothing in this project was interrupted.")
        resumed, problems = [], []
        for name in names:
            try:
                resumed.append(self.client.call(m.Resume(name), Supervisor))
            except Refused as error:
                problems += error.problems
        self.print.supervisors(resumed, "None is resumed.")
        if problems:
            raise Refused(*problems)

    def run_land(self) -> None:
        given = self.arguments
        with self._progress():
            record = self.client.call(
                m.Land(given.id, given.method, given.onto, given.without_pass), Supervisor
            )
        self.print.supervisor(record)

    def run_repair(self) -> None:
        self._tell(m.Repair(self.arguments.id))

    def run_review(self) -> int:
        record = self.client.call(m.Review(self.arguments.id, self.arguments.route), Supervisor)
        if not self.arguments.wait:
            self.print.supervisor(record)
            return 0
        (record,) = self._await_outcomes([record])
        findings = self.ask(m.Show(self.arguments.id), Supervisor).findings
        if has_failed := not (findings and findings.reviewer.endswith(f"({record.id})")):
            self.print.supervisor(record)
        else:
            self.print.value(published(record, self.print.zone), record.claim)
        return int(has_failed)

    def run_clean(self) -> None:
        dry_run = self.arguments.dry_run
        if sys.stderr.isatty():
            warn("comparing each workspace with its branch…")
        outcomes = self.client.call(m.Clean(self.folder, dry_run), list[m.Cleaned])
        gone = "would go" if dry_run else "removed"
        lines = [f"{one.id:<5}{gone if one.removed else 'kept':<10}{one.reason}" for one in outcomes]
        self.print.value(outcomes, "\n".join(lines) or "This project has no workspace to remove.")

    def run_send(self) -> None:
        self._tell(m.Send(self.arguments.id, self.arguments.text))

    def run_correct(self) -> None:
        self._tell(m.Correct(self.arguments.id, self.arguments.text))

    def run_approve(self) -> None:
        self._tell(m.Answer(self.arguments.id, "approve", always=self.arguments.always or ""))

    def run_deny(self) -> None:
        self._tell(m.Answer(self.arguments.id, "deny", self.arguments.reason))

    def run_answer(self) -> None:
        self._tell(m.Answer(self.arguments.id, "reply", self.arguments.text))

    def run_inbox(self) -> None:
        self.print.inbox(inbox_of(self.ask(m.List(), list[Supervisor])))

    def run_allowed(self) -> None:
        commands = self.client.call(m.Allowed(self.folder, self.arguments.forget), list[str])
        self.print.value(commands, "\n".join(commands) or "Nothing is allowed for always in this project.")

    def run_peers(self) -> None:
        peers = self.ask(m.Peers(self.folder), list[m.Peer])
        fields = [structs.asdict(peer) | {"installed": peer.path is not None} for peer in peers]
        self.print.value(fields, "\n".join(f"{peer.name:<10} {peer.summary}" for peer in peers))

    def run_report(self) -> None:
        from switchboard_tui.core.report import build_report
        from switchboard_tui.core.secrets import secret_values

        record = self.ask(m.Show(self.arguments.id), Supervisor)
        report = build_report(record, self.print.zone, time.time(), secret_values(os.environ))
        self.print.value(report, report.markdown())

    def run_diff(self) -> None:
        diff = self.ask(m.ReadDiff(self.arguments.id), str)
        if self.print.as_json or sys.stdout.isatty():
            self.print.value({"id": self.arguments.id, "diff": diff}, diff)
        elif diff:  # exact, for `git apply`
            print(diff)

    def run_output(self) -> None:
        output = self.ask(m.ReadOutput(self.arguments.id), str)
        self.print.value({"id": self.arguments.id, "output": output}, output)

    def run_attach(self) -> None:
        from switchboard_tui.room.acting.keymap import Keymap
        from switchboard_tui.room.attach import attach

        warn(attach(self.connect, self.arguments.id, Keymap(self.settings.keys)))

    def run_events(self) -> None:
        since, follow = self.arguments.since, self.arguments.follow
        kinds, is_wanted = self.arguments.kinds.replace(",", " ").split(), event_filter(self.arguments.matching)
        while events := self.ask(m.ReadEvents(self.arguments.ids, since, kinds, wait=follow), list[Event]):
            for event in filter(is_wanted, events):
                self.print.event(event)
            since = events[-1].seq

    def run_wait(self) -> None:
        arguments = self.arguments
        kinds = arguments.kinds.replace(",", " ").split() or [*DECISIONS]
        request = m.ReadEvents(arguments.ids, arguments.since, kinds, limit=1)
        deadline = None if arguments.timeout is None else time.monotonic() + arguments.timeout
        if not (events := self.ask(request, list[Event])):  # what is there already never times out
            request.wait = True
            events = self.ask(request, list[Event], deadline)
        self.print.event(events[0])

    def run_mcp(self) -> None:
        from switchboard_tui.mcp.server import serve

        if self.arguments.host:
            raise BadInput(
                f"--host: give the manager the command `ssh {self.arguments.host} switchboard mcp` instead."
            )
        serve(self.home, self.folder)

    def run_connect(self) -> None:
        from switchboard_tui.protocol.remote import serve_tunnel

        serve_tunnel(self.home, self.arguments.folder)

    def run_completion(self) -> None:
        from argcomplete.shell_integration import shellcode

        print(shellcode(["switchboard"], shell=self.arguments.shell))

    def run_spending(self) -> None:
        given = self.arguments
        if not 1 <= given.days <= 36_500:
            raise BadInput("--days: give a number from 1 to 36500.")
        request = m.ReadSpending(
            None if given.all else self.folder, given.days, (given.by,) if given.by else GROUPINGS
        )
        spending = self.ask(request, Spending)
        self.print.value(spending, "\n".join(spending.lines(self.print.zone, time.time())))

    def run_timeline(self) -> None:
        names, now = self.arguments.ids, time.time()
        records = [self.ask(m.Show(name), Supervisor) for name in names] or self.ask(m.List(), list[Supervisor])
        fields = [
            {"id": one.id, "seconds": one.timeline.totals(now), "stretches": one.timeline.until(now)}
            for one in records
        ]
        rows = [
            [one.id, "".join(GLYPHS[phase] for phase in one.timeline.bar(now, 30)), one.timeline.words(now)]
            for one in records
        ]
        self.print.value(
            fields, "\n".join(table(rows)) or "No supervisors. Start one with `switchboard dispatch TARGET`."
        )

    def run_doctor(self) -> int:
        try:
            status = self.ask(m.GetStatus(), m.Status)
            findings = [
                m.Finding("broker", "ok", f"version {status.version}, pid {status.pid}, state in {status.home}")
            ]
            findings += self.ask(m.Diagnose(self.folder), list[m.Finding])
        except Refused as error:
            findings = [m.Finding("broker", "error", str(error))]
        findings += [] if self.arguments.host else map(self._reach, self.settings.machines)
        is_sound = all(finding.level != "error" for finding in findings)
        text = "\n".join(f"{finding.level:<8}{finding.name:<10} {finding.detail}" for finding in findings)
        self.print.value({"ok": is_sound, "findings": findings}, text)
        return int(not is_sound)

    def _reach(self, name: str) -> m.Finding:
        from switchboard_tui.protocol.remote import open_tunnel

        try:
            tunnel = open_tunnel(name, self.settings.machines[name], self.folder)
        except Refused as error:
            return m.Finding(name, "warning", str(error))
        tunnel.socket.close()
        if tunnel.lack:
            return m.Finding(name, "warning", tunnel.lack)
        return m.Finding(name, "ok", f"{tunnel.folder}; `switchboard --host {name} doctor` looks further")

    def run_broker(self) -> None:
        link = self.client.socket if self.arguments.host else daemon.connect(self.home, "broker")
        # With a keeper there are agents, and they should not go unwatched.
        needs_one = self.arguments.action == "status" or self.arguments.agents
        if link is None and not (needs_one and daemon.is_running(self.home, "keeper")):
            self.print.value(
                {"running": False, "pid": None, "keeper_pid": None},
                "No broker is running. Any command starts it.",
            )
            return
        if not self.arguments.host:
            self.client = Client(self.home, link)
        if self.arguments.action == "status":
            status = self.ask(m.GetStatus(), m.Status)
            text = f"Broker {status.pid}, keeper {status.keeper_pid}: {counted(status.live, 'live supervisor')}, state in {status.home}"
        else:
            status = stop_broker(self.client, m.Shutdown(self.arguments.agents))
            text = "The broker has stopped" + (
                ", and so has every order, at work or queued." if self.arguments.agents else "."
            )
            if status.live:
                text += f" {counted(status.live, 'live supervisor')} will go unwatched until the next command; --agents stops them too."
        fields = {name: getattr(status, name) for name in status.__struct_fields__}
        self.print.value({"running": self.arguments.action == "status"} | fields, text)
