"""Runs the checks on the untouched base, so that a report can tell "fixed" from "was already passing"."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker.commands import run_command
from switchboard_tui.broker.result.checks import run_checks
from switchboard_tui.broker.result.trial import trial_of
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN
from switchboard_tui.core.verdict import CheckRun

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_FRESH = 86_400  # seconds for which another order's run on the same base is used
_KEPT_CHARACTERS = 2000
_SLACK = 60  # seconds beyond three times the work's own run, after which the base counts as hanging


class Baseline:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_failed = False

    def start(self) -> None:
        """In the background, and one order at a time."""
        if (
            self._job.record.state in OPEN
            and self._missing()
            and all(task.cancelling() for task in self._tasks)
        ):
            self._tasks.add(task := asyncio.create_task(self._run_in_background()))
            task.add_done_callback(self._tasks.discard)

    def interrupt(self) -> None:
        """The same checks are about to run on the work, and may need the same port or database."""
        for task in self._tasks:
            task.cancel()

    async def end(self) -> None:
        self.interrupt()
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def complete(self, runs: Sequence[CheckRun]) -> None:
        """Now, because a PASS waits for it."""
        job = self._job
        if missing := self._missing():
            limit = min(job.broker.settings.check_timeout, _SLACK + 3 * max(run.seconds for run in runs))
            job.show_activity(tr("preparing the base, to compare"))
            await self._run(missing, limit)

    async def _run_in_background(self) -> None:
        async with self._job.broker.baseline_turn:
            if missing := self._missing():
                await self._run(missing, None)

    async def _run(self, commands: list[str], limit_in_view: float | None) -> None:
        job, record = self._job, self._job.record
        assert record.workspace.base
        try:
            async with trial_of(job, record.workspace.base) as trial:
                await trial.borrow_set_up()
                for command in commands:
                    if limit_in_view:
                        (run,) = await run_checks(
                            job, [command], trial.place, where=tr("on the base"), limit=limit_in_view
                        )
                    else:
                        run = await run_command(
                            command, trial.place, job.broker.settings.check_timeout, gives_way=True
                        )
                    record.baseline += (structs.replace(run, output=run.output[-_KEPT_CHARACTERS:]),)
                    job.save()
        except (Refused, OSError) as error:
            self._has_failed = True
            job.note(tr("The checks were not run on the base. {error}", error=error))

    def _missing(self) -> list[str]:
        record, workspace = self._job.record, self._job.record.workspace
        if self._has_failed or not (record.order.baseline and record.order.checks and workspace.in_git):
            return []
        known = {
            run.command: run
            for other in self._job.broker.ledger.records.values()
            if (other.project, other.workspace.base, other.workspace.setup)
            == (record.project, workspace.base, workspace.setup)
            for run in other.baseline
            if run.exit_code is not None and run.could_run and time.time() - run.at < _FRESH
        } | {run.command: run for run in record.baseline}
        record.baseline = tuple(known[command] for command in record.order.checks if command in known)
        return [command for command in record.order.checks if command not in known]
