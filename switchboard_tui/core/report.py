"""The report on a supervisor, which is also its archive summary."""

from __future__ import annotations

from collections.abc import Collection
from datetime import tzinfo

from msgspec import Struct, convert, to_builtins

from switchboard_tui.core.attention import ANSWERABLE
from switchboard_tui.core.claim import REFERENCE_USES
from switchboard_tui.core.clock import dated, span
from switchboard_tui.core.conversation import Usage
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.secrets import redact_all
from switchboard_tui.core.status import token_words
from switchboard_tui.core.supervisor import Findings, Supervisor
from switchboard_tui.core.text import counted, fenced, listed, one_line
from switchboard_tui.core.verdict import CheckRun, Verdict, checklist, failures

_OUTPUT_LINES = 30


class Report(Struct, frozen=True, kw_only=True):
    id: str
    target: str
    state: str
    verdict: Verdict | None
    outcome: str
    claim: str
    mechanism: list[str]
    receipt: list[str]
    final_state: list[str]
    evidence: list[str]
    checks: tuple[CheckRun, ...]
    baseline: tuple[CheckRun, ...]
    tree: str | None
    checklist: dict[str, bool]  # whether the person has confirmed each line
    findings: Findings | None
    risks: list[str]
    next_step: str
    repair_rounds: int
    model_asked: str | None
    model_answered: str | None
    seconds: float
    usage: Usage | None

    def markdown(self) -> str:
        parts = [f"# {self.id}: {one_line(self.target) or 'Plain window'}", self.outcome]
        if self.claim:
            parts += ["The agent's own words, which are not evidence:", fenced(self.claim)]
        parts += [
            "## Next step",
            self.next_step,
            "## Independent evidence",
            _bullets(self.evidence),
            *(check.transcript(_OUTPUT_LINES) for check in self.checks),
        ]
        if self.checklist:
            boxes = [f"[{'x' if is_done else ' '}] {line}" for line, is_done in self.checklist.items()]
            parts += ["## Yours to confirm", _bullets(boxes)]
        if self.findings:
            parts += [
                f"## Review by {self.findings.reviewer}, which is not evidence",
                fenced(self.findings.text),
            ]
        sections = {
            "Mechanism": self.mechanism,
            "Receipt": self.receipt,
            "Final state": self.final_state,
            "Deviations and risks": self.risks or ["None noted."],
        }
        parts += [f"## {name}\n\n{_bullets(lines)}" for name, lines in sections.items()]
        return "\n\n".join(parts) + "\n"


def build_report(
    record: Supervisor, zone: tzinfo | None, now: float, known_secrets: Collection[str] = ()
) -> Report:
    result, order, usage = record.result, record.order, record.usage
    evidence = result.evidence if result else None
    asked, answered = record.profile.model_for(order) or None, (usage and usage.model) or None
    seconds = max(0, (record.ended_at or now) - record.created_at)
    tokens = token_words(record) or "unknown"
    how = f"{'in a window' if record.profile.interactive else 'one-shot'}, {record.guard_word}"
    how = "your own work" if record.is_direct else how
    mechanism = [
        f"Route: {order.route}, {how}."
        + (f" Chosen because: {record.route_reason}." if record.route_reason else ""),
        *_assignment(record),
        *(f"Fallback: {fallback}." for fallback in record.fallbacks or ["none"]),
        f"Model asked for: {asked or 'its default'}. Model that answered: {answered or 'unknown'}.",
        f"Repair rounds: {record.repair_rounds} of {REPAIR_ROUNDS}. Time: {span(seconds)}. Tokens: {tokens}.",
        *([f"Its time went to: {words}."] if (words := record.timeline.words(now)) else []),
    ]
    report = Report(
        id=record.id,
        target=order.target,
        state=record.state,
        verdict=record.verdict,
        outcome=f"Verdict: {result.label}. {'' if result.is_answer else result.reason}".rstrip()
        if result
        else "No verdict.",
        claim=record.claim,
        mechanism=mechanism,
        receipt=_receipt(record, zone),
        final_state=_final_state(record, zone),
        evidence=_evidence(record),
        checks=evidence.checks if evidence else (),
        baseline=record.baseline,
        tree=evidence.tree if evidence else None,
        checklist=dict.fromkeys(checklist(order), bool(evidence and evidence.confirmed)),
        findings=record.findings,
        risks=_risks(record),
        next_step=_next_step(record),
        repair_rounds=record.repair_rounds,
        model_asked=asked,
        model_answered=answered,
        seconds=round(seconds, 1),
        usage=usage,
    )
    return convert(redact_all(to_builtins(report), known_secrets), Report)


