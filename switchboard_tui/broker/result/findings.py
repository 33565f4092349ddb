"""Hands a reviewer's findings to the supervisor whose work it read."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from switchboard_tui.broker.window import closing
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Findings
from switchboard_tui.core.text import one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_NONE = re.compile(r"(?im)^\W*no findings\W*\Z")


async def deliver(reviewer: Job) -> None:
    job, name = await _subject(reviewer)
    text = reviewer.record.claim or tr("It gave no findings in words. Look at its terminal.")
    job.record.findings = Findings(name, text, is_open=not _NONE.search(text))
    job.log(
        Kind.REVIEWED,
        tr("by {name}: {text}", name=name, text=one_line(text, 400)),
        reviewer=reviewer.record.id,
        findings=text,
    )
    if job.record.is_final:
        closing.write_archive(job)


async def note_if_missing(reviewer: Job) -> None:
    """A review that never came must not look like one with no findings."""
    job, name = await _subject(reviewer)
    if not (job.record.findings and job.record.findings.reviewer == name):
        job.note(tr("The review by {name} ended before it gave its findings.", name=name))


async def _subject(reviewer: Job) -> tuple[Job, str]:
    broker, record = reviewer.broker, reviewer.record
    return broker.job(
        await broker.ledger.find(record.reviews), reviewer.environment
    ), f"{record.order.route} ({record.id})"
