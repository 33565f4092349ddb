"""The actions on finished work: reading it, judging it and landing it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.landing import UNCONFIRMED_LANDING, Method
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, one_line
from switchboard_tui.protocol import messages as m

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room


class ResultCommands:
    def __init__(self, room: Room) -> None:
        self._room = room

    @property
    def _selected(self) -> Supervisor:
        assert self._room.board.selected
        return self._room.board.selected

    def verify(self) -> None:
        self._room.request(m.Verify(self._selected.id))

    def cancel(self) -> None:
        self._room.request(m.Cancel(self._selected.id))

    def accept(self) -> None:
        self._room.request(m.Accept(self._selected.id))

    def repair(self) -> None:
        self._room.request(m.Repair(self._selected.id))

    def review(self) -> None:
        self._room.request(m.Review(self._selected.id))

    def land(self, method: Method | None = None) -> None:
        record = self._selected
        request = m.Land(record.id, method, record.held_back.onto if record.held_back else "")
        if record.result and record.verdict not in ("PASS", None):
            question = tr(
                "Land {id} without a PASS? It is {verdict}: {reason}",
                id=record.id,
                verdict=record.verdict,
                reason=one_line(record.result.reason),
            )
            self._room.ask(question, partial(self._start_landing, structs.replace(request, without_pass=True)))
        elif method == "pr":
            self._room.ask(
                tr("Push {branch} and open a pull request?", branch=record.workspace.branch),
                partial(self._start_landing, request),
            )
        else:
            self._room.request(partial(self._land, request))

    def land_squash(self) -> None:
        self.land("squash")

    def land_merge(self) -> None:
        self.land("merge")

    def pull_request(self) -> None:
        self.land("pr")

    def clean(self) -> None:
        async def clean() -> None:
            outcomes = []
            for host, found in (
                await self._room.link.call_each(m.Clean(self._room.folder), list[m.Cleaned])
            ).items():
                if isinstance(found, Refused):
                    raise found
                outcomes += [structs.replace(one, id=f"{host}:{one.id}" if host else one.id) for one in found]
            removed, board = sum(one.removed for one in outcomes), self._room.board
            live = {record.id for record in board.supervisors.values() if not record.is_final}
            kept = [
                tr("{id} stays: {reason}", id=one.id, reason=one_line(one.reason, 100))
                for one in outcomes
                if not (one.removed or one.id in live)
            ]
            self._room.say(
                "\n".join([tr("Removed {workspaces}.", workspaces=counted(removed, "workspace")), *kept[:8]])
            )

        async def start() -> None:
            self._room.say(tr("Comparing each workspace with its branch…"))
            self._room.request(clean)

        self._room.ask(tr("Remove the workspaces whose work is merged? Branches and reports stay."), start)

    def diff(self) -> None:
        detail = self._room.detail
        if self._selected.assignment.is_request:
            detail.action_open_tab("Answer")
            return
        if detail.tab == "Diff":
            detail.reload_diff()
        detail.action_open_tab("Diff")
        self._room.screen.set_focus(detail.diff)

    def next_line(self) -> None:
        self._room.detail.diff.move(1)

    def previous_line(self) -> None:
        self._room.detail.diff.move(-1)

    def next_file(self) -> None:
        self._room.detail.diff.step_file(1)

    def previous_file(self) -> None:
        self._room.detail.diff.step_file(-1)

    def first_line(self) -> None:
        self._room.detail.diff.jump(to_end=False)

    def last_line(self) -> None:
        self._room.detail.diff.jump(to_end=True)

    async def comment(self) -> None:
        name = self._selected.id
        if (old := self._room.detail.diff.comment) is None:
            raise Refused(tr("There is no line to comment on."))
        (await self._room.bar()).open(
            f"{name} {one_line(old.place, 60)}",
            lambda text: m.AddComment(name, structs.replace(old, text=text)),
            old.text,
        )

    def send_comments(self) -> None:
        self._room.request(m.SendComments(self._selected.id))

    async def _start_landing(self, request: m.Land) -> None:
        self._room.request(partial(self._land, request))

    async def _land(self, request: m.Land) -> None:
        try:
            record = await self._room.link.call(request, Supervisor)
        except Refused as error:
            if error.problems[0].field != UNCONFIRMED_LANDING:
                raise
            # Asking now could catch a `y` that was meant for something else.
            raise Refused(
                tr("{id} was checked again and did not pass, so nothing landed.", id=request.id)
            ) from None
        self._room.say(f"{record.id}: {record.landed and record.landed.summary}")
