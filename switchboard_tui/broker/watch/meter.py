"""Counts a supervisor's tokens from its agent's own transcript, and holds it to its budget."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from switchboard_tui.agents.adapter import Adapter
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.language import tr
from switchboard_tui.core.spending import Spending, Spent, book
from switchboard_tui.protocol.messages import ReadSpending
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.project import find_project

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.job import Job

_LEAST_REST, _REST_FACTOR = 10, 100  # between counts in mid-turn, each of which reads the whole transcript


class Meter:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._due_at = 0.0

    async def count(self) -> None:
        record = self._job.record
        await self._count(self._job.adapter, record.conversation, record.assignment.memory.source)

    def close_books(self) -> None:
        """On a conversation that another is about to replace."""
        job, record = self._job, self._job.record
        job.broker.in_background(self._count(job.adapter, record.conversation, record.assignment.memory.source))

    async def _count(
        self, adapter: Adapter, conversation: Conversation | None, source: Conversation | None
    ) -> None:
        job, record, began = self._job, self._job.record, time.monotonic()
        if not (conversation and conversation.transcript):
            return
        with suppress(LookupError, TypeError, ValueError):  # a version whose transcript has another form
            if usage := await asyncio.to_thread(adapter.read_usage, conversation, source):
                record.usage = usage if conversation == record.conversation else record.usage
                today = str(datetime.now(job.broker.settings.zone).date())
                book(record.spent, usage, Spent(today, record.assignment.member, conversation.id))
        self._due_at = time.monotonic() + max(_LEAST_REST, _REST_FACTOR * (time.monotonic() - began))

    def count_soon(self) -> None:
        async def count() -> None:
            await self.count()
            self._job.broker.ledger.write(self._job.record)

        if self._due_at <= (now := time.monotonic()):
            self._due_at = now + _LEAST_REST
            self._job.broker.in_background(count())

    async def overrun(self) -> Attention | None:
        """Before a tool call, which is where an agent can wait without harm."""
        record = self._job.record
        if not record.order.token_budget:
            return None
        await self.count()
        if not record.is_over_budget:
            return None
        limit, more = record.order.token_budget + record.more_tokens, record.order.token_budget
        summary = tr("its budget of {limit:,} tokens is spent. Allow {more:,} more?", limit=limit, more=more)
        return Attention(
            "budget",
            summary,
            tr("It has used {tokens:,}, and waits before its next tool call.", tokens=record.tokens),
        )


async def read_spending(broker: Broker, request: ReadSpending, environment: dict[str, str]) -> Spending:
    project = request.folder and (await asyncio.to_thread(find_project, Git(request.folder, environment))).root
    first_day = str(datetime.now(broker.settings.zone).date() - timedelta(request.days - 1))
    await broker.ledger.try_flush()
    totals = {name: await broker.ledger.store.spending(name, project, first_day) for name in request.groupings}
    by_age = sorted(broker.ledger.records.values(), key=lambda record: record.ended_at or time.time())
    quotas = {
        record.order.route: current
        for record in by_age
        if record.usage
        and (current := tuple(one for one in record.usage.allowances if (one.resets_at or 0) > time.time()))
    }
    return Spending(totals, quotas)
