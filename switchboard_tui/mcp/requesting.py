"""The tools that send one task and fetch its answer. Each task is an ordinary order."""

from __future__ import annotations

import time

from switchboard_tui.core.clock import iso
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.packet import route_of
from switchboard_tui.core.relayed import Managed
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import fenced
from switchboard_tui.mcp import parameters as p
from switchboard_tui.mcp.link import Fields, Link, filled, key_of
from switchboard_tui.mcp.wording import request_state
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import relay as r

_BUDGETS = {
    "quick_check": 1200, "sanity_check": 1800, "consult": 2500, "review": 3000, "co_audit": 3500, "argue": 3500,
    "bug_hunt": 3500, "debate": 4500, "implementation_plan": 5000, "implementation": 6500,
}  # fmt: skip
_TIERS = {
    "cheap_read": "cheap",
    "flagship": "frontier",
    **dict.fromkeys(("balanced", "efficient", "lower_effort"), "workhorse"),
}
_ENDED = ("completed", "failed", "cancelled", "expired")
_SYNC_SECONDS, _LONGEST_SECONDS = 240, 1800


async def consult(
    route: str, link: Link, given: p.Consult, extra: Fields | None = None, *, asks_person: bool = False
) -> Fields:
    if given.is_async and given.force_sync:
        raise BadInput(Problem("async", "it cannot go with force_sync. Leave one out."))
    folder = await link.project(given.project)
    fields = {"route": route, "fresh": given.new_chat, "run_timeout": _LONGEST_SECONDS} | (extra or {})
    memory = await link.call(r.ReadMemory(folder), str) if given.include_context_pack else ""
    told = [
        _contract(given) * bool(given.include_task_contract or given.token_budget),
        memory and f"The project's work memory:\n{fenced(memory)}",
    ]
    record, is_twin = await _send(link, folder, given, fields, told, asks_person=asks_person)
    seconds = 0 if given.is_async or asks_person else _LONGEST_SECONDS if given.force_sync else _SYNC_SECONDS
    return await _outcome(link, await _await_end(link, record.id, seconds)) | {"deduped": is_twin}


async def route_task(link: Link, given: p.Route) -> Fields:
    if given.surface not in ("auto", "cli", "headless", "inbox"):
        raise BadInput(
            Problem(
                "surface",
                f"Switchboard runs command-line agents, and cannot reach the {given.surface}. Use auto.",
            )
        )
    if given.target_host not in ("", "cli", "local"):
        raise BadInput(
            Problem("target_host", "agents run on this machine, from the command line. Leave it out.")
        )
    lines = [*given.forbidden_actions, *[f"only: {', '.join(given.allowed_files)}"] * bool(given.allowed_files)]
    extra = filled(
        {
            "red_lines": lines,
            "acceptance": given.acceptance_criteria,
            "chain": given.chain_key or given.work_package_id,
        }
    )
    asks_person = given.use_inbox or given.surface == "inbox"
    return await consult(_route(given.target_agent), link, given, extra, asks_person=asks_person)


async def queue(link: Link, given: p.QueueCodex) -> Fields:
    route = _route(given.backend) if isinstance(given, p.Queue) else "codex"
    fields = {"route": route, "run_timeout": given.timeout, "fresh": True}
    record, is_twin = await _send(
        link,
        await link.project(given.project),
        given,
        fields,
        [_contract(given)],
        asks_person=not given.autorun,
    )
    return _standing(link, record) | {
        "backend": record.order.route,
        "autorun": given.autorun,
        "deduped": is_twin,
    }


async def look_up(link: Link, given: p.Lookup) -> Fields:
    record = await _await_end(link, (await link.find(given.request_id)).id, given.wait_seconds)
    fields = await _outcome(link, record) if isinstance(given, p.Result) else _standing(link, record)
    if given.wait_seconds or fields["terminal"]:
        link.has_waited(record)
        return fields
    return fields | await link.polling_notice(record, "request_result with wait_seconds")


async def snapshot(link: Link, given: p.Snapshot) -> Fields:
    for name in ("target_model", "scope"):
        if getattr(given, name):
            raise BadInput(
                Problem(
                    name,
                    "a snapshot is the end of that agent's newest conversation in the project. Leave it out.",
                )
            )
    folder, route = await link.project(given.project), _route(given.target_agent)
    key, oldest = key_of(folder, route, given.max_tokens), time.time() - given.prefer_cached_age
    for one in reversed(await link.ask(m.List(), list[Supervisor]) if given.prefer_cached_age else []):
        if (
            one.managed
            and one.managed.request_key == key
            and one.is_answered
            and (one.ended_at or time.time()) >= oldest
        ):
            return {"status": "cached", "request_id": one.id, "snapshot_id": one.id, "snapshot": one.claim}
    asker = " on ".join(filter(None, [given.requester_agent, given.requester_host]))
    by = f"{link.manager}, for {asker}," if asker else link.manager
    managed = Managed(
        by=by, topic=given.topic, request_key=key, snapshot_of=route, most_characters=given.max_tokens * 4
    )
    target = f"Read the end of the newest {route} conversation. {given.question}"
    fields = {
        "target": target,
        "route": "direct",
        "workspace": "in-place",
        "authority": "read-only",
        "mode": "consult",
        "grade": "C",
    }
    (record,) = await link.dispatch(folder, fields, managed)
    return {
        "status": "pending",
        "request_id": record.id,
        "note": "It waits for the person's approval. Use request_result with wait_seconds.",
    }


