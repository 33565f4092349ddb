"""Lands an order's work: merges it away from the person's checkout, checks the result, then moves the branch."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress

from switchboard_tui.broker import acceptance, closing, steering
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.merger import Merger
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.landing import UNCONFIRMED_LANDING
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
        raise Refused(f"{record.id} is landing already. `switchboard cancel {record.id}` stops that.")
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
            f"{record.id} works in place, so its changes are in your checkout already. Commit them there."
        )
    if not record.started_at:
        raise Refused(f"{record.id} has not started, so there is nothing to land.")
    is_at_rest = (
        record.state in (State.IDLE, State.UNKNOWN) and record.turn == "none" and not job.courier.has_pending
    )
    if not (record.is_final or is_at_rest):
        raise Refused(f"{record.id} is still at work. Wait for its verdict, or close it first.")
    if record.crossing:
        raise Refused(f"{record.crossing.summary}. Allow or revert that first: see `switchboard inbox`.")


def _refuse_without_foundations(job: Job, under: list[Supervisor], onto: str) -> None:
    """Only its own changes land, and they were made on top of these."""
    record, project = job.record, Git(job.record.project, job.environment)
    under = [one for one in under if not one.dismissed]
    in_place = [one for one in under if not one.workspace.branch and one.saved]
    loose = set(uncommitted(project, every_file=True)) if in_place else set()
    steps = {
        "Land {} first.": [one.id for one in under if one.workspace.branch and not one.landed],
        f"Bring {{}} into {onto} first, which landed elsewhere.": [
            one.id
            for one in under
            if one.landed and not project.is_ancestor(one.landed.commit, f"refs/heads/{onto}")
        ],
        "Commit the changes of {} first.": [
            one.id for one in in_place if one.saved and loose & {*one.saved.files}
        ],
    }
    if fixes := [step.replace("{}", listed(names), 1) for step, names in steps.items() if names]:
        instead = f"Or dismiss that, and only the changes of {record.id} itself will land."
        raise Refused(f"{record.id} stands on work that is not in {onto}. {' '.join(fixes)} {instead}")


def _branch(job: Job, wanted: str, for_pull_request: bool) -> str:
    record, project = job.record, Git(job.record.project, job.environment)
    if (onto := wanted or home_branch(project, record.workspace)) is None:
        raise Refused(
            f"{record.id} did not start from a branch that still exists. Name one: `switchboard land {record.id} --onto BRANCH`."
        )
    if not project.ask("show-ref", "--verify", f"refs/heads/{onto}") or onto == record.workspace.branch:
        raise BadInput(Problem("--onto", f"{one_line(onto, 60)} is no branch to land on. See `git branch`."))
    if for_pull_request:
        find_remote(project, onto)
    return onto


async def _settle_verdict(job: Job, request: Land, onto: str) -> None:
    record, project = job.record, Git(job.record.project, job.environment)
    await job.drift.refresh()
    if record.is_landed and (landed := record.landed):
        is_there = await asyncio.to_thread(project.is_ancestor, landed.commit, f"refs/heads/{onto}")
        if is_there:
            raise Refused(f"{record.id} has landed already: {landed.summary}.")
    if (record.result is None or record.result.stale) and os.path.isdir(record.workspace.path):
        await steering.verify(job)
    if record.result and record.result.evidence and record.result.evidence.changed is False:
        raise Refused(f"{record.id} has changed nothing, so there is nothing to land.")
    if record.result and record.result.verdict is None:  # with no criteria, landing it is the sign-off
        await acceptance.accept(job)
    if record.verdict != "PASS" and not request.without_pass:
        raise Refused(
            Problem(UNCONFIRMED_LANDING, f"{_standing(record)}. Give this flag to land it all the same.")
        )


def _standing(record: Supervisor) -> str:
    result = record.result
    return (
        f"{record.id} is {result.label}: {one_line(result.reason, 300)}"
        if result
        else f"{record.id} has no verdict"
    )