def _assignment(record: Supervisor) -> list[str]:
    assignment, memory = record.assignment, record.assignment.memory
    lines = [f"Grade {assignment.grade_label}: {assignment.grade_reason}."] if assignment.grade_reason else []
    if assignment.member:
        how = (
            f"going on from its conversation in {memory.continues}"
            if memory.continues
            else "in a new conversation"
        )
        lines.append(f"Member: {assignment.member}, {how}.")
    if record.managed:
        slices = f", in {counted(record.managed.slices, 'slice')}" if record.takes_slices else ""
        lines.append(f"Asked for by {record.managed.by}, through MCP{slices}.")
    if record.handoff:
        lines.append(f"Taken over from {record.handoff.route}. Packet: {record.packet}.")
    if assignment.stands_on:
        lines.append(f"It stands on the work of {listed([*assignment.stands_on], 20)}.")
    return lines


def _receipt(record: Supervisor, zone: tzinfo | None) -> list[str]:
    lines = [f"Dispatched {dated(record.created_at, 0, zone)}, in {record.workspace.path}."]
    if not record.order.is_plain_window:
        lines.append(
            f"The order was delivered: {record.receipt}."
            if record.receipt
            else "The order is not known to have been delivered."
        )
    if record.conversation and record.conversation.transcript:
        lines.append(f"Transcript: {record.conversation.transcript}")
    if record.order.reference:
        lines.append(f"Reference use, {REFERENCE_USES[record.order.reference_use]}: {record.reference_word}.")
    return lines


def _final_state(record: Supervisor, zone: tzinfo | None) -> list[str]:
    lines = [f"It is {record.state} now."]
    if record.ended_at and record.ending:
        lines = [f"{record.state.capitalize()} {dated(record.ended_at, 0, zone)}: {record.ending.reason}."]
    if (saved := record.saved) and saved.ref:
        files = (
            f"{counted(len(saved.files), 'file')} changed: {listed([*saved.files], 20)}"
            if saved.files
            else "no file differs"
        )
        lines.append(
            f"{counted(saved.commits, 'commit' if record.is_landed else 'unmerged commit')} on {saved.ref}; {files}."
        )
    elif saved and not saved.error and record.workspace.in_git:
        lines.append("No file was changed.")
    if record.landed:
        lines.append(f"Landed: {record.landed.summary}.")
    return lines


def _evidence(record: Supervisor) -> list[str]:
    evidence = record.result.evidence if record.result else None
    lines = ["No check was run."]
    if evidence and evidence.checks:
        place = f"git tree {evidence.tree}" if evidence.tree else "a folder outside git"
        before = {run.command: run for run in record.baseline}
        lines = [f"Switchboard ran these itself, on {place}."]
        lines += [
            f"{run.summary}, in {run.seconds:.1f} s. {_against(run, before.get(run.command))}"
            for run in evidence.checks
        ]
        lines += [f"Touches what the checks stand on: {edit}" for edit in evidence.edits]
        lines += [f"With the originals, {run.summary}" for run in evidence.originals]
    return lines + [
        f"On the merged result, {run.summary}" for run in (record.landed.checks if record.landed else ())
    ]


