"""Carries out the person's answer to whatever a supervisor is asking."""

from __future__ import annotations

import asyncio
import re

from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result import feedback
from switchboard_tui.broker.window import closing, menus, outages, steering
from switchboard_tui.broker.window.desk import Decision, Request
from switchboard_tui.core.attention import ANSWERABLE, FOR_THE_AGENT, Attention
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol.messages import Answer

_SCOPES = {"": phrase("once"), "order": phrase("for this order"), "project": phrase("for this project")}


async def answer(job: Job, given: Answer) -> None:
    record = job.record
    text = steering.checked_text(given.text) if given.text.strip() or given.decision == "reply" else ""
    if record.state == State.CLOSING:
        await job.rest()
    async with job.answering:
        attention = record.attention
        if attention and attention.kind in FOR_THE_AGENT:
            if given.decision != "deny":
                raise Refused(
                    tr(
                        "`switchboard repair {id}` sends that to the agent, and `deny` sets it aside.",
                        id=record.id,
                    )
                )
            feedback.set_aside(job)
            return
        if attention is None or attention.kind not in ANSWERABLE:
            raise Refused(tr("{id} is not asking anything. See `switchboard inbox`.", id=record.id))
        if given.since not in (None, record.attention_since):
            raise Refused(
                tr("{id} is asking something else by now, so nothing was answered. Look again.", id=record.id)
            )
        if given.always and not attention.grants:
            raise Refused(
                tr("This request of {id} can be allowed only once. Answer without always.", id=record.id)
            )
        if attention.kind == "approval":
            _decide_approval(job, given, text)
        elif attention.kind == "red_line":
            await _decide_crossing(job, given)
        elif attention.kind == "budget":
            await _decide_budget(job, given, text)
        elif attention.kind == "plan":
            await _decide_plan(job, given, text)
        elif attention.summary == record.question:
            await _answer_closing_question(job, given, text)
        else:
            await _answer_agent(job, attention, given, text)


def _decide_approval(job: Job, given: Answer, text: str) -> None:
    record = job.record
    assert record.managed
    if given.decision == "reply":
        raise Refused(tr("A manager's request takes `approve`, or `deny` with a reason."))
    job.log(
        Kind.ANSWERED,
        f"{tr('approved') if given.decision == 'approve' else tr('denied')}: {record.managed.approval}",
    )
    if given.decision == "approve":
        record.managed.approval, record.attention = "", None
        job.broker.queue.advance()
    else:
        closing.stop(job, tr("the person denied it{colon}{reason}", colon=text and ": ", reason=text))


async def _decide_crossing(job: Job, given: Answer) -> None:
    if given.decision == "reply":
        raise Refused(tr("A crossed line takes `approve` to allow the change, or `deny` to revert it."))
    await (job.sentry.allow() if given.decision == "approve" else job.sentry.revert())
    if job.record.is_final and not job.record.order.is_plain_window:
        await steering.verify(job)


async def _decide_budget(job: Job, given: Answer, text: str) -> None:
    record, more = job.record, job.record.order.token_budget
    if given.decision == "deny":
        record.attention = None
        job.log(Kind.ANSWERED, tr("no more tokens are allowed"))
        closing.stop(job, tr("its token budget is spent"))
        return
    if given.decision == "reply":
        digits = re.sub(r"[,_\s，]", "", text)
        more = int(digits) if digits.isdecimal() and len(digits) < 13 else 0
        if not more:
            raise BadInput(tr("Give the number of tokens that it may use from now on, such as 200000."))
    record.more_tokens = record.tokens + more - record.order.token_budget
    job.log(Kind.ANSWERED, tr("{more:,} more tokens are allowed", more=more))
    if record.is_final:
        await steering.send(job, tr(outages.GO_ON), leads=None)
    job.desk.budget_raised()


