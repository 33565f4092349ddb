"""Reads the end of an outside conversation for a manager, once the person has approved that."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.window import closing
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import shortened
from switchboard_tui.core.verdict import Result
from switchboard_tui.relay import conversations
from switchboard_tui.relay.digest import Digest
from switchboard_tui.workspace.project import Project

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_TURNS = 4


async def take(job: Job) -> None:
    record, managed = job.record, job.record.managed
    assert managed

    def read() -> str:
        project = Project(record.project, record.workspace.in_git)
        if not (found := conversations.find(project, job.environment, managed.snapshot_of)):
            raise Refused(
                tr(
                    "{product} has no conversation in {project}.",
                    product=managed.snapshot_of,
                    project=record.project,
                )
            )
        turns = Digest(conversations.steps_of(found[0]), job.secrets, turns=_TURNS).turns
        return "\n\n".join(
            f"{step.kind}: {shortened(step.text, managed.most_characters // len(turns))}" for step in turns
        )

    record.claim = await asyncio.to_thread(read)
    acceptance.announce(job, Result(None, tr("{by} may read it", by=managed.by), is_answer=True))
    job.phase = None  # this one ends here
    closing.close(job, tr("it has been read"))
