"""An order that takes a packet over: what it starts from, and its result in agent-relay's terms."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from switchboard_tui.agents.catalog import adapter_for
from switchboard_tui.core.clock import iso
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.dispatcher.assignment import Memory
from switchboard_tui.core.dispatcher.turns import has_failed
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.packet import Packet, peer_of, route_of
from switchboard_tui.core.packet_text import told_to_agent
from switchboard_tui.core.relayed import Handoff
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.relay.digest import Digest
from switchboard_tui.relay.shelf import MAX_PACKET_BYTES, Shelf, load, read_json

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.job import Job


def take_over(record: Supervisor, packet: Packet, folder: Path, environment: dict[str, str]) -> None:
    ours, source = packet.switchboard, route_of(packet.routing.from_peer)
    record.packet, record.repair_rounds = str(folder), ours.repair_rounds
    if packet.status != "delegated" or packet.provenance.sources:
        record.handoff = Handoff(route=source, told=told_to_agent(packet, ""))
    if ours.work and record.workspace.branch:
        record.workspace.base, record.workspace.start = ours.base, ours.work
    if ours.conversation and record.profile.adapter == source and packet.status != "delegated":
        conversation = Conversation(ours.conversation, packet.provenance.sources[0].path)
        if not adapter_for(record.profile).why_no_fork(
            conversation, environment
        ):  # the same product: it is adopted
            record.assignment.memory = Memory(continues=f"{source} {conversation.id}", source=conversation)


def write_result(job: Job) -> None:
    """Beside its packet, whenever it has an outcome. While it has none, neither has the packet."""
    record, folder = job.record, Path(job.record.packet)
    shelf = Shelf(job.broker.home, record.project, job.environment)
    with suppress(Refused, OSError):  # the record has it all the same
        if not folder.is_relative_to(job.broker.home.packets):  # agent-relay's folder is only read
            record.packet = str(
                folder := shelf.save(load(folder / "packet.json"), {"copied_from": str(folder)})[1]
            )
        (folder / "invoke").mkdir(exist_ok=True)
        shelf.write(
            folder / "invoke/LAST_JOB.json", {"supervisor": record.id, "peer": peer_of(record.order.route)}
        )
        if not _has_outcome(record):
            (folder / "result.json").unlink(missing_ok=True)
            return
        shelf.write(folder / "result.json", _result(record))
        if (packet := load(folder / "packet.json")).status.startswith("delegate"):
            packet.status = "delegate_ok" if record.has_succeeded else "delegate_fail"
            shelf.write(folder / "packet.json", packet)


async def digest(broker: Broker, shelf: Shelf, name: str, supervisor: str) -> dict[str, Any]:
    if supervisor:
        job = broker.job(await broker.ledger.find(supervisor), shelf.environment)
        if job.record.is_final or job.record.has_succeeded:
            await job.rest()  # so that its files are saved
        if not job.record.packet:
            raise Refused(
                tr("{id} ended before its packet was written. See `switchboard show {id}`.", id=supervisor)
            )
        write_result(job)
        name = Path(job.record.packet).name
    packet, folder = await asyncio.to_thread(shelf.find, name)
    last, result = _read(folder / "invoke/LAST_JOB.json"), _read(folder / "result.json")
    fields: dict[str, Any] = {
        "stalled": False,
        "progress_age_sec": None,
        "raw_job_status": last.get("status"),
        "resume_cmd": None,
    }
    is_running = False
    if isinstance(last.get("supervisor"), str):
        record = await broker.ledger.find(last["supervisor"])
        is_running = not _has_outcome(record)
        write_result(broker.job(record, shelf.environment))
        result = {} if is_running else _result(record)
        fields = {
            "stalled": record.attention is not None and record.attention.kind == "stall",
            "progress_age_sec": round(
                time.time() - (record.ended_at or record.turn_began_at or record.created_at)
            ),
            "raw_job_status": record.state,
            "resume_cmd": f"switchboard resume {record.id}",
            "supervisor": record.id,
            "needs_you": record.attention and record.attention.summary,
        }
    status, verify = result.get("status"), result.get("verify")
    is_good = status in ("verified_pass", "completed_unverified")
    return fields | {
        "schema": "agent-relay/job/v1",
        "packet_id": packet.id,
        "packet_dir": str(folder),
        "state": "running" if is_running else "completed" if is_good else "stopped" if status else "idle",
        "peer": last.get("peer") or result.get("peer"),
        "goal": packet.goal,
        "verify": verify.get("result") if isinstance(verify, dict) else None,
        "verify_cmd": packet.verify_cmd,
        "result_status": status,
        **{name: result.get(name) for name in ("duration_sec", "session_id", "exit_code")},
        **{
            name: [value] if isinstance(value := result.get(name) or [], str) else value
            for name in ("done", "files", "open")
        },
        "paths": {
            name: str(folder / file)
            for name, file in (("packet", "packet.json"), ("handoff", "HANDOFF.md"), ("result", "result.json"))
        },
    }


def _has_outcome(record: Supervisor) -> bool:
    return record.has_succeeded or has_failed(record)


def _result(record: Supervisor) -> dict[str, Any]:
    result, said = record.result, Digest(())
    said.hear(record.claim)
    evidence = result.evidence if result else None
    checks = evidence.checks if evidence else ()
    shown = next((run for run in checks if not run.passed), checks[-1] if checks else None)
    has_ended_well = result is not None and evidence is not None and record.state not in ("failed", "stopped")
    outcome = (
        "pass"
        if record.verdict == "PASS" and has_ended_well
        else "fail"
        if record.verdict and evidence
        else "skipped"
    )
    statuses = {"pass": "verified_pass", "fail": "verified_fail", "skipped": "completed_unverified"}
    reason = result.reason if result else record.detail or (record.ending.reason if record.ending else "")
    return {
        "schema": "agent-relay/result/v1",
        "packet_id": Path(record.packet).name,
        "peer": peer_of(record.order.route),
        "exit_code": 0 if has_ended_well else 124 if record.has_timed_out else record.exit_code or 1,
        "duration_sec": round((record.ended_at or time.time()) - record.created_at, 2),
        "session_id": record.conversation.id if record.conversation else "",
        "done": said.latest("done") or [record.claim] * bool(record.claim and has_ended_well),
        "files": [*record.saved.files] if record.saved else [],
        "open": said.latest("open") + [reason] * (outcome == "fail" or not has_ended_well),
        "created_at": iso(time.time(), None),
        "verify": {
            "cmd": shown.command if shown else "",
            "result": outcome,
            "exit_code": shown.exit_code if shown else None,
            "stdout": shown.output[-500:] if shown else "",
            "stderr": "",
            "note": reason,
        },
        "parse_source": "raw_summary",
        "status": statuses[outcome] if has_ended_well else "failed",
        "supervisor": record.id,
    }


def _read(file: Path) -> dict[str, Any]:
    with suppress(BadInput):
        return data if isinstance(data := read_json(file, MAX_PACKET_BYTES), dict) else {}
    return {}
