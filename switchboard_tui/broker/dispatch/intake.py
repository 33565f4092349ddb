"""Takes sound orders in: all of a request, or none."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker.dispatch import attachments, reading
from switchboard_tui.broker.dispatch.survey import Survey
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.relay import managed
from switchboard_tui.broker.result import repair
from switchboard_tui.broker.window import closing
from switchboard_tui.core.dispatcher.crew import filled
from switchboard_tui.core.dispatcher.deciding import Decision
from switchboard_tui.core.dispatcher.turns import Turn, takes_member
from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import REPAIR_ROUNDS, UNCONFIRMED_BYPASS
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, listed
from switchboard_tui.core.verdict import Result
from switchboard_tui.protocol.messages import Dispatch
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.merging import CARRIED

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker


async def dispatch(
    broker: Broker,
    request: Dispatch,
    environment: dict[str, str],
    *,
    variables: frozenset[str] = frozenset(),
    is_ours: bool = False,
    amend: Callable[[Supervisor], None] = lambda record: None,
) -> list[Supervisor]:
    """`amend` may add to a record what no order can say, or refuse it."""

    def read() -> tuple[Survey, list[Decision]]:
        survey = Survey(
            broker.home, Git(request.folder, environment), broker.settings if request.from_form else None
        )
        return survey, reading.read_request(survey, request, variables, is_ours=is_ours)

    survey, decisions = await asyncio.to_thread(read)
    project, orders = survey.project.root, [decision.order for decision in decisions]
    await reading.check_predecessors(broker.ledger, project, decisions)
    if problems := reading.problems_of(decisions):
        raise BadInput(*problems)
    if any(order.authority == "bypass" for order in orders) and not (request.confirm_bypass or request.managed):
        raise BadInput(UNCONFIRMED_BYPASS)
    if any(order.carry and order.workspace == "worktree" for order in orders):
        await asyncio.to_thread(lambda: survey.carried)
    for decision in [one for one in decisions if one.order.attachments]:
        kept = [
            await asyncio.to_thread(attachments.keep, path, request, broker.home.attachments)
            for path in decision.order.attachments
        ]
        decision.order = structs.replace(decision.order, attachments=tuple(kept))
    chains = {order.chain for order in orders if order.chain}
    stored = [one for name in chains for one in await broker.ledger.store.chain(project, name)]

    # From here on nothing waits, so that no other request can take the same ids, members or repair rounds.
    if request.managed and (same := managed.pending_twins(broker, request.managed)):
        return same
    records = reading.draw_up(survey, decisions, broker.ledger.next_ids(len(decisions)))
    for record in records:
        if request.managed:
            managed.enrol(survey, record, request.managed)
        amend(record)
    for record in records:
        if record.order.carry and record.workspace.branch and survey.carried != record.workspace.base:
            record.workspace.base = survey.carried
            record.workspace.base_name += CARRIED
        broker.ledger.add(record)
        broker.jobs[record.id] = Job(broker, record, environment)
        broker.keeper.hold(record.id, environment)
    turns = broker.queue.turns()
    for record, decision in zip(records, decisions, strict=True):
        job = broker.jobs[record.id]
        asker = (
            tr(", asked by {by}", by=by)
            if (by := record.managed.by if record.managed else record.assignment.caller)
            else ""
        )
        broker.queue.assign(turn := turns[record.id])
        job.log(
            Kind.DISPATCHED,
            f"{acknowledge(turn, broker.settings)}{asker}: {record.title}",
            grade=record.order.grade,
            member=turn.member or None,
            route=record.order.route,
            route_reason=record.route_reason,
        )
        for note in () if is_ours else _notes(survey, record, decision):
            job.note(note)
        _spend_chain(job, stored)
    broker.queue.advance(turns)
    if request.from_form and request.uploads is None:  # a room elsewhere keeps its draft there
        await broker.ledger.store.keep_draft(project, {})
    return records


def acknowledge(turn: Turn, settings: Settings) -> str:
    record = turn.record
    nobody = (
        tr("the next free member")
        if takes_member(record)
        else tr("you")
        if record.is_direct
        else tr("no member")
    )
    record.assignment.acknowledgement = filled(
        tr(settings.voice.queued if turn.wait else settings.voice.started),
        id=record.id,
        grade=record.assignment.grade_label,
        member=turn.member or record.order.member or nobody,
        route=record.order.route,
    )
    return record.assignment.acknowledgement


def _notes(survey: Survey, record: Supervisor, decision: Decision) -> list[str]:
    notes = []
    if record.workspace.branch and not record.order.carry and (names := survey.uncommitted):
        notes.append(
            tr(
                "Your {changes} ({names}) {verb} not in the workspace. Set carry to bring such changes along.",
                changes=counted(len(names), "uncommitted change"),
                names=listed(names, 3),
                verb="is" if len(names) == 1 else "are",
            )
        )
    return [*notes, *map(str, decision.warnings)]


def _spend_chain(job: Job, stored: list[Supervisor]) -> None:
    """Another order for the same artifact is a repair too."""
    record, order = job.record, job.record.order
    known = repair.in_chain(job.broker, record, stored) if order.chain and order.expects_change else []
    earlier = [
        one for one in known if int(one.id[1:]) < int(record.id[1:]) and one.id not in record.assignment.group
    ]
    spent = max((other.repair_rounds for other in earlier), default=0)
    if earlier and spent < REPAIR_ROUNDS:
        repair.spend(job, spent, tr("a new order in the chain {chain}", chain=order.chain))
    elif earlier:
        repair.exhaust(job, Result("BLOCKED", tr("it was not started")))
        closing.stop(job, tr("its chain has no repair round left"), keep_attention=True)
