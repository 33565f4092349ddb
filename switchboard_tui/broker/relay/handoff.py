"""Moves a task to another agent in the same workspace. Its order, guard and repair count stay as they are."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.agents import catalog
from switchboard_tui.broker.window import last_words, starting
from switchboard_tui.core.dispatcher.routing import Situation, can_stand_in, lost_capabilities
from switchboard_tui.core.dispatcher.turns import why_not_hand_off
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.packet import route_of
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.relayed import Handoff
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


async def hand_off(job: Job, route: str, text: str) -> None:
    record = job.record
    if record.state in (State.CLOSING, State.PREPARING) or record.is_final:
        await job.rest()
    if why_not := why_not_hand_off(record):
        raise Refused(why_not)
    situation, route = _situation(job), route_of(route)
    if route in ("", "any"):
        able = _successors(job, situation, [*situation.settings.handoff_routes, *situation.candidates])
        had = record.handoff.earlier_routes if record.handoff else ()
        if not (route := min(able, key=lambda name: name in had, default="")):
            raise Refused(
                tr("No other agent can take {id} over. Install one, or see `switchboard peers`.", id=record.id)
            )
    if route not in situation.installed:
        cause = tr("no agent called {route} is installed.", route=one_line(route, 40))
        raise BadInput(Problem("--to", f"{cause} {suggestion(route, situation.installed)}"))
    if not can_stand_in(record.order, record.profile, situation.known[route]):
        raise Refused(
            tr(
                "{id} is read-only, and {route} cannot be held to that. Choose another agent.",
                id=record.id,
                route=route,
            )
        )
    starting.refuse_shared_checkout(job)
    cause = (
        record.attention.summary.partition(". ")[0]
        if record.attention and record.attention.kind != "verdict"
        else ""
    )
    if record.is_final:
        starting.revive(job)
    switch(job, route, situation.known[route], one_line(cause or tr("you handed it off")), Kind.HANDOFF, text)


def follow_list(job: Job, notice: str) -> bool:
    """At a spent quota, along `handoff_routes`. Each agent has it once, so that two spent quotas cannot loop."""
    record, routes = job.record, job.broker.settings.handoff_routes
    had = record.handoff.earlier_routes if record.handoff else ()
    if record.order.route in routes and not (
        why_not_hand_off(record) or record.assignment.executor == "errand"
    ):
        with suppress(BadInput):
            situation = _situation(job)
            for route in (name for name in _successors(job, situation, [*routes]) if name not in had):
                job.log(
                    Kind.QUOTA_SPENT,
                    tr("its quota is spent. It said: {notice}", notice=notice),
                    handed_to=route,
                )
                switch(job, route, situation.known[route], tr("its quota is spent"), Kind.HANDOFF)
                return True
    return False


def switch(job: Job, route: str, profile: Profile, cause: str, kind: Kind, text: str = "") -> None:
    """It costs no tokens, and asks nothing of the old agent. Its packet is written once that has ended."""
    record, order = job.record, job.record.order
    old = (
        structs.replace(record.profile, interactive=profile.interactive)
        if record.assignment.is_request
        else record.profile
    )
    lost = lost_capabilities(order, old, profile)
    summary = tr(
        "from {route} to {successor}, because {cause}", route=order.route, successor=route, cause=cause
    )
    summary += tr(". Lost: {lost}", lost=tr("; ").join(lost)) if lost else tr(". No capability is lost")
    earlier = record.handoff.earlier_routes if record.handoff else ()
    record.handoff = Handoff(
        route=order.route,
        reason=tr("It was moved because {cause}.", cause=cause)
        + (tr(" I add: {text}", text=text) if text else ""),
        last_words=record.claim or ("" if record.profile.has_hooks else last_words.read(job)),
        conversation=record.conversation,
        product=record.profile.adapter,
        earlier_routes=(*earlier, order.route),
    )
    model = order.model if order.model in profile.models.values() or route == order.route else ""
    record.order, record.profile = structs.replace(order, route=route, model=model), profile
    record.fallbacks.append(summary)
    job.log(kind, summary, previous=order.route, route=route, lost=lost)
    starting.start_over(job)


def _situation(job: Job) -> Situation:
    settings, known = job.broker.settings, catalog.profiles(job.broker.settings)
    return Situation(
        settings=settings, known=known, installed=catalog.installed(known, job.environment, job.record.project)
    )


def _successors(job: Job, situation: Situation, routes: list[str]) -> list[str]:
    """Those after its own agent come first."""
    record, routes = job.record, [*dict.fromkeys(routes)]
    place = routes.index(record.order.route) if record.order.route in situation.settings.handoff_routes else -1
    return [
        name
        for name in (*routes[place + 1 :], *routes[: place + 1])
        if name != record.order.route
        and name in situation.installed
        and can_stand_in(record.order, record.profile, situation.known[name])
    ]
