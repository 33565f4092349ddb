"""The relay's commands, with agent-relay's flags and receipt lines."""

from __future__ import annotations

import os
import shlex
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from switchboard_tui.cli.command import Command, is_person
from switchboard_tui.cli.output import warn
from switchboard_tui.core.clock import dated
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.order import without_checks
from switchboard_tui.core.packet import peer_of, route_of
from switchboard_tui.core.published import published
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, one_line
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import relay as r

_PACKING = ("source", "session", "to", "goal", "verify_cmd", "budget", "deep", "keyword", "limit")


class Relaying(Command):
    def run_pack(self) -> None:
        self._print_packed(self._pack())

    def run_bridge(self) -> None:
        if not self.arguments.keyword.strip():
            raise BadInput(Problem("KEYWORD", "it is empty. Give a word that the conversations would mention."))
        packed = self._pack()
        lines = []
        for hit in packed.hits:
            facts = {
                "match": hit.excerpt,
                "done": "; ".join(hit.done),
                "open": "; ".join(hit.open),
                "files": ", ".join(hit.files),
                "last": hit.last_words,
            }
            lines.append(
                f"{self._line(hit.conversation)}  ({counted(hit.mentions, 'mention')} in {counted(hit.messages, 'message')})"
            )
            lines += [f"    {name:<7}{one_line(value, 300)}" for name, value in facts.items() if value]
        self._print_packed(packed, [*lines, ""])

    def run_resume(self) -> None:
        packed = self._open(self.arguments.id)
        routing = packed.packet.routing
        lines = [
            "=== agent-relay RESUME INJECT ===",
            f"packet_id: {packed.packet.id}",
            f"dir: {packed.path}",
            f"routing: {routing.from_peer} → {routing.to_peer}",
            *(f"STALE: {line}" for line in packed.moved),
            *packed.notes,
            "",
            packed.handoff,
            "=== END INJECT ===",
        ]
        self.print.value(_fields(packed), "\n".join(lines))

    def run_init(self) -> None:
        path = self.client.call(r.InitRelay(self._folder), str)
        self.print.value({"path": path}, f"{path} is ready, and git ignores it.")

    def run_envs(self) -> None:
        storages, lines = self._storages(), []
        for one in storages:
            found = (
                counted(len(one.conversations), "conversation") + " here" if one.present else "nothing stored"
            )
            lines.append(
                f"{peer_of(one.peer):<10} {found:<24} {one.root}"
                + "  (its reader rests on documentation alone)" * (not one.reader_verified)
            )
        self.print.value(storages, "\n".join(lines))

    def run_workspace(self) -> None:
        found = sorted(
            (one for storage in self._storages() for one in storage.conversations),
            key=lambda one: -one.updated_at,
        )
        self.print.value(
            found, "\n".join(map(self._line, found)) or "No agent has stored a conversation for this project."
        )

    def run_job_status(self) -> int:
        job = self.ask(r.GetJob(self._folder, self.arguments.packet), dict[str, Any])
        lines = [f"JOB_STATUS={job['state']}", f"VERIFY={job['verify'] or 'none'}"]
        names = (
            [*job]
            if self.arguments.verbose
            else [
                "packet_id",
                "supervisor",
                "peer",
                "goal",
                "needs_you",
                "stalled",
                "duration_sec",
                "done",
                "files",
                "open",
                "resume_cmd",
            ]
        )
        self.print.value(
            job, "\n".join([*lines, *(f"{name}: {_listed(job[name])}" for name in names if job.get(name))])
        )
        return int(job["state"] == "stopped")

    def run_invoke(self) -> int:
        return self._invoke(self._open(self.arguments.packet))

    def run_handoff(self) -> int:
        given = self.arguments
        if given.id and not given.cmd_only and given.mode == "continue":
            if given.goal or given.verify_cmd or given.session or given.source != "auto":
                raise BadInput(
                    "A supervisor is handed off with its own order. Leave out --goal, --verify-cmd, --from and --session."
                )
            return self._hand_off(given.id)
        packed = self._pack()
        if not self.print.as_json:
            self._print_packed(packed)
        return self._invoke(self._open(packed.packet.id))

    def run_delegate(self) -> int:
        given = self.arguments
        if not given.goal.strip():
            raise BadInput(Problem("--task", "it is empty. Say what the agent should do."))
        fields = self._own_fields() | {"strict_goal": given.strict_goal}
        # First, so that a refusal leaves no packet behind.
        plan = m.Plan(self._folder, fields | {"route": _route(given.to)}, is_person=is_person())
        if problems := [one for one in self.ask(plan, m.Preview).problems if one.field != "workspace"]:
            raise BadInput(*problems)
        packed = self._pack(status="delegated")
        if packed.packet.workspace.git_head:  # outside git there is no worktree to give it
            fields |= {"workspace": "worktree", "carry": True}
        if (record := self._dispatch(packed, fields, usual_timeout=300)) is None:
            return 0
        job = self._await_job(record)
        word = "OK" if job["succeeded"] else "FAIL" if job["exit_code"] else "PARTIAL"
        status = f" exit={job['exit_code']}" if job["exit_code"] else ""
        return self._receipt(
            f"DELEGATE_{word} peer={job['peer']} duration={job['duration_sec']:.0f}s verify={job['verify']}{status}",
            job,
        )

    @cached_property
    def _folder(self) -> str:
        if self.arguments.host:
            return os.path.join(self.folder, self.arguments.cwd or "")
        if not os.path.isdir(folder := os.path.join(self.folder, os.path.expanduser(self.arguments.cwd or ""))):
            raise BadInput(f"{folder} is no folder. Give the project's path.")
        return os.path.realpath(folder)

    def _storages(self) -> list[r.Storage]:
        return self.ask(r.FindConversations(self._folder), list[r.Storage])

    def _line(self, one: r.Outside) -> str:
        return f"{peer_of(one.peer):<10} {one.id}  {dated(one.updated_at, time.time(), self.print.zone)}  {one_line(one.title, 70)}"

    def _pack(self, status: str = "ready_for_handoff") -> r.Packed:
        given = vars(self.arguments)
        if sys.stderr.isatty():
            warn("reading…")
        request = r.Pack(
            self._folder,
            id=given.get("id") or "",
            status=status,
            **{name: given[name] for name in _PACKING if name in given},
        )
        request.export = os.path.abspath(given["export"]) if given.get("export") else ""
        if request.session and request.source == "none":
            request.source = "auto"
        return self.client.call(request, r.Packed)

    def _open(self, name: str) -> r.Packed:
        name = os.path.abspath(name) if os.path.isfile(name) else name
        return self.client.call(
            r.OpenPacket(self._folder, name, getattr(self.arguments, "project_slug", "")), r.Packed
        )

    def _print_packed(self, packed: r.Packed, lead: list[str] | None = None) -> None:
        packet = packed.packet
        lines = [
            *(lead or []),
            f"packet_id: {packet.id}",
            f"dir: {packed.path}",
            f"handoff: {packed.path}/HANDOFF.md",
            f"goal: {one_line(packet.goal, 200)}",
            f"route: {packet.routing.from_peer} → {packet.routing.to_peer}",
        ]
        fields = _fields(packed)
        if getattr(self.arguments, "lint_goal", False):
            from switchboard_tui.core.dispatcher import telling

            goal = {"target": packet.goal, "acceptance": packet.verify_cmd and f"VERIFY: {packet.verify_cmd}"}
            for planned in self.ask(m.Plan(self._folder, goal), m.Preview).orders:
                fields["contract"] = planned.contract
                lines += ["", telling.contract(planned.contract)]
        self.print.value(fields, "\n".join([*lines, *packed.notes]))

    def _invoke(self, packed: r.Packed) -> int:
        given, ours = self.arguments, packed.packet.switchboard
        if route_of(given.to) == "zcode":
            raise Refused(
                f"ZCode cannot be started from here. Open it in the project, and tell it to read {packed.path}/HANDOFF.md."
            )
        for line in (*packed.moved, *packed.notes):
            warn(line)
        # Then its work is in that supervisor's workspace. A packet from elsewhere would name a stranger.
        if ours.supervisor and not ours.work and Path(packed.path).is_relative_to(self.home.packets):
            if given.cmd_only:
                verb = (
                    ["review", ours.supervisor, "--route"]
                    if given.mode == "review"
                    else ["handoff", ours.supervisor, "--to"]
                )
                command = shlex.join(["switchboard", *verb, route_of(given.to)])
                self.print.value({"command": command}, command)
                return 0
            if given.mode != "review":
                return self._hand_off(ours.supervisor)
            record = self.client.call(
                m.Review(ours.supervisor, route_of(given.to).removeprefix("any")), Supervisor
            )
            (record,) = self._await_outcomes([record]) if given.wait else [record]
            self.print.supervisor(record)
            return int(given.wait and not record.is_answered)
        fields = self._own_fields()
        if given.extra:
            fields["target"] = f"{fields.get('target', packed.packet.goal)}\n\n{given.extra}"
        started = self._dispatch(packed, fields, usual_timeout=600)
        return self._invoked(started) if started else 0

    def _hand_off(self, name: str) -> int:
        given = self.arguments
        if given.timeout or given.verify_cmd:
            raise BadInput(
                f"{name} keeps its own order, with its time limit and checks. Leave out --timeout and --verify-cmd."
            )
        self._warn_of_turns()
        return self._invoked(self.client.call(r.HandOff(name, given.to, given.extra), Supervisor))

    def _own_fields(self) -> dict[str, Any]:
        """What was typed just now goes as it is, while the packet's copy has lost its secrets."""
        given = self.arguments
        target, checks = without_checks(getattr(given, "goal", "").strip())
        fields = {
            "target": target,
            "acceptance": [f"VERIFY: {given.verify_cmd}"] if given.verify_cmd else [*checks],
            "route_reason": given.route_reason,
            "mode": given.mode.removeprefix("continue"),
        }
        return {name: value for name, value in fields.items() if value}

    def _dispatch(self, packed: r.Packed, own: dict[str, Any], usual_timeout: int) -> Supervisor | None:
        given, packet = self.arguments, packed.packet
        route = _route(given.to, packet.routing.to_peer)
        fields = {
            "packet": packet.id,
            "route": route,
            "run_timeout": given.timeout or usual_timeout,
            "fresh": True,
        } | own
        self._warn_of_turns()
        if not getattr(given, "cmd_only", False):
            request = m.Dispatch(self._folder, fields, is_person=is_person())
            return self.client.call(request, list[Supervisor])[0]
        preview = self.ask(m.Plan(self._folder, fields, is_person=is_person(), depth="exact"), m.Preview)
        if preview.problems:
            raise BadInput(*preview.problems)
        command = shlex.join(preview.orders[0].command)
        self.print.value({"command": command}, command)
        return None

    def _warn_of_turns(self) -> None:
        if self.arguments.max_turns:
            warn(
                "--max-turns is not applied, since an agent in a window has no such limit. --timeout bounds it."
            )

    def _invoked(self, record: Supervisor) -> int:
        if not self.arguments.wait:
            line = f"INVOKE_ASYNC_OK peer={peer_of(record.order.route)} supervisor={record.id}"
            self.print.value(
                published(record, self.print.zone),
                f"{line}\nWatch it in the room, or with `switchboard attach {record.id}`.",
            )
            return 0
        job = self._await_job(record)
        word = "OK" if job["succeeded"] else "FAIL" if job["state"] == "stopped" else "PARTIAL"
        return self._receipt(
            f"INVOKE_{word} peer={job['peer']} duration={job['duration_sec']:.0f}s verify={job['verify']} exit={job['exit_code']}",
            job,
        )

    def _await_job(self, record: Supervisor) -> dict[str, Any]:
        if sys.stderr.isatty():
            warn(f"{record.id} is at work; `switchboard attach {record.id}` shows it")
        with self._progress(record.id):
            record = self.ask(m.AwaitOutcome(record.id), Supervisor)
        job = self.ask(r.GetJob(record.project, "", record.id), dict[str, Any])
        if job["state"] == "running":
            raise Refused(f"{record.id} needs you: {record.detail}. See `switchboard inbox`.")
        return job | {
            "succeeded": record.has_succeeded and not job["exit_code"],
            "branch": job["files"] and record.workspace.branch,
        }

    def _receipt(self, head: str, job: dict[str, Any]) -> int:
        facts = {name: job[name] for name in ("done", "files", "open")}
        facts |= {
            "session": job["session_id"],
            "result": job["paths"]["result"],
            "packet": job["packet_dir"],
            "supervisor": job["supervisor"],
        }
        facts["branch"] = (
            job["branch"] and f"{job['branch']}, which `switchboard land {job['supervisor']}` lands"
        )
        self.print.value(
            job | {"receipt": head},
            "\n".join([head, *(f"{name}: {_listed(value)}" for name, value in facts.items() if value)]),
        )
        return 0 if job["succeeded"] else 124 if job["exit_code"] == 124 else 1


def _route(*peers: str) -> str:
    return next((route for route in map(route_of, peers) if route not in ("", "any")), "auto")


def _fields(packed: r.Packed) -> dict[str, Any]:
    return {"id": packed.packet.id, **to_builtins(packed)}


def _listed(value: Any) -> str:
    return one_line("; ".join(map(str, value)) if isinstance(value, list) else str(value), 1000)
