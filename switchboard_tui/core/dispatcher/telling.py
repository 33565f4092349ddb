"""Plans, contracts and suggestions, in words and as JSON."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Any

from msgspec import json, structs

from switchboard_tui.core.dispatcher.advice import Card, Contract, Planned
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import as_given, flag_of
from switchboard_tui.core.published import published
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, one_line, padded

_COMPLEXITY = {"S": "hard", "A": "hard", "B": "medium", "C": "trivial", "D": "trivial"}
_EXECUTORS = {
    "supervisor": phrase("supervised"),
    "request": phrase("one-shot"),
    "errand": phrase("one-shot"),
    "direct": phrase("your own work"),
}


def model_words(record: Supervisor) -> str:
    order, model = record.order, record.profile.model_for(record.order)
    if order.model:
        return model
    return (
        f"{model} ({order.tier})"
        if model
        else tr("its own setting") + tr(" ({tier} is not mapped)", tier=order.tier) * (order.tier != "inherit")
    )


def plan(orders: Sequence[Planned], title: str) -> str:
    blocks = [
        tr("{title}: {orders}. Nothing has been sent.", title=tr(title), orders=counted(len(orders), "order"))
    ]
    names = {planned.record.id: tr("order {number}", number=number) for number, planned in enumerate(orders, 1)}
    for number, planned in enumerate(orders, 1):
        rivals = [names[name] for name in planned.record.assignment.group if name != planned.record.id]
        blocks.append(_outline(number, planned, rivals))
    for number, planned in enumerate(orders, 1):
        if planned.prompt:
            shown = [word.replace(planned.prompt, "PROMPT") for word in planned.command]
            blocks += (
                [tr("── Order {number}: its command line ──\n{shown}", number=number, shown=shlex.join(shown))]
                if shown
                else []
            )
            blocks.append(
                tr("── Order {number}: its PROMPT ──\n{prompt}", number=number, prompt=planned.prompt)
            )
    return "\n\n".join(blocks)


def plan_fields(planned: Planned) -> dict[str, Any]:
    record, public = planned.record, published(planned.record, None)
    shown = (
        "target",
        "grade",
        "route",
        "route_reason",
        "risks",
        "member",
        "tier",
        "model",
        "executor_type",
        "continues",
        "order",
    )
    return {name: public[name] for name in shown} | {
        "after": planned.after,
        "grade_reason": record.assignment.grade_reason,
        "fallback_routes": record.assignment.spare_routes,
        "advice": record.assignment.advice or None,
        "waits": record.activity or None,
        "contract": planned.contract,
        "patterns": planned.patterns[:2],
        "prompt": planned.prompt or None,
        "command": planned.command or None,
    }


def order_file(orders: Sequence[Planned]) -> str:
    """A file that gives these orders, to edit before it goes. What we chose is left open, and told in a comment."""
    records, tables = {planned.record.id: planned.record for planned in orders}, []
    firsts = [record for record in records.values() if record.assignment.group[:1] in ((), (record.id,))]
    numbers = {name: place for place, one in enumerate(firsts, 1) for name in one.assignment.group or [one.id]}
    for record in firsts:
        routes = [records[name].order.route for name in record.assignment.group]
        fields = as_given(record.order, record.assignment.derived) | {
            "route": ", ".join(routes) or record.typed_route
        }
        fields["after"] = [*dict.fromkeys(numbers.get(name, name) for name in record.order.after)]
        lines = [
            f"{name} = {json.encode(value).decode()}" for name, value in fields.items() if value not in ("", [])
        ]
        tables.append("\n".join([f"[[orders]]  # {one_line(record.assignment.acknowledgement)}", *lines]))
    return "\n\n".join(tables)


def contract(terms: Contract) -> str:
    facts = [
        (
            "check",
            terms.verify_cmd
            or ("none" if terms.sandbox != "read-only" else tr("none: the answer is the result")),
        ),
        ("sandbox", terms.sandbox),
        ("involvement", terms.involvement.replace("_", " ")),
        ("scale", terms.scale),
        *(("proposed", f"VERIFY: {check}") for check in terms.proposed_checks),
        *(("warning", warning) for warning in terms.warnings),
    ]
    return _table(f"{terms.grade.replace('_', ' ')}: {terms.objective}", facts)


def suggestion(planned: Planned) -> str:
    record = planned.record
    facts = [
        (
            "agent",
            tr("{route}, because {route_reason}", route=record.order.route, route_reason=record.route_reason),
        ),
        ("model", model_words(record)),
    ]
    facts += [("advice", record.assignment.advice)] if record.assignment.advice else []
    cards = [
        tr(
            "{id}: when {when}\n  {initial}{shape}.\n  {command}",
            id=card.id,
            when=tr(card.when),
            initial=tr(card.shape)[0].upper(),
            shape=tr(card.shape)[1:],
            command=_command(planned, card),
        )
        for card in planned.patterns
    ]
    return "\n\n".join(
        [
            _table(
                tr(
                    "Grade {grade_label}: {title}",
                    grade_label=record.assignment.grade_label,
                    title=record.title,
                ),
                facts,
            ),
            *cards,
        ]
    )


def suggestion_fields(planned: Planned, installed: Sequence[str]) -> dict[str, Any]:
    record = planned.record
    return {
        "from_peer": record.assignment.caller or None,
        "recommended_peer": record.order.route,
        "reason": record.route_reason,
        "complexity": _COMPLEXITY[record.order.grade],
        "grade": record.order.grade,
        "present": installed,
        "patterns": [
            structs.asdict(card) | {"commands": [_command(planned, card)]} for card in planned.patterns
        ],
    }


def _command(planned: Planned, card: Card) -> str:
    record = planned.record
    fields = as_given(record.order, record.assignment.derived) | {
        "route": record.typed_route,
        "pattern": card.id,
    }
    if card.id in ("trust_loop", "hedged_race") and not (
        planned.contract.verify_cmd or planned.contract.proposed_checks
    ):
        fields["acceptance"] = (*record.order.acceptance, "VERIFY: YOUR_CHECK")
    target, flags = fields.pop("target"), []
    for name, value in fields.items():
        if isinstance(value, bool):
            flags.append(flag_of(name) if value else flag_of(f"no_{name}"))
        else:
            flags += [
                word
                for one in (value if isinstance(value, tuple) else [value])
                if one != ""
                for word in (flag_of(name), str(one))
            ]
    return shlex.join(["switchboard", "dispatch", *flags, *["--"] * target.startswith("-"), target])


def _outline(number: int, planned: Planned, rivals: list[str]) -> str:
    record, terms = planned.record, planned.contract
    order, assignment, memory = record.order, record.assignment, record.assignment.memory
    how = (
        tr("goes on from {continues}", continues=memory.continues)
        if memory.continues
        else tr("anew, because {why_not}", why_not=memory.why_not)
        if memory.why_not
        else ""
    )
    facts = [
        (
            tr("grade"),
            f"{assignment.grade_label}: {assignment.grade_reason}"
            + tr(". You approve its plan first") * order.plan_first,
        ),
        (tr("member"), ", ".join(filter(None, [assignment.member or order.member, how]))),
        (
            tr("route"),
            tr(", ").join([order.route, tr(_EXECUTORS[assignment.executor]), tr(order.authority)])
            + f": {record.route_reason}",
        ),
        (tr("race") if assignment.is_race else tr("asked with"), ", ".join(rivals)),
        (tr("fallback"), ", ".join(assignment.spare_routes)),
        (tr("model"), "" if record.is_direct else model_words(record)),
        (tr("after"), ", ".join(tr("order {number}", number=place + 1) for place in planned.after)),
        (tr("waits"), "" if planned.after else record.activity),
        (tr("deadline"), f"{order.run_timeout} s" if order.run_timeout else ""),
        (
            tr("goal"),
            ", ".join(tr(word.replace("_", " ")) for word in (terms.grade, terms.scale, terms.involvement)),
        ),
        *((tr("check"), check) for check in order.checks),
        *((tr("risk"), risk) for risk in assignment.risks),
        *((tr("warning"), warning) for warning in (*terms.warnings, *map(str, planned.warnings))),
        (tr("advice"), assignment.advice),
        (tr("patterns"), ", ".join(card.id for card in planned.patterns[:2])),
    ]
    return _table(f"{number}. {record.title}", facts)


def _table(head: str, facts: Sequence[tuple[str, str]]) -> str:
    return "\n".join([head, *(f"  {padded(name, 12)}{one_line(value, 600)}" for name, value in facts if value)])
