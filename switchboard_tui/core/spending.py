"""Tokens and cost, as the agents themselves report them. Nothing here is estimated."""

from __future__ import annotations

from datetime import tzinfo

from msgspec import Struct

from switchboard_tui.core.clock import dated, span
from switchboard_tui.core.conversation import Allowance, Usage
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line, table

GROUPINGS = ("supervisor", "member", "day")


class Spent(Struct):
    """By one conversation on one day."""

    day: str
    member: str
    conversation: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None


class Total(Struct):
    name: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    is_cost_whole: bool  # False where some of the tokens came with no cost
    target: str = ""

    @property
    def cost_words(self) -> str:
        if self.cost is None:
            return tr("not reported")
        return f"{'' if self.is_cost_whole else '≥ '}${self.cost:,.{2 if self.cost >= 0.1 else 4}f}"


class Spending(Struct):
    totals: dict[str, list[Total]]  # by each of the groupings
    quotas: dict[str, tuple[Allowance, ...]]  # by route

    def lines(self, zone: tzinfo | None, now: float) -> list[str]:
        headings = {"supervisor": tr("Supervisor"), "member": tr("Member"), "day": tr("Day")}
        lines = []
        for grouping, totals in self.totals.items():
            rows = [
                [
                    one_line(one.name) or "-",
                    f"{one.input_tokens:,}",
                    f"{one.output_tokens:,}",
                    one.cost_words,
                    one_line(one.target, 40),
                ]
                for one in totals
            ]
            head = [headings[grouping], tr("Tokens in"), tr("Tokens out"), tr("Cost"), ""]
            lines += [*table([head, *rows], numbers=(1, 2, 3)), ""] if rows else []
        for route, allowances in self.quotas.items():
            for one in allowances:
                window = tr(" of {time}", time=span(one.window_minutes * 60)) if one.window_minutes else ""
                reset = tr(", until {time}", time=dated(one.resets_at, now, zone)) if one.resets_at else ""
                lines.append(
                    tr(
                        "{route} has used {used_percent:g}% of its quota{window}{reset}",
                        route=route,
                        used_percent=one.used_percent,
                        window=window,
                        reset=reset,
                    )
                )
        return lines or [tr("No agent has reported any tokens. Claude Code, Codex and Gemini CLI do.")]


def book(spent: list[Spent], usage: Usage, today: Spent) -> None:
    """Adds to today what the conversation has used since it was last counted."""
    own = [one for one in spent if one.conversation == today.conversation]
    taken = max(0, usage.input_tokens - sum(one.input_tokens for one in own))
    given = max(0, usage.output_tokens - sum(one.output_tokens for one in own))
    cost = max(0, (usage.cost or 0) - sum(one.cost or 0 for one in own))
    if not (taken or given or cost > 1e-9):
        return
    if not own or own[-1].day != today.day:
        spent.append(today)
        own.append(today)
    own[-1].input_tokens += taken
    own[-1].output_tokens += given
    if usage.cost is not None:
        own[-1].cost = (own[-1].cost or 0) + cost


def total_of(spent: list[Spent]) -> Total:
    costs = [one.cost for one in spent if one.cost is not None]
    tokens = sum(one.input_tokens for one in spent), sum(one.output_tokens for one in spent)
    return Total("", *tokens, sum(costs) if costs else None, len(costs) == len(spent))
