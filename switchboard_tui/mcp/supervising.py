"""The tools that run supervisors."""

from __future__ import annotations

import asyncio
import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from switchboard_tui.core.dispatcher.telling import plan_fields
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.relayed import Judge, Managed
from switchboard_tui.core.report import build_report
from switchboard_tui.core.secrets import secret_values
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import plain
from switchboard_tui.mcp import parameters as p
from switchboard_tui.mcp.link import Fields, Link, filled, key_of
from switchboard_tui.mcp.wording import event_fields, kinds_of, name_of, status_fields
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import relay as r

_AUTHORITIES = {"acceptEdits": "edit", "plan": "read-only", "auto": "auto", "bypassPermissions": "bypass"}
_READING_TOOLS, _EDITING_TOOLS = {"Read", "Glob", "Grep"}, {"Edit", "Write", "NotebookEdit"}
_RECEIPT_BYTES = 20_000
_WAIT = "wait_supervisor_event with wait_seconds"


async def start(link: Link, given: p.Start) -> Fields:
    folder, name, fields = await link.project(given.project), given.supervisor_id, _order_of(given)
    if re.fullmatch(r"[sS]\d+", name):
        raise BadInput(
            Problem("supervisor_id", f"{name} is the form of Switchboard's own ids. Choose another name.")
        )
    judge = Judge(
        route="codex",
        model=given.codex_model,
        effort=given.codex_effort,
        most_actions=given.max_autonomous_actions,
    )
    if given.decision_mode != "codex" and (given.codex_model or given.codex_effort):
        raise BadInput(
            Problem("decision_mode", "codex_model and codex_effort are for the judge. Set it to codex.")
        )
    key = key_of(structs.replace(given, project="", dry_run=False))
    managed = Managed(
        by=link.manager, alias=name, request_key=key, judge=judge if given.decision_mode == "codex" else None
    )
    if given.dry_run:
        preview = await link.ask(
            m.Plan(folder, fields, is_person=False, managed=managed, depth="exact"), m.Preview
        )
        if preview.problems:
            raise BadInput(*preview.problems)
        return {"supervisor_id": name, "status": "dry_run", "plan": plan_fields(preview.orders[0])}
    record = None
    with suppress(BadInput):
        record = await link.find(name)
    record = record or (await link.dispatch(folder, fields, managed))[0]
    if not Path(folder).resolve().is_relative_to(record.project):
        raise Refused(
            f"managed_claude_scope_mismatch: {name} belongs to {record.project}. Choose another name."
        )
    if record.managed and record.managed.request_key != key:
        cause = (
            f"{name} was started with other parameters"
            if record.is_final
            else f"managed_claude_already_running: {name} has another order"
        )
        raise Refused(f"{cause}. Give the same ones, or choose another name.")
    if record.is_final:
        try:
            record = await link.call(m.Resume(record.id), Supervisor)
        except Refused as error:
            return status_fields(record, link.zone) | {"note": f"{error} A slice is such a message."}
    return status_fields(record, link.zone)


def _order_of(given: p.Start) -> Fields:
    if not (authority := _AUTHORITIES.get(given.permission_mode)):
        fix = "Use acceptEdits, which asks the person about commands, or plan, which only reads."
        raise BadInput(
            Problem("permission_mode", f"Switchboard has no authority like {given.permission_mode}. {fix}")
        )
    commands = []
    for tool in given.allowed_tools:
        if match := re.fullmatch(r"Bash\(([^*]+?)(?:[: ]\*)?\)", tool.strip()):
            commands.append(match[1])
        elif tool not in _READING_TOOLS and (tool not in _EDITING_TOOLS or authority == "read-only"):
            raise BadInput(
                Problem(
                    "allowed_tools",
                    f"{tool} cannot be allowed beforehand. Name commands, as in `Bash(git add:*)`.",
                )
            )
    fields = {
        "target": given.objective,
        "red_lines": given.policy,
        "acceptance": given.acceptance,
        "route": given.route,
        "route_reason": "a manager runs it as a supervisor of its own",
        "authority": authority,
        "allow": commands,
        "stall_timeout": given.stall_timeout_seconds,
        "mcp": given.mcp,
    }
    return filled(fields) | {"mode": "implement", "grade": "B", "plan_first": False, "fresh": True}


async def send(link: Link, given: p.Send) -> Fields:
    record, interrupt = (
        await link.find(given.supervisor_id),
        given.interrupt_mode if given.interrupt_current else "",
    )
    number, is_twin = await link.call(
        r.SendSlice(record.id, given.prompt, link.manager, interrupt), tuple[int, bool]
    )
    status, error = "queued", None
    deadline, since = time.monotonic() + given.confirm_timeout_seconds, 0
    while status == "queued" and (
        events := await link.next_events([record.id], since, [Kind.DELIVERED, Kind.DELIVERY_FAILED], deadline)
    ):
        since = events[-1].seq
        for event in (event for event in events if event.data.get("slice") == number):
            status, error = ("confirmed", None) if event.kind == Kind.DELIVERED else ("failed", event.summary)
    return {
        "id": f"{record.id}.{number}",
        "status": status,
        "supervisor_id": name_of(record),
        "session_id": record.conversation and record.conversation.id,
        "confirmed_in_stream": status == "confirmed",
        "interrupt_current": given.interrupt_current,
        "interrupt_mode": given.interrupt_mode,
        "prompt_sha256": hashlib.sha256(given.prompt.encode()).hexdigest(),
        "deduped": is_twin,
        "error": error,
    }


