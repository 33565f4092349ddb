"""What calls the person over: a request, or work that has passed and can land."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed, one_line


class Calls:
    """Tells a new call from one that the person has had."""

    def __init__(self) -> None:
        self._known: dict[str, object] = {}

    def new_among(self, records: Iterable[Supervisor]) -> list[Supervisor]:
        fresh = []
        for record in records:
            call = record.attention_since if record.attention else record.is_to_land and record.ended_at
            if not is_calling(record):
                self._known.pop(record.id, None)
            elif self._known.get(record.id) != call:
                self._known[record.id] = call
                fresh.append(record)
        return fresh


def is_calling(record: Supervisor) -> bool:
    is_ready = record.is_final and record.is_to_land and not (record.is_landing or record.landed)
    return not record.dismissed and (record.attention is not None or is_ready)


def reason_of(record: Supervisor) -> str:
    return record.attention.summary if record.attention else tr("it has passed, and is ready to land")


def name_of(record: Supervisor) -> str:
    return one_line(
        " ".join(filter(None, [record.id, record.assignment.member, f"({record.order.route})"])), 60
    )


def headline(records: Sequence[Supervisor]) -> str:
    if len(records) == 1:
        return tr("{name} needs you", name=name_of(records[0]))
    return tr("{ids} need you", ids=listed([record.id for record in records]))