async def _decide_plan(job: Job, given: Answer, text: str) -> None:
    record, approve = job.record, given.decision == "approve"
    plan, record.plan = record.plan, ""
    if approve:
        await job.sentry.look()
        record.planning = False
        await asyncio.to_thread(job.guard.install)
        lead = tr("I approve your plan. You may change files now: carry it out.")
    else:
        lead = tr("I do not approve this plan. {text} Change no file, and end with a better plan.", text=text)
    job.log(
        Kind.ANSWERED,
        tr("its plan is approved") if approve else tr("its plan was sent back. {text}", text=text),
    )
    await steering.send(
        job,
        lead if record.profile.interactive else tr("{lead}\nThe plan was:\n{plan}", lead=lead, plan=plan),
        leads=None,
    )


async def _answer_closing_question(job: Job, given: Answer, text: str) -> None:
    """Its turn has ended, so the answer is a message."""
    record = job.record
    if given.decision != "reply":
        raise Refused(tr("{id} asks a question. Reply with `switchboard answer {id} TEXT`.", id=record.id))
    if record.attention and text.isdecimal() and (place := _option_named(record.attention, text)) is not None:
        text = f"{text}. {record.attention.options[place]}"
    job.log(Kind.ANSWERED, f"{one_line(text, 80)}: {record.question}", decision="reply", text=text, always="")
    await steering.send(
        job, tr("You asked: {question}\nMy answer: {text}", question=record.question, text=text), leads=None
    )


async def _answer_agent(job: Job, attention: Attention, given: Answer, text: str) -> None:
    record, approve = job.record, given.decision != "deny"
    place = None
    if given.decision == "reply":
        if attention.kind == "permission" and not attention.options:
            raise Refused(tr("A permission takes `approve`, or `deny` with a reason."))
        place = _option_named(attention, text)
        text = text if place is None else attention.options[place]
    elif not approve:
        text = tr(
            "I deny this: {summary}\n{text}",
            summary=one_line(attention.summary),
            text=text or tr("Go on without it, or say what you need."),
        )
    request = next(
        (one for one in (job.desk.held, job.desk.dialog) if one and one.attention == attention), None
    )
    if given.decision == "approve" and attention.kind == "question" and (request or not attention.options):
        raise Refused(tr("{id} asks a question. Reply with `switchboard answer {id} TEXT`.", id=record.id))

    if given.always == "order":
        record.grants += attention.grants
    elif given.always == "project":
        await job.broker.ledger.store.change_grants(record.project, add=attention.grants)
    if record.is_final:
        await _answer_after_closing(job, attention, given, text)
    elif request and request.decided:
        job.desk.decide(request, Decision(approve, text))
    else:
        await _press(job, attention, request, given, text, place)
    said = {
        "approve": tr("allowed {always}", always=tr(_SCOPES[given.always])),
        "deny": tr("denied"),
    }
    summary = f"{said.get(given.decision) or one_line(text, 80)}: {attention.summary}"
    job.log(Kind.ANSWERED, summary, decision=given.decision, text=given.text, always=given.always)


async def _press(
    job: Job, attention: Attention, request: Request | None, given: Answer, text: str, place: int | None
) -> None:
    if place is not None:
        await menus.choose(job, attention.options, place)
    elif given.decision != "reply":
        await menus.answer(job, approve=given.decision == "approve", about=request.call if request else None)
        # A no in its own dialog takes no words, and may end its turn.
        if given.decision == "deny" and (request or given.text.strip()):
            job.courier.enqueue(text)
    elif attention.options:
        raise BadInput(
            tr("Give a number from 1 to {count}, or type in its terminal.", count=len(attention.options))
        )
    else:
        await job.courier.type_answer(text)
    if request:
        job.desk.decide(request, None)
    job.tracker.dialog_answered()


async def _answer_after_closing(job: Job, attention: Attention, given: Answer, text: str) -> None:
    """Its dialog went with its window, so the answer goes as a message into the resumed conversation."""
    if given.decision == "approve":
        job.desk.approve_in_advance(attention.detail)
        text = tr("I approve this, so go ahead: {summary}", summary=attention.summary)
    elif given.decision == "reply":
        text = tr("You asked: {summary}\nMy answer: {text}", summary=attention.summary, text=text)
    await steering.send(job, text, leads=None)


def _option_named(attention: Attention, text: str) -> int | None:
    names = [(str(place + 1), option.casefold()) for place, option in enumerate(attention.options)]
    return next((place for place, known in enumerate(names) if text.casefold() in known), None)
