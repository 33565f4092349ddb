"""Notices that a guarded file has changed, by whatever means, and holds the agent until the person decides."""

from __future__ import annotations

import asyncio
import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker import processes
from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.watch.audit import Audit, Standing
from switchboard_tui.core.attention import Crossing
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN, State
from switchboard_tui.core.text import listed
from switchboard_tui.core.verdict import Result

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


class Sentry:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._audit = Audit(job.record, job.folder)
        self._turn = asyncio.Lock()
        self._pending: asyncio.Task[None] | None = None
        self._is_stirred = False

    @property
    def _is_agents_time(self) -> bool:
        record = self._job.record
        return (
            record.turn != "none"
            or record.state == State.UNKNOWN
            or bool(record.is_direct and record.started_at and not record.is_final)
        )

    def follow(self) -> None:
        """Keeps the watch in step with the supervisor."""
        job, record = self._job, self._job.record
        if record.state in OPEN and job.guard.paths and os.path.isdir(record.workspace.path):
            job.broker.file_watcher.add(self, os.path.realpath(record.workspace.path))
            if self._is_agents_time:
                record.watch.counting = True
            elif (
                (record.watch.counting or self._is_stirred)
                and record.state != State.CHECKING
                and not self._pending
            ):
                self.files_touched(None)
        else:
            job.broker.file_watcher.remove(self)

    def files_touched(self, paths: list[str] | None) -> None:
        rules = self._job.guard.paths
        if paths is None or any(
            not f"{path}/".startswith(".git/")
            and (rules.line_for(path) or rules.line_for(path, is_folder=True))
            for path in paths
        ):
            self._is_stirred = True
            self._pending = self._pending or asyncio.create_task(self._look_until_still())

    def watch_failed(self, error: Exception) -> None:
        self._job.note(
            tr(
                "Files cannot be watched ({error}), so a crossed line shows only when the turn ends.",
                error=error,
            )
        )

    async def look(self) -> str | None:
        """A change is the agent's if a turn has run since the last look. Any other is accepted. Returns the tree."""
        job, record = self._job, self._job.record
        if not (job.guard.paths and record.workspace.ready and os.path.isdir(record.workspace.path)):
            return None
        async with self._turn:
            self._is_stirred = False
            was_agents_time, accepted = self._is_agents_time, record.watch.tree
            standing = await job.in_workspace(lambda git: self._audit.look(git, job.guard.paths))
            counts = record.watch.counting or was_agents_time or self._is_agents_time
            if standing.changed and (counts or record.watch.leftovers or record.crossing):
                await self._raise(standing, certain=counts and record.workspace.branch is not None)
            else:
                await asyncio.to_thread(self._audit.accept, standing)
                if standing.changed and record.started_at and record.state != State.CHECKING:
                    job.note(
                        tr(
                            "Changed between the agent's turns, so not held against it: {changed}",
                            changed=listed([*standing.changed]),
                        )
                    )
                if record.crossing:
                    await self._settle(tr("the files are back as they were"))
            if counts and not was_agents_time and not self._is_agents_time:
                record.watch.counting = False
                record.watch.leftovers = bool(await asyncio.to_thread(job.command_times))
            if accepted != record.watch.tree or counts != record.watch.counting:
                job.broker.ledger.write(record)
            return standing.tree

    async def allow(self) -> None:
        """For this change only. The line still holds."""
        async with self._turn:
            job, seen = self._job, self._job.record.crossing
            assert seen
            standing = await job.in_workspace(lambda git: self._audit.look(git, job.guard.paths))
            if standing.changed.keys() - seen.lines.keys():
                await self._raise(standing, certain=seen.certain)
                raise Refused(tr("More guarded files have changed meanwhile. Look again, then answer."))
            await asyncio.to_thread(self._audit.accept, standing)
            job.note(tr("You allowed a change to {lines}, against a red line.", lines=listed([*seen.lines])))
            await self._settle(tr("allowed by you"))

    async def revert(self) -> None:
        async with self._turn:
            job = self._job
            standing = await job.in_workspace(lambda git: self._audit.look(git, job.guard.paths))
            ref = await job.in_workspace(lambda git: self._audit.revert(git, standing))
            if left := (await job.in_workspace(lambda git: self._audit.look(git, job.guard.paths))).changed:
                raise Refused(
                    tr("{left} could not be put back. Mend that by hand, or allow it.", left=listed([*left]))
                )
            names = listed([*standing.changed])
            job.note(
                tr(
                    "You reverted {names}. What was undone is kept in {ref}.",
                    names=names,
                    ref=ref or job.folder / "kept",
                )
            )
            if job.is_running and job.record.profile.interactive:
                job.courier.enqueue(
                    tr(
                        "I reverted the change to {names}, which crossed a red line. Go on without it.",
                        names=names,
                    )
                )
            await self._settle(tr("reverted by you"))

    async def _look_until_still(self) -> None:
        try:
            # The checks look for themselves, and must not wait behind another look.
            while self._is_stirred and self._job.record.state in OPEN - {State.CHECKING}:
                self._is_stirred = False
                with suppress(
                    Refused, OSError
                ):  # files in motion; the look at the turn's end reports what lasts
                    await self.look()
        finally:
            self._pending = None

    async def _raise(self, standing: Standing, *, certain: bool) -> None:
        job, record, known = self._job, self._job.record, self._job.record.crossing
        is_new = known is None or bool(standing.changed.keys() - known.lines.keys())
        pausing = is_new and certain and job.is_running and record.state in OPEN and self._is_agents_time
        if pausing:
            await self._signal(signal.SIGSTOP)
        diff = await job.in_workspace(lambda git: self._audit.diff(git, standing))
        crossing = Crossing(lines=standing.changed, diff=diff, certain=certain, paused=pausing)
        if known:
            crossing = structs.replace(
                crossing, certain=known.certain or (certain and is_new), paused=pausing or known.paused
            )
        record.crossing = crossing
        if is_new:
            kind = Kind.RED_LINE_CROSSED if crossing.certain else Kind.QUESTION
            job.log(kind, crossing.summary, paths=crossing.lines, paused=crossing.paused)
        if record.state not in (State.CHECKING, State.CLOSING):
            if is_new and crossing.certain:
                acceptance.announce(job, Result("BLOCKED", crossing.summary))
            elif record.verdict == "PASS":
                record.result = None
        job.tracker.refresh()
        job.save()

    async def _settle(self, how: str) -> None:
        job, record, crossing = self._job, self._job.record, self._job.record.crossing
        record.crossing = record.result = None
        job.log(Kind.ANSWERED, tr("the crossed line is settled: {how}", how=how))
        if crossing and crossing.paused:
            await self._signal(signal.SIGCONT)
        job.tracker.refresh()
        if (
            record.state == State.IDLE
            and record.turn == "none"
            and not (job.courier.has_pending or record.planning)
        ):
            acceptance.check(job)

    async def _signal(self, number: int) -> None:
        job = self._job
        await asyncio.to_thread(processes.signal_all, job.record.token, job.minder, job.broker.own_pids, number)
