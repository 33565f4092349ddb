"""Asks another vendor's agent for a read-only review of an order's work."""

from __future__ import annotations

import asyncio

from switchboard_tui.broker.dispatch import intake
from switchboard_tui.broker.dispatch.survey import Survey
from switchboard_tui.broker.job import Job
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.prompt import review_target
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.messages import Dispatch
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.saving import diff_text, work_as_commit


async def request_review(
    job: Job, route: str, environment: dict[str, str], *, may_be_own_vendor: bool = False
) -> Supervisor:
    broker, record, workspace = job.broker, job.record, job.record.workspace
    if not (workspace.in_git and workspace.ready and (base := workspace.base)):
        raise Refused(
            tr("{id} has no diff to review: its workspace is outside git, or is not made yet.", id=record.id)
        )
    if busy := next((other.record.id for other in broker.live_jobs if other.record.reviews == record.id), None):
        raise Refused(tr("{busy} is reviewing {id} already. Wait for it, or stop it.", busy=busy, id=record.id))
    route = route or await asyncio.to_thread(_other_vendor, job, environment)
    if not route and (record.is_direct or not may_be_own_vendor):
        fix = tr(
            "Install another, or run `switchboard review {id} --route {route}`.",
            id=record.id,
            route=record.order.route,
        )
        raise Refused(tr("No agent from another vendor is installed. {fix}", fix=fix))

    def read_work(git: Git) -> tuple[str, str]:
        commit = work_as_commit(git, record)
        return commit, diff_text(git.at(record.project), base, commit)

    commit, diff = await job.in_workspace(read_work)
    if not diff:
        raise Refused(tr("{id} has changed nothing, so there is nothing to review.", id=record.id))
    fields = {
        "target": review_target(record, diff),
        "route": route or record.order.route,
        "route_reason": tr("the work is by {route}, and needs a second pair of eyes", route=record.order.route),
        "base": commit,
        "mode": "review",
        "grade": "B",
        "authority": "read-only",
        "allow": ["git diff", "git log", "git show"],
    }

    def amend(reviewer: Supervisor) -> None:
        reviewer.reviews = record.id

    request = Dispatch(record.project, fields)
    return (await intake.dispatch(broker, request, environment, is_ours=True, amend=amend))[0]


def _other_vendor(job: Job, environment: dict[str, str]) -> str:
    situation = Survey(job.broker.home, Git(job.record.project, environment)).situation()
    preferred, author = situation.settings.review_route, job.record.order.route
    if preferred and situation.vendor(preferred) != situation.vendor(author):
        return preferred  # if there is no such agent, the dispatch says so
    return next(iter(situation.other_vendors(author)), "")
