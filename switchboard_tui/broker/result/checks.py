"""Runs checks in view of the person, no more than `max_checks` orders at a time."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from msgspec import to_builtins

from switchboard_tui.broker.commands import Place, run_command
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line, plain
from switchboard_tui.core.verdict import CheckRun

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_PROGRESS_INTERVAL = 0.25


@asynccontextmanager
async def slot(job: Job) -> AsyncIterator[None]:
    queue, limit = job.broker.check_queue, job.broker.settings.max_checks
    queue.append(turn := asyncio.Event())
    try:
        if len(queue) > limit:
            job.show_activity(tr("its checks wait their turn: max_checks is {limit}", limit=limit))
            await turn.wait()
        yield
    finally:
        queue.remove(turn)
        for waiting in queue[: job.broker.settings.max_checks]:
            waiting.set()


async def run_checks(
    job: Job, commands: Sequence[str], place: Place, *, where: str = "", limit: float | None = None
) -> tuple[CheckRun, ...]:
    """`where` says what they run on, unless that is the workspace."""
    limit = limit or job.broker.settings.check_timeout
    lead, runs = where and where + tr(", "), []
    for number, command in enumerate(commands, 1):
        progress = _Progress(
            job,
            tr(
                "{lead}check {number} of {count}: {command}",
                lead=lead,
                number=number,
                count=len(commands),
                command=one_line(command, 60),
            ),
            limit,
        )
        try:
            runs.append(run := await run_command(command, place, limit, on_output=progress.take))
        finally:
            progress.end()
        job.log(Kind.CHECK, lead + run.summary, **to_builtins(run), where=where or tr("in the workspace"))
    return tuple(runs)


class _Progress:
    """Shows a check's newest line of output."""

    def __init__(self, job: Job, title: str, limit: float) -> None:
        self._job, self._title, self._ends_at = job, title, time.monotonic() + limit
        self._tail = b""
        self._timer: asyncio.TimerHandle | None = None
        job.show_activity(title, limit)

    def take(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-1000:]
        self._timer = self._timer or asyncio.get_running_loop().call_later(_PROGRESS_INTERVAL, self._show)

    def end(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _show(self) -> None:
        self._timer = None
        if line := one_line(plain(self._tail.decode(errors="replace")).rstrip().rpartition("\n")[2], 100):
            self._job.show_activity(f"{self._title} · {line}", self._ends_at - time.monotonic())
