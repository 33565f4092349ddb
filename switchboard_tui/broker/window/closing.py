"""Every way out: save the work, end the processes, collect the result, write the archive."""

from __future__ import annotations

import asyncio
import os
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker.result import acceptance, findings
from switchboard_tui.core.attention import Attention, AttentionKind
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN, State
from switchboard_tui.core.report import build_report
from switchboard_tui.core.supervisor import Ending, Saved
from switchboard_tui.core.text import counted
from switchboard_tui.core.verdict import Result
from switchboard_tui.workspace.saving import save_work

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


def close(job: Job, reason: str, *, keep_attention: bool = False) -> None:
    if job.record.state != State.CLOSING:
        finish(job, Ending(State.CLOSED, reason, collect=True, keep_attention=keep_attention))


def stop(job: Job, reason: str, *, keep_attention: bool = False) -> None:
    finish(job, Ending(State.STOPPED, reason, keep_attention=keep_attention))


def fail(
    job: Job,
    reason: str,
    *,
    blocked: bool = False,
    kind: AttentionKind = "failure",
    is_interruption: bool = False,
) -> None:
    record = job.record
    was_at_work = record.turn != "none" or record.awaits_verdict or record.state == State.CHECKING
    if blocked and not record.order.is_plain_window and (record.turn != "none" or record.result is None):
        acceptance.announce(job, Result("BLOCKED", reason))
    record.attention = Attention(kind, reason)
    ending = Ending(State.FAILED, reason.rstrip("."), keep_attention=True)
    if is_interruption:
        ending = structs.replace(ending, interrupted="at work" if was_at_work else "at rest")
    if record.is_final:
        job.note(reason)
    elif record.state == State.CLOSING:  # closing itself went wrong, so trying again would loop
        record.ending = ending
        _archive(job, ending)
    else:
        finish(job, ending)


def settle_stale(job: Job) -> None:
    reason = tr("it was interrupted: its process is gone, as after a restart of the machine")
    job.log(Kind.STALE, reason, pid=job.record.pid)
    fail(job, reason, blocked=True, is_interruption=True)


def close_if_passed(job: Job) -> None:
    record = job.record
    if (
        job.was_reopened
        or not record.has_succeeded
        or record.takes_slices
        or record.state not in (State.IDLE, State.UNKNOWN)
        or job.courier.has_pending
    ):
        return
    if job.is_running and (job.has_typist or job.courier.has_draft()):
        if not record.activity:
            job.show_activity(tr("open while you type in it"))
    else:
        answered = (
            tr("its review went to {reviews}", reviews=record.reviews)
            if record.reviews
            else tr("it has answered")
        )
        close(job, answered if record.is_answered else tr("its verdict is PASS"))


def finish(job: Job, ending: Ending) -> None:
    if not job.record.is_final:
        job.record.ending = ending
        job.move(State.CLOSING)
        job.courier.abandon()
        job.begin(partial(_finish, job, ending))


async def _finish(job: Job, ending: Ending) -> None:
    record = job.record
    job.baseline.interrupt()
    if job.is_running:  # a program may tidy away its own files as it goes
        await save(job)
    job.show_activity(tr("ending its processes"))
    await job.end_processes()
    await job.meter.count()
    with suppress(Refused):
        await job.sentry.look()
    if record.workspace.ready and record.started_at and not record.order.is_plain_window:
        await _settle_result(job, collect=ending.collect)
    await save(job)
    await job.baseline.end()
    if record.reviews:
        await findings.note_if_missing(job)
    _archive(job, ending)


async def _settle_result(job: Job, *, collect: bool) -> None:
    try:
        if await acceptance.is_current(job) and not (job.record.crossing and job.record.verdict == "PASS"):
            job.record.result = job.record.result and structs.replace(job.record.result, stale=False)
            return
    except Refused:
        pass
    if job.record.result:
        job.note(tr("The files changed after a verdict, so that verdict was dropped."))
        job.record.result = None
    if collect and not job.record.planning:
        acceptance.announce(job, await acceptance.collect(job))


async def save(job: Job) -> None:
    record, workspace = job.record, job.record.workspace
    if not (workspace.ready and workspace.in_git):
        return
    job.show_activity(tr("saving the work"))
    try:
        if not os.path.isdir(workspace.path):
            raise Refused(
                tr(
                    "{path} is gone; whatever was committed is on {branch}.",
                    path=workspace.path,
                    branch=workspace.branch,
                )
            )
        record.saved = await job.in_workspace(lambda git: save_work(git, record, agent_is_gone=job.pty is None))
    except (Refused, OSError) as error:
        record.saved = Saved(ref=workspace.branch, error=str(error))
    job.show_activity("")


def write_archive(job: Job) -> None:
    job.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    fresh = job.folder / "report.new"  # so that a full disk leaves the last one whole
    fresh.write_text(
        build_report(job.record, job.broker.settings.zone, time.time(), job.secrets).markdown(), "utf-8"
    )
    fresh.replace(job.folder / "report.md")


def _archive(job: Job, ending: Ending) -> None:
    record = job.record
    if not ending.keep_attention or record.successor:
        record.attention = None
    if record.saved and record.saved.error and not record.attention:
        record.attention = Attention(
            "failure", tr("the work is not saved in git. {error}", error=record.saved.error)
        )
    record.turn, record.ended_at, record.awaits_verdict = "none", time.time(), False
    record.watch.counting = record.watch.leftovers = False
    if record.quota and record.quota.retry_at:  # nothing goes on by itself in a closed window
        record.quota = None
    job.broker.keeper.release(record.id)
    saved = record.saved
    where = (
        tr("; {commits} on {ref}", commits=counted(saved.commits, "unmerged commit"), ref=saved.ref)
        if saved and saved.commits
        else ""
    )
    job.move(ending.state, Kind(ending.state), ending.reason + where, archive=str(job.folder / "report.md"))
    write_archive(job)


def fail_if_workspace_is_gone(job: Job) -> bool:
    record, workspace = job.record, job.record.workspace
    if record.state not in OPEN or not workspace.ready or os.path.isdir(workspace.path):
        return False
    fix = tr("Resuming makes it again from its branch, with only what was committed.")
    job.phase = None if job.phase is asyncio.current_task() else job.phase
    fail(
        job,
        tr(
            "its workspace {path} is gone. {fix}", path=workspace.path, fix=fix * bool(workspace.branch)
        ).rstrip(),
        blocked=True,
    )
    return True
