"""What `goal-lint`, `suggest` and `plan` say of an order. The first two keep agent-relay's fields."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from switchboard_tui.core.errors import Problem
from switchboard_tui.core.supervisor import Supervisor


class Scores(Struct, frozen=True):
    specificity: int
    verify: int
    risk: int


class Contract(Struct, frozen=True, kw_only=True):
    schema: str = "agent-relay/goal-contract/v1"
    grade: Literal["ready", "needs_work", "blocked"]
    raw_goal: str
    hardened_goal: str
    objective: str
    verify_cmd: str | None
    sandbox: Literal["read-only", "workspace-write"]
    involvement: Literal["hands_off", "checkpointed", "interactive"]
    scale: Literal["quick", "standard", "deep"]
    non_goals: list[str]
    success_criteria: list[str]
    failure_criteria: list[str]
    stop_conditions: list[str]
    mode_hint: str
    peer_hint: str
    artifacts: list[str]
    proposed_checks: list[str]
    probes: list[str]
    warnings: list[str]
    scores: Scores


class Card(Struct, frozen=True):
    id: str
    name: str
    failure_mode: str
    when: str
    shape: str


class Planned(Struct, kw_only=True):
    """An order as it would go now. Nothing of it exists yet."""

    record: Supervisor
    after: tuple[int, ...]  # places in the plan, from 0
    contract: Contract
    patterns: list[Card]
    warnings: list[Problem]
    prompt: str = ""  # these two only in an exact plan
    command: list[str] = []
