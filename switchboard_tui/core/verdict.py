"""From evidence to a verdict. What the agent says is never evidence."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from switchboard_tui.core.order import Order
from switchboard_tui.core.text import listed, one_line

Verdict = Literal["PASS", "PARTIAL", "BLOCKED"]


class CheckRun(Struct, frozen=True):
    command: str
    exit_code: int | None  # None when it ran out of time
    output: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def summary(self) -> str:
        outcome = (
            "timed out" if self.exit_code is None else "passed" if self.passed else f"exit {self.exit_code}"
        )
        last = self.output.strip().rpartition("\n")[2]
        return f"{one_line(self.command, 80)}: {outcome}" + (f" ({one_line(last, 80)})" if last else "")


class Evidence(Struct, frozen=True, kw_only=True):
    tree: str | None  # None outside git
    checks: tuple[CheckRun, ...] = ()
    changed: bool | None = None
    missing: tuple[str, ...] = ()
    missing_from_branch: tuple[str, ...] = ()  # each path, with the cause
    moved_during_checks: bool = False
    crossed: str = ""  # a red line, until the person has decided
    confirmed: bool = False  # the person signed off on this tree


class Result(Struct, frozen=True):
    verdict: Verdict | None  # None is "done, unverified": the order has no criteria
    reason: str
    evidence: Evidence | None = None

    @property
    def label(self) -> str:
        return self.verdict or "done, unverified"

    @property
    def has_failed(self) -> bool:
        return self.verdict == "BLOCKED" or bool(self.evidence and failures(self.evidence))


def failures(evidence: Evidence) -> list[str]:
    """What no sign-off can make good."""
    found = [check.summary for check in evidence.checks if not check.passed]
    if evidence.crossed:
        found.insert(0, evidence.crossed)
    if evidence.missing:
        found.append(f"not delivered: {listed([*evidence.missing])}")
    return found


def judge(order: Order, evidence: Evidence) -> Result:
    if found := failures(evidence):
        return Result("PARTIAL", "; ".join(found), evidence)
    passed = "; ".join(check.summary for check in evidence.checks)
    if evidence.confirmed:
        return Result("PASS", "; ".join(filter(None, [passed, "accepted by you"])), evidence)
    if not order.acceptance:
        changed = "nothing changed, and " if evidence.changed is False and order.expects_change else ""
        return Result(None, f"{changed}the order has no acceptance criteria", evidence)
    doubts = [f"yours to confirm: {one_line(line, 80)}" for line in order.confirmations]
    if order.expects_change and evidence.changed is False:
        doubts.append("the order asks for a change, and nothing changed")
    if evidence.missing_from_branch:
        doubts.append(f"a merge would not bring {listed([*evidence.missing_from_branch])}")
    if evidence.moved_during_checks:
        doubts.append("files kept changing while the checks ran")
    if doubts:
        return Result("PARTIAL", "; ".join(filter(None, [*doubts, passed])), evidence)
    return Result("PASS", passed, evidence)