async def await_event(link: Link, given: p.AwaitEvent) -> Fields:
    deadline, kinds = time.monotonic() + given.wait_seconds, kinds_of(given.event_types)
    records = {
        (one := await link.find(name)).id: one
        for name in filter(None, [given.supervisor_id, *given.supervisor_ids])
    }
    if not records:
        raise BadInput(Problem("supervisor_id", "it is missing. Name one, or several in supervisor_ids."))
    for record in records.values() if given.wait_seconds else ():
        link.has_waited(record)
    for event in await link.next_events([*records], given.since_seq, kinds, deadline, limit=1):
        fields = event_fields(event, link.zone)
        found = {"status": "event", "timeout": False, "supervisor_id": name_of(records[event.supervisor])}
        return found | {"seq": event.seq, "type": fields["type"], "since_seq": given.since_seq, "event": fields}
    # Not the newest event's number: a caller that went on from there could miss one that came just now.
    missed = {"status": "timeout", "timeout": True, "since_seq": given.since_seq, "last_seq": given.since_seq}
    return missed | (
        {} if given.wait_seconds else await link.polling_notice(next(iter(records.values())), _WAIT)
    )


async def get(link: Link, given: p.Get) -> Fields:
    record = await link.ask(m.Show((await link.find(given.supervisor_id)).id), Supervisor)
    events = [event_fields(event, link.zone) for event in await link.latest_events(record, given.recent_events)]
    return (
        status_fields(record, link.zone) | {"recent_events": events} | await link.polling_notice(record, _WAIT)
    )


async def list_all(link: Link, given: p.List) -> Fields:
    records = await link.ask(m.List(), list[Supervisor])
    return {"supervisors": [status_fields(one, link.zone) for one in records if not one.assignment.is_request]}


async def stop(link: Link, given: p.Stop) -> Fields:
    if (record := await link.find(given.supervisor_id)).is_final:
        return status_fields(record, link.zone) | {"status": "already_stopped"}
    await link.call(
        r.Remark(record.project, kind="note", by=link.manager, summary="stop it", id=record.id), r.Remarked
    )
    try:
        async with asyncio.timeout(given.timeout_seconds):
            return status_fields(await link.ask(m.Stop(record.id), Supervisor), link.zone)
    except TimeoutError:
        raise Refused(
            f"managed_claude_stop_timeout: {name_of(record)} is still stopping. Wait for daemon_stopped."
        ) from None


async def close(link: Link, given: p.Close) -> Fields:
    record = await link.find(given.supervisor_id)
    receipt = given.receipt_path and await asyncio.to_thread(_receipt, record, given.receipt_path)
    was_final = record.is_final
    if was_final and record.order.checks and record.workspace.ready and not record.verdict:
        await link.ask(m.Verify(record.id), Supervisor)  # a stop checks nothing
    record = await link.ask(m.Close(record.id), Supervisor)
    data = {"topic": name_of(record), "verdict": record.verdict or "none", "receipt": receipt}
    noted = await link.call(
        r.Remark(
            record.project,
            kind="work_memory",
            by=link.manager,
            summary=given.archive_summary,
            data=data,
            id=record.id,
        ),
        r.Remarked,
    )
    return status_fields(record, link.zone) | {
        "archive_id": record.id,
        "timeline_id": noted.seq,
        "stop_status": "already_stopped" if was_final else "stopped",
        "stop_error": (record.saved and record.saved.error) or None,
        "archived": True,
        "memory_file": noted.memory_file,
        "receipt_recorded": bool(receipt),
    }


def _receipt(record: Supervisor, name: str) -> str:
    path = Path(record.workspace.path, plain(name)).resolve()
    is_its_own = any(
        path.is_relative_to(Path(folder).resolve()) for folder in (record.workspace.path, record.project)
    )
    if not (is_its_own and path.is_file() and path.stat().st_size <= _RECEIPT_BYTES):
        raise BadInput(
            Problem(
                "receipt_path",
                f"give a file of at most {_RECEIPT_BYTES:,} bytes in its workspace or its project.",
            )
        )
    return path.read_text("utf-8", "replace")


async def dispatch_order(link: Link, given: p.DispatchOrder) -> Fields:
    folder = await link.project(given.project)
    records = await link.dispatch(
        folder, given.order, Managed(by=link.manager, request_key=key_of(folder, given.order))
    )
    every = [
        status_fields(one, link.zone) | {"risks": one.assignment.risks, "notes": one.notes} for one in records
    ]
    return {"supervisors": every} if every[1:] else every[0]


async def read_report(link: Link, given: p.ReadReport) -> Fields:
    record = await link.ask(m.Show((await link.find(given.supervisor_id)).id), Supervisor)
    report = build_report(record, link.zone, time.time(), secret_values(os.environ))
    return {"supervisor_id": name_of(record), "verdict": record.verdict, "report": report.markdown()}
