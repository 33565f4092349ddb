"""What follows a PASS for other orders: a race ends, or a review begins."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from switchboard_tui.broker import closing, review
from switchboard_tui.core.errors import Refused

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_tasks: set[asyncio.Task[None]] = set()


def follow(job: Job) -> None:
    record, assignment = job.record, job.record.assignment
    if record.verdict != "PASS" or assignment.lost_to:
        return
    if assignment.is_race:
        _end_race(job)
    if record.order.pattern == "fresh_context_review" and not (
        assignment.is_review_asked or assignment.is_request
    ):
        assignment.is_review_asked = True
        job.note(f"A review follows. `switchboard wait {record.id} --for reviewed` waits for it.")
        _tasks.add(task := asyncio.create_task(_review(job)))
        task.add_done_callback(_tasks.discard)


def _end_race(winner: Job) -> None:
    broker, name = winner.broker, winner.record.id
    for rival in filter(None, map(broker.ledger.records.get, winner.record.assignment.group)):
        if rival.id != name and not rival.assignment.lost_to:
            rival.assignment.lost_to, rival.attention = name, None
            job = broker.job(rival, winner.environment)
            closing.stop(job, f"{name} won the race")
            job.save()


async def _review(job: Job) -> None:
    try:
        await review.request_review(job, "", job.environment, may_be_own_vendor=True)
    except Refused as error:
        job.note(f"Its review could not be started. {error}")
    job.save()
