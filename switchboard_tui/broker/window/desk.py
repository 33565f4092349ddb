"""The tool calls of one supervisor that wait for the person. None of them ever answers itself."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from switchboard_tui.agents.signals import Asked
from switchboard_tui.broker.window import menus
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.text import one_line, visible
from switchboard_tui.core.tool_call import ToolCall

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_SHOWN_CHARACTERS = 200_000
_FRESH = 1.0  # seconds for which a request may be ahead of the agent's own report of its dialog


class Decision(NamedTuple):
    approve: bool
    text: str = ""


@dataclass(eq=False)
class Request:
    call: ToolCall
    attention: Attention
    is_ours: bool = False  # the guard holds the call, and the agent shows no dialog
    decided: asyncio.Future[Decision | None] | None = None  # None when only keys can answer it
    made_at: float = field(default_factory=time.monotonic)


class Desk:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._requests: list[Request] = []
        self._approved: set[str] = set()  # so that the agent's own dialog does not ask a second time
        self._pressing: asyncio.Task[None] | None = None

    @property
    def held(self) -> Request | None:
        return next((request for request in self._requests if request.is_ours), None)

    @property
    def dialog(self) -> Request | None:
        """A hook answers for its own call, so the newest will do. Keys go to the oldest, which is on screen."""
        theirs = [request for request in self._requests if not request.is_ours]
        return (theirs[-1] if theirs[-1].decided else theirs[0]) if theirs else None

    @property
    def is_pressing(self) -> bool:
        return self._pressing is not None and not self._pressing.done()

    def approve_in_advance(self, detail: str) -> None:
        self._approved.add(detail)

    async def guard_asks(self, call: ToolCall, hold: Callable[[], None]) -> str | None:
        """Returns the refusal, if the person refuses."""
        decision: Decision | None = Decision(approve=True)
        if not await self._needs_no_asking(call):
            decision = await self._wait(
                Request(call, await self._permission(call, exact=True), is_ours=True), hold
            )
        if decision is None or not decision.approve:
            return decision.text if decision else tr("The turn ended before I answered, so this is refused.")
        if self._job.record.profile.has_hooks:
            self.approve_in_advance(_shown(call))
        return None

    async def budget_asks(self, call: ToolCall, overrun: Attention, hold: Callable[[], None]) -> bool:
        decision = await self._wait(Request(call, overrun, is_ours=True), hold)
        return decision is not None and decision.approve

    def budget_raised(self) -> None:
        for request in [one for one in self._requests if one.attention.kind == "budget"]:
            self.decide(request, Decision(approve=True))

    async def agent_asks(
        self, asked: Asked, hook_call: dict[str, Any], hold: Callable[[], None]
    ) -> dict[str, Any] | None:
        job, call = self._job, asked.call
        if not asked.question and await self._needs_no_asking(call):
            if (approval := job.adapter.decision(hook_call, approve=True)) is None:
                self._pressing = asyncio.create_task(self._press_yes(call, self._pressing))
            return approval
        if asked.question:
            attention = Attention(
                "question", one_line(asked.question, 500), visible(asked.question), asked.options
            )
        else:
            attention = await self._permission(call, exact=False)
        request = Request(call, attention)
        if not asked.by_hook:
            self._requests.append(request)
            job.tracker.refresh()
            return None
        decision = await self._wait(request, hold)
        return decision and job.adapter.decision(hook_call, approve=decision.approve, text=decision.text)

    def decide(self, request: Request, decision: Decision | None) -> None:
        if request in self._requests:
            self._requests.remove(request)
        if request.decided and not request.decided.done():
            request.decided.set_result(decision)

    def call_ended(self, call: ToolCall) -> None:
        self._approved.discard(_shown(call))
        self._drop(lambda request: not request.is_ours and request.call.detail == call.detail)

    def dialog_closed(self) -> None:
        """It was answered in the agent's own terminal."""
        self._drop(lambda request: not request.is_ours and time.monotonic() - request.made_at > _FRESH)

    def clear(self) -> None:
        self._drop(lambda request: True)
        if self._job.record.state not in (State.PREPARING, State.STARTING):  # an approval may have reopened it
            self._approved.clear()

    def _drop(self, is_over: Callable[[Request], bool]) -> None:
        for request in [*filter(is_over, self._requests)]:
            self.decide(request, None)

    async def _needs_no_asking(self, call: ToolCall) -> bool:
        was_approved = _shown(call) in self._approved
        self._approved.discard(_shown(call))
        return was_approved or await self._job.guard.is_allowed(call)

    async def _permission(self, call: ToolCall, *, exact: bool) -> Attention:
        return Attention(
            "permission", call.summary, _shown(call), grants=await self._job.guard.grants_for(call, exact=exact)
        )

    async def _wait(self, request: Request, hold: Callable[[], None]) -> Decision | None:
        request.decided = asyncio.get_running_loop().create_future()
        self._requests.append(request)
        hold()
        self._job.tracker.refresh()
        try:
            return await request.decided
        finally:  # also when the caller hangs up
            self.decide(request, None)
            self._job.tracker.refresh()

    async def _press_yes(self, call: ToolCall, earlier: asyncio.Task[None] | None) -> None:
        """The person has answered this already, by the order's `allow` or with "always"."""
        if earlier:
            await earlier
        with suppress(Refused):
            await menus.answer(self._job, approve=True, about=call)
        asyncio.get_running_loop().call_soon(self._job.tracker.look)
        asyncio.get_running_loop().call_soon(self._job.tracker.refresh)


def _shown(call: ToolCall) -> str:
    cut = tr("\n… and more, in its terminal") if len(call.detail) > _SHOWN_CHARACTERS else ""
    return visible(call.detail[:_SHOWN_CHARACTERS]) + cut
