"""One client's connection: each request goes to the part of the broker that owns it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache, partial
from typing import Any

from msgspec import msgpack

from switchboard_tui import __version__
from switchboard_tui.agents.catalog import without_session_variables
from switchboard_tui.broker import processes
from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.dispatch import asking, intake, resending
from switchboard_tui.broker.dispatch.planning import Planner
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.relay import handoff, managing, relaying
from switchboard_tui.broker.result import cleaning, feedback, landing, review
from switchboard_tui.broker.serving.doctor import diagnose, peers
from switchboard_tui.broker.serving.feed import Feed
from switchboard_tui.broker.watch.meter import read_spending
from switchboard_tui.broker.window import inbox, steering
from switchboard_tui.config import language_of, load_settings
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.events import Event, Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.search import matches
from switchboard_tui.core.tables import suggestion
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol.base import About
from switchboard_tui.protocol.relay import (
    FindManaged,
    GetJob,
    HandOff,
    ManagerRequest,
    ReadContext,
    RelayRequest,
    SendSlice,
)
from switchboard_tui.workspace.git import LOCATION_VARIABLES, Git
from switchboard_tui.workspace.project import find_project, paths_beginning
from switchboard_tui.workspace.saving import read_diff

_READS = (
    m.Hello,
    m.GetStatus,
    m.Diagnose,
    m.Peers,
    m.Crew,
    m.ReadSpending,
    FindManaged,
    GetJob,
    ReadContext,
    m.List,
    m.ReadEvents,
    m.Show,
    m.ReadDiff,
    m.ReadOutput,
    m.AwaitOutcome,
)
_DESPITE_TROUBLE = (*_READS, m.OpenRoom, m.Shutdown, m.Stop, m.Cancel, m.Clean)  # to look, or to free space


class Session:
    def __init__(
        self,
        broker: Broker,
        push: Callable[[m.Push], None],
        is_congested: Callable[[], bool],
        is_supervised: Callable[[], bool],
    ) -> None:
        self._broker = broker
        self._ledger = broker.ledger
        self._is_supervised = cache(is_supervised)
        self._environment: dict[str, str] = {}
        self._variables = frozenset[str]()  # the names of all that the client had set
        self._planner = Planner(broker)
        self._feed = Feed(broker, push, is_congested)

    def close(self) -> None:
        self._feed.close()

    def handle_at_once(self, request: m.Request) -> bool:
        """The requests whose order matters, and which never wait."""
        if not isinstance(request, _READS) and self._is_supervised():
            raise Refused(
                tr(
                    "A supervised process may only read. Ask the person, who can do this from their own terminal."
                )
            )
        if isinstance(request, m.TerminalInput):
            if self._feed.viewer:
                self._feed.viewer.take(request)
        elif isinstance(request, m.View):
            self._feed.view(request, self._environment)
        elif isinstance(request, m.Watch):
            self._feed.watch(request.ids, self._environment)
        elif isinstance(request, m.Hello):
            self._greet(request)
        else:
            return False
        return True

    async def answer(self, request: m.Request) -> bytes:
        """Nothing is acknowledged before it is stored."""
        ledger = self._ledger
        if ledger.trouble and not isinstance(request, _DESPITE_TROUBLE):
            raise ledger.trouble
        with nullcontext() if isinstance(request, m.ReadEvents | m.AwaitOutcome) else self._broker.serving():
            value = msgpack.encode(await self._handle(request))
        if not isinstance(request, m.ReadEvents | m.GetStatus):  # which have nothing to store
            await ledger.try_flush()
        if ledger.trouble and not isinstance(request, (*_READS, m.OpenRoom, m.Shutdown)):
            raise Refused(
                tr(
                    "{trouble} What you asked for is under way, and is stored as soon as it can be.",
                    trouble=ledger.trouble,
                )
            )
        return value

    async def _handle(self, request: m.Request) -> Any:
        broker = self._broker
        if isinstance(request, RelayRequest):
            return await relaying.handle(broker, request, self._environment)
        if isinstance(request, ManagerRequest):
            return await managing.handle(broker, request, self._environment)
        match request:
            case About():
                record = await self._ledger.find(request.id)
                if not isinstance(request, _READS):  # it may go back into the queue
                    await self._ledger.load_kin([record.id])
                return await self._handle_about(request, broker.job(record, self._environment))
            case m.Dispatch():
                broker.reload_settings()
                return await intake.dispatch(broker, request, self._environment, variables=self._variables)
            case m.Plan():
                return await self._plan(request)
            case m.AskForSplit():
                return await asking.ask_for_split(broker, request, self._environment)
            case m.Crew():
                return broker.queue.posts()
            case m.List():
                if request.everything:
                    found = await self._ledger.search(request.project, request.words, request.limit)
                else:
                    found = [one for one in self._ledger.listed(request.project) if matches(one, request.words)]
                self._feed.offer(found := found[-request.limit :])
                return found
            case m.ReadSpending():
                return await read_spending(broker, request, self._environment)
            case m.CompletePath():
                return await asyncio.to_thread(
                    paths_beginning, Git(request.folder, self._environment), request.start
                )
            case m.Clean():
                return await cleaning.clean(broker, request, self._environment)
            case m.ReadEvents():
                return await self._read_events(request)
            case m.OpenRoom():
                return await self._feed.open_room(request, self._environment)
            case m.Copy() if viewer := self._feed.viewer:
                start, end = sorted((request.start, request.end))
                return viewer.job.screen.emulator.extract(start, end).decode(errors="replace")
            case m.Diagnose():
                return await asyncio.to_thread(diagnose, broker.home, Git(request.folder, self._environment))
            case m.Peers():
                return await asyncio.to_thread(
                    peers, load_settings(broker.home), Git(request.folder, self._environment)
                )
            case m.Allowed():
                return await self._allowed(request)
            case m.Shutdown():
                if request.stop_agents:
                    await asyncio.gather(*map(steering.stop, broker.live_jobs))
                broker.has_successor = request.has_successor
                broker.leaving.set()
            case m.GetStatus():
                broker.follow_clock()
        return m.Status(
            os.getpid(),
            broker.keeper.pid,
            __version__,
            len(broker.live_jobs),
            broker.clients,
            str(broker.home.state),
        )

    async def _handle_about(self, request: About, job: Job) -> Any:
        record = job.record
        match request:
            case m.ReadDiff():
                if not (record.workspace.in_git and record.workspace.ready):
                    raise Refused(
                        tr("{id} has no diff: its workspace is outside git, or is not made yet.", id=record.id)
                    )
                return await job.in_workspace(partial(read_diff, record))
            case m.Show():
                await job.drift.refresh()
            case m.Follow():
                self._feed.follow(record.id)
            case m.Cancel():
                await steering.cancel(job)
            case m.Repair():
                await feedback.send_back(job)
            case m.AddComment():
                feedback.add_comment(job, request.comment)
            case m.SendComments():
                await feedback.send_comments(job)
            case m.Review():
                return await review.request_review(job, request.route, self._environment)
            case m.Resend():
                return await resending.resend(job, request, self._environment)
            case HandOff():
                await handoff.hand_off(job, request.route, request.text and steering.checked_text(request.text))
            case SendSlice():
                return await managing.send_slice(job, request)
            case m.Move():
                self._broker.queue.move(job, request.to)
            case m.FollowUp():
                await asking.follow_up(job, request.text)
            case m.Land():
                await landing.land(job, request)
            case m.ReadOutput():
                job.reconsider()  # which lets go of a closed screen again
                return job.screen.emulator.contents()
            case m.AwaitOutcome():
                while not _has_outcome(job):
                    await self._ledger.next_change()
            case m.Send():
                await steering.send(job, request.text)
            case m.Correct():
                await steering.correct(job, request.text)
            case m.Answer():
                await inbox.answer(job, request)
            case m.Verify():
                await steering.verify(job)
            case m.Accept():
                await steering.accept(job)
            case m.Close():
                await steering.close(job)
            case m.Stop():
                await steering.stop(job)
            case m.Resume():
                await steering.resume(job)
            case m.Dismiss():
                steering.dismiss(job)
        return record

    def _greet(self, hello: m.Hello) -> None:
        if hello.version != m.VERSION:
            raise Refused(
                tr(
                    "The running broker is version {version}, and this client is not. End the broker's process.",
                    version=__version__,
                )
            )
        given = {os.fsdecode(name): os.fsdecode(value) for name, value in hello.environment.items()}
        if processes.SUPERVISOR_MARKER not in given:
            self._broker.locale = language_of(given) or self._broker.locale
        self._broker.reload_settings()
        self._broker.follow_ssh_agent(given, None)
        self._environment = without_session_variables(
            {n: v for n, v in given.items() if n not in LOCATION_VARIABLES}
        )
        self._variables = frozenset(name for name, value in given.items() if value)
        if processes.SUPERVISOR_MARKER not in given:
            self._broker.queue.lend(self._environment, os.fsdecode(hello.folder))

    async def _allowed(self, request: m.Allowed) -> list[str]:
        store = self._ledger.store
        root = (await asyncio.to_thread(find_project, Git(request.folder, self._environment))).root
        for command in set(request.forget) - set(await store.grants(root)):
            raise BadInput(
                tr(
                    "--forget: `{command}` is not on this project's list. See `switchboard allowed`.",
                    command=command,
                )
            )
        await store.change_grants(root, remove=request.forget)
        return await store.grants(root)

    async def _plan(self, request: m.Plan) -> m.Preview:
        if request.depth != "glance":
            self._broker.reload_settings()
            if self._feed.project and self._feed.keeps_draft and request.from_form:
                await self._ledger.store.keep_draft(self._feed.project, request.fields)
        return await self._planner.plan(request, self._environment, self._variables)

    async def _read_events(self, request: m.ReadEvents) -> list[Event]:
        ledger = self._ledger
        for kind in set(request.kinds) - set(Kind):
            raise BadInput(
                tr(
                    "--for: no event is called {kind}. {suggestion}",
                    kind=kind,
                    suggestion=suggestion(kind, [*Kind]),
                )
            )
        names = [(await ledger.find(name)).id for name in request.supervisors]
        since = request.since
        while since < (until := ledger.committed_seq):  # until nothing slipped in while we read
            if found := await ledger.store.events(since, until, names, request.kinds, request.limit):
                return found
            since = until
        with suppress(TimeoutError):
            async with asyncio.timeout(request.timeout):
                return (
                    (await ledger.await_events(names, request.kinds, since))[: request.limit]
                    if request.wait
                    else []
                )
        return []


def _has_outcome(job: Job) -> bool:
    record = job.record
    # An agent that ends just as it is paused has its verdict still to come.
    if (record.crossing and record.crossing.paused and record.result) or (
        record.assignment.is_held and record.state == State.QUEUED
    ):
        return True
    is_moving_on = (
        record.state in (State.PREPARING, State.CHECKING, State.CLOSING)
        or job.courier.has_pending
        or record.turn != "none"
    )
    return record.is_final or (record.result is not None and not is_moving_on)
