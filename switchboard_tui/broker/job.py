"""A supervisor as it lives in the broker: its record, its window, and the parts that look after it."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import psutil
from msgspec import structs

from switchboard_tui.agents.catalog import adapter_for
from switchboard_tui.broker import processes
from switchboard_tui.broker.commands import Place
from switchboard_tui.broker.result.baseline import Baseline
from switchboard_tui.broker.watch.drift import Drift
from switchboard_tui.broker.watch.guard import Guard
from switchboard_tui.broker.watch.meter import Meter
from switchboard_tui.broker.watch.sentry import Sentry
from switchboard_tui.broker.watch.watchdog import Watchdog
from switchboard_tui.broker.window import closing, exiting
from switchboard_tui.broker.window.courier import Courier
from switchboard_tui.broker.window.desk import Desk
from switchboard_tui.broker.window.pty import Pty
from switchboard_tui.broker.window.tracker import Tracker
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State, advance
from switchboard_tui.core.secrets import secret_values
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.guard import shims
from switchboard_tui.keeper.channel import Note
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.python_paths import python_path

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.window.screen import Screen

T = TypeVar("T")
_REPORT_LAG = 0.25  # seconds by which we may learn late that a turn has begun


class Job:
    def __init__(self, broker: Broker, record: Supervisor, environment: dict[str, str]) -> None:
        self.broker = broker
        self.record = record
        self.environment = environment  # the dispatching client's: in memory only
        self.folder = broker.home.supervisor_folder(record.id)
        self.exit_file = self.folder / "exit-code"
        self.adapter = adapter_for(record.profile)
        self.pty: Pty | None = None
        self.minder: psutil.Process | None = None
        self.phase: asyncio.Task[None] | None = None
        self.was_reopened = False  # by the person, so an earlier PASS does not close it again
        self.answering = asyncio.Lock()
        self.guard = Guard(self)
        self.sentry = Sentry(self)
        self.desk = Desk(self)
        self.tracker = Tracker(self)
        self.courier = Courier(self)
        self.watchdog = Watchdog(self)
        self.baseline = Baseline(self)
        self.drift = Drift(self)
        self.meter = Meter(self)
        self._screen: Screen | None = None
        self._git_turn = threading.Lock()
        self._will_reconsider = False
        self._asked = record.attention

    def move(self, state: State, kind: Kind | None = None, summary: str = "", **data: Any) -> None:
        """The one place where a supervisor's state changes."""
        if state != self.record.state:
            self.record.state = advance(self.record.state, state)
            self.record.activity = ""
            self.watchdog.state_changed()
        if kind:
            self.broker.ledger.log(self.record, kind, summary, data, self.secrets)
        self.save()

    def log(self, kind: Kind, summary: str, **data: Any) -> None:
        self.move(self.record.state, kind, summary, **data)

    def note(self, text: str) -> None:
        """Something that the person should know, now and in the report."""
        if text not in self.record.notes:
            self.record.notes.append(text)
            self.log(Kind.NOTE, text)

    def show_activity(self, activity: str, time_limit: float | None = None) -> None:
        self.record.activity = activity
        self.watchdog.limit_step(time_limit)
        self.broker.ledger.write(self.record, durable=False)

    def save(self) -> None:
        self._date_attention()
        self.record.timeline.enter(self.record.phase, time.time())
        self.sentry.follow()
        self.watchdog.rearm()
        self.broker.ledger.write(self.record)
        self.reconsider()

    def _date_attention(self) -> None:
        """The date orders the inbox, and ties an answer to the very request that the person saw."""
        record, old = self.record, self._asked
        standing = (
            None if record.dismissed or (record.successor and record.is_final) else record.standing_attention
        )
        if (
            record.attention is None
            or record.attention.kind in ("red_line", "plan", "quota", "landing", "findings")
            or (standing and record.attention.kind == "verdict")
        ):
            record.attention = standing
        new = self._asked = record.attention
        if new is None:
            record.attention_since = None
        elif (
            old is None
            or (old.kind, old.summary, old.grants) != (new.kind, new.summary, new.grants)
            or (new.grants and old != new)
        ):
            record.attention_since = time.time()

    def reconsider(self) -> None:
        """Soon, and once: whatever was waiting on this supervisor may be able to go on."""
        if not self._will_reconsider:
            self._will_reconsider = True
            asyncio.get_running_loop().call_soon(self._reconsider)

    def _reconsider(self) -> None:
        self._will_reconsider = False
        self.courier.deliver_next()
        closing.close_if_passed(self)
        self.drift.follow()
        self.broker.queue.notice(self)
        if self.record.is_final and self._screen and not self._screen.watchers and not self.phase:
            self._screen.journal.close()
            self._screen = None
        self.broker.leave_if_unused()

    def begin(self, work: Callable[[], Awaitable[None]]) -> None:
        """Starts the supervisor's one long operation, in place of any that is under way."""
        previous = self.phase
        if previous:
            previous.cancel()
        self.phase = asyncio.create_task(self._run(work, previous))
        self.phase.add_done_callback(self._phase_ended)

    async def attend(self, work: Callable[[], Awaitable[T]]) -> T:
        """As `begin`, but the outcome is the caller's: a refusal does not fail the supervisor."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def run() -> None:
            try:
                outcome.set_result(await work())
            except (Refused, OSError) as error:
                outcome.set_exception(error if isinstance(error, Refused) else Refused(str(error)))

        self.begin(run)
        assert self.phase
        await asyncio.wait([self.phase])
        if not outcome.done():
            raise Refused(
                tr("It was stopped before it finished. See `switchboard show {id}`.", id=self.record.id)
            )
        return outcome.result()

    async def _run(self, work: Callable[[], Awaitable[None]], previous: asyncio.Task[None] | None) -> None:
        if previous:
            await asyncio.wait([previous])
        try:
            await work()
        except (Refused, OSError) as error:
            self._give_up(str(error))
        except Exception as error:
            logging.exception("%s failed", self.record.id)
            self._give_up(
                tr(
                    "Switchboard met an error of its own ({error!r}); see {log}",
                    error=error,
                    log=self.broker.home.log,
                )
            )

    def _give_up(self, reason: str) -> None:
        self.phase = None
        closing.fail(self, reason)

    def _phase_ended(self, task: asyncio.Task[None]) -> None:
        if self.phase is task:
            self.phase = None
            self.reconsider()

    async def rest(self) -> None:
        """Returns when no long operation is under way. Cancelling the wait leaves the operation alone."""
        while self.phase and not self.phase.done():
            await asyncio.wait([self.phase])

    async def in_workspace(self, work: Callable[[Git], T]) -> T:
        """Git work, off the loop and one piece at a time."""

        def take_turn() -> T:
            with self._git_turn:
                return work(Git(self.record.workspace.path, self.environment))

        return await asyncio.to_thread(take_turn)

    @property
    def marked_environment(self) -> dict[str, str]:
        """For everything that runs on this supervisor's behalf."""
        record = self.record
        return self.environment | {
            processes.SUPERVISOR_MARKER: record.token,
            "SWITCHBOARD_SUPERVISOR": record.id,
            "SWITCHBOARD_PROJECT": record.project,
            "PORT": str(record.workspace.port),
            "PWD": record.workspace.path,
            **shims.variables(self.folder, self.environment),
            **python_path(record.workspace.path, record.workspace.import_roots, self.environment),
        }

    @property
    def secrets(self) -> list[str]:
        return secret_values(self.environment)

    @property
    def place(self) -> Place:
        return Place(self.record.workspace.path, self.marked_environment)

    @property
    def screen(self) -> Screen:
        if self._screen is None:
            from switchboard_tui.broker.window.screen import (
                Screen,  # whose emulator is a third of the broker's start
            )

            self._screen = Screen(self.folder / "screen", self.broker.pane_size, self.write)
            self._screen.set_background(dark=self.broker.dark)
        return self._screen

    @property
    def is_running(self) -> bool:
        return self.pty is not None and self.pty.running

    @property
    def is_in_view(self) -> bool:
        return self._screen is not None and bool(self._screen.watchers)

    @property
    def has_typist(self) -> bool:
        return self._screen is not None and any(watcher.typing for watcher in self._screen.watchers)

    def open_window(self, held: Note) -> None:
        self.record.pid = held["pid"]
        self.minder = processes.minder(held["minder"])
        self.pty = Pty(held["fds"], self._on_output, partial(exiting.on_exit, self))
        self.pty.resize(*self.screen.emulator.size)

    async def end_processes(self) -> None:
        """Ends the agent and all that it started, and keeps its screen."""
        await self.broker.keeper.settle(self.record.id)
        if not self.pty and (held := self.broker.keeper.held.get(self.record.id)) and held["fds"]:
            self.open_window(held)
        self.record.pid = None
        self.desk.clear()
        if self.record.crossing:
            self.record.crossing = structs.replace(self.record.crossing, paused=False)
        survivors = await asyncio.to_thread(
            processes.end, processes.SUPERVISOR_MARKER, self.record.token, self.minder, self.broker.own_pids
        )
        if survivors:
            self.note(
                tr(
                    "These processes could not be ended: {pids}. End them by hand.",
                    pids=", ".join(map(str, survivors)),
                )
            )
        if self.pty:
            self.pty.close()
        self.pty = self.minder = None
        self.broker.keeper.hold(self.record.id, self.environment)
        self.screen.settle()

    def command_times(self) -> dict[int, float]:
        """The CPU seconds of each command that the agent has running. It blocks."""
        minder = self.minder.pid if self.minder else -1
        members = processes.family(
            processes.SUPERVISOR_MARKER, self.record.token, self.minder, self.broker.own_pids
        )
        # Then a child in the agent's own session is a part of the agent, and no command.
        session = minder if self.record.profile.commands_have_own_session else None
        return processes.cpu_seconds(members, apart_from={minder, self.record.pid or -1}, session=session)

    def background_tasks(self) -> dict[int, str]:
        """The commands that its last turn left running. It blocks."""
        return processes.begun_by_agent(self.command_times(), (self.record.turn_began_at or 0) - _REPORT_LAG)

    def write(self, data: bytes) -> None:
        if self.pty:
            self.pty.write(data)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.screen.emulator.size:
            self.screen.resize(*size, live=not self.record.is_final)
            if self.pty:
                self.pty.resize(*size)

    def _on_output(self, data: bytes) -> None:
        self.tracker.on_output(self.screen.feed(data))
