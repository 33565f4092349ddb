"""The report on a supervisor, which is also its archive summary."""

from __future__ import annotations

import re
import shlex
from datetime import tzinfo

from msgspec import Struct

from switchboard_tui.core.attention import ANSWERABLE
from switchboard_tui.core.clock import iso
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import counted, listed, one_line
from switchboard_tui.core.verdict import CheckRun, Verdict, failures

_OUTPUT_LINES = 30


class Report(Struct, frozen=True, kw_only=True):
    id: str
    target: str
    state: str
    verdict: Verdict | None
    outcome: str
    claim: str
    done: list[str]
    evidence: list[str]
    checks: tuple[CheckRun, ...]
    risks: list[str]
    next_step: str

    def markdown(self) -> str:
        parts = [f"# {self.id}: {one_line(self.target) or 'Plain window'}", self.outcome]
        parts += ["## What was done", _bullets(self.done)]
        if self.claim:
            parts += ["The agent's own words, which are not evidence:", _fenced(self.claim)]
        parts += ["## Evidence", _bullets(self.evidence)]
        for check in self.checks:
            tail = check.output.rstrip().splitlines()[-_OUTPUT_LINES:]
            parts.append(_fenced("\n".join([f"$ {check.command}", *tail])))
        parts += ["## Risks", _bullets(self.risks or ["None noted."]), "## Next step", self.next_step]
        return "\n\n".join(parts) + "\n"


def build_report(record: Supervisor, zone: tzinfo | None) -> Report:
    result = record.result
    return Report(
        id=record.id,
        target=record.order.target,
        state=record.state,
        verdict=record.verdict,
        outcome=f"Verdict: {result.label}. {result.reason}" if result else "No verdict.",
        claim=record.claim,
        done=_done(record, zone),
        evidence=_evidence(record),
        checks=result.evidence.checks if result and result.evidence else (),
        risks=_risks(record),
        next_step=_next_step(record),
    )


def _done(record: Supervisor, zone: tzinfo | None) -> list[str]:
    lines = [
        f"Dispatched to {record.order.route} at {iso(record.created_at, zone)}, in {record.workspace.path}."
    ]
    if record.ended_at and record.ending:
        lines.append(f"{record.state.capitalize()} at {iso(record.ended_at, zone)}: {record.ending.reason}.")
    else:
        lines.append(f"It is {record.state} now.")
    if usage := record.usage:
        model = f", on {usage.model}" if usage.model else ""
        lines.append(f"It used {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens{model}.")
    if (saved := record.saved) and saved.ref:
        changed = (
            f"{counted(len(saved.files), 'file')} changed: {listed([*saved.files], 20)}"
            if saved.files
            else "no file differs"
        )
        lines.append(f"{counted(saved.commits, 'unmerged commit')} on {saved.ref}; {changed}.")
    elif saved and not saved.error and record.workspace.in_git:
        lines.append("No file was changed.")
    return lines


def _evidence(record: Supervisor) -> list[str]:
    evidence = record.result.evidence if record.result else None
    if evidence is None or not evidence.checks:
        return ["No check was run."]
    place = f"git tree {evidence.tree}" if evidence.tree else "a folder outside git"
    return [f"Switchboard ran these itself, on {place}."] + [
        f"{check.summary}, in {check.seconds:.1f} s" for check in evidence.checks
    ]


def _risks(record: Supervisor) -> list[str]:
    risks = [*record.notes]
    if record.attention and record.attention.kind != "verdict":
        risks.append(f"Open ({record.attention.kind}): {record.attention.summary}")
    risks += [f"Not delivered: {one_line(message.text)}" for message in record.messages if record.is_final]
    risks += [f"Advisory, so not enforced: {line}" for line, hold in record.holds if hold == "advisory"]
    risks += [f"Default red line lifted: {name}" for name in record.order.lift]
    if record.result and record.result.evidence:
        risks += [f"Only in the workspace: {path}" for path in record.result.evidence.missing_from_branch]
    if not record.workspace.in_git:
        risks.append("The folder is outside git, so no copy of the work was saved.")
    if (saved := record.saved) and saved.error:
        risks.append(f"The work could not be saved in git. {saved.error}")
    if saved and saved.byproducts:
        risks.append(f"Made by set-up or checks, so kept off the branch: {listed([*saved.byproducts])}")
    return risks


def _next_step(record: Supervisor) -> str:
    send = f"`switchboard send {record.id} TEXT`"
    evidence = record.result.evidence if record.result else None
    if record.attention and record.attention.kind in ANSWERABLE:
        return "Answer it: see `switchboard inbox`."
    if record.is_past_correcting:
        return "Two corrections have not helped. Rewrite the order, or give it to another agent."
    if record.verdict == "PASS" and record.saved and record.saved.ref and record.workspace.branch:
        return f"Read `switchboard diff {record.id}`, then `{_merge_command(record, record.workspace.branch)}`."
    if record.verdict == "PASS":
        return f"Read `switchboard diff {record.id}`."
    if evidence and failures(evidence):
        return f"Tell the agent what to fix: {send}."
    if evidence:
        return f"Read `switchboard diff {record.id}`, then sign off with `switchboard accept {record.id}`."
    if record.state == State.FAILED or record.verdict == "BLOCKED":
        return f"Remove the cause, then go on with {send}."
    return f"Go on with {send}." if record.is_final else "Wait for the agent's turn to end."


def _merge_command(record: Supervisor, branch: str) -> str:
    if not record.order.carry:
        return f"git merge {shlex.quote(branch)}"
    # The branch also holds the carried changes, and git will not merge those over themselves.
    git = f"git -C {shlex.quote(record.project)}"
    return f"{git} diff-tree -p --binary {record.workspace.base} {shlex.quote(branch)} | {git} apply"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {one_line(line, 2000)}" for line in lines)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
