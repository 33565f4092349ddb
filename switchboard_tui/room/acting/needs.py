"""What an action needs of the selected supervisor. Each returns why it cannot be done now."""

from __future__ import annotations

from switchboard_tui.core.attention import ANSWERABLE, FOR_THE_AGENT, YES_OR_NO, option_for
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.supervisor import Supervisor


def anything(record: Supervisor) -> str | None:
    return None


def live(record: Supervisor) -> str | None:
    return tr("{id} is {state}.", id=record.id, state=tr(record.state)) if record.is_final else None


def resumable(record: Supervisor) -> str | None:
    if record.managed and record.managed.approval and record.state == State.QUEUED:
        return tr("{id} waits for your approval.", id=record.id)
    has_failed_message = any(message.status == "failed" for message in record.messages)
    lacks_quota = record.attention and record.attention.kind == "quota" and not record.order.is_plain_window
    if record.is_final or record.state in (State.QUEUED, State.CLOSING) or has_failed_message or lacks_quota:
        return None
    return tr("{id} is {state}, so there is nothing to resume.", id=record.id, state=tr(record.state))


def acceptable(record: Supervisor) -> str | None:
    if record.has_succeeded:
        return tr(
            "{id} has {outcome} already.",
            id=record.id,
            outcome=tr("answered") if record.is_answered else tr("passed"),
        )
    if record.result and record.result.has_failed:
        return tr("{id} cannot be accepted: {reason}", id=record.id, reason=record.result.reason)
    return None if record.result and record.result.evidence else tr("{id} has no result yet.", id=record.id)


def answerable(record: Supervisor, *, approve: bool = True) -> str | None:
    attention = record.attention
    if attention is None or attention.kind not in ANSWERABLE:
        return tr("{id} is not asking for a yes or a no.", id=record.id)
    is_menu = attention.kind == "dialog" and attention.options and not record.profile.buttons
    if is_menu and option_for(attention.options, approve=approve) is None:
        return tr("{id} shows a menu. Choose an option by its number.", id=record.id)
    return (
        tr("{id} asks a question. Choose an option, or reply.", id=record.id)
        if attention.kind == "question" and attention.options != YES_OR_NO
        else None
    )


def grantable(record: Supervisor) -> str | None:
    return (
        None
        if record.attention and record.attention.grants
        else tr("{id} asks for nothing that can be allowed for always.", id=record.id)
    )


def repliable(record: Supervisor) -> str | None:
    return (
        None
        if record.attention and record.attention.kind in ("question", "budget")
        else tr("{id} is not asking a question.", id=record.id)
    )


def choosable(record: Supervisor) -> str | None:
    return (
        None if record.attention and record.attention.options else tr("{id} offers no options.", id=record.id)
    )


def rewritable(record: Supervisor) -> str | None:
    return tr("A plain window has no order.") if record.order.is_plain_window else None


def deniable(record: Supervisor) -> str | None:
    return (
        None
        if record.attention and record.attention.kind in FOR_THE_AGENT
        else answerable(record, approve=False)
    )


def repairable(record: Supervisor) -> str | None:
    is_spent = record.is_past_repairing or record.repair_rounds >= REPAIR_ROUNDS
    has_faults = record.faults and not is_spent
    if has_faults or (record.attention and record.attention.kind in FOR_THE_AGENT):
        return None
    return tr("Both repair rounds are spent.") if is_spent else tr("{id} has nothing to repair.", id=record.id)


def cancellable(record: Supervisor) -> str | None:
    is_busy = (
        record.state == State.CHECKING
        or record.is_landing
        or (record.activity and (record.is_final or record.state == State.CLOSING))
    )
    return None if is_busy else tr("{id} is neither being checked nor landing.", id=record.id)


def landable(record: Supervisor) -> str | None:
    if not record.workspace.branch:
        return tr("{id} works in place, so its changes are in your checkout already.", id=record.id)
    if record.order.authority == "read-only":
        return tr("{id} is read-only, so it has nothing to land.", id=record.id)
    if record.is_landing:
        return tr("{id} is landing already.", id=record.id)
    is_at_rest = record.state in (State.IDLE, State.UNKNOWN, State.CLOSING) and record.turn == "none"
    return None if record.is_final or is_at_rest else tr("{id} is still at work.", id=record.id)


def commented(record: Supervisor) -> str | None:
    return None if record.comments else tr("{id} has no comments to send.", id=record.id)


def queued(record: Supervisor) -> str | None:
    return None if record.state == State.QUEUED else tr("{id} is not in the queue.", id=record.id)


def asked_together(record: Supervisor) -> str | None:
    is_one_of_several = record.assignment.is_request and record.assignment.group
    return None if is_one_of_several else tr("{id} was not asked together with others.", id=record.id)


def with_workspace(record: Supervisor) -> str | None:
    return (
        None
        if record.workspace.made or not record.workspace.branch
        else tr("{id} has no workspace yet.", id=record.id)
    )
