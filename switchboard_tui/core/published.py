"""A supervisor as scripts read it. Unlike the record's own fields, these names are promised."""

from __future__ import annotations

from datetime import tzinfo
from typing import Any

from msgspec import to_builtins

from switchboard_tui.core.clock import iso
from switchboard_tui.core.supervisor import Supervisor


def published(record: Supervisor, zone: tzinfo | None) -> dict[str, Any]:
    times = ("created_at", "started_at", "next_check_at", "closes_at", "ended_at", "attention_since")
    shown = ("activity", "attention", "pid", "exit_code", "project", "claim", "result", "messages", "notes")
    fields = {
        "id": record.id,
        "target": record.order.target,
        "state": record.state,
        "verdict": record.verdict,
        "route": record.order.route,
        "route_reason": record.route_reason,
        "executor_type": record.executor_type,
        "member": record.assignment.member or None,
        "grade": record.order.grade,
        "tier": record.order.tier,
        "model": record.profile.model_for(record.order) or None,
        "after": record.order.after,
        "answer": record.claim if record.is_answered else None,
        "continues": record.assignment.memory.continues or None,
        "asked_by": record.managed.by if record.managed else record.assignment.caller or None,
        "topic": (record.managed and record.managed.topic) or None,
        "packet": record.packet or None,
        "replaced_by": record.successor or None,
        **{name: getattr(record.assignment, name) for name in ("risks", "acknowledgement", "group", "tried")},
        "workspace": record.workspace.path,
        "branch": record.workspace.branch,
        "base": record.workspace.base,
        "port": record.workspace.port,
        "chain": record.chain,
        "reference_echo": record.reference_word if record.order.reference else None,
        **{
            name: getattr(record, name)
            for name in ("repair_rounds", "baseline", "findings", "held_back", "landed", "overlaps")
        },
        "red_lines": [{"line": line, "held": hold} for line, hold in record.holds],
        "continues_at": record.quota and record.quota.retry_at and iso(record.quota.retry_at, zone),
        **{
            name: getattr(record, name)
            for name in ("guarded", "grants", "corrections", "usage", "spent", "fallbacks")
        },
        **{name: getattr(record, name) for name in (*shown, "conversation", "saved", "dismissed", "order")},
        **{name: (at := getattr(record, name)) and iso(at, zone) for name in times},
    }
    return dict(to_builtins(fields))
