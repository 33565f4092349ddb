"""Carries a member's conversation on from its last order in the project."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.agents.catalog import adapter_for
from switchboard_tui.broker import closing
from switchboard_tui.core.dispatcher import memory
from switchboard_tui.core.dispatcher.assignment import Memory
from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.job import Job


async def look_back(
    broker: Broker, record: Supervisor, environment: dict[str, str], trouble: str = ""
) -> Memory:
    """It changes nothing. `trouble` is what is known already to stand in the way."""
    if not record.assignment.member or record.order.fresh:
        return Memory()
    stored = await broker.ledger.store.latest_of(record.assignment.member, record.project, memory.HISTORY)
    history = [broker.ledger.records.get(one.id, one) for one in stored]
    adapter = adapter_for(record.profile)

    def obstacle(last: Supervisor) -> str | None:
        job = broker.jobs.get(last.id)
        if trouble or last.conversation is None:
            return trouble or f"{last.id} never began one"
        if is_busy(last) or (job and job.has_typist and not (adapter.forks or last.is_final)):
            return f"{last.id} is still using its conversation"
        return adapter.why_no_resume(last.conversation, environment)

    history.sort(key=lambda one: -one.assignment.assigned_at)
    return memory.recall(record, history, broker.settings.max_context, obstacle)


async def take_up(job: Job, trouble: str = "") -> None:
    broker, record, assignment = job.broker, job.record, job.record.assignment
    for other in [
        other for other in broker.live_jobs if other.record.assignment.member == assignment.member != ""
    ]:
        if (
            other is not job and other.record.state == State.CLOSING
        ):  # its transcript and its summary are not whole yet
            await other.rest()
    found = await look_back(broker, record, job.environment, trouble)
    if (last := broker.jobs.get(found.continues)) and not job.adapter.forks:
        # One conversation cannot be open in two windows.
        closing.close(last, f"{assignment.member} has gone on to {record.id}", keep_attention=True)
        await last.rest()
    assignment.memory = found
    if found.why_not:
        summaries = f"summaries of its last {counted(len(found.summaries), 'order')}"
        job.note(
            f"{assignment.member} starts a new conversation, because {found.why_not}. It gets {summaries}."
        )


def sharer(job: Job) -> Supervisor | None:
    """The latest other order in this very conversation, as happens with an agent that cannot fork one."""
    record = job.record
    same = (
        other
        for other in job.broker.ledger.records.values()
        if other.conversation and record.conversation and other.conversation.id == record.conversation.id
    )
    return max(
        (other for other in same if other is not record), key=lambda one: one.started_at or 0, default=None
    )
