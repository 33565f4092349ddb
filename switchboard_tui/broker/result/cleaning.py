"""Removes the workspaces of a project whose work is safe elsewhere."""

from __future__ import annotations

import asyncio
import os
import time
from functools import partial

from switchboard_tui.broker import processes
from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result.trial import uninterrupted
from switchboard_tui.broker.window import closing
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import listed
from switchboard_tui.protocol.messages import Clean, Cleaned
from switchboard_tui.workspace import removing
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.project import find_project


async def clean(broker: Broker, request: Clean, environment: dict[str, str]) -> list[Cleaned]:
    project = await asyncio.to_thread(find_project, Git(request.folder, environment))
    outcomes = []
    for record in await broker.ledger.search(project.root):
        if record.workspace.branch and os.path.isdir(record.workspace.path):
            job = broker.job(await broker.ledger.find(record.id), environment)
            try:
                if not job.record.is_final or job.phase or job.record.is_landing:
                    raise Refused(tr("it is still open"))
                removed, reason = True, await job.attend(partial(_clean, job, dry_run=request.dry_run))
            except Refused as error:
                removed, reason = False, str(error)
            outcomes.append(Cleaned(record.id, record.workspace.path, removed, reason))
    return outcomes


async def _clean(job: Job, *, dry_run: bool) -> str:
    record = job.record
    project = Git(record.project, job.environment)
    if why := await job.in_workspace(lambda _: removing.why_keep(project, record)):
        raise Refused(why)
    if record.attention:
        raise Refused(tr("it still needs you: {summary}", summary=record.attention.summary))
    if users := await asyncio.to_thread(processes.working_in, record.workspace.path):
        raise Refused(tr("it is in use by {users}", users=listed(users)))
    reason = tr("its work is merged") if record.saved and record.saved.files else tr("it changed nothing")
    loose = await job.in_workspace(lambda _: removing.loose_files(project, record))
    names = listed([*map(printable, loose)])
    if dry_run:
        return reason + (tr("; {names} would be moved aside", names=names) if loose else "")
    aside = job.folder / f"files-{time.time_ns()}"
    await uninterrupted(job.in_workspace(lambda _: removing.remove(project, record, loose, aside)))
    if loose:
        job.note(tr("Moved to {aside}, since its branch does not hold them: {names}", aside=aside, names=names))
        reason += tr("; {names} moved to {aside}", names=names, aside=aside)
    record.dismissed = True
    job.log(Kind.DISMISSED, tr("its workspace is removed; its branch and archive stay"))
    closing.write_archive(job)
    return reason
