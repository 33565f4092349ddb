"""The dry run: what a dispatch would do now, worked out by the same steps and with nothing made."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from msgspec import structs

from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.dispatch import continuity, intake, reading
from switchboard_tui.broker.dispatch.survey import Survey
from switchboard_tui.broker.ports import free_port
from switchboard_tui.broker.window import command_line
from switchboard_tui.core.dispatcher.advice import Planned
from switchboard_tui.core.dispatcher.parts import write_parts
from switchboard_tui.core.dispatcher.splitting import split_request
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.order import MAX_ORDER_BYTES
from switchboard_tui.core.prompt import order_prompt
from switchboard_tui.core.text import plain
from switchboard_tui.protocol.messages import Plan, Preview
from switchboard_tui.workspace.git import Git


class Planner:
    """One for each client. It keeps its last survey, so that a glance keeps up with typing."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._survey: Survey | None = None

    async def plan(self, request: Plan, environment: dict[str, str], variables: frozenset[str]) -> Preview:
        broker, is_glance = self._broker, request.depth == "glance"
        try:
            if not is_glance or (survey := self._survey) is None:
                survey = await asyncio.to_thread(
                    Survey,
                    broker.home,
                    Git(request.folder, environment),
                    broker.settings if request.from_form else None,
                )
            decisions = await asyncio.to_thread(
                reading.read_request, survey, request, variables, is_glance=is_glance
            )
        except BadInput as error:
            return Preview(
                [], error.problems, self._survey.installed if self._survey else [], settings=broker.settings
            )
        self._survey = survey
        await reading.check_predecessors(broker.ledger, survey.project.root, decisions)
        problems = reading.problems_of(decisions)
        records = reading.draw_up(survey, decisions, broker.ledger.next_ids(len(decisions)))
        for record in records:  # an empty form shows who is next
            record.order = structs.replace(record.order, target=record.order.target or "…")
        is_sound = not any(problem.field.endswith("after") for problem in problems)
        turns = broker.queue.turns(records) if is_sound else {}
        orders = []
        for record, decision in zip(records, decisions, strict=True):
            if turn := turns.get(record.id):
                broker.queue.assign(turn)
                intake.acknowledge(turn, broker.settings)
                record.activity = turn.wait
            orders.append(
                Planned(
                    record=record,
                    after=decision.after,
                    contract=decision.contract,
                    patterns=decision.patterns,
                    warnings=decision.warnings,
                )
            )
        if request.depth == "exact":
            await self._spell_out(
                [one for one, read in zip(orders, decisions, strict=True) if not read.problems], environment
            )
        is_in_worktree = any(record.workspace.branch for record in records)
        return Preview(
            orders,
            problems,
            routes=survey.installed,
            uncommitted=len(survey.uncommitted) if is_in_worktree else 0,
            test_command=next(iter(survey.checks), ""),
            split=await asyncio.to_thread(_split_on_offer, request) if request.from_form else "",
            is_greeting=all(decision.is_greeting for decision in decisions),
            settings=survey.settings,
        )

    async def _spell_out(self, orders: list[Planned], environment: dict[str, str]) -> None:
        ports: list[int] = []
        for planned in [one for one in orders if not one.record.is_direct]:
            record = planned.record
            ports.append(port := free_port(self._broker, taken=ports))
            record.workspace.port = port
            record.assignment.memory = await continuity.look_back(self._broker, record, environment)
            planned.prompt = order_prompt(record)
            with suppress(Refused):  # which a real start would report
                planned.command = await asyncio.to_thread(
                    command_line.rehearse, self._broker.home, record, planned.prompt, environment
                )


def _split_on_offer(request: Plan) -> str:
    target = str(request.fields.get("target", ""))
    parts = split_request(plain(target)) if len(target) <= MAX_ORDER_BYTES else []
    return write_parts(parts) if len(parts) > 1 else ""
