"""Chooses an order's route by fixed rules. The first that matches wins, and gives the reason."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import Order
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.settings import Settings

AUTO, DIRECT, ALL = "auto", "direct", "all"
SMALL_TASK = phrase(
    "A small task is quicker done yourself. The route `direct` records your own work and checks it."
)
_BILLING_ORDER = ("subscription", "", "metered")


class Situation(Struct, frozen=True, kw_only=True):
    """What the rules know of the machine, the project and the caller."""

    settings: Settings
    known: dict[str, Profile]
    installed: list[str]
    caller: str = ""  # the agent that is dispatching, if it is no person
    project_checks: tuple[str, ...] = ()  # what its own set-up offers, the tests first
    offered_check: str = ""  # what the form filled in unasked

    @property
    def usual_route(self) -> str:
        default = self.settings.default_route
        return default if default not in ("", AUTO) else next(iter(self.candidates), "")

    @property
    def candidates(self) -> list[str]:
        """The agents that a rule may choose, the best first."""
        preferred = [self.settings.default_route, *self.installed]
        names = [
            name for name in dict.fromkeys(self.settings.auto_routes or preferred) if name in self.installed
        ]
        return sorted(names, key=lambda name: _BILLING_ORDER.index(self.known[name].billing))

    def vendor(self, route: str) -> str:
        return (route in self.known and self.known[route].adapter) or route

    def other_vendors(self, than: str) -> list[str]:
        return [name for name in self.candidates if self.vendor(name) != self.vendor(than)]


class Route(NamedTuple):
    agent: str
    reason: str
    is_auto: bool = False
    spare: tuple[str, ...] = ()
    open_to: tuple[str, ...] = ()
    refusal: str = ""


def choose_route(
    order: Order, situation: Situation, *, is_auto: bool, is_request: bool, is_small: bool
) -> Route:
    asked, caller = order.route, situation.caller
    if asked == DIRECT:
        return Route(DIRECT, tr("you do it yourself"))
    is_auto = is_auto or (not asked and situation.settings.default_route == AUTO)
    own_vendor = situation.vendor(caller) if caller and not order.route_reason else None
    allowed = [name for name in situation.installed if situation.vendor(name) != own_vendor]
    agent, reason, open_to = asked, tr("you named it"), list[str]()
    if asked in ("", AUTO):
        agent, reason = _first_choice(order, situation, is_auto=is_auto, is_request=is_request)
        reason = tr("a small task is better done directly; failing that, ") * is_small + reason
        open_to = [] if order.model else allowed
    spare = [name for name in situation.candidates if is_auto and name != agent and name in allowed]
    route = Route(agent, reason, is_auto, tuple(spare), tuple(open_to))
    if situation.vendor(agent) == own_vendor:
        fix = tr("Use your own subagents for that, or say in route_reason why they will not do.")
        return route._replace(
            refusal=tr("{caller} is calling for labour from its own vendor. {fix}", caller=caller, fix=fix)
        )
    return route


def _first_choice(order: Order, situation: Situation, *, is_auto: bool, is_request: bool) -> tuple[str, str]:
    candidates, known, settings = situation.candidates, situation.known, situation.settings
    usual = next(iter(candidates), "") if is_auto else situation.usual_route
    kind = tr(
        "a {mode} is a one-shot, read-only request",
        mode=tr("review") if order.mode == "review" else tr("consultation"),
    )
    if not is_request:
        kind = tr("work on files gets a supervisor")
    if order.model:
        offering = [name for name in candidates if is_auto and order.model in known[name].models.values()]
        return (
            (offering[0], tr("{kind}, on the agent that offers {model}", kind=kind, model=order.model))
            if offering
            else (usual, kind)
        )
    if is_request and (others := situation.other_vendors(situation.caller or usual)):
        reviewer = settings.review_route if order.mode == "review" else ""
        return reviewer if reviewer in others else others[0], tr(
            "{kind}, to another vendor than {caller}", kind=kind, caller=situation.caller or usual
        )
    if usual != settings.default_route and usual in known and known[usual].billing == "subscription":
        return usual, tr("{kind}, on a subscription before metered tokens", kind=kind)
    return usual, tr("{kind}, on the default route", kind=kind)


def can_stand_in(order: Order, old: Profile, new: Profile) -> bool:
    """Authority never grows: what was held to reading goes only to an agent that can be held to it."""
    holds = [profile.has_hooks or "read-only" in profile.authority for profile in (old, new)]
    return order.authority != "read-only" or holds[1] or not holds[0]


def lost_capabilities(order: Order, old: Profile, new: Profile) -> list[str]:
    def can_resume(profile: Profile) -> bool:
        return profile.has_hooks or bool(profile.resume_command)

    def takes_effort(profile: Profile) -> bool:
        return profile.has_hooks or any("{effort}" in word for word in profile.command)

    losses: Sequence[tuple[object, str]] = (
        (
            old.has_hooks and not new.has_hooks,
            tr("hooks, so a write across a red line is detected but not blocked"),
        ),
        (
            (old.has_hooks or old.authority) and not (new.has_hooks or new.authority),
            tr("the agent's own approvals, which its profile cannot set"),
        ),
        (old.interactive and not new.interactive, tr("a window to type in")),
        (can_resume(old) and not can_resume(new), tr("resuming its conversation")),
        (order.model and order.model not in new.models.values(), tr("the model {model}", model=order.model)),
        (old.models.get(order.tier) and not new.models.get(order.tier), tr("the tier {tier}", tier=order.tier)),
        (
            order.effort and takes_effort(old) and not takes_effort(new),
            tr("the effort {effort}", effort=order.effort),
        ),
        (order.mcp == "none" and old.has_hooks and not new.has_hooks, tr("starting without MCP servers")),
    )
    return [what for is_lost, what in losses if is_lost]
