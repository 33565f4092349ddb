"""After a call that really failed: a new conversation in place of one that would not go on, or the next route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.agents import catalog
from switchboard_tui.broker.relay import handoff
from switchboard_tui.broker.window import closing, starting
from switchboard_tui.core.dispatcher.routing import can_stand_in
from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.text import one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


def agent_exited(job: Job, cause: str) -> None:
    """With an error. No call has failed if it was at rest, or if the person ended it, say by refusing trust."""
    record = job.record
    is_first_turn = record.result is None and not record.repair_rounds and not record.is_led
    has_begun = record.profile.interactive and record.turn == "running"
    if (
        record.state == State.WAITING
        or job.has_typist
        or (record.turn == "none" and not job.courier.has_pending)
    ):
        closing.fail(job, cause, blocked=True)
    elif record.assignment.memory.source and is_first_turn and not has_begun:
        starting.start_over(
            job, trouble=tr("the old one would not go on ({cause})", cause=one_line(cause, 120))
        )
    else:
        call_failed(job, cause)


def take_next_route(job: Job, cause: str) -> bool:
    """False where there is none. The order's authority, red lines and workspace stay as they are."""
    record, assignment, order = job.record, job.record.assignment, job.record.order
    if not assignment.is_auto or order.is_plain_window or record.is_final or record.ending:
        return False
    failure = f"{order.route}: {one_line(cause, 200)}"
    assignment.tried = (*(one for one in assignment.tried if not one.startswith(f"{order.route}:")), failure)
    try:
        known = catalog.profiles(job.broker.settings)
    except BadInput:
        return False
    while assignment.spare_routes:
        route, assignment.spare_routes = assignment.spare_routes[0], assignment.spare_routes[1:]
        if (profile := known.get(route)) is None or not can_stand_in(
            order, known.get(order.route, record.profile), profile
        ):
            assignment.tried += (
                tr("{route}: passed over, since it cannot be held to the order's authority", route=route),
            )
            continue
        handoff.switch(job, route, profile, one_line(cause, 200).rstrip("."), Kind.FALLBACK)
        return True
    return False


def call_failed(job: Job, cause: str) -> None:
    """The agent's process is gone, or never came."""
    if not take_next_route(job, cause):
        closing.fail(job, with_routes_tried(job, cause), blocked=True)


def with_routes_tried(job: Job, reason: str) -> str:
    tried = job.record.assignment.tried
    return (
        tr("{reason}. No route is left. Tried: {tried}", reason=reason.rstrip("."), tried=tr("; ").join(tried))
        if tried
        else reason
    )
