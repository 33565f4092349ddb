"""The order as the agent reads it. It stands alone: the agent knows nothing else of the person's intent."""

from __future__ import annotations

from collections.abc import Iterable

from switchboard_tui.core.red_lines import read_rule
from switchboard_tui.core.supervisor import Supervisor

_AUTHORITY = {
    "read-only": "Read only. Change no file.",
    "edit": "You may edit files in the workspace. Anything further may need my approval.",
    "auto": "You may edit files and run commands under your own approval mode.",
    "bypass": "You may edit files and run commands without asking.",
}
_MODES = {
    "implement": "",
    "fix": "This is a fix: find the cause, and change no more than it needs.",
    "review": "This is a review: report what you find.",
    "consult": "This is a question: your answer is the result.",
}
_RULE_MEANINGS = {
    "protect": "`protect:` names paths that must stay as they are.",
    "only": "`only:` names the only paths that may change.",
    "never": "`never:` names a command that must not run.",
}
_PLAN_FIRST = (
    "In this turn, only read, and end with your plan as your answer. I will tell you when to carry it out."
)
_REPORT = (
    "End with what you did, how you checked it, and what is still open. "
    "If you cannot go on without a decision, say so and stop. Never fake a result."
)


def order_prompt(record: Supervisor) -> str:
    order, workspace, rules, planning = record.order, record.workspace, record.rules, record.planning
    if workspace.branch:
        place = f"{workspace.path} is a git worktree made for this order, on the branch {workspace.branch}."
    else:
        place = f"{workspace.path} is my own folder, and may hold unfinished work of mine."
    sections = {
        "Target": [order.target, _MODES[order.mode]],
        "Red lines": [
            *_list("Do not cross these, even to reach the target:", [rule.line for rule in rules]),
            *dict.fromkeys(_RULE_MEANINGS.get(rule.kind, "") for rule in map(read_rule, order.red_lines)),
        ],
        "Authority": [_AUTHORITY[order.authority], *_list("These commands need no approval:", order.allow)],
        "Plan first": [_PLAN_FIRST if planning else ""],
        "Workspace": [place, f"Work only there. If you need a port, use $PORT ({workspace.port})."],
        "Route": [f"You were chosen because: {order.route_reason}" if order.route_reason else ""],
        "Reference": [order.reference],
        "Deliverables": _list("These must exist when you finish:", order.deliverables),
        "Acceptance": [
            *_list("When your turn ends, these are run in the workspace, and each must exit 0:", order.checks),
            *_list("I will confirm these myself:", order.confirmations),
        ],
        "Report": [order.report, _REPORT],
    }
    parts = [f"## {name}\n" + "\n".join(filter(None, lines)) for name, lines in sections.items() if any(lines)]
    return "\n\n".join(["Carry out this dispatch order.", *parts])


def follow_up_prompt(record: Supervisor, message: str) -> str:
    """For an agent that starts with no memory of the order."""
    if record.order.is_plain_window:
        return message
    lead = "Work on this order has begun, and the workspace holds it. My newest message:"
    return f"{order_prompt(record)}\n\n## Follow-up\n{lead}\n{message}"


def _list(lead: str, items: Iterable[str]) -> list[str]:
    bullets = [f"- {item}" for item in items]
    return [lead, *bullets] if bullets else []
