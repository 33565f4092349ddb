"""From the end of a turn to its verdict, and what follows from that."""

from __future__ import annotations

import asyncio
import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker.dispatch import fallback
from switchboard_tui.broker.result import findings, repair
from switchboard_tui.broker.result.evidence import current_tree, gather
from switchboard_tui.broker.window import closing
from switchboard_tui.core import claim
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.text import one_line
from switchboard_tui.core.verdict import Result, failures, judge

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


_LEAST_FREE = 1_000_000  # bytes


def check(job: Job) -> None:
    job.move(State.CHECKING)
    job.begin(lambda: _check(job))


async def _check(job: Job) -> None:
    record = job.record
    if closing.fail_if_workspace_is_gone(job):
        return
    if record.assignment.is_request and record.awaits_verdict and not record.claim:
        job.phase = None  # this one ends here
        fallback.call_failed(job, tr("it gave no answer"))
        return
    result = await collect(job)
    while result.verdict != "PASS" and _is_disk_full(job):  # which is no fault of the work
        job.show_activity(tr("the disk is full: its checks wait until you free some space"))
        while _is_disk_full(job):
            await asyncio.sleep(1)  # no event tells of free space
        result = await collect(job)
    if repair.is_due(job, result) and await repair.await_background_tasks(job):
        result = await collect(job)
    if record.reviews and record.awaits_verdict and result.verdict != "BLOCKED":
        await findings.deliver(job)
    spent = await repair.rounds_spent(job.broker, record) if repair.is_due(job, result) else None
    job.move(job.tracker.state)
    if spent is not None and repair.is_due(job, result):
        repair.send_back(job, result, spent)
    else:
        question = (
            record.awaits_verdict and result.verdict in (None, "PARTIAL") and not record.assignment.is_request
        )
        announce(job, result)
        if question and not job.courier.has_pending:
            _ask(job)
    job.phase = None
    closing.close_if_passed(job)
    job.baseline.start()


def _is_disk_full(job: Job) -> bool:
    with suppress(OSError):
        return any(
            shutil.disk_usage(path).free < _LEAST_FREE
            for path in (job.record.workspace.path, job.record.project)
        )
    return False


def _ask(job: Job) -> None:
    if question := claim.closing_question(job.record.claim):
        job.record.question = question
        job.log(Kind.QUESTION, question)


def abandon(job: Job) -> None:
    """The agent took up work again, so the files are moving."""
    if job.phase:
        job.phase.cancel()


def cancel(job: Job) -> None:
    abandon(job)
    job.move(job.tracker.state)
    announce(job, Result("PARTIAL", tr("you cancelled its checks")))


def announce(job: Job, result: Result, *, repair_round: int | None = None) -> None:
    record = job.record
    record.result, record.awaits_verdict, job.was_reopened = result, False, False
    if record.attention is None or record.attention.kind in ("verdict", "error"):
        record.attention = None if repair_round else result.attention
    if result.evidence:
        record.failed_checks = tuple(run for run in result.evidence.checks if not run.passed)
    if result.verdict == "PASS":
        record.drop_question()
    sent = tr("; repair {repair_round} follows", repair_round=repair_round) if repair_round else ""
    job.log(
        Kind.VERDICT,
        f"{result.label}: {result.reason}{sent}",
        verdict=result.verdict,
        tree=result.evidence and result.evidence.tree,
        claim=record.claim,
        repair=repair_round,
    )


async def is_current(job: Job) -> bool:
    """Whether the verdict is about the files as they are now."""
    result = job.record.result
    return result is not None and (result.evidence is None or result.evidence.tree == await current_tree(job))


async def collect(job: Job) -> Result:
    try:
        evidence = await gather(job)
        await job.meter.count()
        if (crossing := job.record.crossing) and crossing.certain:
            return Result("BLOCKED", crossing.summary, evidence)
        if obstacle := claim.obstacle(job.record.claim):
            return Result(
                "BLOCKED", tr("the agent says that it is blocked: {obstacle}", obstacle=obstacle), evidence
            )
        result = judge(job.record.order, evidence)
        if (
            result.verdict is None
            and job.record.assignment.is_request
            and job.record.claim
            and job.record.turn == "none"
        ):
            return Result(None, one_line(job.record.claim), evidence, is_answer=True)
        return result
    except Refused as error:
        return Result("BLOCKED", tr("the result cannot be checked. {error}", error=error))
    finally:
        job.show_activity("")


async def accept(job: Job) -> None:
    """The person's sign-off stands for what no command can show. It never outweighs a failed check."""
    record = job.record
    if record.crossing:
        raise Refused(
            tr(
                "{summary}. First run `switchboard approve {id}` to allow that, or `deny` to revert it.",
                summary=record.crossing.summary,
                id=record.id,
            )
        )
    if not (record.result and (evidence := record.result.evidence)):
        raise Refused(tr("{id} has no result to accept. Run `switchboard verify {id}` first.", id=record.id))
    if not await is_current(job):
        raise Refused(
            tr(
                "The files have changed since the checks ran. Run `switchboard verify {id}` again.",
                id=record.id,
            )
        )
    if found := failures(evidence):
        raise Refused(
            tr(
                "{id} cannot be accepted while this fails: {found}. Send the agent a message.",
                id=record.id,
                found=found[0],
            )
        )
    announce(job, judge(record.order, structs.replace(evidence, confirmed=True)))
