"""Several agents' answers side by side, with what they agree on folded into one list."""

from __future__ import annotations

from collections.abc import Sequence
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from switchboard_tui.core.dispatcher.consensus import compare_records
from switchboard_tui.core.language import tr
from switchboard_tui.core.status import status_of
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, one_line, plain

_NARROWEST_COLUMN = 24


def side_by_side(records: Sequence[Supervisor], width: int, follow_up: str) -> str:
    """`follow_up` names the key or the command that sends the differences back."""
    records = [record for record in records if record.is_answered or not record.successor]
    comparison = compare_records(records)
    answered, lines = len(comparison.differences), []
    if comparison.agreed:
        lines.append(tr("# Agreed: {points}", points=counted(len(comparison.agreed), "point")))
        lines += [f"{len(point.by)}/{answered} {one_line(point.text, 300)}" for point in comparison.agreed] + [
            ""
        ]
    if any(comparison.differences.values()) and answered > 1:
        lines.append(tr("# Where they differ. {follow_up} sends only this back", follow_up=follow_up))
    console = Console(file=(page := StringIO()), width=max(width, _NARROWEST_COLUMN), color_system=None)
    across = max(1, width // _NARROWEST_COLUMN)
    for row in (records[start : start + across] for start in range(0, len(records), across)):
        table = Table(box=box.MINIMAL, expand=True, show_edge=False, pad_edge=False)
        for record in row:
            table.add_column(Text(one_line(f"{record.order.route} ({record.id})")), ratio=1, overflow="fold")
        table.add_row(
            *(Text(plain(_own_words(record, comparison.differences.get(record.id)))) for record in row)
        )
        console.print(table, "")
    return "\n".join([*lines, *(line.rstrip() for line in page.getvalue().splitlines())]).rstrip()


def _own_words(record: Supervisor, points: list[str] | None) -> str:
    if points is None:
        return f"{status_of(record).label}: {record.detail or tr('no answer yet')}"
    return "\n".join(f"• {point}" for point in points) or tr("Nothing else.")
