"""Lands an order's work: merges it away from the person's checkout, checks the result, then moves the branch."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress

from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.result.merger import Merger
from switchboard_tui.broker.window import closing, steering
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.landing import UNCONFIRMED_LANDING
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed, one_line
from switchboard_tui.protocol.messages import Land
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.merging import home_branch
from switchboard_tui.workspace.project import uncommitted
from switchboard_tui.workspace.pull_request import find_remote


async def land(job: Job, request: Land) -> None:
    record = job.record
    if record.is_landing:
        raise Refused(tr("{id} is landing already. `switchboard cancel {id}` stops that.", id=record.id))
    await job.rest()
    _refuse_unready(job)
    record.is_landing, record.dismissed = True, False
    try:
        method = request.method or job.broker.settings.land
        onto = await asyncio.to_thread(_branch, job, request.onto, method == "pr")
        under = [await job.broker.ledger.find(name) for name in record.assignment.stands_on or ()]
        await asyncio.to_thread(_refuse_without_foundations, job, under, onto)
        job.save()
        await _settle_verdict(job, request, onto)
        await steering.close(job)
        _refuse_unready(job)
        await job.attend(Merger(job, method, onto, without_pass=request.without_pass).land)
    finally:
        record.is_landing = False
        job.show_activity("")
        job.save()
        if record.is_final:
            with suppress(OSError):
                closing.write_archive(job)


def _refuse_unready(job: Job) -> None:
    record = job.record
    if not record.workspace.branch:
        raise Refused(
            tr(
                "{id} works in place, so its changes are in your checkout already. Commit them there.",
                id=record.id,
            )
        )
    if not record.started_at:
        raise Refused(tr("{id} has not started, so there is nothing to land.", id=record.id))
    is_at_rest = (
        record.state in (State.IDLE, State.UNKNOWN) and record.turn == "none" and not job.courier.has_pending
    )
    if not (record.is_final or is_at_rest):
        raise Refused(tr("{id} is still at work. Wait for its verdict, or close it first.", id=record.id))
    if record.crossing:
        raise Refused(
            tr(
                "{summary}. Allow or revert that first: see `switchboard inbox`.",
                summary=record.crossing.summary,
            )
        )


def _refuse_without_foundations(job: Job, under: list[Supervisor], onto: str) -> None:
    """Only its own changes land, and they were made on top of these."""
    record, project = job.record, Git(job.record.project, job.environment)
    under = [one for one in under if not one.dismissed]
    in_place = [one for one in under if not one.workspace.branch and one.saved]
    loose = set(uncommitted(project, every_file=True)) if in_place else set()
    steps = {
        tr("Land {} first."): [one.id for one in under if one.workspace.branch and not one.landed],
        tr("Bring {{}} into {onto} first, which landed elsewhere.", onto=onto): [
            one.id
            for one in under
            if one.landed and not project.is_ancestor(one.landed.commit, f"refs/heads/{onto}")
        ],
        tr("Commit the changes of {} first."): [
            one.id for one in in_place if one.saved and loose & {*one.saved.files}
        ],
    }
    if fixes := [step.replace("{}", listed(names), 1) for step, names in steps.items() if names]:
        instead = tr("Or dismiss that, and only the changes of {id} itself will land.", id=record.id)
        raise Refused(
            tr(
                "{id} stands on work that is not in {onto}. {fixes} {instead}",
                id=record.id,
                onto=onto,
                fixes=" ".join(fixes),
                instead=instead,
            )
        )


def _branch(job: Job, wanted: str, for_pull_request: bool) -> str:
    record, project = job.record, Git(job.record.project, job.environment)
    if (onto := wanted or home_branch(project, record.workspace)) is None:
        raise Refused(
            tr(
                "{id} did not start from a branch that still exists. Name one: `switchboard land {id} --onto BRANCH`.",
                id=record.id,
            )
        )
    if not project.ask("show-ref", "--verify", f"refs/heads/{onto}") or onto == record.workspace.branch:
        raise BadInput(
            Problem("--onto", tr("{onto} is no branch to land on. See `git branch`.", onto=one_line(onto, 60)))
        )
    if for_pull_request:
        find_remote(project, onto)
    return onto


async def _settle_verdict(job: Job, request: Land, onto: str) -> None:
    record, project = job.record, Git(job.record.project, job.environment)
    await job.drift.refresh()
    if record.is_landed and (landed := record.landed):
        is_there = await asyncio.to_thread(project.is_ancestor, landed.commit, f"refs/heads/{onto}")
        if is_there:
            raise Refused(tr("{id} has landed already: {summary}.", id=record.id, summary=landed.summary))
    if (record.result is None or record.result.stale) and os.path.isdir(record.workspace.path):
        await steering.verify(job)
    if record.result and record.result.evidence and record.result.evidence.changed is False:
        raise Refused(tr("{id} has changed nothing, so there is nothing to land.", id=record.id))
    if record.result and record.result.verdict is None:  # with no criteria, landing it is the sign-off
        await acceptance.accept(job)
    if record.verdict != "PASS" and not request.without_pass:
        raise Refused(
            Problem(
                UNCONFIRMED_LANDING,
                tr("{standing}. Give this flag to land it all the same.", standing=_standing(record)),
            )
        )


def _standing(record: Supervisor) -> str:
    result = record.result
    return (
        tr("{id} is {label}: {reason}", id=record.id, label=result.label, reason=one_line(result.reason, 300))
        if result
        else tr("{id} has no verdict", id=record.id)
    )
