"""The report on a supervisor, which is also its archive summary."""

from __future__ import annotations

from collections.abc import Collection
from datetime import tzinfo

from msgspec import Struct, convert, to_builtins

from switchboard_tui.core.claim import REFERENCE_USES
from switchboard_tui.core.clock import dated, span
from switchboard_tui.core.conversation import Usage
from switchboard_tui.core.language import tr
from switchboard_tui.core.next_step import next_step
from switchboard_tui.core.order import REPAIR_ROUNDS
from switchboard_tui.core.red_lines import worded
from switchboard_tui.core.secrets import redact_all
from switchboard_tui.core.status import token_words
from switchboard_tui.core.supervisor import Findings, Supervisor
from switchboard_tui.core.text import counted, fenced, listed, one_line
from switchboard_tui.core.verdict import CheckRun, Verdict, checklist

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
        parts = [f"# {self.id}: {one_line(self.target) or tr('Plain window')}", self.outcome]
        if self.claim:
            parts += [tr("The agent's own words, which are not evidence:"), fenced(self.claim)]
        parts += [
            tr("## Next step"),
            self.next_step,
            tr("## Independent evidence"),
            _bullets(self.evidence),
            *(check.transcript(_OUTPUT_LINES) for check in self.checks),
        ]
        if self.checklist:
            boxes = [f"[{'x' if is_done else ' '}] {line}" for line, is_done in self.checklist.items()]
            parts += [tr("## Yours to confirm"), _bullets(boxes)]
        if self.findings:
            parts += [
                tr("## Review by {reviewer}, which is not evidence", reviewer=self.findings.reviewer),
                fenced(self.findings.text),
            ]
        sections = {
            tr("Mechanism"): self.mechanism,
            tr("Receipt"): self.receipt,
            tr("Final state"): self.final_state,
            tr("Deviations and risks"): self.risks or [tr("None noted.")],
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
    tokens = token_words(record) or tr("unknown")
    how = f"{tr('in a window') if record.profile.interactive else tr('one-shot')}{tr(', ')}{record.guard_word}"
    how = tr("your own work") if record.is_direct else how
    mechanism = [
        tr("Route: {route}, {how}.", route=order.route, how=how)
        + (
            tr(" Chosen because: {route_reason}.", route_reason=record.route_reason)
            if record.route_reason
            else ""
        ),
        *_assignment(record),
        *(tr("Fallback: {fallback}.", fallback=fallback) for fallback in record.fallbacks or [tr("none")]),
        tr(
            "Model asked for: {asked}. Model that answered: {answered}.",
            asked=asked or tr("its default"),
            answered=answered or tr("unknown"),
        ),
        tr(
            "Repair rounds: {repair_rounds} of {most}. Time: {time}. Tokens: {tokens}.",
            repair_rounds=record.repair_rounds,
            most=REPAIR_ROUNDS,
            time=span(seconds),
            tokens=tokens,
        ),
        *([tr("Its time went to: {words}.", words=words)] if (words := record.timeline.words(now)) else []),
    ]
    report = Report(
        id=record.id,
        target=order.target,
        state=record.state,
        verdict=record.verdict,
        outcome=tr(
            "Verdict: {label}. {reason}", label=result.label, reason="" if result.is_answer else result.reason
        ).rstrip()
        if result
        else tr("No verdict."),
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
        next_step=next_step(record),
        repair_rounds=record.repair_rounds,
        model_asked=asked,
        model_answered=answered,
        seconds=round(seconds, 1),
        usage=usage,
    )
    return convert(redact_all(to_builtins(report), known_secrets), Report)


def _assignment(record: Supervisor) -> list[str]:
    assignment, memory = record.assignment, record.assignment.memory
    lines = (
        [
            tr(
                "Grade {grade_label}: {grade_reason}.",
                grade_label=assignment.grade_label,
                grade_reason=assignment.grade_reason,
            )
        ]
        if assignment.grade_reason
        else []
    )
    if assignment.member:
        how = (
            tr("going on from its conversation in {continues}", continues=memory.continues)
            if memory.continues
            else tr("in a new conversation")
        )
        lines.append(tr("Member: {member}, {how}.", member=assignment.member, how=how))
    if record.managed:
        slices = (
            tr(", in {slices}", slices=counted(record.managed.slices, "slice")) if record.takes_slices else ""
        )
        lines.append(tr("Asked for by {by}, through MCP{slices}.", by=record.managed.by, slices=slices))
    if record.handoff:
        lines.append(
            tr("Taken over from {route}. Packet: {packet}.", route=record.handoff.route, packet=record.packet)
        )
    if assignment.stands_on:
        lines.append(tr("It stands on the work of {stands_on}.", stands_on=listed([*assignment.stands_on], 20)))
    return lines


def _receipt(record: Supervisor, zone: tzinfo | None) -> list[str]:
    lines = [
        tr("Dispatched {time}, in {path}.", time=dated(record.created_at, 0, zone), path=record.workspace.path)
    ]
    if not record.order.is_plain_window:
        lines.append(
            tr("The order was delivered: {receipt}.", receipt=record.receipt)
            if record.receipt
            else tr("The order is not known to have been delivered.")
        )
    if record.conversation and record.conversation.transcript:
        lines.append(tr("Transcript: {transcript}", transcript=record.conversation.transcript))
    if record.order.reference:
        lines.append(
            tr(
                "Reference use, {reference_uses}: {reference_word}.",
                reference_uses=REFERENCE_USES[record.order.reference_use],
                reference_word=record.reference_word,
            )
        )
    return lines


def _final_state(record: Supervisor, zone: tzinfo | None) -> list[str]:
    lines = [tr("It is {state} now.", state=tr(record.state))]
    if record.ended_at and record.ending:
        lines = [f"{tr(record.state).capitalize()} {dated(record.ended_at, 0, zone)}: {record.ending.reason}."]
    if (saved := record.saved) and saved.ref:
        files = (
            tr(
                "{files} changed: {names}",
                files=counted(len(saved.files), "file"),
                names=listed([*saved.files], 20),
            )
            if saved.files
            else tr("no file differs")
        )
        lines.append(
            tr(
                "{count} on {ref}; {files}.",
                count=counted(saved.commits, "commit" if record.is_landed else "unmerged commit"),
                ref=saved.ref,
                files=files,
            )
        )
    elif saved and not saved.error and record.workspace.in_git:
        lines.append(tr("No file was changed."))
    if record.landed:
        lines.append(tr("Landed: {summary}.", summary=record.landed.summary))
    return lines


def _evidence(record: Supervisor) -> list[str]:
    evidence = record.result.evidence if record.result else None
    lines = [tr("No check was run.")]
    if evidence and evidence.checks:
        place = tr("git tree {tree}", tree=evidence.tree) if evidence.tree else tr("a folder outside git")
        before = {run.command: run for run in record.baseline}
        lines = [tr("Switchboard ran these itself, on {place}.", place=place)]
        lines += [
            tr(
                "{summary}, in {seconds:.1f} s. {against}",
                summary=run.summary,
                seconds=run.seconds,
                against=_against(run, before.get(run.command)),
            )
            for run in evidence.checks
        ]
        lines += [tr("Touches what the checks stand on: {edit}", edit=edit) for edit in evidence.edits]
        lines += [tr("With the originals, {summary}", summary=run.summary) for run in evidence.originals]
    return lines + [
        tr("On the merged result, {summary}", summary=run.summary)
        for run in (record.landed.checks if record.landed else ())
    ]


def _against(run: CheckRun, base: CheckRun | None) -> str:
    if base is None:
        return tr("Not run on the base.")
    if not base.could_run:
        return tr("It could not run on the base: {outcome}.", outcome=base.outcome)
    words = ((tr("Still failing"), tr("Broken")), (tr("Fixed"), tr("Was already passing")))[run.passed][
        base.passed
    ]
    return tr("{words}; on the base: {outcome}.", words=words, outcome=base.outcome)


def _risks(record: Supervisor) -> list[str]:
    evidence = record.result.evidence if record.result else None
    risks = [*record.notes, *(tr("At dispatch: {risk}", risk=risk) for risk in record.assignment.risks)]
    if evidence:
        risks += [
            tr("Accepted by you: {doubt}", doubt=doubt) if evidence.confirmed else doubt
            for doubt in evidence.suspicions
        ]
    if record.attention and record.attention.kind not in ("verdict", "findings"):
        risks.append(
            tr("Open ({kind}): {summary}", kind=tr(record.attention.kind), summary=record.attention.summary)
        )
    risks += [
        tr("Not delivered: {text}", text=one_line(message.text))
        for message in record.messages
        if record.is_final
    ]
    risks += [
        tr("Advisory, so not enforced: {line}", line=worded(line))
        for line, hold in record.holds
        if hold == "advisory"
    ]
    risks += [tr("Default red line lifted: {name}", name=name) for name in record.order.lift]
    risks += [
        tr("Only in the workspace: {path}", path=path)
        for path in (evidence.missing_from_branch if evidence else ())
    ]
    risks += [tr("Overlap: {warning}", warning=warning) for warning in record.overlap_warnings]
    if not record.workspace.in_git:
        risks.append(
            tr("The folder is outside git, so no copy of the work was saved, and edits to the tests go unseen.")
        )
    if (saved := record.saved) and saved.error:
        risks.append(tr("The work could not be saved in git. {error}", error=saved.error))
    if saved and saved.byproducts:
        risks.append(
            tr(
                "Made by set-up or checks, so kept off the branch: {byproducts}",
                byproducts=listed([*saved.byproducts]),
            )
        )
    return risks


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {one_line(line, 2000)}" for line in lines)
