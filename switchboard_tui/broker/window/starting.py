"""Starts an agent: for the first time, for another one-shot turn, or to resume its conversation."""

from __future__ import annotations

import asyncio
import time
import uuid
from functools import partial
from typing import TYPE_CHECKING

from switchboard_tui.agents.catalog import adapter_for
from switchboard_tui.broker.dispatch import continuity, fallback
from switchboard_tui.broker.relay import packing, snapshots
from switchboard_tui.broker.window import command_line, last_words, preparing
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.dispatcher.assignment import Memory
from switchboard_tui.core.dispatcher.turns import is_busy, shares_checkout
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.prompt import follow_up_prompt, is_order_prompt, newest_message, order_prompt
from switchboard_tui.core.supervisor import Message

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

# The agent runs in our emulator, whatever terminal the client was in.
_OUTER_TERMINAL = (
    "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "LC_TERMINAL",
    "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "VTE_VERSION", "WT_SESSION",
)  # fmt: skip


def start(job: Job, trouble: str = "") -> None:
    """`trouble` is why the member's conversation must not be tried."""

    record = job.record

    async def run() -> None:
        if record.assignment.executor == "snapshot":
            await snapshots.take(job)
            return
        if job.pty or record.pid:  # of the agent that had it before
            await job.end_processes()
            job.screen.turn_page()
        await preparing.prepare(job)
        if record.is_direct:
            await _hand_to_person(job)
            return
        if record.handoff and not record.handoff.told:
            await packing.brief_successor(job)
        elif not (record.started_at or record.handoff):
            await continuity.take_up(job, trouble)
        if record.takes_slices and not (record.profile.interactive or job.courier.next_message):
            job.move(
                State.IDLE,
                Kind.STARTED,
                tr("{route} runs when the first slice comes", route=record.order.route),
            )
            return
        await _launch(job)

    job.move(State.PREPARING)
    job.begin(run)


def start_over(job: Job, trouble: str = "") -> None:
    """With the whole order, in a new conversation and the same workspace."""
    record = job.record
    waiting = [message for message in record.messages if message.status == "queued" and not message.is_order]
    is_under_way = record.turn != "none" or record.quota or record.is_final
    unanswered = next(
        (one.text for one in record.messages if one.status == "sending"),
        job.courier.last_prompt if is_under_way and not record.has_succeeded else "",
    )
    is_order = not unanswered or (is_order_prompt(unanswered) and newest_message(unanswered) == unanswered)
    first = Message(text=newest_message(unanswered) if not is_order else record.order.target, is_order=is_order)
    record.messages = [first, *waiting]  # any other message goes along with the order
    job.courier.abandon()
    job.desk.clear()
    job.meter.close_books()
    record.set_aside()
    record.conversation = record.started_at = record.usage = None
    record.result = record.attention = record.quota = None
    record.turn, record.claim, record.question, record.plan = "none", "", "", ""
    record.awaits_verdict, record.assignment.memory = False, Memory()
    job.adapter = adapter_for(record.profile)
    start(job, trouble)


def why_no_resume(job: Job) -> str | None:
    conversation = job.record.conversation
    return (
        job.adapter.why_no_resume(conversation, job.environment) if conversation else tr("it never began one")
    )


def refuse_shared_checkout(job: Job) -> None:
    for other in job.broker.live_jobs:
        if shares_checkout(job.record, other.record) and is_busy(other.record):
            cause = tr(
                "{id} is at work in this checkout, and the work of two could not be told apart.",
                id=other.record.id,
            )
            raise Refused(tr("{cause} Wait for its verdict, or stop it.", cause=cause))


def revive(job: Job) -> None:
    record = job.record
    record.ending = record.ended_at = record.attention = record.exit_code = None
    record.dismissed = False
    job.broker.keeper.hold(record.id, job.environment)


def reopen(job: Job) -> None:
    record = job.record
    revive(job)
    job.was_reopened = True
    if why_no_resume(job):
        for message in record.messages:
            if message.is_order:
                message.status = "queued"
    if record.started_at or record.assignment.member or record.workspace.made:
        start(job)
    else:  # it was stopped in the queue, and goes back there
        record.result = None
        job.move(State.QUEUED)
        job.broker.queue.advance()


def run_again(job: Job) -> None:
    """A one-shot agent takes each message as a new run. Any other is resumed in a new process."""

    async def run() -> None:
        await job.end_processes()
        job.record.turn = "none"
        job.move(State.IDLE)
        await preparing.prepare(job)
        await _launch(job)

    job.begin(run)


