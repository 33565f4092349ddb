"""What the person can do to one supervisor."""

from __future__ import annotations

from pathlib import Path

from msgspec import structs

from switchboard_tui.agents.catalog import profiles
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.window import closing, outages, starting
from switchboard_tui.config import load_project_settings
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import REPORTED, State
from switchboard_tui.core.order import MAX_ORDER_BYTES
from switchboard_tui.core.text import one_line, plain


def checked_text(text: str) -> str:
    if len(text.encode()) > MAX_ORDER_BYTES:
        fix = tr("Put it in a file and name that file.")
        raise BadInput(
            Problem(
                "text",
                tr(
                    "it is longer than {max_order_bytes:,} bytes. {fix}",
                    max_order_bytes=MAX_ORDER_BYTES,
                    fix=fix,
                ),
            )
        )
    if not (text := plain(text).strip()):
        raise BadInput(Problem("text", tr("it is empty. Write the message.")))
    return text


async def send(job: Job, text: str, *, leads: bool | None = True, slice: int = 0) -> None:
    text = checked_text(text)
    if job.record.assignment.executor == "snapshot":
        raise Refused(tr("{id} only reads a conversation, so no agent could take a message.", id=job.record.id))
    if job.record.is_direct:
        raise Refused(
            tr("{id} is your own work. `switchboard resend {id}` gives it to an agent.", id=job.record.id)
        )
    if job.record.state == State.CLOSING or job.record.is_final:
        await job.rest()
    if job.record.is_final:
        starting.refuse_shared_checkout(job)
        _reread_settings(job)
    job.courier.enqueue(text, leads=leads, slice=slice)
    if job.record.is_final:
        starting.reopen(job)


async def correct(job: Job, text: str, *, is_hard: bool = False, slice: int = 0) -> None:
    """Interrupts the turn, and puts the person's words first."""
    record, text = job.record, tr("Correction: {text}", text=checked_text(text))
    if record.crossing and record.crossing.paused:
        raise Refused(
            tr(
                "{id} is paused at a crossed line. Allow or revert that first: see `switchboard inbox`.",
                id=record.id,
            )
        )
    record.corrections += 1
    job.log(Kind.CORRECTED, one_line(text.removeprefix(tr("Correction: ")), 400), number=record.corrections)
    if not (job.is_running and record.turn == "running"):
        await send(job, text, slice=slice)
    elif is_hard or not record.profile.interactive:
        job.courier.enqueue(text, first=True, leads=True, slice=slice)
        starting.run_again(job)
    else:
        await job.courier.interrupt()
        job.courier.enqueue(text, first=True, leads=True, slice=slice)


async def resume(job: Job) -> None:
    record = job.record
    if record.state == State.CLOSING or record.is_final:
        await job.rest()
    failed = [message for message in record.messages if message.status == "failed"]
    if record.is_past_repairing and not record.started_at:
        raise Refused(
            tr(
                "The chain {chain} has no repair round left. Rewrite the order, or send a message of your own.",
                chain=record.chain,
            )
        )
    if record.state == State.QUEUED:
        job.broker.queue.start_anyway(job)
    elif record.attention and record.attention.kind in ("login", "quota") and not record.order.is_plain_window:
        if record.is_final or not record.quota:
            await send(job, tr(outages.GO_ON), leads=None)
        else:
            outages.go_on(job)
    elif record.is_final:
        starting.refuse_shared_checkout(job)
        _reread_settings(job)
        must_go_on = (
            record.ending and record.ending.interrupted == "at work" and not record.order.is_plain_window
        )
        if (
            not record.is_direct
            and (why := starting.why_no_resume(job))
            and record.started_at
            and not any(m.is_order for m in record.messages)
            and not (must_go_on and not record.profile.interactive)  # which always runs anew
        ):
            instead = tr(
                "`switchboard send {id} TEXT` starts a new one in the same workspace, with the order.",
                id=record.id,
            )
            raise Refused(
                tr(
                    "The conversation of {id} cannot be resumed: {why}. {instead}",
                    id=record.id,
                    why=why,
                    instead=instead,
                )
            )
        if must_go_on and not (record.is_direct or record.messages):
            job.courier.enqueue(tr("A restart interrupted you. {go_on}", go_on=tr(outages.GO_ON)), leads=None)
        starting.reopen(job)
    elif failed:
        for message in failed:
            message.status = "queued"
        if record.attention and record.attention.kind == "delivery":
            record.attention = None
        job.save()
    else:
        raise Refused(
            tr(
                "{id} is {state}, so there is nothing to resume. Send it a message instead.",
                id=record.id,
                state=tr(record.state),
            )
        )


