"""Asks an agent a read-only question of our own, and takes it off the list once it has answered."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from switchboard_tui.broker.dispatch import intake
from switchboard_tui.broker.window import steering
from switchboard_tui.core.dispatcher.turns import has_failed
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol.messages import Dispatch

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker


async def ask(broker: Broker, folder: str, fields: dict[str, Any], environment: dict[str, str]) -> Supervisor:
    def amend(record: Supervisor) -> None:
        record.assignment.executor = "errand"

    request = Dispatch(folder, {"mode": "consult", "mcp": "none", **fields})
    (record,) = await intake.dispatch(broker, request, environment, is_ours=True, amend=amend)
    while not (record.is_final or has_failed(record) or record.is_answered):
        await broker.ledger.next_change()
    if not record.is_answered:
        raise Refused(
            tr(
                "{route} gave no answer ({detail}). See `switchboard output {id}`.",
                route=record.order.route,
                detail=one_line(record.detail),
                id=record.id,
            )
        )
    await steering.close(job := broker.jobs[record.id])
    steering.dismiss(job)
    return record