def _route(name: str) -> str:
    return route_of(name.strip().lower().removesuffix("_cli").replace("claude_code", "claude")) or "auto"


def _contract(given: p.Task) -> str:
    kind, budget = given.task_kind, given.token_budget or _BUDGETS.get(given.task_kind or "")
    told = f"The kind of task: {kind.replace('_', ' ')}. " if kind else ""
    return f"{told}Keep your reply within about {budget} tokens." if budget else ""


async def _send(
    link: Link, folder: str, given: p.Task, own: Fields, told: list[str], *, asks_person: bool
) -> tuple[Supervisor, bool]:
    """Returns also whether it was pending already."""
    if given.strict_model and not given.target_model:
        raise BadInput(Problem("strict_model", "it needs a target_model."))
    reads = given.mode in ("read-only", "plan")
    is_bypass = given.mode in ("danger-full-access", "bypassPermissions")
    fields = {
        "target": given.prompt,
        "mode": "consult" if reads else "implement",
        "authority": "read-only" if reads else "bypass" if is_bypass else "edit",
        "model": given.target_model,
        "effort": given.effort,
        "tier": _TIERS.get(given.model_policy),
        "route_reason": given.native_unavailable_reason,
        "chain": given.chain_key,
        "report": "\n".join(filter(None, told)),
        "red_lines": ["never: git push"] * is_bypass,
        "carry": True,
    }
    fields = filled(fields) | own
    managed = Managed(
        by=link.manager,
        topic=given.topic,
        request_key=key_of(folder, fields, asks_person),
        approval=f"{link.manager} asks you to start it" * asks_person,
        most_characters=given.max_response_chars,
        needs_its_model=given.strict_model,
    )
    sent_at = time.time()
    record = (await link.dispatch(folder, fields, managed))[0]
    is_twin = record.created_at < sent_at or record.id in link.handed_out
    link.handed_out.add(record.id)
    return record, is_twin


async def _await_end(link: Link, name: str, seconds: float) -> Supervisor:
    deadline, since = time.monotonic() + seconds, 0
    while request_state(record := await link.find(name)) not in _ENDED and (
        events := await link.next_events([name], since, [], deadline)
    ):
        since = events[-1].seq
    return record


def _standing(link: Link, record: Supervisor) -> Fields:
    state, note, order = request_state(record), record.detail, record.order
    asked, answered = record.profile.model_for(order) or None, (record.usage and record.usage.model) or None
    is_attested = bool(answered and (not asked or asked in answered))
    if state == "completed" and record.managed and record.managed.needs_its_model and not is_attested:
        state, note = (
            "failed",
            f"strict_model: {asked} was asked for, and {answered or 'an unknown model'} answered.",
        )
    ended = (record.ended_at or time.time()) if state in _ENDED else None
    return {
        "id": record.id,
        "request_id": record.id,
        "found": True,
        "kind": "snapshot" if record.assignment.executor == "snapshot" else order.route,
        "route": order.route,
        "status": state,
        "state": state,
        "terminal": state in _ENDED,
        "answered": state == "completed",
        "verdict": record.verdict,
        "note": note,
        "mode": order.authority,
        "effort": order.effort or None,
        "target_model": asked,
        "responder_model": answered,
        "model_attested": is_attested,
        "created_at": iso(record.created_at, link.zone),
        "completed_at": ended and iso(ended, link.zone),
        "elapsed_seconds": round((ended or time.time()) - record.created_at, 2),
    }


async def _outcome(link: Link, record: Supervisor) -> Fields:
    fields, most = _standing(link, record), (record.managed and record.managed.most_characters) or 20_000
    answer = record.claim if fields["terminal"] else ""
    fields |= {
        "response": answer[:most] or None,
        "responder": record.order.route,
        "requested_model": fields["target_model"],
        "actual_model": fields["responder_model"],
    }
    if record.order.expects_change:
        fields |= {"workspace": record.workspace.path, "branch": record.workspace.branch}
    if answer[most:]:
        fields["response_ref"] = (await link.call(r.StoreContext(answer), tuple[str, str]))[0]
    return fields
