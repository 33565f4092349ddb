"""What an action needs of the selected supervisor. Each returns why it cannot be done now."""

from __future__ import annotations

from switchboard_tui.core.attention import ANSWERABLE, FOR_THE_AGENT
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.supervisor import Supervisor


def anything(record: Supervisor) -> str | None:
    return None


def live(record: Supervisor) -> str | None:
    return f"{record.id} is {record.state}." if record.is_final else None


def resumable(record: Supervisor) -> str | None:
    if record.managed and record.managed.approval and record.state == State.QUEUED:
        return f"{record.id} waits for your approval."
    has_failed_message = any(message.status == "failed" for message in record.messages)
    lacks_quota = record.attention and record.attention.kind == "quota" and not record.order.is_plain_window
    if record.is_final or record.state in (State.QUEUED, State.CLOSING) or has_failed_message or lacks_quota:
        return None
    return f"{record.id} is {record.state}, so there is nothing to resume."


def acceptable(record: Supervisor) -> str | None:
    if record.has_succeeded:
        return f"{record.id} has {'answered' if record.is_answered else 'passed'} already."
    if record.result and record.result.has_failed:
        return f"{record.id} cannot be accepted: {record.result.reason}"
    return None if record.result and record.result.evidence else f"{record.id} has no result yet."


def answerable(record: Supervisor) -> str | None:
    attention = record.attention
    if attention is None or attention.kind not in ANSWERABLE:
        return f"{record.id} is not asking for a yes or a no."
    return f"{record.id} asks a question. Choose an option, or reply." if attention.kind == "question" else None


def grantable(record: Supervisor) -> str | None:
    return (
        None
        if record.attention and record.attention.grants
        else f"{record.id} asks for nothing that can be allowed for always."
    )


def repliable(record: Supervisor) -> str | None:
    return (
        None
        if record.attention and record.attention.kind in ("question", "budget")
        else f"{record.id} is not asking a question."
    )


def choosable(record: Supervisor) -> str | None:
    return None if record.attention and record.attention.options else f"{record.id} offers no options."


def rewritable(record: Supervisor) -> str | None:
    return "A plain window has no order." if record.order.is_plain_window else None


def deniable(record: Supervisor) -> str | None:
    return None if record.attention and record.attention.kind in FOR_THE_AGENT else answerable(record)


def repairable(record: Supervisor) -> str | None:
    is_spent = record.is_past_repairing or record.repair_rounds >= REPAIR_ROUNDS
    has_faults = record.faults and not is_spent
    if has_faults or (record.attention and record.attention.kind in FOR_THE_AGENT):
        return None
    return "Both repair rounds are spent." if is_spent else f"{record.id} has nothing to repair."


def cancellable(record: Supervisor) -> str | None:
    is_busy = (
        record.state == State.CHECKING
        or record.is_landing
        or (record.activity and (record.is_final or record.state == State.CLOSING))
    )
    return None if is_busy else f"{record.id} is neither being checked nor landing."


def landable(record: Supervisor) -> str | None:
    if not record.workspace.branch:
        return f"{record.id} works in place, so its changes are in your checkout already."
    if record.order.authority == "read-only":
        return f"{record.id} is read-only, so it has nothing to land."
    if record.is_landing:
        return f"{record.id} is landing already."
    is_at_rest = record.state in (State.IDLE, State.UNKNOWN, State.CLOSING) and record.turn == "none"
    return None if record.is_final or is_at_rest else f"{record.id} is still at work."


def commented(record: Supervisor) -> str | None:
    return None if record.comments else f"{record.id} has no comments to send."


def queued(record: Supervisor) -> str | None:
    return None if record.state == State.QUEUED else f"{record.id} is not in the queue."


def asked_together(record: Supervisor) -> str | None:
    is_one_of_several = record.assignment.is_request and record.assignment.group
    return None if is_one_of_several else f"{record.id} was not asked together with others."


def with_workspace(record: Supervisor) -> str | None:
    return (
        None if record.workspace.made or not record.workspace.branch else f"{record.id} has no workspace yet."
    )
