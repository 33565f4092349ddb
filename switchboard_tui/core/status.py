"""A supervisor at a glance: always a glyph, a word and a tone, so that no two conditions look alike."""

from __future__ import annotations

from typing import Literal, NamedTuple

from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.spending import Total, total_of
from switchboard_tui.core.supervisor import Supervisor

Tone = Literal["urgent", "bad", "warning", "good", "busy", "quiet"]


class Status(NamedTuple):
    glyph: str
    word: str
    tone: Tone

    @property
    def label(self) -> str:
        return f"{self.glyph} {tr(self.word)}"


_BY_STATE = {
    State.QUEUED: Status("○", "queued", "quiet"),
    State.PREPARING: Status("◌", "preparing", "busy"),
    State.STARTING: Status("◌", "starting", "busy"),
    State.WORKING: Status("●", "working", "busy"),
    State.WAITING: Status("▲", "needs you", "urgent"),
    State.IDLE: Status("◇", "idle", "quiet"),
    State.UNKNOWN: Status("?", "unknown", "quiet"),
    State.CHECKING: Status("◆", "checking", "busy"),
    State.CLOSING: Status("◌", "closing", "quiet"),
    State.CLOSED: Status("□", "closed", "quiet"),
    State.STOPPED: Status("■", "stopped", "quiet"),
    State.FAILED: Status("✗", "failed", "bad"),
}
_BY_VERDICT = {
    "PASS": Status("✓", "PASS", "good"),
    "PARTIAL": Status("◐", "PARTIAL", "warning"),
    "BLOCKED": Status("⊘", "BLOCKED", "bad"),
    None: Status("◇", "unverified", "quiet"),
}


def status_of(record: Supervisor) -> Status:
    kind = record.attention.kind if record.attention else None
    if record.is_landing:
        return Status("◆", "landing", "busy")
    if record.is_landed and not kind and not record.activity:
        return Status("✓", "landed", "good")
    if record.is_interrupted:
        return Status("▲", "cut off", "urgent")
    if kind == "landing":
        return Status("▲", "held back", "urgent")
    if record.state == State.QUEUED and record.assignment.is_held and kind != "approval":
        return Status("▲", "held", "urgent") if kind else Status("○", "held", "warning")
    if record.state in (State.FAILED, State.STOPPED, State.CHECKING, State.CLOSING):
        return _BY_STATE[record.state]
    if kind == "stall":
        return Status("▲", "stalled", "urgent")
    if record.crossing and record.crossing.certain:
        return Status("⊘", "breached", "urgent")
    if kind == "quota":
        return Status("◔", "no quota", "warning")
    if kind not in (None, "verdict"):
        return _BY_STATE[State.WAITING]
    is_sent_back = not record.is_final and any(
        m.leads is False and m.status != "failed" for m in record.messages
    )
    if record.repair_rounds and (is_sent_back or (record.turn != "none" and not record.is_led)):
        return Status("●", tr("repair {repair_rounds}", repair_rounds=record.repair_rounds), "busy")
    if record.is_answered and record.turn == "none" and record.state != State.PREPARING:
        return Status("✓", "answered", "good")
    if record.is_direct and record.state == State.IDLE and not record.result:
        return Status("●", "yours", "quiet")
    if record.result and record.state in (State.IDLE, State.UNKNOWN, State.CLOSED):
        return Status("◇", "stale", "warning") if record.result.stale else _BY_VERDICT[record.verdict]
    return _BY_STATE[record.state]


def token_words(record: Supervisor) -> str:
    """Empty where the agent reports none."""
    if not (used := total_of(record.spent) if record.spent else record.usage):
        return ""
    words = tr(
        "{input_tokens:,} in, {output_tokens:,} out",
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
    )
    return words + tr(", ") + used.cost_words if isinstance(used, Total) and used.cost is not None else words
