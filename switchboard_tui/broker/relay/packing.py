"""Packs a supervisor: from its record, its events, its agent's transcript and its files."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Event, Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.packet import Budget, Packet, Source, Verification, peer_of
from switchboard_tui.core.packet_text import told_to_agent
from switchboard_tui.core.prompt import is_order_prompt
from switchboard_tui.core.red_lines import read_rule
from switchboard_tui.core.relayed import Handoff
from switchboard_tui.core.secrets import redact
from switchboard_tui.core.text import one_line, shortened
from switchboard_tui.relay import shelf
from switchboard_tui.relay.composing import UNANSWERED, compose, inherit
from switchboard_tui.relay.digest import PERSON_SAID, Digest
from switchboard_tui.relay.products import PRODUCTS, Step, Stored
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.saving import current_work, diff_text
from switchboard_tui.workspace.snapshot import differences

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_TELLING = [Kind.RED_LINE_DENIED, Kind.ANSWERED, Kind.CORRECTED, Kind.MESSAGE_QUEUED]
_KEPT = 20


async def brief_successor(job: Job) -> None:
    record, handoff = job.record, job.record.handoff
    assert handoff
    job.show_activity("packing")
    packet, _, diff = await pack(job, handoff, record.order.route, "medium")
    handoff.told = told_to_agent(packet, redact(diff, job.secrets))


async def pack(job: Job, source: Handoff | None, target: str, budget: Budget) -> tuple[Packet, str | None, str]:
    """Returns also the tree and the diff of its work. Without `source`, it is from the agent that has it now."""
    record, ledger = job.record, job.broker.ledger
    source = source or Handoff(
        route=record.order.route,
        last_words=record.claim,
        conversation=record.conversation,
        product=record.profile.adapter,
    )
    await ledger.flush()
    events = await ledger.store.events(0, ledger.committed_seq, [record.id], [*_TELLING], 5000)
    digest = await asyncio.to_thread(Digest, _steps(source), job.secrets)

    def write(git: Git) -> tuple[Packet, str | None, str]:
        workspace, tree, changed, diff = record.workspace, None, [], ""
        if workspace.in_git and workspace.ready and workspace.base:
            holder, tree = current_work(git, record)
            changed = [printable(file.path) for file in differences(holder, workspace.base, tree)]
            diff = diff_text(holder, workspace.base, tree)
        packet = compose(
            record.order.target, digest, git, changed, source=source.route, target=target, budget=budget
        )
        _add_our_own(packet, job, source, events)
        if record.packet:
            with suppress(Refused):
                inherit(packet, shelf.load(Path(record.packet, "packet.json")))
        own = shelf.Shelf(job.broker.home, record.project, job.environment)
        sources = {
            "session": packet.provenance.sources[0].path,
            "peer": packet.routing.from_peer,
            "budget": budget,
            "cwd": workspace.path,
            "supervisor": record.id,
            "files_count": len(changed),
        }
        packet, folder = own.save(packet, sources, diff)
        record.packet = str(folder)
        with suppress(Refused, OSError):  # a checkout that cannot take the pointer must not stop a handoff
            own.point_to(packet, folder)
        return packet, tree, diff

    packed = await job.in_workspace(write)
    job.save()
    return packed


def _steps(source: Handoff) -> Iterable[Step]:
    """Only those of this order: a member's conversation holds earlier ones too."""
    conversation, product = source.conversation or Conversation(""), PRODUCTS.get(source.product)
    stored = Stored(conversation.id, "", Path(conversation.transcript or "/none"))
    openings = (
        [place for place, step in enumerate(product.read(stored)) if _opens_an_order(step)] if product else []
    )
    if product:
        yield from islice(product.read(stored), max(openings, default=0), None)
    yield Step("agent", source.last_words)


def _opens_an_order(step: Step) -> bool:
    return step.kind == "user" and is_order_prompt(step.text)


def _add_our_own(packet: Packet, job: Job, source: Handoff, events: list[Event]) -> None:
    """What we know first-hand replaces what the transcript only suggests."""
    record, order, ours = job.record, job.record.order, packet.switchboard
    refused = {
        Kind.RED_LINE_DENIED: tr("Refused at a red line: {}"),
        Kind.CORRECTED: tr("The person corrected it: {}"),
        Kind.ANSWERED: tr("The person {}"),
    }
    told = [event for event in events if event.kind != Kind.ANSWERED or event.data.get("decision") == "deny"]
    packet.rejected = [line for line in packet.rejected if not line.startswith(tr(PERSON_SAID))]
    packet.rejected += [
        refused[Kind(event.kind)].format(event.summary) for event in told if event.kind in refused
    ][-_KEPT:]
    said = [
        tr(PERSON_SAID) + one_line(event.data["text"], 1000) for event in events if event.data.get("is_persons")
    ]
    answers = [
        tr("The person answered {summary}", summary=event.summary)
        for event in events
        if event.data.get("decision") == "reply"
    ]
    packet.constraints = [*order.red_lines, *[*answers, *said][-_KEPT:]]
    packet.files.do_not_touch = [
        item for rule in map(read_rule, order.red_lines) if rule.kind == "protect" for item in rule.items
    ]
    packet.open = [line for line in packet.open if not line.startswith(tr(UNANSWERED))]
    packet.open += [tr("This check fails: {summary}", summary=run.summary) for run in record.failed_checks]
    packet.open += (
        [tr("Findings of {reviewer}: {text}", reviewer=record.findings.reviewer, text=record.findings.text)]
        if record.findings
        else []
    )
    evidence = record.result and record.result.evidence
    packet.verification = [
        Verification(
            run.command,
            "pass" if run.passed else "fail",
            "" if run.passed else shortened(run.output.strip(), 2500),
        )
        for run in (evidence.checks if evidence else record.failed_checks)
    ] or packet.verification
    packet.verify_cmd = " && ".join(f"({check})" if order.checks[1:] else check for check in order.checks)
    packet.routing.reason = source.reason
    transcript = source.conversation and source.conversation.transcript
    packet.provenance.sources = [Source(peer_of(source.route), transcript or str(job.folder))]
    ours.supervisor, ours.order, ours.base = record.id, record.typed_fields, record.workspace.base or ""
    ours.repair_rounds = record.repair_rounds
