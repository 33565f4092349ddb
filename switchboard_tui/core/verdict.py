"""From evidence to a verdict. What the agent says is never evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, structs

from switchboard_tui.core.attention import Attention
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import Order
from switchboard_tui.core.red_lines import read_rule
from switchboard_tui.core.text import counted, fenced, listed, one_line

Verdict = Literal["PASS", "PARTIAL", "BLOCKED"]


class Tally(Struct, frozen=True):
    ran: int  # a test that was skipped, or expected to fail, did not run
    failed: int  # with errors, such as a file that does not load

    @property
    def summary(self) -> str:
        if self.failed > self.ran:
            return counted(self.failed, "failure")
        return (
            tr("{failed} of {ran} failed", failed=self.failed, ran=self.ran)
            if self.failed
            else counted(self.ran, "test")
        )


class CheckRun(Struct, frozen=True):
    command: str
    exit_code: int | None  # None when it ran out of time
    output: str
    seconds: float
    tests: Tally | None = None
    at: float = 0

    @property
    def could_run(self) -> bool:
        return self.exit_code not in (126, 127)  # the shell's own, for a program that is not there

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def summary(self) -> str:
        return f"{one_line(self.command, 80)}: {self.outcome}"

    @property
    def outcome(self) -> str:
        outcome = (
            tr("timed out")
            if self.exit_code is None
            else tr("passed")
            if self.passed
            else tr("exit {exit_code}", exit_code=self.exit_code)
        )
        last = self.output.strip().rpartition("\n")[2]
        if self.tests:
            last = self.tests.summary if self.passed or self.tests.failed else last
        return outcome + (f" ({one_line(last, 80)})" if last else "")

    def transcript(self, lines: int, characters: int = 8000) -> str:
        tail = "\n".join(self.output.rstrip()[-characters:].splitlines()[-lines:])
        return fenced(f"$ {self.command}\n{tail}".rstrip())


class Evidence(Struct, frozen=True, kw_only=True):
    tree: str | None  # None outside git
    checks: tuple[CheckRun, ...] = ()
    changed: bool | None = None
    missing: tuple[str, ...] = ()
    missing_from_branch: tuple[str, ...] = ()  # each path, with the cause
    moved_during_checks: bool = False
    crossed: str = ""  # a red line, until the person has decided
    unmerged: tuple[str, ...] = ()  # files that still hold conflict markers
    undecided: tuple[str, ...] = ()  # files that were in conflict, and were left as they were
    revived: tuple[str, ...] = ()  # files whose resolved conflict keeps lines of dismissed work
    edits: tuple[str, ...] = ()  # to what the checks stand on
    originals: tuple[CheckRun, ...] = ()  # the checks again, without those edits
    suspicions: tuple[str, ...] = ()  # why passing checks may prove nothing
    confirmed: bool = False  # the person signed off on this tree


class Result(Struct, frozen=True):
    verdict: Verdict | None  # None is "done, unverified": the order has no criteria
    reason: str
    evidence: Evidence | None = None
    stale: bool = False  # the files have changed since
    out_of_repairs: bool = False
    is_answer: bool = False  # to a request. No check can vouch for it, so it is no PASS.

    @property
    def label(self) -> str:
        return (self.verdict or (tr("answered") if self.is_answer else tr("done, unverified"))) + (
            tr(" (stale)") if self.stale else ""
        )

    @property
    def attention(self) -> Attention | None:
        return Attention("verdict", self.reason) if self.verdict in ("PARTIAL", "BLOCKED") else None

    @property
    def has_failed(self) -> bool:
        return bool(failures(self.evidence)) if self.evidence else self.verdict == "BLOCKED"


def failures(evidence: Evidence) -> list[str]:
    """What no sign-off can make good."""
    found = [check.summary for check in evidence.checks if not check.passed]
    if evidence.crossed:
        found.insert(0, evidence.crossed)
    if evidence.missing:
        found.append(tr("not delivered: {missing}", missing=listed([*evidence.missing])))
    if evidence.unmerged:
        found.append(tr("conflict markers remain in {unmerged}", unmerged=listed([*evidence.unmerged])))
    return found


def shortfalls(runs: Sequence[CheckRun], earlier: Sequence[CheckRun], where: str) -> list[str]:
    """The checks that ran fewer tests than before. One that no longer says how many has run none."""
    before = {run.command: run.tests.ran for run in earlier if run.tests}
    return [
        tr(
            "{command} ran {tests}, and {before} {where}",
            command=one_line(run.command, 80),
            tests=counted(ran, "test"),
            before=before[run.command],
            where=where,
        )
        for run in runs
        if (ran := run.tests.ran if run.tests else 0) < before.get(run.command, 0)
    ]


def checklist(order: Order) -> list[str]:
    """What only the person can confirm."""
    return [*order.confirmations, *(line for line in order.red_lines if read_rule(line).kind == "advisory")]


def _ill_resolved(evidence: Evidence) -> list[str]:
    undecided = tr(
        "it left the conflict in {undecided} as git had it, so one side would be lost",
        undecided=listed([*evidence.undecided]),
    )
    revived = tr("it keeps lines of dismissed work in {files}", files=listed([*evidence.revived]))
    return [undecided] * bool(evidence.undecided) + [revived] * bool(evidence.revived)


def judge(order: Order, evidence: Evidence) -> Result:
    if found := failures(evidence):
        return Result("PARTIAL", tr("; ").join(found), evidence)
    passed = tr("; ").join(check.summary for check in evidence.checks)
    if evidence.confirmed:
        return Result("PASS", tr("; ").join(filter(None, [passed, tr("accepted by you")])), evidence)
    if ill_resolved := _ill_resolved(evidence):
        evidence = structs.replace(evidence, suspicions=(*ill_resolved, *evidence.suspicions))
    elif not order.acceptance:
        changed = tr("nothing changed, and ") if evidence.changed is False and order.expects_change else ""
        return Result(None, tr("{changed}the order has no acceptance criteria", changed=changed), evidence)
    doubts = [
        *evidence.suspicions,
        *(tr("yours to confirm: {line}", line=one_line(line, 80)) for line in order.confirmations),
    ]
    if order.expects_change and evidence.changed is False:
        doubts.append(tr("the order asks for a change, and nothing changed"))
    if evidence.missing_from_branch:
        doubts.append(
            tr(
                "a merge would not bring {missing_from_branch}",
                missing_from_branch=listed([*evidence.missing_from_branch]),
            )
        )
    if evidence.moved_during_checks:
        doubts.append(tr("files kept changing while the checks ran"))
    if doubts:
        return Result("PARTIAL", tr("; ").join(filter(None, [*doubts, passed])), evidence)
    return Result("PASS", passed, evidence)
