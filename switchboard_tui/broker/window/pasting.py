"""Puts a message into an agent's input, and reads from the screen whether it arrived whole."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING, NamedTuple

from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.terminal.modes import BRACKETED_PASTE

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_PASTES, _PASTE_SHOWS = 3, 4.0
_LINE_BUFFER_BYTES = 1000  # a line-buffered pty silently cuts a line at 1,024 bytes on macOS
_EDGE = 12  # letters from each end of a message, looked for in its echo
_LONGEST_SETTLING = 30.0


class Pasted(NamedTuple):
    is_echoed: bool = False
    problem: str = ""  # why Enter must not be pressed


async def paste(job: Job, message: str) -> Pasted:
    pty, emulator = job.pty, job.screen.emulator
    assert pty
    text = message
    if not emulator.mode(BRACKETED_PASTE):  # each line would be a message of its own
        text = " ".join(text.split())
    if pty.is_line_buffered and len(text.encode()) > _LINE_BUFFER_BYTES:
        path = job.folder / f"message-{time.time_ns()}.md"
        path.write_text(message, "utf-8")
        text = tr("Read my message in {path} and do what it says.", path=path)
    letters = _letters(text)
    edges = (letters[:_EDGE], letters[-_EDGE:])
    before = [_letters(emulator.contents()).count(edge) for edge in edges]

    for _ in range(_PASTES):  # a box that is drawn before it listens drops the paste, and stays empty
        await _paste_and_settle(job, text)
        if not job.adapter.shows_input_box or not pty.is_drained:
            break
        if (
            await job.courier.until(job.courier.has_draft, _PASTE_SHOWS)
            or job.adapter.draft(emulator.rows()) is None
        ):
            break
    job.tracker.look()
    shown = _letters(emulator.contents())
    head, tail = (shown.count(edge) > count for edge, count in zip(edges, before, strict=True))
    if job.record.state == State.WAITING:
        return Pasted(problem=tr("a dialog opened while it was being typed, so Enter was not pressed"))
    if not pty.is_drained:
        return Pasted(problem=tr("the agent is not reading its input"))
    if tail and not head and not job.record.profile.has_hooks:
        return Pasted(problem=tr("only its end appeared in the agent's input, so Enter was not pressed"))
    return Pasted(head and tail)


async def _paste_and_settle(job: Job, text: str) -> None:
    pasted_at = time.monotonic()
    job.write(b"".join(map(job.screen.emulator.encode_paste, job.adapter.pieces(text))))
    await job.courier.output_after(pasted_at, 0.3)
    # Until the screen is still. One that never is gets time in step with the text's length.
    while job.pty and (elapsed := time.monotonic() - pasted_at) < _LONGEST_SETTLING:
        is_moving = await job.courier.output_after(time.monotonic(), job.adapter.enter_delay)
        if job.pty and job.pty.is_drained and (not is_moving or elapsed > 1 + len(text) / 5000):
            break


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text[-300_000:])
