"""Follows a workspace's files, to mark a verdict stale and to warn when two orders change the same file."""

from __future__ import annotations

import asyncio
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker.result.evidence import current_tree
from switchboard_tui.broker.window import closing
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN, State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.snapshot import touched_files

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_LEAST_REST, _REST_FACTOR = 0.3, 10  # between looks, so that a build's churn costs a tenth of a core at most
_NAMED = 10  # files, and other orders
_GLANCE = 0.15  # seconds for which a row may be selected in passing


class Drift:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.touched: set[str] = set()
        self._is_watching = self._has_looked = self._is_stirred = False
        self._pending: asyncio.Task[None] | None = None

    def follow(self) -> None:
        """Watches from when there is a reason to, until the window closes."""
        job, record = self._job, self._job.record
        if record.state not in OPEN or not record.workspace.in_git:
            job.broker.file_watcher.remove(self)
            self._is_watching = self._has_looked = False
        elif not self._is_watching and os.path.isdir(record.workspace.path):
            rivals = self._rivals()
            if rivals or (record.result and record.result.evidence):
                self._is_watching, self._has_looked = True, False
                job.broker.file_watcher.add(self, os.path.realpath(record.workspace.path))
            for rival in rivals:
                if not rival.is_final:
                    job.broker.jobs[rival.id].drift.follow()
        elif self._is_stirred and not job.phase:
            self._pending = self._pending or asyncio.create_task(self._look_until_still())

    def files_touched(self, paths: list[str] | None) -> None:
        if closing.fail_if_workspace_is_gone(self._job):
            return
        if any(not f"{path}/".startswith(".git/") for path in paths or ()) or not self._has_looked:
            self._is_stirred = self._has_looked = True
            self._pending = self._pending or asyncio.create_task(self._look_until_still())

    def watch_failed(self, error: Exception) -> None:
        self._job.note(
            tr("Files cannot be watched ({error}), so overlaps and a stale verdict show late.", error=error)
        )

    def look_soon(self) -> None:
        """If it is still in view by then."""

        def look() -> None:
            if self._job.is_in_view:
                self._has_looked = False
                self.files_touched(None)

        asyncio.get_running_loop().call_later(_GLANCE, look)

    async def refresh(self) -> None:
        """Compares the verdict with the files. A closed in-place order's files are the person's again."""
        job, record, result = self._job, self._job.record, self._job.record.result
        if not (result and result.evidence and result.evidence.tree) or job.phase:
            return
        if record.is_final and not record.workspace.branch:
            return
        with suppress(Refused, OSError):
            is_stale = await current_tree(job) != result.evidence.tree
            if record.result is result and is_stale != result.stale and not job.phase:
                record.result = structs.replace(result, stale=is_stale)
                words = (
                    tr("stale: the files have changed")
                    if is_stale
                    else tr("current again: the files are as they were")
                )
                job.log(Kind.NOTE, tr("its verdict is {words}", words=words))

    def compare(self, touched: set[str]) -> None:
        job, record, self.touched = self._job, self._job.record, touched
        rivals = {other.id: job.broker.job(other, job.environment) for other in self._rivals()}
        shared = {name: sorted(touched & rival.drift._files)[:_NAMED] for name, rival in rivals.items()}
        fresh = {
            name: files for name, files in shared.items() if set(files) - set(record.overlaps.get(name, ()))
        }
        for name in [name for name in rivals if shared[name] != record.overlaps.get(name, [])]:
            self._keep(name, shared[name])
            rivals[name].drift._keep(record.id, shared[name])
        if others := [name for name in fresh if name in record.overlaps]:
            paths = sorted({path for name in others for path in fresh[name]})
            summary = tr(
                "{paths}: also changed by {others}, so landing them all may conflict",
                paths=listed(paths),
                others=listed(others),
            )
            job.log(Kind.OVERLAP, summary, others=others, paths=paths)

    @property
    def _files(self) -> set[str]:
        record = self._job.record
        return set(record.saved.files) if record.is_final and record.saved else self.touched

    def _keep(self, other: str, files: list[str]) -> None:
        record = self._job.record
        overlaps = dict(
            [(name, shared) for name, shared in (record.overlaps | {other: files}).items() if shared][:_NAMED]
        )
        if overlaps != record.overlaps:
            record.overlaps = overlaps
            self._job.save()

    def _rivals(self) -> list[Supervisor]:
        record = self._job.record
        if not record.workspace.branch or record.order.authority == "read-only" or record.is_landed:
            return []
        return [
            other
            for other in self._job.broker.ledger.records.values()
            if other.project == record.project
            and other is not record
            and (
                other.state in OPEN
                or other.state == State.CLOSING
                or (other.is_to_land and not other.dismissed)
            )
            and other.workspace.branch
            and other.order.authority != "read-only"
            and not _are_kin(record, other)
        ]

    async def _look_until_still(self) -> None:
        job, workspace = self._job, self._job.record.workspace
        try:
            while self._is_stirred and not job.phase:  # `follow` takes it up when that has ended
                self._is_stirred, began = False, time.monotonic()
                await self.refresh()
                if job.record.state in OPEN - {State.CHECKING} and self._rivals():
                    with suppress(Refused, OSError):  # files in motion
                        self.compare(
                            await asyncio.to_thread(
                                touched_files, Git(workspace.path, job.environment), workspace
                            )
                        )
                await asyncio.sleep(max(_LEAST_REST, _REST_FACTOR * (time.monotonic() - began)))
        finally:
            self._pending = None


def _are_kin(one: Supervisor, other: Supervisor) -> bool:
    """One builds on the other, or only one of them is to land."""
    return any(
        a.id in (*(b.assignment.stands_on or ()), *b.assignment.group, b.assignment.replaced_by)
        for a, b in ((one, other), (other, one))
    )
