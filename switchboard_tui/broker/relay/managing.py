"""Answers what only a manager agent asks: its slices, its remarks, and the text that it shares."""

from __future__ import annotations

import asyncio
import hashlib
import re
import time
import zlib
from pathlib import Path
from typing import Any

from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.job import Job
from switchboard_tui.broker.window import closing, steering
from switchboard_tui.core.clock import iso
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.prompt import newest_message
from switchboard_tui.core.relayed import Managed
from switchboard_tui.core.secrets import redact, secret_values
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol import relay as r
from switchboard_tui.relay.shelf import slug_of
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.project import find_project

_INTERRUPTS = 2
_RECALLED_BYTES = 4000


async def handle(broker: Broker, request: r.ManagerRequest, environment: dict[str, str]) -> Any:
    match request:
        case r.FindManaged():
            return await _find(broker, request.name)
        case r.StoreContext():
            return await asyncio.to_thread(
                _store, broker.home.contexts, request.content, secret_values(environment)
            )
        case r.ReadContext():
            if not (
                re.fullmatch("ctx_[0-9a-f]{16}", request.ref)
                and (path := broker.home.contexts / request.ref).exists()
            ):
                raise BadInput(
                    f"ref: nothing is stored as {one_line(request.ref, 40)}. Use the ref that store_shared_context gave."
                )
            return (await asyncio.to_thread(path.read_bytes)).decode()
    project = (await asyncio.to_thread(find_project, Git(request.folder, environment))).root
    memory = broker.home.state / "memory" / f"{slug_of(project)}-{zlib.crc32(project.encode()):08x}.md"
    if isinstance(request, r.ReadMemory):
        return await asyncio.to_thread(_recall, memory)
    return await _remark(broker, request, project, memory, environment)


async def send_slice(job: Job, request: r.SendSlice) -> tuple[int, bool]:
    record, text = job.record, steering.checked_text(request.text)
    for message in record.messages:
        is_same = newest_message(message.text) in (text, tr("Correction: ") + text)
        if is_same and message.slice and message.status != "failed" and not record.is_final:
            return message.slice, True
    if request.interrupt and record.turn == "running" and record.corrections >= _INTERRUPTS:
        fix = "Send it without interrupting, or stop it and write a better order."
        raise Refused(
            f"managed_claude_interrupt_budget_exceeded: {record.id} has been interrupted twice. {fix}"
        )
    if record.order.authority == "bypass" and not record.managed:
        raise Refused(f"{record.id} is the person's own, with bypass authority, so only they may send to it.")
    managed = record.managed = record.managed or Managed(by=request.by)
    number = managed.slices = (
        max(managed.slices, not record.takes_slices) + 1
    )  # a whole order was its own first slice
    if managed.judge:
        managed.judge.actions = 0
    job.log(
        Kind.SLICE,
        f"{managed.slices}, from {request.by}: {one_line(text, 400)}",
        slice=managed.slices,
        text=text,
    )
    if request.interrupt and record.turn == "running":
        await steering.correct(job, text, is_hard=request.interrupt == "hard", slice=number)
    else:
        await steering.send(job, text, slice=number)
    return number, False


async def _find(broker: Broker, name: str) -> Supervisor:
    ledger = broker.ledger
    known = (record for record in ledger.records.values() if record.managed and record.managed.alias == name)
    record = next(known, None) or await ledger.store.by_alias(name)
    return await ledger.find(record.id if record else name)


async def _remark(
    broker: Broker, request: r.Remark, project: str, memory: Path, environment: dict[str, str]
) -> r.Remarked:
    secrets = secret_values(environment)
    summary = f"{request.by}: {request.summary}"
    about = ("-", "manager")
    if request.id:
        record = await broker.ledger.find(request.id)
        about = (record.id, record.executor_type)
        if request.kind == "work_memory":  # its archive summary
            record.notes.append(redact(tr("Archive summary from {summary}", summary=summary), secrets))
            closing.write_archive(job := broker.job(record, environment))
            job.save()
    if request.kind == "work_memory":
        facts = [f"- {name}: {one_line(str(value), 2000)}" for name, value in request.data.items() if value]
        entry = "\n".join(
            [f"## {iso(time.time(), broker.settings.zone)} {one_line(summary, 4000)}", *facts, "\n"]
        )
        await asyncio.to_thread(_append, memory, redact(entry, secrets))
    seq = broker.ledger.post(
        project, Kind(request.kind), summary, request.data | {"by": request.by}, secrets, about
    )
    return r.Remarked(seq, project, str(memory))


def _store(folder: Path, content: str, secrets: list[str]) -> tuple[str, str]:
    text = redact(content, secrets)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not (path := folder / f"ctx_{hashlib.sha256(text.encode()).hexdigest()[:16]}").exists():
        path.write_bytes(text.encode())
    return path.name, text


def _append(path: Path, entry: str) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(entry)


def _recall(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _RECALLED_BYTES))
        return file.read().decode(errors="ignore").strip()
