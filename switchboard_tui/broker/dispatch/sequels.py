"""What follows a change in how an order stands: a result is filed, a judge is asked, a race ends, or a review begins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.broker.relay import judging, results
from switchboard_tui.broker.result import review
from switchboard_tui.broker.window import closing
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


def follow(job: Job) -> None:
    record, assignment = job.record, job.record.assignment
    if record.packet and (record.order.packet or record.handoff):
        results.write_result(job)
    judging.consider(job)
    if record.verdict != "PASS" or assignment.lost_to:
        return
    if assignment.is_race:
        _end_race(job)
    if record.order.pattern == "fresh_context_review" and not (
        assignment.is_review_asked or assignment.is_request
    ):
        assignment.is_review_asked = True
        job.note(tr("A review follows. `switchboard wait {id} --for reviewed` waits for it.", id=record.id))
        job.broker.in_background(_review(job))


def _end_race(winner: Job) -> None:
    broker, name = winner.broker, winner.record.id
    for rival in filter(None, map(broker.ledger.records.get, winner.record.assignment.group)):
        if rival.id != name and not rival.assignment.lost_to:
            rival.assignment.lost_to, rival.attention = name, None
            job = broker.job(rival, winner.environment)
            closing.stop(job, tr("{name} won the race", name=name))
            job.save()


async def _review(job: Job) -> None:
    try:
        await review.request_review(job, "", job.environment, may_be_own_vendor=True)
    except Refused as error:
        job.note(tr("Its review could not be started. {error}", error=error))
    job.save()
