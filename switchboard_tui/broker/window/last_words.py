"""Reads what an agent has said off its screen, for one that reports no words of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from switchboard_tui.core.language import spellings
from switchboard_tui.core.prompt import LAST_WORDS
from switchboard_tui.core.secrets import redact
from switchboard_tui.core.text import plain, squeezed

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_MAX_CLAIM, _MAX_ANSWER = 20_000, 100_000
_ENDING = 20  # characters of a prompt; fewer could be the agent's own as well
_MARK = "── a new run ──"


def mark_start(job: Job) -> None:
    """What set-up or an earlier run has printed is still on the screen."""
    record, emulator = job.record, job.screen.emulator
    if (record.assignment.is_request or not record.profile.interactive) and (
        emulator.history or emulator.text().strip()
    ):
        job.screen.print(f"\n{_MARK}\n".encode())


def read(job: Job) -> str:
    """The last paragraph, or the whole of a plan or an answer."""
    record, emulator = job.record, job.screen.emulator
    columns, rows = emulator.size
    is_whole = record.planning or record.reviews or record.assignment.is_request
    text = emulator.extract(
        (0 if is_whole else emulator.history, 0), (emulator.history + rows, columns)
    ).decode()
    text = text.rpartition(_MARK)[2]
    if not is_whole:
        ending = squeezed(job.courier.last_prompt)[-_ENDING:]
        if record.profile.interactive and len(ending) == _ENDING:
            text = _after([ending], text)
        return as_claim(job, job.adapter.last_words(text))
    if record.profile.interactive:  # which shows the order too
        text = job.adapter.without_footer(_after(spellings(LAST_WORDS), text))
    else:
        for pattern in record.profile.chatter:
            text = re.sub(pattern, "", text, flags=re.MULTILINE)
    return as_claim(job, text)


def _after(our_words: Iterable[str], screen: str) -> str:
    """What follows their echo, however the agent has wrapped and framed it."""
    ends = (r"[\s│┃]*".join(map(re.escape, squeezed(words))) for words in our_words)
    return re.split("|".join(ends), screen)[-1]


def as_claim(job: Job, text: str) -> str:
    most = _MAX_ANSWER if job.record.assignment.is_request else _MAX_CLAIM
    return redact(plain(text).strip()[-most:], job.secrets)
