"""What the whole broker shares, and its own life cycle."""

from __future__ import annotations

import asyncio
import gc
import os
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from switchboard_tui.broker import processes
from switchboard_tui.broker.dispatch.queue import Queue
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.ledger import Ledger
from switchboard_tui.broker.result.trial import Trial
from switchboard_tui.broker.serving.alerts import Alerts
from switchboard_tui.broker.serving.config_watcher import watch_config
from switchboard_tui.broker.watch.file_watcher import FileWatcher
from switchboard_tui.broker.window import closing
from switchboard_tui.broker.window.keeper_link import KeeperLink
from switchboard_tui.config import language_of, load_settings, use_language
from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.home import Home
from switchboard_tui.protocol.messages import Change

_LINGER = 20  # seconds, so that a run of commands shares one broker
_SWEEP_INTERVAL = 60
_SPARE_RECORDS = 50
_LOG_BYTES = 2_000_000
_SSH_AGENT = "SSH_AUTH_SOCK"


class Broker:
    def __init__(self, home: Home, ledger: Ledger, keeper: KeeperLink) -> None:
        self.home = home
        self.ledger = ledger
        self.keeper = keeper
        self.settings = Settings()
        self.locale = language_of(os.environ)  # of the person's latest client that names one
        self.jobs: dict[str, Job] = {}
        self.file_watcher = FileWatcher()
        self.trials: set[Trial] = set()
        self.check_queue: list[asyncio.Event] = []
        self.baseline_turn = asyncio.Lock()
        self.landing_turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.clients = 0
        self.pane_size = (120, 36)
        self.dark = True
        self.next_sweep_at = 0.0
        self.rooms: set[Callable[[Change], None]] = set()
        self._is_watching_config = False
        self.leaving = asyncio.Event()
        self.has_successor = False
        self._sweep_due = 0.0
        self._requests = self._kept_records = 0
        self._leave_timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self.queue = Queue(self)
        self.alerts = Alerts(self)
        self.reload_settings()

    @property
    def own_pids(self) -> tuple[int | None, ...]:
        return os.getpid(), self.keeper.pid

    @property
    def live_jobs(self) -> list[Job]:
        return [job for job in self.jobs.values() if not job.record.is_final or job.phase]

    def job(self, record: Supervisor, environment: dict[str, str]) -> Job:
        """A supervisor that has ended, or outlived the keeper's memory, takes the caller's environment."""
        if (job := self.jobs.get(record.id)) is None:
            job = self.jobs[record.id] = Job(self, record, environment)
        elif record.id not in self.keeper.held and not job.phase:
            job.environment = environment
        return job

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def is_supervised(self, pid: int) -> bool:
        """Whether the process is an agent's, or one of our own checks or set-up commands."""
        jobs = self.live_jobs
        roots = {os.getpid(), *(job.minder.pid for job in jobs if job.minder)}
        tokens = {job.record.token for job in jobs} | {trial.token for trial in self.trials}
        return bool(jobs) and processes.is_supervised(pid, tokens, roots)

    def reload_settings(self) -> None:
        with suppress(BadInput):  # the last good ones stay, and a dispatch reports the fault
            old, self.settings = self.settings, load_settings(self.home)
            if self.jobs and self.settings != old:
                self.queue.advance_soon()
        use_language(self.settings, self.locale)

    def add_room(self, push: Callable[[Change], None]) -> None:
        def on_edit() -> None:
            self.reload_settings()
            self._tell_rooms(Change(settings_changed=True))

        self.rooms.add(push)
        if not self._is_watching_config:
            self._is_watching_config = True
            asyncio.get_running_loop().call_later(
                0.5, watch_config, self.home, on_edit
            )  # once the room is drawn

    def _tell_rooms(self, change: Change) -> None:
        for push in self.rooms:
            push(change)

    def follow_ssh_agent(self, environment: dict[str, str], project: str | None) -> None:
        """A new login brings a new SSH agent. Checks follow it; a running agent cannot."""
        if not (new := environment.get(_SSH_AGENT)) or processes.SUPERVISOR_MARKER in environment:
            return
        for job in self.live_jobs:
            old = job.environment.get(_SSH_AGENT)
            if old and old != new and (job.record.project == project or not os.path.exists(old)):
                job.environment = job.environment | {_SSH_AGENT: new}
                self.keeper.update(job.record.id, job.environment)
                if job.is_running:
                    job.note(
                        tr(
                            "Its SSH agent socket is stale, from an earlier login. Close and resume it to get the new one."
                        )
                    )

    def sweep(self) -> None:
        """The watchdog's round of all records, for whatever no event has told us."""
        if not self.home.state.exists():
            self.leaving.set()
        loop = asyncio.get_running_loop()
        for job in self.live_jobs:
            closing.fail_if_workspace_is_gone(job)
            if job.record.state in OPEN and job.record.pid and not processes.is_alive(job.record.pid):
                loop.call_later(1, self._settle_if_stale, job, job.record.pid)
        self._let_go_of_archive()
        self._trim_log()
        self._sweep_due = loop.time() + _SWEEP_INTERVAL - time.time() % 1
        loop.call_at(self._sweep_due, self.sweep)
        self.follow_clock()

    def follow_clock(self) -> None:
        """After a sleep or a change of the clock, the same deadlines have other wall times."""
        if self.next_sweep_at != (at := round(self._sweep_due + time.time() - time.monotonic())):
            self.next_sweep_at = at
            self._tell_rooms(Change(next_sweep_at=at))
        for job in self.live_jobs:
            job.watchdog.follow_clock()

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Around a request, which may hold an archived record across a wait."""
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            if len(self.ledger.records) > self._kept_records + _SPARE_RECORDS:
                self._let_go_of_archive()

    def _let_go_of_archive(self) -> None:
        if not (self._requests or self._tasks or self.ledger.trouble):
            count = len(self.ledger.records)
            self.ledger.let_go_of_archive(
                [name for name, job in self.jobs.items() if job.phase or job.is_in_view]
            )
            for name in self.jobs.keys() - self.ledger.records.keys():
                del self.jobs[name]
                self.queue.forget(name)
            if len(self.ledger.records) < count:
                gc.collect()  # a job's parts refer to each other
            self._kept_records = len(self.ledger.records)

    def _trim_log(self) -> None:
        with suppress(OSError), self.home.log.open("r+b") as log:  # in place, since the keeper has it open too
            if log.seek(0, os.SEEK_END) > _LOG_BYTES:
                log.seek(-_LOG_BYTES // 2, os.SEEK_END)
                tail = log.read()
                log.seek(0)
                log.write(tail)
                log.truncate()

    def _settle_if_stale(self, job: Job, pid: int) -> None:
        if job.record.pid == pid and job.record.state in OPEN:  # its exit has had time to be reported
            closing.settle_stale(job)

    def leave_if_unused(self) -> None:
        if self._leave_timer:
            self._leave_timer.cancel()
            self._leave_timer = None
        if not self.clients and not self.live_jobs:
            self._leave_timer = asyncio.get_running_loop().call_later(_LINGER, self.leaving.set)
