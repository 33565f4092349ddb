"""One timer for each supervisor, set to the very second that is shown to the person."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.window import closing, outages
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.clock import span, time_of_day
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN, State
from switchboard_tui.core.secrets import redact
from switchboard_tui.core.verdict import Result
from switchboard_tui.workspace.project import last_change

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_CPU_WINDOW = 10.0  # seconds before a check over which the agent's children are watched
_OVERSLEPT = 3.0  # seconds by which a timer is late only if the whole broker stood still
_LAST_LINES = 12
_BUSY_SHARE = 0.04  # of a core. A loop that only sleeps and prints stays well under it.


class Watchdog:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._progress_at = self._resting_since = time.monotonic()
        self._checked_at = self._rings_at = 0.0
        self._step_ends_at: float | None = None
        self._tools: dict[str, float] = {}
        self._due: tuple[int, Callable[[], None]] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._inspection: asyncio.Task[None] | None = None
        self._skew = time.time() - time.monotonic()
        if job.record.closes_at:
            self._resting_since = job.record.closes_at - self._skew - job.broker.settings.idle_timeout
        self._turn_began_at = (job.record.turn_began_at or time.time()) - self._skew

    @property
    def _is_stalled(self) -> bool:
        return self._job.record.attention is not None and self._job.record.attention.kind == "stall"

    @property
    def _expects_progress(self) -> bool:
        record = self._job.record
        owes_work = record.turn != "none" or any(m.is_order and m.status == "queued" for m in record.messages)
        return record.state in (State.STARTING, State.WORKING) or (
            record.state in (State.IDLE, State.UNKNOWN) and owes_work
        )

    def progressed(self, at: float | None = None) -> None:
        at = at or time.monotonic()
        if at <= self._progress_at:
            return
        self._progress_at = at
        if self._job.record.state == State.UNKNOWN:
            self._resting_since = at
        if self._is_stalled:
            self._job.record.attention = None
            self._job.log(Kind.STALL_CLEARED, tr("it is making progress again"))
        self._show()

    def person_is_here(self) -> None:
        self._resting_since = time.monotonic()
        self._show()

    def state_changed(self) -> None:
        self._progress_at = self._resting_since = time.monotonic()
        self._step_ends_at = None
        if self._job.record.turn != "running":
            self._tools.clear()

    def turn_began(self) -> None:
        self._turn_began_at = time.monotonic()

    def tool_started(self, tool_id: str, timeout: float) -> None:
        self._tools[tool_id] = timeout
        self.progressed()

    def tool_ended(self, tool_id: str) -> None:
        self._tools.pop(tool_id, None)
        self.progressed()

    def limit_step(self, time_limit: float | None) -> None:
        """A set-up or check command, which has a time limit of its own."""
        self._step_ends_at = time_limit and time.monotonic() + time_limit
        self.rearm()

    def follow_clock(self) -> None:
        """After a sleep or a change of the clock, the same deadline has another wall time."""
        if abs((skew := time.time() - time.monotonic()) - self._skew) > 0.25:
            self._skew, self._due = skew, None
            self._show()

    def rearm(self) -> bool:
        """Returns whether a time on show changed."""
        record, settings = self._job.record, self._job.broker.settings
        deadlines: list[tuple[float, Callable[[], None]]] = []
        closes_at = None
        if record.state in OPEN - {State.CHECKING}:
            if self._expects_progress:
                patience = max([record.order.stall_timeout, *self._tools.values()])
                deadlines.append((max(self._progress_at, self._checked_at) + patience, self._inspect))
            if record.quota and record.quota.retry_at:  # a time of day, however long the machine sleeps
                deadlines.append((record.quota.retry_at - self._skew, self._go_on))
            elif self._is_stalled or not self._expects_progress:
                closes_at = self._resting_since + settings.idle_timeout
                deadlines.append((closes_at, self._close))
            if record.order.run_timeout and record.turn != "none":
                began = (
                    self._turn_began_at
                    if record.turn == "running"
                    else (record.turn_began_at or 0) - self._skew
                )
                deadlines.append((began + record.order.run_timeout, self._time_out))
        due = min(
            ((self._second(at), action) for at, action in deadlines), key=lambda pair: pair[0], default=None
        )
        if due != self._due:
            self._set_timer(due)
        step_end = self._step_ends_at and self._second(self._step_ends_at)
        shown = (due[0] if due else step_end, closes_at and self._second(closes_at))
        changed = shown != (record.next_check_at, record.closes_at)
        record.next_check_at, record.closes_at = shown
        return changed

    def _second(self, at: float) -> int:
        return math.ceil(at + self._skew)

    def _show(self) -> None:
        if self.rearm():
            self._job.broker.ledger.show_soon(self._job.record)

    def _set_timer(self, due: tuple[int, Callable[[], None]] | None) -> None:
        for pending in (self._timer, self._inspection):
            if pending:
                pending.cancel()
        self._due, self._timer, self._inspection = due, None, None
        if due:
            lead = min(_CPU_WINDOW, self._job.record.order.stall_timeout / 2) if due[1] == self._inspect else 0
            self._timer = asyncio.get_running_loop().call_at(due[0] - self._skew - lead, self._ring)
            self._rings_at = max(self._timer.when(), time.monotonic())

    def _ring(self) -> None:
        assert self._due
        if not self._has_overslept(self._rings_at):
            self._due[1]()

    def _has_overslept(self, due: float) -> bool:
        """A paused virtual machine's clock runs on, but its agents stood still. So the time since the last sign of life is not counted."""
        if (now := time.monotonic()) - due < _OVERSLEPT:
            return False
        self._turn_began_at += now - max(self._progress_at, self._checked_at, self._turn_began_at)
        self._progress_at = self._resting_since = now
        self._due = None
        self._show()
        return True

    def _inspect(self) -> None:
        assert self._due
        self._inspection = asyncio.create_task(self._look_for_life(self._due[0] - self._skew))

    async def _look_for_life(self, due: float) -> None:
        """The signs that cost something to read, so they are read only when the screen and hooks show none."""
        job, record = self._job, self._job.record
        began, before = time.monotonic(), await asyncio.to_thread(job.command_times)
        await asyncio.sleep(due - time.monotonic())
        if self._has_overslept(max(due, began)):
            return
        after = await asyncio.to_thread(job.command_times)
        used = sum(after[pid] - before[pid] for pid in before.keys() & after.keys())
        changed_at = 0.0
        with suppress(Refused):
            changed_at = (
                await job.in_workspace(lambda git: last_change(git, in_git=record.workspace.in_git))
                - self._skew
            )
        self._inspection = None
        job.tracker.look()
        now = time.monotonic()
        if used > _BUSY_SHARE * (now - began) and used > 0.025:  # CPU time comes in steps of 10 ms
            self.progressed()
        elif changed_at <= now:  # a file dated in the future shows nothing
            self.progressed(changed_at)
        if self._due and self._due[0] - self._skew > due + 0.5:
            return
        self._checked_at = due - 0.001
        if not self._is_stalled:
            self._resting_since = now
            since = time_of_day(self._progress_at + self._skew, job.broker.settings.zone)
            last_lines = [line for line in job.screen.emulator.text().splitlines() if line.strip()][
                -_LAST_LINES:
            ]
            record.attention = Attention(
                "stall",
                tr("no progress since {since}", since=since),
                redact("\n".join(last_lines), job.secrets),
            )
            job.log(Kind.STALL, record.attention.summary, silent_seconds=round(now - self._progress_at))
        self._show()

    def _go_on(self) -> None:
        outages.go_on(self._job)

    def _close(self) -> None:
        state = "stalled" if self._is_stalled else self._job.record.state
        reason = tr(
            "the watchdog closed it after {time} {state}",
            time=span(self._job.broker.settings.idle_timeout),
            state=tr(state),
        )
        closing.close(self._job, reason, keep_attention=True)

    def _time_out(self) -> None:
        reason = tr(
            "the turn ran past its run_timeout of {run_timeout} s",
            run_timeout=self._job.record.order.run_timeout,
        )
        self._job.log(Kind.RUN_TIMEOUT, reason)
        if self._job.record.assignment.is_request:
            acceptance.announce(self._job, Result("BLOCKED", tr("it gave no answer: {reason}", reason=reason)))
        self._job.record.attention = Attention("failure", reason)
        closing.stop(self._job, reason, keep_attention=True)
