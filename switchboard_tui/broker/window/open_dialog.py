"""Describes the dialog on an agent's screen, where no hook has told of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.agents.dialogs import find_dialog, find_menu
from switchboard_tui.core.attention import Attention
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.text import one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

UNREAD_DIALOG = phrase("a dialog is open in its terminal")
_DIALOG_LINES = 30


def question_on_screen(job: Job) -> str | None:
    dialog = find_dialog(job.screen.emulator.text(), before_any_work=True)
    return dialog and one_line(dialog, 500)


def as_on_screen(job: Job, attention: Attention) -> Attention:
    text = job.screen.emulator.text()
    menu = find_menu(text)
    foot = "\n".join([line for line in text.splitlines() if line.strip(" │")][-_DIALOG_LINES:])
    old = job.record.attention
    summary = attention.summary.strip("│┃ ") or question_on_screen(job) or tr(UNREAD_DIALOG)
    fresh = structs.replace(attention, summary=summary, detail=foot, options=menu.options if menu else ())
    # A spinner beside the dialog must not rewrite the record many times a second.
    is_same = old is not None and (old.kind, old.summary, old.options) == (
        fresh.kind,
        summary,
        fresh.options,
    )
    return old if old and is_same and not job.tracker.is_quiet else fresh
