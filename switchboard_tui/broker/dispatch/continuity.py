"""Carries a member's conversation on from its last order in the project."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.agents.catalog import adapter_for
from switchboard_tui.core.dispatcher import memory
from switchboard_tui.core.dispatcher.assignment import Memory
from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor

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
        if trouble or last.conversation is None:
            return trouble or tr("{id} never began one", id=last.id)
        if record.assignment.is_request and record.profile.one_shot_command:
            return tr("its one_shot_command cannot continue one")
        return (
            tr("{id} is still at work in it", id=last.id)
            if is_busy(last)
            else adapter.why_no_fork(last.conversation, environment)
        )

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
    found = assignment.memory = await look_back(broker, record, job.environment, trouble)
    if found.why_not:
        summaries = (
            tr("summaries of its last orders") if found.summaries[1:] else tr("a summary of its last order")
        )
        job.note(
            tr(
                "{member} starts a new conversation, because {why_not}. It gets {summaries}.",
                member=assignment.member,
                why_not=found.why_not,
                summaries=summaries,
            )
        )
