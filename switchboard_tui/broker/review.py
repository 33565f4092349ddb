"""Asks another vendor's agent for a read-only review of an order's work."""

from __future__ import annotations

import asyncio

from switchboard_tui.agents.catalog import installed, profiles
from switchboard_tui.broker import intake
from switchboard_tui.broker.job import Job
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.prompt import review_target
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.messages import Dispatch
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.saving import current_work, diff_text
from switchboard_tui.workspace.snapshot import commit_tree


async def request_review(job: Job, route: str, environment: dict[str, str]) -> Supervisor:
    broker, record, workspace = job.broker, job.record, job.record.workspace
    if not (workspace.in_git and workspace.ready and (base := workspace.base)):
        raise Refused(f"{record.id} has no diff to review: its workspace is outside git, or is not made yet.")
    if busy := next((other.record.id for other in broker.live_jobs if other.record.reviews == record.id), None):
        raise Refused(f"{busy} is reviewing {record.id} already. Wait for it, or stop it.")
    route = route or await asyncio.to_thread(_other_vendor, job, environment)

    def read_work(git: Git) -> tuple[str, str]:
        git, tree = current_work(git, record)
        return commit_tree(git, tree, [base], f"The work of {record.id}"), diff_text(git, base, tree)

    commit, diff = await job.in_workspace(read_work)
    if not diff:
        raise Refused(f"{record.id} has changed nothing, so there is nothing to review.")
    fields = {
        "target": review_target(record, diff),
        "route": route,
        "route_reason": f"the work is by {record.order.route}, and needs a second pair of eyes",
        "base": commit,
        "mode": "review",
        "authority": "read-only",
        "allow": ["git diff", "git log", "git show"],
    }
    return await intake.dispatch(broker, Dispatch(record.project, fields), environment, reviews=record.id)


def _other_vendor(job: Job, environment: dict[str, str]) -> str:
    record, known = job.record, profiles(job.broker.settings)
    own = record.profile.adapter or record.order.route
    preferred = job.broker.settings.review_route
    if preferred and preferred not in known:
        return preferred  # which the dispatch refuses, with the names that there are
    for name in [*filter(None, [preferred]), *installed(known, environment, record.project)]:
        if (known[name].adapter or name) != own:
            return name
    fix = f"Install another, or run `switchboard review {record.id} --route {record.order.route}`."
    raise Refused(f"No agent from another vendor is installed. {fix}")
