"""What one client is sent unasked: its room's changes, a supervisor that it follows, and a terminal."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.serving.viewer import Viewer
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.project import find_project

_ROOM_EVENTS, _MISSED_EVENTS = 500, 5000


class Feed:
    def __init__(
        self, broker: Broker, push: Callable[[m.Push], None], is_congested: Callable[[], bool]
    ) -> None:
        self.project: str | None = None
        self.viewer: Viewer | None = None
        self._broker, self._ledger = broker, broker.ledger
        self._push, self._is_congested = push, is_congested
        self._followed = ""
        self._is_everywhere = self.keeps_draft = False
        self._watched: list[Viewer] = []
        self._found: dict[str, Supervisor] = {}  # by a room's last search, so that it can view one at once
        self._trouble = ""
        self._opening = asyncio.Lock()

    def close(self) -> None:
        self._ledger.listeners.discard(self._on_change)
        self._broker.rooms.discard(self._push)
        self.watch([], {})
        if (project := self.project) and not self._broker.leaving.is_set():
            self.project = None
            self._broker.in_background(self._note_visit(project))
        if self.viewer:
            self.viewer.close()
            self.viewer = None

    def follow(self, supervisor_id: str) -> None:
        self._followed = supervisor_id
        self._ledger.listeners.add(self._on_change)

    def offer(self, records: list[Supervisor]) -> None:
        self._found = {record.id: record for record in records} if self.project else {}

    def view(self, view: m.View, environment: dict[str, str]) -> None:
        if self.viewer and self.viewer.job.record.id != view.id:
            self.viewer.close()
            self.viewer = None
        if not self.viewer and (record := self._ledger.records.get(view.id) or self._found.get(view.id)):
            self._ledger.records[record.id] = record
            self.viewer = Viewer(self._broker.job(record, environment), self._push, self._is_congested)
            self.viewer.job.drift.look_soon()
            self._ledger.listeners.add(self._on_change)
        if self.viewer:
            self.viewer.configure(view)
        elif not view.id:  # a pane with nothing in it yet: the next agent starts at its size
            self._broker.pane_size, self._broker.dark = Viewer.bounded(view), view.dark

    def watch(self, names: list[str], environment: dict[str, str]) -> None:
        for viewer in self._watched:
            viewer.close()
        records = filter(None, map(self._ledger.records.get, names))
        jobs = (self._broker.job(record, environment) for record in records)
        self._watched = [Viewer(job, self._push, self._is_congested, is_passive=True) for job in jobs]
        for viewer in self._watched:
            viewer.on_reset()

    async def open_room(self, request: m.OpenRoom, environment: dict[str, str]) -> None:
        async with self._opening:  # in turn, so that the scope asked for last is the one that holds
            await self._open_room(request, environment)

    async def _open_room(self, request: m.OpenRoom, environment: dict[str, str]) -> None:
        ledger, broker = self._ledger, self._broker
        project = await asyncio.to_thread(find_project, Git(request.folder, environment))
        draft, visit = await ledger.store.draft(project.root), await ledger.store.last_visit(project.root)
        events, scope = list[Event](), None if request.everywhere else project.root
        since = request.since if request.since <= ledger.committed_seq else 0  # or the store was replaced
        most = _MISSED_EVENTS if since else _ROOM_EVENTS
        while since < (until := ledger.committed_seq):  # until nothing slipped in while we read
            events += await ledger.store.latest_events(scope, since, until, most)
            since = until
        self.project, self._is_everywhere = project.root, request.everywhere
        self.keeps_draft = not request.is_remote
        listed = ledger.listed(scope)
        self._push(
            m.Snapshot(
                project.root, project.branch, project.in_git, listed, events, draft, broker.next_sweep_at, visit
            )
        )
        ledger.listeners.add(self._on_change)
        self._on_change([], [])
        broker.add_room(self._push)
        broker.follow_ssh_agent(environment, project.root)

    async def _note_visit(self, project: str) -> None:
        with suppress(Refused):
            await self._ledger.store.note_visit(project, time.time())

    def _shows(self, project: str) -> bool:
        return self._is_everywhere or project == self.project

    def _on_change(self, records: list[Supervisor], events: list[tuple[str, Event]]) -> None:
        if self._trouble != (trouble := str(self._ledger.trouble or "")):
            self._trouble = trouble
            self._push(m.Change(trouble=trouble))
        self._found |= {record.id: record for record in records if record.id in self._found}
        own = [record for record in records if self._shows(record.project) or record.id == self._followed]
        if (news := [event for project, event in events if self._shows(project)]) or own:
            self._push(m.Change(own, news))
        if self.viewer and self.viewer.raw and self.viewer.job.record.is_final:
            self._push(m.WindowClosed(self.viewer.job.record.id))
