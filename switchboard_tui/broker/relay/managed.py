"""What a manager agent's orders get on their way in: its name, and the person's say where that is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.relayed import Managed
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.relay.products import PRODUCTS

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.dispatch.survey import Survey


def pending_twins(broker: Broker, asked: Managed) -> list[Supervisor]:
    """A call that timed out is often made again. One that has ended, well or not, is never handed back."""
    return [
        record
        for record in broker.ledger.records.values()
        if record.managed
        and (
            (
                asked.request_key
                and record.managed.request_key == asked.request_key
                and (is_busy(record) or record.state == State.QUEUED)
            )
            or (asked.alias and record.managed.alias == asked.alias)
        )
    ]


def enrol(survey: Survey, record: Supervisor, asked: Managed) -> None:
    managed = record.managed = structs.replace(asked)
    if managed.judge and managed.judge.route not in survey.installed:
        raise BadInput(
            Problem(
                "decision_mode", f"{managed.judge.route} is not installed, so it cannot judge. Use record_only."
            )
        )
    if managed.alias:
        record.messages = []
    if record.order.authority == "bypass":
        managed.approval = tr(
            "{by} asks for bypass: {route} would run anything without asking",
            by=managed.by,
            route=record.order.route,
        )
    if managed.snapshot_of:
        if managed.snapshot_of not in PRODUCTS:
            raise BadInput(
                Problem("target_agent", f"its conversations cannot be read. Use one of: {', '.join(PRODUCTS)}.")
            )
        record.assignment.executor, record.order = (
            "snapshot",
            structs.replace(record.order, route=managed.snapshot_of),
        )
        managed.approval = tr(
            "{by} asks to read the end of your newest {product} conversation here",
            by=managed.by,
            product=PRODUCTS[managed.snapshot_of].title,
        )
