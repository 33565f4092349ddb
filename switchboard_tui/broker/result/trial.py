"""A throw-away checkout, in which checks run on a tree that is not the workspace's."""

from __future__ import annotations

import asyncio
import os
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from switchboard_tui.broker import processes
from switchboard_tui.broker.commands import Place, run_command
from switchboard_tui.broker.ports import free_port
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import with_plain_spaces
from switchboard_tui.guard import shims
from switchboard_tui.workspace import ignored, worktree
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.python_paths import python_path
from switchboard_tui.workspace.snapshot import check_out, files_in

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

T = TypeVar("T")


async def uninterrupted(work: Awaitable[T]) -> T:
    """A cancellation waits until the work is done, since a thread cannot be stopped half-way."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])


class Trial:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.token = secrets.token_hex(16)  # its own, so that its processes never count as the agent's
        self.port = free_port(job.broker)
        self.folder = job.broker.home.trials / self.token
        self.git = Git(self.folder / job.record.id, job.environment)
        self._variables = {
            processes.SUPERVISOR_MARKER: self.token,
            "PORT": str(self.port),
            "PWD": str(self.git.folder),
            **shims.variables(self.folder, job.environment),
            **python_path(self.git.folder, job.record.workspace.import_roots, job.environment),
        }

    @property
    def place(self) -> Place:
        return Place(str(self.git.folder), self._job.marked_environment | self._variables)

    async def do(self, work: Callable[[Git], T]) -> T:
        return await uninterrupted(asyncio.to_thread(work, self.git))

    async def set_up(self) -> None:
        """As a new workspace is. With no `setup` command, it gets the dependencies that the workspace has."""
        job, workspace = self._job, self._job.record.workspace
        await self.do(lambda git: self._add_files(git.at(job.record.project)))
        if not workspace.setup:
            await self.do(lambda _: self._lend(self._is_installed))
            return
        limit = job.broker.settings.setup_timeout
        run = await run_command(with_plain_spaces(workspace.setup), self.place, limit, may_leave_processes=True)
        if not run.passed:
            raise Refused(
                tr("Nothing landed, because set-up failed in a clean checkout. {summary}.", summary=run.summary)
            )

    async def borrow_set_up(self) -> None:
        """Running `setup` again would be slow, and could repoint what the agent is using, such as an editable install."""
        record = self._job.record
        await self._borrow(record.project, self._is_installed if record.workspace.branch else lambda name: True)

    async def borrow_all(self, left_out: Collection[str]) -> None:
        """What the workspace has and git does not hold."""
        await self._borrow(self._job.record.workspace.path, lambda name: name not in left_out)

    async def _borrow(self, source: str, is_wanted: Callable[[str], bool]) -> None:
        def bring(git: Git) -> None:
            self._add_files(git.at(source))
            self._lend(is_wanted)
            if byproducts := self._job.record.workspace.byproducts:
                check_out(
                    git,
                    byproducts,
                    [name for name in files_in(git, byproducts) if not os.path.lexists(git.folder / name)],
                )

        await self.do(bring)

    def _is_installed(self, name: str) -> bool:
        workspace = self._job.record.workspace
        return name in workspace.installed or ignored.is_dependency(Path(workspace.path, name))

    def make(self, commit: str) -> None:
        self.folder.mkdir(mode=0o700, parents=True)
        (self.folder / "project").symlink_to(
            self._job.record.project
        )  # for a later broker, should this one die
        # Its own, or what it leaves there could make the same check fail on the work.
        self._variables["TMPDIR"] = tempfile.mkdtemp(
            prefix="sb-", dir=self._job.environment.get("TMPDIR") or None
        )
        (self.folder / "tmp").symlink_to(self._variables["TMPDIR"])
        self._job.guard.install_in(self.folder, self.git.folder)
        worktree.add_checkout(self.git.at(self._job.record.project), self.git.folder, commit)

    def _add_files(self, source: Git) -> None:
        worktree.add_submodules(source, self.git)
        copied = [name for name in self._job.record.workspace.copied if (source.folder / name).exists()]
        worktree.copy_files(source.folder, self.git.folder, tuple(copied))

    def _lend(self, is_wanted: Callable[[str], bool]) -> None:
        source, here = self.git.at(self._job.record.workspace.path), self.git.folder
        names = [*filter(is_wanted, source.ignored_entries())] if source.folder.is_dir() else []
        ignored.lend(source.folder, here, names)
        if any((here / name / "pyvenv.cfg").exists() for name in names):
            # An editable install in it points at the workspace, and must be neither used nor repointed.
            roots = self._job.record.workspace.import_roots or ("src", ".")
            self._variables |= python_path(here, roots, self._job.environment) | {"UV_NO_SYNC": "1"}


@asynccontextmanager
async def trial_of(job: Job, commit: str) -> AsyncIterator[Trial]:
    job.broker.trials.add(trial := Trial(job))
    try:
        await trial.do(lambda _: trial.make(commit))
        yield trial
    finally:
        try:
            with suppress(Refused, OSError):  # or it would hide a cancellation; the next broker tries again
                await trial.do(lambda _: clear_away(trial.folder, job.environment))
        finally:
            job.broker.trials.discard(trial)


def clear_away(folder: Path, environment: Mapping[str, str]) -> None:
    processes.end(processes.SUPERVISOR_MARKER, folder.name, None, ())
    project = Git((folder / "project").resolve(), environment)
    for checkout in folder.glob("s[0-9]*"):
        worktree.discard_worktree(project, checkout, None, "")
    for made in ((folder / "tmp").resolve(), folder):
        shutil.rmtree(made, ignore_errors=True)
