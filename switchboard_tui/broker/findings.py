"""Hands a reviewer's findings to the supervisor whose work it read."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from switchboard_tui.broker import closing
from switchboard_tui.core.events import Kind
from switchboard_tui.core.supervisor import Findings
from switchboard_tui.core.text import one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_NONE = re.compile(r"(?im)^\W*no findings\W*\Z")


async def deliver(reviewer: Job) -> None:
    broker, text = (
        reviewer.broker,
        reviewer.record.claim or "It gave no findings in words. Look at its terminal.",
    )
    job = broker.job(await broker.ledger.find(reviewer.record.reviews), reviewer.environment)
    name = f"{reviewer.record.order.route} ({reviewer.record.id})"
    job.record.findings = Findings(name, text, is_open=not _NONE.search(text))
    job.log(Kind.REVIEWED, f"by {name}: {one_line(text, 400)}", reviewer=reviewer.record.id, findings=text)
    if job.record.is_final:
        closing.write_archive(job)
