"""Lets a read-only judge decide a managed supervisor's next step, a capped number of times. It can pass nothing."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from switchboard_tui.broker.dispatch import errands
from switchboard_tui.broker.window import steering
from switchboard_tui.core.dispatcher.turns import is_busy
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.prompt import judge_target
from switchboard_tui.core.relayed import Judge
from switchboard_tui.core.report import build_report
from switchboard_tui.core.text import one_line
from switchboard_tui.workspace.saving import work_as_commit

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_ACTIONS = ("ACK", "SEND", "INTERRUPT", "ASK_USER", "ACCEPT")
_SECONDS = 600


def consider(job: Job) -> None:
    """After a turn's verdict, a stall or a crash."""
    record = job.record
    judge = record.managed.judge if record.managed else None
    is_stalled = record.attention is not None and record.attention.kind == "stall"
    is_over = (
        record.result and not is_busy(record) and record.state in (State.IDLE, State.UNKNOWN, State.FAILED)
    )
    moment = (record.attention_since if is_stalled else record.turn_began_at) or 0
    if judge and (is_stalled or is_over) and moment != judge.judged and not record.crossing:
        judge.judged = moment
        occasion = tr("it has stalled") if is_stalled else tr("its turn has ended")
        job.broker.in_background(_judge(job, judge, occasion))


async def _judge(job: Job, judge: Judge, occasion: str) -> None:
    record, standing = job.record, (job.record.turn_began_at, job.record.managed and job.record.managed.slices)
    judge.calls += 1
    report = build_report(record, job.broker.settings.zone, time.time(), job.secrets).markdown()
    fields = {
        "target": judge_target(record, occasion, report),
        "route": judge.route,
        "model": judge.model,
        "effort": judge.effort,
        "grade": "B",
        "run_timeout": _SECONDS,
    }
    try:
        base = (
            await job.in_workspace(lambda git: work_as_commit(git, record)) if record.workspace.in_git else None
        )
        fields |= {"base": base} if base else {"workspace": "in-place"}
        decision = _decision((await errands.ask(job.broker, record.project, fields, job.environment)).claim)
        action, message = decision["action"], decision["message"]
        job.log(
            Kind.JUDGED,
            tr(
                "{route} says {action}: {reason}",
                route=judge.route,
                action=action,
                reason=decision["reason"] or message,
            ),
            **decision,
        )
        has_moved_on = standing != (record.turn_began_at, record.managed and record.managed.slices)
        if has_moved_on or (record.ending and record.ending.state != State.FAILED):
            return  # the manager or the person has stepped in meanwhile
        await _act(job, judge, action, message)
    except Refused as error:
        job.log(Kind.JUDGE_FAILED, str(error))


async def _act(job: Job, judge: Judge, action: str, message: str) -> None:
    if action == "ASK_USER":
        job.record.question = one_line(tr("its judge asks: {message}", message=message), 500)
        job.log(Kind.QUESTION, job.record.question)
    elif action in ("SEND", "INTERRUPT") and judge.actions >= judge.most_actions:
        job.record.question = one_line(
            tr(
                "its judge has used all {most} actions, and would send: {message}",
                most=judge.most_actions,
                message=message,
            ),
            500,
        )
        job.log(Kind.JUDGE_LIMIT, job.record.question)
    elif action in ("SEND", "INTERRUPT"):
        judge.actions += 1
        await (steering.send if action == "SEND" else steering.correct)(job, message)


def _decision(answer: str) -> dict[str, str]:
    decoder = json.JSONDecoder(strict=False)
    for place in [place for place, sign in enumerate(answer) if sign == "{"][:-200:-1]:
        with suppress(ValueError, RecursionError):
            found: Any = decoder.raw_decode(answer, place)[0]
            if found.get("action") in _ACTIONS:
                return {
                    name: str(found.get(name) or "") for name in ("action", "message", "reason", "milestone")
                }
    raise Refused(tr("The judge gave no decision: {answer}", answer=one_line(answer)))