async def _hand_to_person(job: Job) -> None:
    record = job.record
    await job.sentry.look()
    record.started_at = time.time()
    job.screen.print(
        tr(
            "This is your own work, in {path}. Verify it when you are done.\n", path=record.workspace.path
        ).encode()
    )
    job.move(State.IDLE, Kind.STARTED, tr("you do it yourself, and verify it when you are done"))


async def _launch(job: Job) -> None:
    try:
        await _run_agent(job)
    except Refused as error:
        if not job.record.assignment.is_auto:
            raise
        job.phase = None  # this one ends here
        fallback.call_failed(job, str(error))


async def _run_agent(job: Job) -> None:
    record, message = job.record, job.courier.next_message
    if message and record.assignment.is_request:  # with nothing to ask, it opens in a window
        record.profile = await asyncio.to_thread(command_line.profile_for_request, record, job.environment)
    profile, job.adapter = record.profile, adapter_for(record.profile)
    no_resume = why_no_resume(job)
    conversation = (
        record.conversation if record.conversation and not no_resume else Conversation(str(uuid.uuid4()))
    )
    if message and message.lacks_order:
        job.courier.add_order(message)
    elif message and message.is_order:
        message.text = order_prompt(record)
    elif message and no_resume and (record.started_at or record.handoff or record.takes_slices):
        message.text = follow_up_prompt(record, message.text)

    build = partial(command_line.build, job.broker.home, record, job.adapter, job.environment)
    command = await asyncio.to_thread(
        build, message.text if message else None, conversation, resume=not no_resume
    )
    await job.sentry.look()  # what has changed up to here is not the agent's doing
    carried = message if command.takes_prompt or not profile.interactive else None
    if carried:
        job.courier.hand_over(carried)
        record.turn, record.turn_began_at = "asked", time.time()
    record.conversation, record.guarded = conversation, False
    job.exit_file.write_text(" " * 4)  # room for its exit code, should the disk fill meanwhile
    if record.started_at and profile.interactive:  # or the last window's error or dialog would be read as new
        job.screen.turn_page()
    last_words.mark_start(job)
    job.move(State.STARTING)
    await job.broker.ledger.flush()
    held = await job.broker.keeper.spawn(
        record.id,
        job.screen.journal.path,
        argv=command.argv,
        cwd=record.workspace.path,
        env=_environment(job) | command.environment,
        size=job.screen.emulator.size,
        exit_file=str(job.exit_file),
    )
    job.open_window(held)

    _log_start(job, no_resume)
    record.started_at = time.time()
    if carried and not command.takes_prompt:
        record.messages.remove(carried)
        job.note(
            tr(
                "The profile's command has no {prompt} or {prompt_file}, so the order is only in $SWITCHBOARD_PROMPT_FILE."
            )
        )
    elif carried and record.profile.has_hooks:
        job.courier.expect_confirmation(carried)
    elif carried:
        job.courier.delivered(carried, tr("it was passed on the command line"))
    if record.order.token_budget and not profile.has_hooks:
        job.note(tr("{route} reports no tokens, so its budget cannot be held.", route=record.order.route))
    job.tracker.window_opened()
    job.baseline.start()


def _log_start(job: Job, no_resume: str | None) -> None:
    record = job.record
    assert record.conversation
    how = ""
    if not no_resume:
        job.log(Kind.RESUMED, tr("conversation {id}", id=record.conversation.id), pid=record.pid)
        return
    if record.started_at:
        how = tr(", in a new conversation because {no_resume}", no_resume=no_resume)
        record.fallbacks += (
            [tr("a new conversation, because {no_resume}", no_resume=no_resume)]
            if record.profile.interactive
            else []
        )
    elif continued := record.assignment.memory.continues:
        how = tr(
            ", and {member} goes on from its conversation in {continued}",
            member=record.assignment.member,
            continued=continued,
        )
    job.log(Kind.STARTED, tr("{route} is running{how}", route=record.order.route, how=how), pid=record.pid)


def _environment(job: Job) -> dict[str, str]:
    inherited = {name: value for name, value in job.marked_environment.items() if name not in _OUTER_TERMINAL}
    ours = {
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "SWITCHBOARD_PROMPT_FILE": str(job.folder / "prompt.md"),
    }
    return inherited | ours | job.record.profile.environment
