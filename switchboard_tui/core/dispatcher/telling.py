"""Plans, contracts and suggestions, in words and as JSON."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Any

from msgspec import json, structs

from switchboard_tui.core.dispatcher.advice import Card, Contract, Planned
from switchboard_tui.core.order import as_given, flag_of
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, one_line

_COMPLEXITY = {"S": "hard", "A": "hard", "B": "medium", "C": "trivial", "D": "trivial"}
_EXECUTORS = {
    "supervisor": "supervised",
    "request": "one-shot",
    "errand": "one-shot",
    "direct": "your own work",
}


def model_words(record: Supervisor) -> str:
    order, model = record.order, record.profile.model_for(record.order)
    if order.model:
        return model
    return (
        f"{model} ({order.tier})"
        if model
        else "its own setting" + f" ({order.tier} is not mapped)" * (order.tier != "inherit")
    )


def plan(orders: Sequence[Planned], title: str) -> str:
    blocks = [f"{title}: {counted(len(orders), 'order')}. Nothing has been sent."]
    names = {planned.record.id: f"order {number}" for number, planned in enumerate(orders, 1)}
    for number, planned in enumerate(orders, 1):
        rivals = [names[name] for name in planned.record.assignment.group if name != planned.record.id]
        blocks.append(_outline(number, planned, rivals))
    for number, planned in enumerate(orders, 1):
        if planned.prompt:
            shown = [word.replace(planned.prompt, "PROMPT") for word in planned.command]
            blocks += [f"── Order {number}: its command line ──\n{shlex.join(shown)}"] if shown else []
            blocks.append(f"── Order {number}: its PROMPT ──\n{planned.prompt}")
    return "\n\n".join(blocks)


def plan_fields(planned: Planned) -> dict[str, Any]:
    record, public = planned.record, planned.record.public(None)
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
            terms.verify_cmd or ("none" if terms.sandbox != "read-only" else "none: the answer is the result"),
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
    facts = [("agent", f"{record.order.route}, because {record.route_reason}"), ("model", model_words(record))]
    facts += [("advice", record.assignment.advice)] if record.assignment.advice else []
    cards = [
        f"{card.id}: when {card.when}\n  {card.shape[0].upper()}{card.shape[1:]}.\n  {_command(planned, card)}"
        for card in planned.patterns
    ]
    return "\n\n".join([_table(f"Grade {record.assignment.grade_label}: {record.title}", facts), *cards])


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
        f"goes on from {memory.continues}"
        if memory.continues
        else f"anew, because {memory.why_not}"
        if memory.why_not
        else ""
    )
    facts = [
        (
            "grade",
            f"{assignment.grade_label}: {assignment.grade_reason}"
            + ". You approve its plan first" * order.plan_first,
        ),
        ("member", ", ".join(filter(None, [assignment.member or order.member, how]))),
        (
            "route",
            f"{order.route}, {_EXECUTORS[assignment.executor]}, {order.authority}: {record.route_reason}",
        ),
        ("race" if assignment.is_race else "asked with", ", ".join(rivals)),
        ("fallback", ", ".join(assignment.spare_routes)),
        ("model", "" if record.is_direct else model_words(record)),
        ("after", ", ".join(f"order {place + 1}" for place in planned.after)),
        ("waits", "" if planned.after else record.activity),
        ("deadline", f"{order.run_timeout} s" if order.run_timeout else ""),
        ("goal", f"{terms.grade.replace('_', ' ')}, {terms.scale}, {terms.involvement.replace('_', ' ')}"),
        *(("check", check) for check in order.checks),
        *(("risk", risk) for risk in assignment.risks),
        *(("warning", warning) for warning in (*terms.warnings, *map(str, planned.warnings))),
        ("advice", assignment.advice),
        ("patterns", ", ".join(card.id for card in planned.patterns[:2])),
    ]
    return _table(f"{number}. {record.title}", facts)


def _table(head: str, facts: Sequence[tuple[str, str]]) -> str:
    return "\n".join([head, *(f"  {name:<12}{one_line(value, 600)}" for name, value in facts if value)])
