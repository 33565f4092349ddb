"""Gets the person's words to the agent, whole and once, or says that it could not."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from switchboard_tui.broker.window import pasting, starting
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.prompt import first_slice_prompt, follow_up_prompt
from switchboard_tui.core.supervisor import Message
from switchboard_tui.core.text import one_line
from switchboard_tui.core.typed_line import TypedLine

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_CONFIRM_PASTE, _CONFIRM_ARGUMENT = 6.0, 30.0
_RESTORE_WAIT = 0.6
_KEY_PAUSE = 0.4  # the screen may not yet show a key that was pressed this recently
_BUSY = {
    State.QUEUED: phrase("the order has not started"),
    State.PREPARING: phrase("the workspace is being prepared"),
    State.WORKING: phrase("the agent is working"),
    State.WAITING: phrase("a dialog is open"),
    State.CHECKING: phrase("the checks are running"),
    State.CLOSING: phrase("the window is closing"),
}


class Courier:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._task: asyncio.Task[None] | None = None
        self._line = TypedLine()
        self._typed_at = 0.0
        self._held_keys: bytearray | None = None  # the person's keys wait while a message is being entered
        self.last_prompt = ""
        self._is_forgotten = False  # the last prompt has left the conversation, so the next message repeats it
        self._is_interrupting = False
        self._submitted: Message | None = None
        self._stirred = asyncio.Event()
        self._retry: asyncio.TimerHandle | None = None

    @property
    def next_message(self) -> Message | None:
        return next((message for message in self._job.record.messages if message.status == "queued"), None)

    @property
    def is_echoing(self) -> bool:
        return self._held_keys is not None or time.monotonic() - self._typed_at < _KEY_PAUSE

    @property
    def has_pending(self) -> bool:
        return any(message.status != "failed" for message in self._job.record.messages)

    def has_typed_since(self, wall_time: float) -> bool:
        return time.monotonic() - self._typed_at < time.time() - wall_time + 1  # a dialog is seen a moment late

    def enqueue(self, text: str, *, first: bool = False, leads: bool | None = None, slice: int = 0) -> None:
        message = Message(
            text=text, leads=leads, reason=self._obstacle() or "", slice=slice, lacks_order=slice == 1
        )
        self._job.record.drop_question()
        messages = self._job.record.messages
        messages.insert(0 if first else len(messages), message)
        why = f" ({message.reason})" if message.reason else ""
        self._job.log(Kind.MESSAGE_QUEUED, f"{one_line(text, 120)}{why}", text=text, is_persons=bool(leads))

    def add_order(self, message: Message) -> None:
        message.text, message.lacks_order = first_slice_prompt(self._job.record, message.text), False

    def hand_over(self, message: Message) -> None:
        message.status = "sending"
        if self._job.record.managed and message.slice:
            self._job.record.managed.slice_in_hand = message.slice
        if message.leads is not None:
            self._job.record.is_led = message.leads

    def person_typed(self, data: bytes) -> None:
        job = self._job
        if self._held_keys is not None:
            self._held_keys += data
            return
        job.write(data)
        self._typed_at = time.monotonic()
        if job.record.state != State.WAITING and self._line.feed(data):
            job.record.is_led = True
        job.watchdog.person_is_here()
        self.deliver_next()

    async def interrupt(self) -> None:
        job, encode = self._job, self._job.screen.emulator.encode_key
        had_draft, self._is_interrupting = self.has_draft(), True
        try:
            job.desk.clear()
            job.write(encode(job.record.profile.interrupt))
            await self.until(lambda: job.record.turn == "none", _CONFIRM_PASTE)
            # Cut short before any answer, some agents take the prompt out of the conversation and back into the box.
            if (
                job.adapter.shows_input_box
                and not had_draft
                and await self.until(self.has_draft, _RESTORE_WAIT)
            ):
                job.write(encode("ctrl+c"))
                await self.until(lambda: not self.has_draft(), _CONFIRM_PASTE)
                self._is_forgotten = True
        finally:
            self._is_interrupting = False

    async def type_answer(self, text: str) -> None:
        """The person's reply to a question that the agent has open."""
        job = self._job
        job.write(job.screen.emulator.encode_paste(" ".join(text.split())))
        await self.until(lambda: False, job.adapter.enter_delay)
        job.write(job.screen.emulator.encode_key("enter"))

    def on_output(self) -> None:
        self._stirred.set()

    def deliver_next(self) -> None:
        job = self._job
        self._stirred.set()
        if self._task or (message := self.next_message) is None or job.record.is_final:
            return
        if (obstacle := self._obstacle()) is None:
            if job.is_running:
                self._start(asyncio.create_task(self._paste(message)))
            else:
                starting.run_again(job)
        elif obstacle != message.reason:
            message.reason = obstacle
            job.broker.ledger.write(job.record, durable=False)

    def expect_confirmation(self, message: Message) -> None:
        """For a message that went on the command line, or that a previous broker sent."""
        self._submitted = message
        self._start(asyncio.create_task(self._await_confirmation(message, _CONFIRM_ARGUMENT)))

    def prompt_taken(self, text: str) -> None:
        for message in self._job.record.messages:
            if message.status != "queued" and self._job.adapter.is_same_prompt(message.text, text):
                self.delivered(message, tr("the agent reported this exact text"))
                return

    def turn_interrupted(self, *, at_dialog: bool) -> None:
        self._is_forgotten = self._job.adapter.forgets_interrupted_turn and not at_dialog

    def turn_began(self) -> None:
        record, self._is_forgotten = self._job.record, False
        if self._submitted and self._submitted.status == "sending" and not self._job.record.profile.has_hooks:
            self.delivered(self._submitted, tr("its turn began"))
        elif (
            record.attention and record.attention.kind == "delivery" and self._typed_at
        ):  # the person took over
            self._forget_failures()

    def delivered(self, message: Message, evidence: str) -> None:
        record = self._job.record
        record.messages = [other for other in record.messages if other is not message]
        record.receipt = evidence if message.is_order or message.slice == 1 else record.receipt
        self._forget_failures()
        self._submitted, self.last_prompt = None, message.text
        self._stirred.set()
        self._job.log(Kind.DELIVERED, f"{_name(message)}: {evidence}", evidence=evidence, slice=message.slice)

    def failed(self, message: Message, reason: str) -> None:
        record = self._job.record
        message.status, message.reason = "failed", reason
        summary = tr("{name} was not delivered: {reason}", name=_name(message), reason=reason)
        if record.turn == "asked":
            record.turn = "none"
        if record.state not in (State.WAITING, State.CLOSING):
            record.attention = Attention("delivery", summary)
        state = self._job.tracker.state if record.state == State.STARTING else record.state
        self._job.move(state, Kind.DELIVERY_FAILED, summary, text=message.text, slice=message.slice)

    def abandon(self) -> None:
        """The window is closing."""
        if self._task:
            self._task.cancel()
        self._line = TypedLine()
        for message in self._job.record.messages:
            if message.status == "sending":
                self.failed(message, tr("the window closed before the agent took it"))

    def has_draft(self) -> bool:
        job = self._job
        if not job.is_running or not job.record.profile.interactive:
            return False
        draft = job.adapter.draft(job.screen.emulator.rows()) if job.adapter.shows_input_box else None
        return self._line.has_text if draft is None else bool(draft)

    def _obstacle(self) -> str | None:
        job, record, adapter = self._job, self._job.record, self._job.adapter
        if record.is_final:
            return None
        if busy := tr(_BUSY.get(record.state, "")):
            return busy
        if self._is_interrupting:
            return tr("a correction goes first")
        if job.phase:
            return tr("the agent is starting")
        if not job.is_running:
            return None
        if record.state == State.STARTING or self._submitted:
            return tr("the agent has not taken its last prompt")
        tells_state = adapter.reports_status or record.profile.has_hooks or record.profile.idle
        if record.state == State.UNKNOWN and (tells_state or not job.tracker.is_quiet):
            return tr("the agent is not known to be ready")
        if (wait := self._typed_at + _KEY_PAUSE - time.monotonic()) > 0:
            if self._retry:
                self._retry.cancel()
            self._retry = asyncio.get_running_loop().call_later(wait, self.deliver_next)
            return tr("you are typing in its terminal")
        if adapter.shows_input_box and adapter.draft(job.screen.emulator.rows()) is None:
            return tr("its input box is not in view")
        return tr("its input box holds unsent text; send or clear that") if self.has_draft() else None

    def _start(self, task: asyncio.Task[None]) -> None:
        def ended(_: asyncio.Task[None]) -> None:
            self._task = self._submitted = None
            self._job.reconsider()

        self._task = task
        task.add_done_callback(ended)

    async def _paste(self, message: Message) -> None:
        job = self._job
        if message.lacks_order:
            self.add_order(message)
        elif self._is_forgotten:
            self._is_forgotten, earlier = False, self.last_prompt
            message.text = (
                f"{earlier}\n\n{message.text}" if earlier else follow_up_prompt(job.record, message.text)
            )
        self.hand_over(message)
        job.save()
        with suppress(Refused):
            await job.sentry.look()  # what has changed up to here is not this turn's doing
        job.tracker.notices.turn_began()
        await job.broker.ledger.flush()  # a broker that dies after this never sends it again
        if self._obstacle() or not job.is_running:
            message.status = "queued"
            job.save()
            return
        self._held_keys = bytearray()
        try:
            echoed = await self._enter(message)
        finally:
            held, self._held_keys = self._held_keys, None
            if held:
                self.person_typed(bytes(held))
        if message.status != "sending":
            return
        entered_at = time.monotonic()
        tells_state = job.adapter.reports_status or job.record.profile.has_hooks or job.record.profile.working
        if (
            echoed
            and not tells_state
            and await self.output_after(entered_at, _CONFIRM_PASTE)
            and self._submitted
        ):
            self.delivered(message, tr("the agent showed the text and answered Enter"))
        await self._await_confirmation(message, entered_at + _CONFIRM_PASTE - time.monotonic())
        if echoed and message in job.record.messages:  # it may still stand in the input
            self._line.assume_text()

    async def _enter(self, message: Message) -> bool:
        """Returns whether the text was echoed."""
        job = self._job
        is_echoed, problem = await pasting.paste(job, message.text)
        if problem:
            self._line.assume_text()
            self.failed(message, problem)
            return False
        if job.record.turn == "none":
            job.record.turn, job.record.turn_began_at = "asked", time.time()
        self._submitted = message
        job.write(job.screen.emulator.encode_key("enter"))
        job.watchdog.progressed()
        job.save()
        return is_echoed

    async def _await_confirmation(self, message: Message, patience: float) -> None:
        record = self._job.record
        while await self.until(
            lambda: self._submitted is not message or record.state == State.WAITING, patience
        ):
            if self._submitted is not message:
                return
            # A start-up dialog holds the prompt for as long as the person takes.
            await self.until(lambda: self._submitted is not message or record.state != State.WAITING, None)
            patience = _CONFIRM_ARGUMENT
        self.failed(message, tr("the agent gave no sign of taking it. Look at its terminal"))

    async def output_after(self, moment: float, timeout: float) -> bool:
        return await self.until(lambda: self._job.tracker.output_at > moment, timeout)

    async def until(self, condition: Callable[[], bool], timeout: float | None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    self._stirred.clear()
                    await self._stirred.wait()
        return condition()

    def _forget_failures(self) -> None:
        record = self._job.record
        record.messages = [message for message in record.messages if message.status != "failed"]
        if record.attention and record.attention.kind == "delivery":
            record.attention = None


def _name(message: Message) -> str:
    return tr("the order") if message.is_order else f"“{one_line(message.text, 60)}”"
