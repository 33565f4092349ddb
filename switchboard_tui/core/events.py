"""The record of what happened."""

from __future__ import annotations

import re
from datetime import tzinfo
from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from switchboard_tui.core.clock import iso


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


_KINDS = frozenset(map(str, Kind))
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

    def matches(self, words: list[str]) -> bool:
        """Of the supervisors and of the kinds among the words any will do. The other words must all occur."""
        names = {word for word in words if re.fullmatch(r"(.+:)?s\d+", word)}
        kinds = {*words} & _KINDS
        text = f"{self.kind} {self.summary}".casefold()
        return (
            (not names or self.supervisor.casefold() in names)
            and (not kinds or self.kind in kinds)
            and all(word in text for word in {*words} - names - kinds)
        )

    def public(self, zone: tzinfo | None) -> dict[str, Any]:
        return structs.asdict(self) | {"at": iso(self.at, zone)}
