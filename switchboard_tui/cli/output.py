"""What the commands print. Text from agents and files is made plain on its way to the terminal."""

from __future__ import annotations

import re
import sys
from datetime import tzinfo
from typing import Any

from msgspec import json

from switchboard_tui.core.clock import time_of_day, zoned
from switchboard_tui.core.dispatcher.telling import model_words
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.published import published
from switchboard_tui.core.status import status_of, token_words
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line, padded, plain

_ANSWERS = {
    "permission": "approve ID [--always order|project] | deny ID [--reason TEXT]",
    "question": "answer ID TEXT",
    "dialog": "answer ID NUMBER | approve ID | deny ID | attach ID",
    "plan": "approve ID | deny ID --reason TEXT",
    "red_line": "deny ID (revert and go on) | approve ID (allow it) | stop ID",
    "stall": "correct ID TEXT | stop ID",
    "verdict": "accept ID | send ID TEXT",
    **dict.fromkeys(("landing", "findings"), "repair ID (send it to the agent) | deny ID (set it aside)"),
    "approval": "approve ID | deny ID [--reason TEXT]",
    "budget": "approve ID (as many again) | answer ID NUMBER (so many more) | deny ID (stop it)",
    "quota": "handoff ID [--to AGENT] | resume ID | stop ID",
    **dict.fromkeys(("login", "failure", "delivery"), "resume ID | handoff ID | resend ID | show ID"),
    "held": "resume ID (start it anyway) | stop ID, or deal with the order that holds it",
}


def _answers(record: Supervisor, kind: str) -> str:
    if kind == "verdict" and record.result and not record.result.evidence:
        return "verify ID | send ID TEXT | resend ID | report ID"
    if kind == "verdict" and record.result and record.result.has_failed:
        return "repair ID | " * (not record.is_past_repairing) + "send ID TEXT | resend ID | report ID"
    return _ANSWERS.get(kind, "send ID TEXT | stop ID")


def _as_json(data: Any) -> str:
    """JSON allows these control characters raw, but some terminals obey them."""
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", json.encode(data).decode())


def print_error(error: Refused, *, as_json: bool) -> None:
    if as_json:
        print(_as_json({"error": str(error), "problems": error.problems}), file=sys.stderr)
    else:
        for problem in error.problems:
            warn(str(problem))


def warn(text: str) -> None:
    print(f"switchboard: {plain(text)}", file=sys.stderr)


def status_line(text: str) -> None:
    """Replaces the last one. The terminal cuts it at its edge."""
    print(f"\r\x1b[K\x1b[?7l{one_line(text)}\x1b[?7h", end="", file=sys.stderr, flush=True)


