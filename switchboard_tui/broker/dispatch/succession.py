"""Gives an order what it stands on: the work and the summaries of the orders that it waited for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from switchboard_tui.broker.window import closing
from switchboard_tui.core.dispatcher.memory import briefing_on
from switchboard_tui.core.dispatcher.turns import is_busy, is_through, overlap_of, shares_checkout, standing_for
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed
from switchboard_tui.workspace.stacking import Layer

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


async def take_checkout(job: Job) -> None:
    """An in-place order that has its verdict gives the checkout up, so that its diff stays its own."""
    for other in job.broker.live_jobs:
        if shares_checkout(job.record, other.record) and other.record.workspace.ready:
            closing.close(
                other, tr("{id} takes its turn in the checkout", id=job.record.id), keep_attention=True
            )
            await other.rest()


async def gather(job: Job) -> list[Layer]:
    """The layers come oldest first. It waits until their work is saved."""
    broker, record, records = job.broker, job.record, job.broker.ledger.records
    await broker.ledger.load_kin(record.order.after)
    named = [standing_for(name, records) for name in record.order.after]
    needed = [one for one in named if one.result and not is_busy(one)]
    if early := [one.id for one in named if not is_through(one)]:
        without = [one.id for one in named if one not in needed]
        lacks = tr(" It lacks the work of {without}.", without=listed(without)) if without else ""
        job.note(tr("You started it before {early} had passed.{lacks}", early=listed(early), lacks=lacks))
    rivals = [one for one in records.values() if _took_turns(record, one)]
    await broker.ledger.load_kin(one.id for one in rivals)
    results = {one.id: one.result for one in (*needed, *rivals)}
    for earlier in [broker.job(records[name], job.environment) for name in results]:
        await earlier.rest()
        if not earlier.record.is_final:
            await closing.save(earlier)
    # As they were judged, even if the person has sent one back to work meanwhile.
    needed, rivals = ([replace(one, result=results[one.id]) for one in some] for some in (needed, rivals))
    told = briefing_on([*{one.id: one for one in (*rivals, *needed)}.values()])
    if not record.assignment.resent_from or told:
        record.assignment.briefing = told

    layers: dict[str, Layer] = {}
    for one, is_needed in [*((one, True) for one in needed), *((one, False) for one in rivals)]:
        under = [records[name] for name in one.assignment.stands_on or () if is_through(records[name])]
        for other in [*map(replace, under), one]:
            if _has_changes(other):
                layers.setdefault(other.id, Layer(other, is_needed))
    return [*layers.values()] if record.workspace.branch else []


def _took_turns(record: Supervisor, other: Supervisor) -> bool:
    """It has passed on the same paths since this order was sent. The same target is another try at the same thing."""
    since = record.assignment.first_sent_at or record.created_at
    return bool(
        is_through(other)
        and (other.ended_at or since) >= since
        and (other.landed or not other.dismissed)
        and other.workspace.base_name == record.workspace.base_name
        and other.order.target != record.order.target
        and overlap_of(record, other)
    )


def _has_changes(record: Supervisor) -> bool:
    evidence = record.result and record.result.evidence
    return bool(evidence and evidence.tree and evidence.changed)
