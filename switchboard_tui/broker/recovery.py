"""Takes up every live supervisor where the last broker left it."""

from __future__ import annotations

import asyncio
import os

from msgspec import structs

from switchboard_tui.broker import processes
from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.result.trial import clear_away
from switchboard_tui.broker.window import closing, starting
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN, State


async def recover(broker: Broker) -> None:
    live = {name: record for name, record in broker.ledger.records.items() if not record.is_final}
    for folder in broker.home.trials.glob("*"):
        await asyncio.to_thread(clear_away, folder, os.environ)
    for record in [record for record in broker.ledger.records.values() if record.is_landing]:
        record.is_landing, record.activity = False, ""
        if not record.is_landed:
            record.attention = Attention("failure", tr("the broker ended before it had landed. Land it again."))
        broker.ledger.write(record)
    await broker.ledger.load_kin(live)
    for name in broker.keeper.held.keys() - live.keys():
        broker.keeper.release(name)
    for name, record in live.items():
        environment = broker.keeper.held.get(name, {}).get("environment") or dict(os.environ)
        broker.jobs[name] = Job(broker, record, environment)
        if record.state in (State.PREPARING, State.CHECKING, State.CLOSING):  # a command of ours may still run
            marker = processes.SUPERVISOR_MARKER if record.state == State.PREPARING else processes.CHECK_MARKER
            await asyncio.to_thread(processes.end, marker, record.token, None, broker.own_pids)
    for job in list(broker.jobs.values()):
        _take_up(job)


def _take_up(job: Job) -> None:
    record = job.record
    held = job.broker.keeper.held.get(record.id)
    if held and held["fds"]:
        job.open_window(held)
        if record.state != State.PREPARING:  # then the window is that of a route that has failed
            if not record.started_at:  # the last broker ended between the spawn and its event
                job.log(
                    Kind.STARTED,
                    tr("{route} is running{how}", route=record.order.route, how=""),
                    pid=record.pid,
                )
            record.started_at = record.started_at or record.turn_began_at or record.created_at

    if record.state == State.CLOSING:
        assert record.ending
        # Checks need the environment that went with the keeper.
        closing.finish(job, record.ending if held else structs.replace(record.ending, collect=False))
    elif record.state == State.IDLE and not record.profile.interactive and not job.pty:
        job.save()  # between runs it has no process to lose
    elif record.state == State.QUEUED:
        record.assignment.lacks_environment = held is None
        job.save()
    elif held is None:
        closing.settle_stale(job)
    elif record.state == State.PREPARING or (record.state == State.STARTING and not job.pty):
        _start_over(job)
    elif record.is_direct:  # whose checks were running
        acceptance.check(job)
    elif not job.pty:
        closing.settle_stale(job)
    else:
        _rejoin(job)


def _start_over(job: Job) -> None:
    """Nothing was spawned, so nothing was sent."""
    record = job.record
    for message in record.messages:
        if message.status == "sending":
            message.status = "queued"
    if not record.started_at:
        record.conversation = None
    record.turn = "none"
    starting.start(job)


def _rejoin(job: Job) -> None:
    record = job.record
    for message in [message for message in record.messages if message.status == "sending"]:
        if record.profile.has_hooks:  # its hook waits for us
            job.courier.expect_confirmation(message)
        elif record.state == State.STARTING:
            job.courier.delivered(message, tr("it was passed on the command line"))
        else:
            job.courier.failed(
                message, tr("the broker restarted as it was being typed, and nothing is sent twice")
            )
    was_checking = record.state == State.CHECKING
    if was_checking:
        job.move(State.IDLE)
    if not record.profile.interactive and record.turn == "none" and job.pty:
        job.pty.running = False  # that exit is already on record
    else:
        job.tracker.catch_up()
    if was_checking and record.state in OPEN - {State.CHECKING} and record.turn == "none":
        acceptance.check(job)
    job.save()
