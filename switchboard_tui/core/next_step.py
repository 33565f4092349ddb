"""What the person had best do next about one supervisor."""

from __future__ import annotations

from switchboard_tui.core.attention import ANSWERABLE
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.verdict import failures


def next_step(record: Supervisor) -> str:
    def command(name: str, rest: str = "") -> str:
        return f"`switchboard {name} {record.id}{rest}`"

    send, result = command("send", " TEXT"), record.result
    evidence = result.evidence if result else None
    if record.landed and record.is_landed:
        return (
            tr("See the pull request.")
            if record.landed.url
            else tr("`switchboard clean` removes its workspace.")
        )
    if (successor := record.successor) and record.verdict != "PASS":
        return tr("See {successor}, which has taken its place.", successor=successor)
    if record.is_answered:
        compare = (
            tr(", or see all the answers with {command}", command=command("compare"))
            if record.assignment.group
            else ""
        )
        return tr("Read its answer. Ask on with {send}{compare}.", send=send, compare=compare)
    if record.state == State.QUEUED:
        return tr(
            "It waits: {activity}. {command} starts it all the same.",
            activity=record.activity,
            command=command("resume"),
        )
    if record.is_direct and record.verdict != "PASS":
        return tr("Do the work, then run {command}.", command=command("verify"))
    if record.attention and record.attention.kind in ANSWERABLE:
        return tr("Answer it: see `switchboard inbox`.")
    if record.attention and record.attention.kind in ("landing", "findings"):
        what = tr("what held its landing") if record.held_back else tr("the review's findings")
        return tr(
            "Send the agent {what} with {command}, or set that aside with {second_command}.",
            what=what,
            command=command("repair"),
            second_command=command("deny"),
        )
    if record.is_past_correcting or record.is_past_repairing:
        tried = tr("repairs") if record.is_past_repairing else tr("corrections")
        return tr(
            "Two {tried} have not helped. Rewrite the order, or give it to another agent with {command}.",
            tried=tried,
            command=command("resend"),
        )
    if result and result.stale:
        return tr("Check it again: {command}.", command=command("verify"))
    if evidence and failures(evidence):
        return tr(
            "Send the failures back with {command}, or say what to fix: {send}.",
            command=command("repair"),
            send=send,
        )
    if record.state == State.FAILED or record.verdict == "BLOCKED":
        return tr(
            "Remove the cause, then go on with {send}. Or give it to another agent with {command}.",
            send=send,
            command=command("resend"),
        )
    if evidence and record.verdict == "PARTIAL":
        return tr(
            "Read {command}, then sign off with {second_command}.",
            command=command("diff"),
            second_command=command("accept"),
        )
    if evidence:
        lands = record.workspace.branch and evidence.changed
        return tr("Read {command}", command=command("diff")) + (
            tr(", then {command}.", command=command("land")) if lands else "."
        )
    return tr("Go on with {send}.", send=send) if record.is_final else tr("Wait for the agent's turn to end.")
