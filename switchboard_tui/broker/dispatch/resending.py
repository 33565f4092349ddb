"""Sends an order that has failed to another agent or member, in a clean workspace."""

from __future__ import annotations

import asyncio

from switchboard_tui.broker.dispatch import intake
from switchboard_tui.broker.dispatch.survey import Survey
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.window import closing
from switchboard_tui.core.dispatcher.memory import briefing_on
from switchboard_tui.core.dispatcher.turns import why_not_resend
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.messages import Dispatch, Resend
from switchboard_tui.workspace.git import Git


async def resend(job: Job, request: Resend, environment: dict[str, str]) -> Supervisor:
    broker, old = job.broker, job.record
    group = [await broker.ledger.find(name) for name in old.assignment.group]
    fields = old.typed_fields | {"route": request.route, "member": request.member}
    if request.member and not (request.route or old.is_direct):
        has_agent = getattr(broker.settings.members.get(request.member), "agent", "")
        fields["route"] = "" if has_agent else old.order.route
    elif not request.route:
        survey = await asyncio.to_thread(Survey, broker.home, Git(old.project, environment))
        fields |= _elsewhere(job, survey.situation().candidates, group)
    if fields["route"] != old.order.route:
        fields.pop("model", None)  # it was that agent's
    if old.is_direct:
        fields.pop("workspace", None)

    def amend(new: Supervisor) -> None:
        if why_not := why_not_resend(old):
            raise Refused(why_not)
        new.reviews, new.assignment.briefing = old.reviews, briefing_on([old]) if old.started_at else ()
        new.assignment.resent_from = (*old.assignment.resent_from, old.order.route)
        new.assignment.first_sent_at = old.assignment.first_sent_at or old.created_at
        for one in (*group, new) if group else ():
            one.assignment.group = (*(other.id for other in group), new.id)
            broker.ledger.write(one)
        old.assignment.replaced_by, old.attention = new.id, None
        old.set_aside()
        old.drop_question()

    dispatch = Dispatch(old.project, dict(fields), confirm_bypass=True)
    new, *_ = await intake.dispatch(broker, dispatch, environment, is_ours=bool(old.reviews), amend=amend)
    job.log(
        Kind.NOTE,
        tr("sent again as {id}: {acknowledgement}", id=new.id, acknowledgement=new.assignment.acknowledgement),
    )
    closing.stop(job, tr("sent again as {id}", id=new.id))
    return new


def _elsewhere(job: Job, candidates: list[str], group: list[Supervisor]) -> dict[str, str]:
    old = job.record
    used = {
        *(one.order.route for one in (old, *group)),
        *old.assignment.resent_from,
        *(one.partition(":")[0] for one in old.assignment.tried),
    }
    if unused := [name for name in candidates if name not in used]:
        return {"route": unused[0]}
    others = [post for post in job.broker.queue.posts() if post.name != old.assignment.member]
    member = min(others, key=lambda post: (bool(post.busy_with), not post.is_next), default=None)
    return {"route": old.order.route, "member": member.name if member else ""}