async def verify(job: Job) -> None:
    record = job.record
    if record.is_direct and record.state == State.PREPARING:
        await job.rest()
    if not (record.workspace.ready and record.started_at):
        raise Refused(
            tr("{id} has not started, so there is nothing to check. Wait for it, or resume it.", id=record.id)
        )
    if record.state == State.CLOSING or record.is_final:
        await job.rest()
    if record.crossing and record.crossing.paused:
        return  # its verdict is BLOCKED until the person decides
    if record.is_final:

        async def recheck() -> None:
            acceptance.announce(job, await acceptance.collect(job))
            await closing.save(job)
            closing.write_archive(job)
            job.save()

        job.begin(recheck)
    elif record.state in REPORTED and job.is_running and not record.profile.interactive:
        raise Refused(
            tr("{id} is still running, and is checked when it exits. Close it to check it now.", id=record.id)
        )
    elif (
        record.state in (State.UNKNOWN, State.IDLE)
        and record.turn != "none"
        and not record.order.is_plain_window
    ):
        job.tracker.end_turn()
    elif record.state in REPORTED:
        acceptance.check(job)
    elif record.state != State.CHECKING:
        raise Refused(
            tr("{id} is {state}. Try again once it is running.", id=record.id, state=tr(record.state))
        )
    await job.rest()


async def cancel(job: Job) -> None:
    record = job.record
    if record.state == State.CHECKING:
        acceptance.cancel(job)
    elif record.state == State.CLOSING and record.ending and record.ending.collect:
        closing.finish(job, structs.replace(record.ending, collect=False))
    elif record.is_final and job.phase:
        job.phase.cancel()
    else:
        raise Refused(
            tr(
                "{id} is {state}, and is neither being checked nor landing.",
                id=record.id,
                state=tr(record.state),
            )
        )
    await job.rest()


async def accept(job: Job) -> None:
    await job.rest()
    await acceptance.accept(job)
    if job.record.is_final:
        closing.write_archive(job)
    closing.close_if_passed(job)
    await job.rest()


async def close(job: Job) -> None:
    if job.record.state == State.CHECKING:
        job.record.awaits_verdict = False  # no repair follows
        await job.rest()
    closing.close(job, tr("closed by you"))
    await job.rest()


async def stop(job: Job) -> None:
    if job.record.is_final and job.phase:
        job.phase.cancel()
    closing.stop(job, tr("stopped by you"))
    await job.rest()


def dismiss(job: Job) -> None:
    record = job.record
    if not record.is_final:
        raise Refused(tr("{id} is {state}. Close or stop it first.", id=record.id, state=tr(record.state)))
    if record.is_landing:
        raise Refused(tr("{id} is landing. Wait for that, or cancel it.", id=record.id))
    if not record.dismissed:
        record.dismissed, record.attention = True, None
        for other in job.broker.ledger.listed(record.project):
            if other.overlaps.pop(record.id, None):
                job.broker.ledger.write(other)
        job.log(Kind.DISMISSED, tr("taken off the list; its branch and archive stay"))


def _reread_settings(job: Job) -> None:
    """The order is frozen, but a mended profile or set-up command should count."""
    record = job.record
    record.profile = profiles(job.broker.settings).get(record.order.route, record.profile)
    job.adapter.profile = record.profile
    if not record.workspace.ready:
        record.workspace.setup = load_project_settings(Path(record.project)).setup
