"""Sends failed work back to its agent, twice at most for one artifact."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker import processes
from switchboard_tui.broker.result import acceptance
from switchboard_tui.core import claim
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.prompt import repair_prompt
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.core.verdict import Result, failures

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.job import Job

_LOOK_INTERVAL = 0.2  # they are not our children, and no portable event tells of their end
_WAKING = 1.0  # seconds in which an agent goes on by itself once its task has ended


def is_due(job: Job, result: Result) -> bool:
    record, evidence = job.record, result.evidence
    return bool(
        job.broker.settings.auto_repair
        and _is_unclaimed(job)
        and not (record.is_led or record.crossing or record.is_direct)
        and record.order.authority != "read-only"
        and result.verdict == "PARTIAL"
        and evidence
        and failures(evidence)
        and not claim.closing_question(record.claim)
    )


def _is_unclaimed(job: Job) -> bool:
    """The person has not stepped in since the turn ended."""
    return job.record.awaits_verdict and not job.courier.has_pending


async def await_background_tasks(job: Job) -> bool:
    """Those that the turn left running, for up to the order's stall timeout. Returns whether there were any."""
    if not (tasks := await asyncio.to_thread(job.background_tasks)):
        return False
    patience = job.record.order.stall_timeout
    job.show_activity(
        tr("waiting for its background task: {task}", task=one_line(next(iter(tasks.values())), 80)), patience
    )
    deadline = time.monotonic() + patience
    while any(map(processes.is_alive, tasks)) and time.monotonic() < deadline and _is_unclaimed(job):
        await asyncio.sleep(_LOOK_INTERVAL)
    if job.is_running and _is_unclaimed(job):
        await asyncio.sleep(_WAKING)
    return True


def in_chain(broker: Broker, record: Supervisor, stored: list[Supervisor]) -> list[Supervisor]:
    """The others."""
    known = {other.id: other for other in stored} | broker.ledger.records
    return [
        o
        for o in known.values()
        if (o.project, o.chain) == (record.project, record.chain) and o.id != record.id
    ]


async def rounds_spent(broker: Broker, record: Supervisor) -> int:
    """Spend before awaiting anything else, or two orders could take the same round."""
    stored = await broker.ledger.store.chain(record.project, record.chain)
    return max(one.repair_rounds for one in [record, *in_chain(broker, record, stored)])


def send_back(job: Job, result: Result, spent: int) -> None:
    assert result.evidence
    if spent >= REPAIR_ROUNDS:
        exhaust(job, result)
        return
    acceptance.announce(job, result, repair_round=spent + 1)
    spend(job, spent, result.reason)
    job.courier.enqueue(repair_prompt(result.evidence, spent + 1), leads=False)


def spend(job: Job, spent: int, reason: str) -> None:
    record = job.record
    record.repair_rounds = spent + 1
    said = tr("it said “{claim}”; ", claim=one_line(record.claim[-400:], 60)) if record.claim else ""
    job.log(
        Kind.REPAIR,
        tr(
            "{spent} of {repair_rounds}: {said}{reason}",
            spent=spent + 1,
            repair_rounds=REPAIR_ROUNDS,
            said=said,
            reason=reason,
        ),
        round=spent + 1,
        chain=record.chain,
    )


def exhaust(job: Job, result: Result) -> Refused:
    record = job.record
    record.repair_rounds = REPAIR_ROUNDS
    cause = tr("both repair rounds of the chain {chain} are spent", chain=record.chain)
    job.log(Kind.CHAIN_BUDGET_EXCEEDED, cause, chain=record.chain)
    reason = result.reason if result.out_of_repairs else result.reason + tr("; ") + cause
    acceptance.announce(job, structs.replace(result, verdict="BLOCKED", reason=reason, out_of_repairs=True))
    return Refused(
        tr(
            "{CHAIN_BUDGET_EXCEEDED}: {cause}. Rewrite the order, or send a message of your own.",
            CHAIN_BUDGET_EXCEEDED=Kind.CHAIN_BUDGET_EXCEEDED,
            cause=cause,
        )
    )
