"""Our records and events under the names that the agent-switchboard broker's callers know."""

from __future__ import annotations

from datetime import tzinfo

from switchboard_tui.core.clock import iso
from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.events import DECISIONS, Event, Kind
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line, shortened
from switchboard_tui.mcp.link import Fields

_THEIR_EVENTS = {
    Kind.DISPATCHED: "daemon_started",
    Kind.STARTED: "claude_process_started",
    Kind.MESSAGE_QUEUED: "command_submitted",
    Kind.DELIVERED: "command_confirmed",
    Kind.DELIVERY_FAILED: "command_failed",
    Kind.STALL: "stall_timeout",
    Kind.AGENT_ERROR: "api_retry_exhausted",
    Kind.JUDGED: "codex_decision",
    Kind.JUDGE_FAILED: "codex_decision_failed",
    Kind.JUDGE_LIMIT: "autonomous_action_limit_reached",
    Kind.EXITED: "claude_process_exited",
    Kind.FAILED: "daemon_failed",
    Kind.STOPPED: "daemon_stopped",
    Kind.CLOSED: "supervisor_closed",
}
_KINDS = {str(kind): [kind] for kind in Kind} | {name: [kind] for kind, name in _THEIR_EVENTS.items()}
_KINDS |= {
    "daemon_stopped": [Kind.STOPPED, Kind.CLOSED],
    "api_retry_exhausted": [Kind.AGENT_ERROR, Kind.QUOTA_SPENT, Kind.LOGIN_FAILED],
    "hook_stop_failure": [Kind.AGENT_ERROR, Kind.QUOTA_SPENT, Kind.LOGIN_FAILED],
    "supervisor_closed": [Kind.CLOSED, Kind.WORK_MEMORY],  # all that closing adds to one that has stopped
    "hook_session_end": [Kind.EXITED],
    "tool_failure_threshold": [Kind.RED_LINE_DENIED],
}
_MATERIAL = [
    *DECISIONS,
    Kind.TURN_INTERRUPTED,
    Kind.AGENT_ERROR,
    Kind.JUDGE_FAILED,
    Kind.JUDGE_LIMIT,
    Kind.EXITED,
]
_STATUSES = {
    State.QUEUED: "launching",
    State.PREPARING: "launching",
    State.STARTING: "starting",
    State.CLOSING: "stopping",
    State.CLOSED: "stopped",
    State.STOPPED: "stopped",
    State.FAILED: "failed",
}


def kinds_of(names: list[str]) -> list[str]:
    for name in set(names) - _KINDS.keys():
        raise BadInput(
            Problem("event_types", f"no event is called {one_line(name, 60)}. Use any of: {', '.join(_KINDS)}.")
        )
    return [*dict.fromkeys(kind for name in names for kind in _KINDS[name])] or [*_MATERIAL]


def name_of(record: Supervisor) -> str:
    return (record.managed and record.managed.alias) or record.id


def event_fields(event: Event, zone: tzinfo | None) -> Fields:
    data = {name: value for name, value in event.data.items() if name != "text"}  # it wrote that itself
    if event.kind == Kind.TURN_COMPLETED:
        data["result_summary"] = event.summary
    if data.get("slice"):
        data["command_id"] = f"{event.supervisor}.{data['slice']}"
    name = _THEIR_EVENTS.get(Kind(event.kind), event.kind)
    return data | {"seq": event.seq, "type": name, "created_at": iso(event.at, zone), "summary": event.summary}


def status_fields(record: Supervisor, zone: tzinfo | None) -> Fields:
    judge, attention = record.managed and record.managed.judge, record.attention
    if attention and not record.is_final:
        status = "attention_required"
    elif not (status := _STATUSES.get(record.state, "")):
        status = "busy" if is_busy(record) else "accepted" if record.verdict == "PASS" else "idle"
    at = iso(record.ended_at or record.turn_began_at or record.created_at, zone)
    return {
        "supervisor_id": name_of(record),
        "id": record.id,
        "status": status,
        "detail": record.detail,
        "verdict": record.verdict,
        "route": record.order.route,
        "project_root": record.project,
        "workspace": record.workspace.path,
        "branch": record.workspace.branch,
        "session_id": record.conversation and record.conversation.id,
        "claude_pid": record.pid,
        "claude_alive": record.pid is not None and not record.is_final,
        "daemon_alive": not record.is_final,
        "claude_model": (record.usage and record.usage.model) or record.profile.model_for(record.order) or None,
        "decision_mode": "codex" if judge else "record_only",
        "decision_invocations": judge.calls if judge else 0,
        "attention": attention and {"message": attention.summary, "event_type": attention.kind},
        "last_error": record.detail if record.state == State.FAILED else None,
        "last_result_summary": shortened(record.claim, 2000) or None,
        "last_activity_at": at,
        "pending_commands": [
            {"id": f"{record.id}.{one.slice}", "status": one.status} for one in record.messages if one.slice
        ],
        "red_lines": [{"line": line, "held": hold} for line, hold in record.holds],
    }


def request_state(record: Supervisor) -> str:
    result = record.result
    if record.has_succeeded:
        return "completed"
    if record.has_timed_out:
        return "expired"
    if record.state == State.STOPPED:
        return "cancelled"
    if record.is_final or (result and not is_busy(record)):
        is_sound = result and result.evidence and not result.has_failed and record.state != State.FAILED
        return "completed" if is_sound and not record.crossing else "failed"
    return "blocked" if record.attention else "queued" if record.state == State.QUEUED else "running"
