"""Requests that we word ourselves: a follow-up on several answers, and a second opinion on a split."""

from __future__ import annotations

from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.dispatch import errands
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.window import steering
from switchboard_tui.core.dispatcher.consensus import compare_records, follow_up_text
from switchboard_tui.core.dispatcher.parts import parts_in_answer, write_parts
from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.prompt import split_target
from switchboard_tui.core.text import listed, one_line
from switchboard_tui.protocol.messages import AskForSplit


async def follow_up(job: Job, text: str) -> None:
    broker, record = job.broker, job.record
    if not (record.assignment.group and record.assignment.is_request):
        raise Refused(tr("{id} was not asked together with others. Send it a message instead.", id=record.id))
    group = [await broker.ledger.find(name) for name in record.assignment.group]
    if busy := [one.id for one in group if is_busy(one) or one.state == State.QUEUED]:
        raise Refused(tr("{busy} has not answered yet. Wait for it, or stop it.", busy=listed(busy)))
    comparison = compare_records(group)
    if len(comparison.differences) < 2 or not (text.strip() or any(comparison.differences.values())):
        raise Refused(tr("No answers differ, so there is nothing to follow up."))
    question = steering.checked_text(text) if text.strip() else ""
    for name in comparison.differences:
        other = broker.job(broker.ledger.records[name], job.environment)
        await steering.send(other, follow_up_text(comparison, name, question))


async def ask_for_split(broker: Broker, request: AskForSplit, environment: dict[str, str]) -> str:
    if not (target := str(request.fields.get("split") or request.fields.get("target", "")).strip()):
        raise BadInput(Problem("target", tr("it is empty. Say what is to be done.")))
    usual = broker.settings.default_route
    fields = {
        "target": split_target(steering.checked_text(target), broker.settings.scale),
        "route": usual if usual != "auto" else "",
        "grade": "D",
        "workspace": request.fields.get("workspace", ""),
    }
    record = await errands.ask(broker, request.folder, fields, environment)
    if not (parts := parts_in_answer(record.claim)):
        raise Refused(
            tr(
                "{route} gave no split ({claim}). Try again, or split it yourself.",
                route=record.order.route,
                claim=one_line(record.claim),
            )
        )
    return write_parts(parts)
