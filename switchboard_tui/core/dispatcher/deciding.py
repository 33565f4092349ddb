"""Fills in what the person left open in an order: its grade, mode, tier and route, each with its reason."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, structs

from switchboard_tui.core.dispatcher.advice import Card, Contract
from switchboard_tui.core.dispatcher.assignment import Assignment, Executor
from switchboard_tui.core.dispatcher.batch import Entry, refuse_too_many
from switchboard_tui.core.dispatcher.grading import Sizing, risks_of, size_up
from switchboard_tui.core.dispatcher.intent import MODES, is_greeting
from switchboard_tui.core.dispatcher.lint import lint
from switchboard_tui.core.dispatcher.patterns import fitting, with_pattern
from switchboard_tui.core.dispatcher.routing import ALL, AUTO, DIRECT, SMALL_TASK, Situation, choose_route
from switchboard_tui.core.errors import Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import DECIDED, Order, Tier, check_command, names_in, parse_order
from switchboard_tui.core.red_lines import read_rule
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import listed, one_line

_NOT_FOR_REQUESTS = ("acceptance", "deliverables", "plan_first", "authority")  # of a project's defaults
_PANEL = 5  # the most agents that `all` asks


class Decision(Struct, kw_only=True):
    order: Order
    assignment: Assignment
    contract: Contract
    patterns: list[Card]
    problems: list[Problem]
    warnings: list[Problem]  # likely slips, which do not stop a dispatch
    is_greeting: bool = False
    is_window: bool = False  # asked for with no order, unlike one whose target is missing
    after: tuple[int, ...] = ()  # places in its batch
    group: tuple[int, ...] = ()


def decide_all(
    entries: list[Entry], defaults: Mapping[str, Any], situation: Situation, *, plain_window: bool = False
) -> list[Decision]:
    """An entry with several routes becomes an order on each."""
    groups = []
    for entry in entries:
        fields = _with_plain_names(entry.fields, situation)
        if fields.get("pattern"):
            order = parse_order(fields | {"route": ""}, defaults)[0]
            fields = with_pattern(fields | {"pattern": order.pattern or fields["pattern"]}, order, situation)
        route = fields.pop("route", None) or defaults.get("route", "")
        routes = (
            route if fields.get("pattern") == "hedged_race" else names_in(route)
        )  # which may name one twice
        routes = [name.lower() if name.lower() in (ALL, AUTO, DIRECT) else name for name in routes]
        routes = situation.candidates[:_PANEL] if routes == [ALL] else routes
        named = [name for name in routes if name != AUTO] or [AUTO * (AUTO in routes)]
        groups.append(
            [
                _decide(fields, name, AUTO in routes and len(named) == 1, defaults, situation, plain_window)
                for name in named
            ]
        )
    refuse_too_many(sum(map(len, groups)))
    decisions: list[Decision] = []
    for group in groups:
        for decision in group:
            decision.group = tuple(range(len(decisions), len(decisions) + len(group)))
        decisions += group
    for entry, group in zip(entries, groups, strict=True):
        after = tuple(place for earlier in entry.after for place in groups[earlier][0].group)
        for decision in group:
            decision.after = after
    for decision in decisions:
        decision.group = decision.group if len(decision.group) > 1 else ()
        decision.problems += _group_problems(decision) if decision.group else []
    return decisions


def _with_plain_names(fields: Mapping[str, Any], situation: Situation) -> dict[str, Any]:
    """A grade may go by its label, and a member's name in any case."""
    settings = situation.settings
    spellings = {
        "grade": {step.label.casefold(): grade for grade, step in settings.scale.items()},
        "member": {name.casefold(): name for name in settings.members},
    }
    plain = {name: known.get(str(fields.get(name)).strip().casefold()) for name, known in spellings.items()}
    after = (
        {"after": [word.lower() for name in names_in(fields["after"]) for word in name.split()]}
        if "after" in fields
        else {}
    )
    return {**fields, **{name: value for name, value in plain.items() if value}, **after}


