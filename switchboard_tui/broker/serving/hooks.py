"""Answers one call from an agent's hook or from a shim."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from typing import Any

from switchboard_tui.agents.signals import Asked, ToolStarted
from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.job import Job
from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import REFUSAL, worded
from switchboard_tui.core.tool_call import ToolCall
from switchboard_tui.guard.policy import Ruling

Hold = Callable[[], None]
"""Tells the caller to wait, because the person is being asked."""


async def answer(broker: Broker, token: bytes, body: bytes, hold: Hold) -> bytes:
    """An answer that starts with NUL is a failure, on which a tool call is refused."""
    job = next((job for job in broker.live_jobs if job.record.token.encode() == token), None)
    if job is None:
        return b"\0Switchboard has closed this order"
    try:
        call = json.loads(body)
        if "shim" in call:
            ruling = Ruling(*call["shim"])
            refusal = await _refusal(job, ToolCall(tool="Shell", command=ruling.subject), ruling, hold)
            return (refusal or "allow").encode(errors="replace")
        reply = await _answer_agent(job, call, hold)
        return json.dumps(reply).encode() if reply else b""
    except Exception as error:
        logging.warning("%s: a hook call could not be read: %r", job.record.id, error)
        job.note(tr("The agent sent a hook call in an unknown form. A tool call in such a form is refused."))
        return b"\0Switchboard could not read the call"


async def _answer_agent(job: Job, call: dict[str, Any], hold: Hold) -> dict[str, Any] | None:
    signals = job.adapter.read_hook(call)
    if job.record.profile.has_hooks and not job.record.guarded:
        job.record.guarded = True
        job.save()
    for signal in signals:
        job.tracker.on_signal(signal)
    for signal in signals:
        if isinstance(signal, Asked):
            return await job.desk.agent_asks(signal, call, hold)
        if isinstance(signal, ToolStarted) and (refusal := await _why_not(job, signal.call, hold)):
            job.watchdog.tool_ended(signal.call.id)
            return job.adapter.denial(refusal)
    return None


async def _why_not(job: Job, call: ToolCall, hold: Hold) -> str | None:
    if (overrun := await job.meter.overrun()) and not await job.desk.budget_asks(call, overrun, hold):
        return tr("The order's token budget is spent, so this is refused. Stop here.")
    if refusal := job.guard.old_workspace_in(call):
        return refusal
    ruling = await job.guard.rule_on(call)
    return ruling and await _refusal(job, call, ruling, hold)


async def _refusal(job: Job, call: ToolCall, ruling: Ruling, hold: Hold) -> str | None:
    if ruling.action == "ask":
        return await job.desk.guard_asks(call, hold)
    job.guard.log_denial(ruling)
    return tr(REFUSAL, subject=ruling.subject, line=worded(ruling.line))
