"""What the person can do to one supervisor."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.agents.catalog import profiles
from switchboard_tui.broker import acceptance, closing, outages, starting
from switchboard_tui.broker.job import Job
from switchboard_tui.config import load_project_settings
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.lifecycle import REPORTED, State
from switchboard_tui.core.order import MAX_ORDER_BYTES
from switchboard_tui.core.text import one_line, plain

if TYPE_CHECKING:
    pass


_AFTER_INTERRUPTION = f"A restart interrupted you. {outages.GO_ON}"


def checked_text(text: str) -> str:
    if len(text.encode()) > MAX_ORDER_BYTES:
        fix = "Put it in a file and name that file."
        raise BadInput(Problem("text", f"it is longer than {MAX_ORDER_BYTES:,} bytes. {fix}"))
    if not (text := plain(text).strip()):
        raise BadInput(Problem("text", "it is empty. Write the message."))
    return text


async def send(job: Job, text: str, *, leads: bool | None = True, slice: int = 0) -> None:
    text = checked_text(text)
    if job.record.assignment.executor == "snapshot":
        raise Refused(f"{job.record.id} only reads a conversation, so no agent could take a message.")
    if job.record.is_direct:
        raise Refused(
            f"{job.record.id} is your own work. `switchboard resend {job.record.id}` gives it to an agent."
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
    record, text = job.record, f"Correction: {checked_text(text)}"
    if record.crossing and record.crossing.paused:
        raise Refused(
            f"{record.id} is paused at a crossed line. Allow or revert that first: see `switchboard inbox`."
        )
    record.corrections += 1
    job.log(Kind.CORRECTED, one_line(text.removeprefix("Correction: "), 400), number=record.corrections)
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
            f"The chain {record.chain} has no repair round left. Rewrite the order, or send a message of your own."
        )
    if record.state == State.QUEUED:
        job.broker.queue.start_anyway(job)
    elif record.attention and record.attention.kind in ("login", "quota") and not record.order.is_plain_window:
        if record.is_final or not record.quota:
            await send(job, outages.GO_ON, leads=None)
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
            instead = (
                f"`switchboard send {record.id} TEXT` starts a new one in the same workspace, with the order."
            )
            raise Refused(f"The conversation of {record.id} cannot be resumed: {why}. {instead}")
        if must_go_on and not (record.is_direct or record.messages):
            job.courier.enqueue(_AFTER_INTERRUPTION, leads=None)
        starting.reopen(job)
    elif failed:
        for message in failed:
            message.status = "queued"
        if record.attention and record.attention.kind == "delivery":
            record.attention = None
        job.save()
    else:
        raise Refused(
            f"{record.id} is {record.state}, so there is nothing to resume. Send it a message instead."
        )


async def verify(job: Job) -> None:
    record = job.record
    if record.is_direct and record.state == State.PREPARING:
        await job.rest()
    if not (record.workspace.ready and record.started_at):
        raise Refused(f"{record.id} has not started, so there is nothing to check. Wait for it, or resume it.")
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
        raise Refused(f"{record.id} is still running, and is checked when it exits. Close it to check it now.")
    elif (
        record.state in (State.UNKNOWN, State.IDLE)
        and record.turn != "none"
        and not record.order.is_plain_window
    ):
        job.tracker.end_turn()
    elif record.state in REPORTED:
        acceptance.check(job)
    elif record.state != State.CHECKING:
        raise Refused(f"{record.id} is {record.state}. Try again once it is running.")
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
        raise Refused(f"{record.id} is {record.state}, and is neither being checked nor landing.")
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
    closing.close(job, "closed by you")
    await job.rest()


async def stop(job: Job) -> None:
    if job.record.is_final and job.phase:
        job.phase.cancel()
    closing.stop(job, "stopped by you")
    await job.rest()


def dismiss(job: Job) -> None:
    record = job.record
    if not record.is_final:
        raise Refused(f"{record.id} is {record.state}. Close or stop it first.")
    if record.is_landing:
        raise Refused(f"{record.id} is landing. Wait for that, or cancel it.")
    if not record.dismissed:
        record.dismissed, record.attention = True, None
        job.log(Kind.DISMISSED, "taken off the list; its branch and archive stay")


def _reread_settings(job: Job) -> None:
    """The order is frozen, but a mended profile or set-up command should count."""
    record = job.record
    record.profile = profiles(job.broker.settings).get(record.order.route, record.profile)
    job.adapter.profile = record.profile
    if not record.workspace.ready:
        record.workspace.setup = load_project_settings(Path(record.project)).setup