def _decide(
    fields: dict[str, Any],
    route: str,
    is_auto: bool,
    defaults: Mapping[str, Any],
    situation: Situation,
    plain_window: bool,
) -> Decision:
    settings = situation.settings
    typed = {name for name, value in fields.items() if value not in ([], ()) and str(value).strip()}
    fields, defaults = fields | {"route": route}, {**defaults, "route": ""}
    order, problems = parse_order(fields, defaults, plain_window=plain_window)
    sizing = size_up(order.target, settings.scale)
    given = typed | defaults.keys()
    mode = order.mode if "mode" in given else _mode_of(sizing, parse_order(fields, {})[0], typed, situation)
    is_request = (
        mode in ("consult", "review")
        and not plain_window
        and route != DIRECT
        and (order.authority == "read-only" or "authority" not in typed)
        and not ("deliverables" in typed or ("plan_first" in typed and order.plan_first))
    )
    warnings = []
    if is_request:
        defaults = {name: value for name, value in defaults.items() if name not in _NOT_FOR_REQUESTS}
        order, problems = parse_order(fields, defaults)
        own = tuple(line for line in order.acceptance if check_command(line) != situation.offered_check)
        order, given = structs.replace(order, acceptance=own), typed | defaults.keys()
    elif not plain_window and (
        dropped := [c for c in parse_order({}, defaults)[0].checks if c not in order.checks]
    ):
        warnings.append(
            Problem("acceptance", tr("its checks replace the project's: {dropped}", dropped=listed(dropped)))
        )

    grade = order.grade if "grade" in given else sizing.grade
    step, may_edit = settings.scale[grade], not is_request and order.authority != "read-only"
    chosen = {
        "grade": grade,
        "mode": mode,
        "authority": "read-only" if is_request else order.authority,
        "tier": step.tier or _tier_of(mode, grade, settings.default_tier),
        "plan_first": step.plan_first and may_edit and route != DIRECT and not plain_window,
        "run_timeout": settings.request_timeout * is_request,
        "workspace": "in-place" if route == DIRECT and not order.base else order.workspace,
        "fresh": mode == "review",
    }
    order = structs.replace(order, **{name: value for name, value in chosen.items() if name not in given})
    way = choose_route(order, situation, is_auto=is_auto, is_request=is_request, is_small=sizing.is_small)
    order = structs.replace(order, route=way.agent)
    executor: Executor = "direct" if route == DIRECT else "request" if is_request else "supervisor"
    assignment = Assignment(
        executor=executor,
        derived=tuple(
            name for name in DECIDED if name not in typed and not (name == "route" and route not in ("", AUTO))
        ),
        grade_label=step.label,
        grade_reason=tr("your choice") if "grade" in given else sizing.reason,
        risks=() if plain_window else tuple(risks_of(order)),
        advice=tr(SMALL_TASK) if sizing.is_small and executor == "supervisor" else "",
        caller=situation.caller,
        route_reason=way.reason,
        open_to=way.open_to,
        is_auto=way.is_auto,
        spare_routes=way.spare,
    )
    offering = [name for name, profile in situation.known.items() if order.model in profile.models.values()]
    if offering and order.route not in offering:
        warnings.append(
            Problem(
                "model",
                tr(
                    "{model} is a model of {offering}, and goes to {route} as it is.",
                    model=order.model,
                    offering=offering[0],
                    route=order.route,
                ),
            )
        )
    contract, greets = lint(order, situation.project_checks), is_greeting(order.target)
    problems += [Problem("route_reason", way.refusal)] if way.refusal else []
    if greets:
        problems = [Problem("", f"{tr(settings.voice.title)}: {tr(settings.voice.greeting)}")]
    elif order.strict_goal and contract.grade == "needs_work":
        problems.append(Problem("strict_goal", " ".join(contract.warnings)))
    if order.member and order.member not in settings.members:
        cause = tr("no member is called {member}.", member=one_line(order.member, 40))
        problems.append(Problem("member", f"{cause} {suggestion(order.member, [*settings.members])}"))
    return Decision(
        order=order,
        assignment=assignment,
        contract=contract,
        patterns=fitting(order),
        problems=problems,
        warnings=warnings,
        is_greeting=greets,
        is_window=plain_window,
    )


def _mode_of(sizing: Sizing, typed_order: Order, typed: set[str], situation: Situation) -> str:
    """Whatever else the person typed that speaks of a change outweighs the wording."""
    speaks_of_change = (
        {*typed_order.checks} - {situation.offered_check}
        or typed_order.deliverables
        or typed_order.plan_first
        or typed_order.route == DIRECT
        or ("authority" in typed and typed_order.authority != "read-only")
        or any(read_rule(line).kind == "only" for line in typed_order.red_lines)
    )
    return "implement" if speaks_of_change else MODES.get(sizing.intent, "implement")


def _tier_of(mode: str, grade: str, default: Tier) -> Tier:
    if default == "inherit":
        return default
    return "frontier" if mode == "review" else "cheap" if (mode, grade) == ("consult", "D") else default


def _group_problems(decision: Decision) -> list[Problem]:
    order, is_race = decision.order, not decision.assignment.is_request
    faults = (
        (
            is_race and not order.checks,
            "acceptance",
            tr("the first PASS wins a race, so it needs a check. Add a `VERIFY: command`."),
        ),
        (
            is_race and order.workspace == "in-place",
            "workspace",
            tr("a race needs a worktree for each agent. Use a worktree, or one route."),
        ),
        (order.member, "member", tr("each of several routes takes a member of its own. Clear it.")),
        (
            decision.is_window or order.route == DIRECT,
            "route",
            tr("this takes one route. Leave the others out."),
        ),
    )
    return [Problem(field, message) for is_wrong, field, message in faults if is_wrong]
