"""The record of what happened."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import tzinfo
from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from switchboard_tui.core.clock import iso
from switchboard_tui.core.language import tr


class Kind(StrEnum):
    DISPATCHED = "dispatched"
    QUEUED = "queued"
    HELD = "held"
    ASSIGNED = "assigned"
    FALLBACK = "fallback"
    WORKSPACE_READY = "workspace_ready"
    STARTED = "started"
    RESUMED = "resumed"
    MESSAGE_QUEUED = "message_queued"
    DELIVERED = "delivered"
    DELIVERY_FAILED = "delivery_failed"
    TURN_STARTED = "turn_started"
    TURN_INTERRUPTED = "turn_interrupted"
    TURN_COMPLETED = "turn_completed"
    PERMISSION_REQUESTED = "permission_requested"
    QUESTION = "question"
    PLAN_READY = "plan_ready"
    ANSWERED = "answered"
    CORRECTED = "corrected"
    RED_LINE_DENIED = "red_line_denied"
    RED_LINE_CROSSED = "red_line_crossed"
    LOGIN_FAILED = "login_failed"
    QUOTA_SPENT = "quota_spent"
    BUDGET_SPENT = "budget_spent"
    AGENT_ERROR = "agent_error"
    STALL = "stall"
    STALL_CLEARED = "stall_cleared"
    RUN_TIMEOUT = "run_timeout"
    STALE = "stale"
    CHECK = "check"
    VERDICT = "verdict"
    REPAIR = "repair"
    CHAIN_BUDGET_EXCEEDED = "chain_budget_exceeded"
    REVIEWED = "reviewed"
    OVERLAP = "overlap"
    LANDING_HELD = "landing_held"
    LANDED = "landed"
    HANDOFF = "handoff"
    SLICE = "slice"
    JUDGED = "judged"
    JUDGE_FAILED = "judge_failed"
    JUDGE_LIMIT = "judge_limit"
    AGENT_EVENT = "agent_event"
    WORK_MEMORY = "work_memory"
    SHARED_CONTEXT = "shared_context"
    NOTE = "note"
    EXITED = "exited"
    CLOSED = "closed"
    STOPPED = "stopped"
    FAILED = "failed"
    DISMISSED = "dismissed"


ENDINGS = frozenset({Kind.CLOSED, Kind.STOPPED, Kind.FAILED})
DECISIONS = ENDINGS | {
    Kind.HELD,
    Kind.TURN_COMPLETED,
    Kind.STALL,
    Kind.PERMISSION_REQUESTED,
    Kind.QUESTION,
    Kind.PLAN_READY,
    Kind.RED_LINE_CROSSED,
    Kind.LOGIN_FAILED,
    Kind.QUOTA_SPENT,
    Kind.BUDGET_SPENT,
    Kind.DELIVERY_FAILED,
    Kind.VERDICT,
    Kind.REVIEWED,
    Kind.LANDING_HELD,
}
"""What calls for a decision, and so ends a `wait` by default."""


class Event(Struct, frozen=True):
    seq: int
    at: float
    supervisor: str
    executor_type: str
    kind: str
    summary: str
    data: dict[str, Any]

    def public(self, zone: tzinfo | None) -> dict[str, Any]:
        return structs.asdict(self) | {"at": iso(self.at, zone)}


def word_for(kind: str) -> str:
    return kind.replace("_requested", "").replace("chain_", "").replace("_", " ")


def event_filter(text: str) -> Callable[[Event], bool]:
    """Of the supervisors and of the kinds in it, any will do. The other words must all occur."""
    text, kinds = f" {' '.join(text.casefold().split())} ", set[str]()
    spelled = {words: kind for kind in Kind for words in (kind.value, word_for(kind), tr(word_for(kind)))}
    for words in sorted(spelled, key=len, reverse=True):  # "landing held" before "held"
        if f" {words} " in text:
            text = text.replace(f" {words} ", " ")
            kinds.add(spelled[words])
    names = {word for word in text.split() if re.fullmatch(r"(.+:)?s\d+", word)}
    others = {*text.split()} - names
    shown = {kind.value: tr(word_for(kind)) for kind in Kind}
    return lambda event: (
        (not names or event.supervisor.casefold() in names)
        and (not kinds or event.kind in kinds)
        and all(word in f"{event.kind} {shown.get(event.kind)} {event.summary}".casefold() for word in others)
    )