class Printer:
    def __init__(self, *, as_json: bool, zone: tzinfo | None, host: str | None) -> None:
        self._at = f"{host}:" if host else ""  # so that an id which is copied names the same order
        self.as_json = as_json
        self.zone = zone

    def value(self, data: Any, text: str) -> None:
        print(_as_json(data) if self.as_json else plain(text).rstrip("\n"), flush=True)

    def event(self, event: Event) -> None:
        self.value(event.public(self.zone), self.event_line(event))

    def event_line(self, event: Event) -> str:
        return f"{event.seq:>5} {time_of_day(event.at, self.zone)} {self._at}{event.supervisor:<4} {event.kind:<20} {event.summary}"

    def supervisor(self, record: Supervisor, dispatcher: str = "") -> None:
        """With the dispatcher's title, its acknowledgement too."""
        result, workspace, assignment = record.result, record.workspace, record.assignment
        facts = {
            "state": f"{record.state}: {record.activity}" if record.activity else record.state,
            "needs you": record.attention and f"{record.attention.kind}: {record.attention.summary}",
            "verdict": result and (result.label if result.is_answer else f"{result.label}: {result.reason}"),
            "advice": "two corrections have not helped: rewrite the order, or change agent"
            if record.is_past_correcting
            else dispatcher and assignment.advice,
            "repairs": record.repair_rounds
            and f"{record.repair_rounds} of {REPAIR_ROUNDS}, in the chain {record.chain}",
            "landed": record.landed and record.landed.summary,
            "overlap": "; ".join(record.overlap_warnings),
            "reference": record.order.reference and f"its use was {record.reference_word}",
            "guard": record.started_at and record.guard_word,
            "tokens": token_words(record),
            "grade": assignment.grade_reason and f"{assignment.grade_label}: {assignment.grade_reason}",
            "member": assignment.member,
            "asked by": record.managed and record.managed.by,
            "topic": record.managed and record.managed.topic,
            "packet": record.packet,
            "route": ": ".join(filter(None, [record.order.route, record.route_reason])),
            "model": not record.is_direct and model_words(record),
            "after": ", ".join(self._at + name for name in record.order.after),
            "workspace": workspace.path,
            "branch": workspace.branch,
            "port": workspace.port,
            "pid": record.pid,
            "next check": record.next_check_at and zoned(record.next_check_at, self.zone),
            "closes at": record.closes_at and zoned(record.closes_at, self.zone),
        }
        lines = [(name, value) for name, value in facts.items() if value]
        lines += [
            (m.status, f"{one_line(m.text, 60)} ({m.reason})" if m.reason else one_line(m.text, 60))
            for m in record.messages
            if not m.is_order
        ]
        lines += [("fallback", fallback) for fallback in record.fallbacks]
        lines += [("risk", risk) for risk in assignment.risks if not record.is_final]
        lines += [("note", note) for note in record.notes]
        head = [
            f"{self._at}{record.id}  {record.title}",
            *[f"  {dispatcher}: {assignment.acknowledgement}"] * bool(dispatcher),
        ]
        answer = ["", record.claim] if record.is_answered else []
        self.value(
            published(record, self.zone),
            "\n".join([*head, *(f"  {name:<11}{value}" for name, value in lines), *answer]),
        )

    def dispatched(self, records: list[Supervisor], dispatcher: str) -> None:
        lines = []
        for record in records:
            standing = f"{status_of(record).label}  {one_line(record.detail, 100)}".rstrip()
            lines += [
                f"{self._at}{record.id}  {record.title}",
                f"  {dispatcher}: {record.assignment.acknowledgement}",
                f"  {standing}",
            ]
        notes = dict.fromkeys(f"Note: {note}" for record in records for note in record.notes)
        self.value([published(record, self.zone) for record in records], "\n".join([*lines, *notes]))

    def supervisors(self, records: list[Supervisor], empty: str) -> None:
        if self.as_json:
            self.value([published(record, self.zone) for record in records], "")
            return
        rows = [
            f"{self._at}{r.id:<5}{padded(status_of(r).label, 14)}{r.assignment.member or '-':<8} {r.assignment.grade_label or r.order.grade} {r.order.route:<10} {r.project.rpartition('/')[2]:<14} {one_line(r.title, 60)}"
            + (f"  ({one_line(r.detail, 80)})" if r.detail else "")
            for r in records
        ]
        self.value(None, "\n".join(rows) or empty)

    def inbox(self, records: list[Supervisor]) -> None:
        items = []
        for record in records:
            assert record.attention
            attention, since = record.attention, time_of_day(record.attention_since or 0, self.zone)
            lines = attention.detail.splitlines() if attention.detail not in attention.summary else []
            lines += [f"{number}. {option}" for number, option in enumerate(attention.options, 1)]
            lines += [f"--always allows: {', '.join(attention.grants)}"] if attention.grants else []
            lines.append(
                f"→ switchboard {_answers(record, attention.kind).replace('ID', self._at + record.id)}"
            )
            items.append(
                "\n    ".join(
                    [f"{self._at}{record.id}  {since}  {attention.kind}: {attention.summary}", *lines]
                )
            )
        self.value(
            [published(record, self.zone) for record in records], "\n".join(items) or "Nothing needs you."
        )