def _against(run: CheckRun, base: CheckRun | None) -> str:
    if base is None:
        return "Not run on the base."
    if not base.could_run:
        return f"It could not run on the base: {base.outcome}."
    words = (("Still failing", "Broken"), ("Fixed", "Was already passing"))[run.passed][base.passed]
    return f"{words}; on the base: {base.outcome}."


def _risks(record: Supervisor) -> list[str]:
    evidence = record.result.evidence if record.result else None
    risks = [*record.notes, *(f"At dispatch: {risk}" for risk in record.assignment.risks)]
    if evidence:
        risks += [f"Accepted by you: {doubt}" if evidence.confirmed else doubt for doubt in evidence.suspicions]
    if record.attention and record.attention.kind not in ("verdict", "findings"):
        risks.append(f"Open ({record.attention.kind}): {record.attention.summary}")
    risks += [f"Not delivered: {one_line(message.text)}" for message in record.messages if record.is_final]
    risks += [f"Advisory, so not enforced: {line}" for line, hold in record.holds if hold == "advisory"]
    risks += [f"Default red line lifted: {name}" for name in record.order.lift]
    risks += [f"Only in the workspace: {path}" for path in (evidence.missing_from_branch if evidence else ())]
    risks += [f"Overlap: {warning}" for warning in record.overlap_warnings]
    if not record.workspace.in_git:
        risks.append(
            "The folder is outside git, so no copy of the work was saved, and edits to the tests go unseen."
        )
    if (saved := record.saved) and saved.error:
        risks.append(f"The work could not be saved in git. {saved.error}")
    if saved and saved.byproducts:
        risks.append(f"Made by set-up or checks, so kept off the branch: {listed([*saved.byproducts])}")
    return risks


def _next_step(record: Supervisor) -> str:
    def command(name: str, rest: str = "") -> str:
        return f"`switchboard {name} {record.id}{rest}`"

    send, result = command("send", " TEXT"), record.result
    evidence = result.evidence if result else None
    if record.landed and record.is_landed:
        return "See the pull request." if record.landed.url else "`switchboard clean` removes its workspace."
    if (successor := record.successor) and record.verdict != "PASS":
        return f"See {successor}, which has taken its place."
    if record.is_answered:
        compare = f", or see all the answers with {command('compare')}" if record.assignment.group else ""
        return f"Read its answer. Ask on with {send}{compare}."
    if record.state == State.QUEUED:
        return f"It waits: {record.activity}. {command('resume')} starts it all the same."
    if record.is_direct and record.verdict != "PASS":
        return f"Do the work, then run {command('verify')}."
    if record.attention and record.attention.kind in ANSWERABLE:
        return "Answer it: see `switchboard inbox`."
    if record.attention and record.attention.kind in ("landing", "findings"):
        what = "what held its landing" if record.held_back else "the review's findings"
        return f"Send the agent {what} with {command('repair')}, or set that aside with {command('deny')}."
    if record.is_past_correcting or record.is_past_repairing:
        tried = "repairs" if record.is_past_repairing else "corrections"
        return f"Two {tried} have not helped. Rewrite the order, or give it to another agent with {command('resend')}."
    if result and result.stale:
        return f"Check it again: {command('verify')}."
    if evidence and failures(evidence):
        return f"Send the failures back with {command('repair')}, or say what to fix: {send}."
    if record.state == State.FAILED or record.verdict == "BLOCKED":
        return (
            f"Remove the cause, then go on with {send}. Or give it to another agent with {command('resend')}."
        )
    if evidence and record.verdict == "PARTIAL":
        return f"Read {command('diff')}, then sign off with {command('accept')}."
    if evidence:
        lands = record.workspace.branch and evidence.changed
        return f"Read {command('diff')}" + (f", then {command('land')}." if lands else ".")
    return f"Go on with {send}." if record.is_final else "Wait for the agent's turn to end."


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {one_line(line, 2000)}" for line in lines)
