"""Presses the keys for the person's answer in an agent's own dialog, and looks at the screen before each."""

from __future__ import annotations

import os
import re
import time
from typing import TYPE_CHECKING

from switchboard_tui.agents.dialogs import Menu, find_menu
from switchboard_tui.core.attention import option_for
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.tool_call import ToolCall
from switchboard_tui.guard.writes import patched_paths

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_PATIENCE = 5.0
_SETTLE = 0.3  # a dialog that has only just opened may drop a key, or reset its pointer
_RECOGNISED_BY = 24
_ESCAPE = re.compile(r"enter to confirm or esc to cancel\s*\Z")


async def answer(job: Job, *, approve: bool, about: ToolCall | None = None) -> None:
    emulator = job.screen.emulator
    if job.is_running and any(re.search(pattern, emulator.text()) for pattern in job.record.profile.buttons):
        if approve and job.courier.has_typed_since(job.record.attention_since or 0):
            raise _unanswerable(
                job, tr("you have pressed keys in its dialog, so Enter may mean something else")
            )
        job.write(emulator.encode_key("enter" if approve else "escape"))
        return

    def find() -> tuple[Menu, int] | None:
        menu = _menu(job, about)
        place = option_for(menu.options, approve=approve) if menu else None
        return (menu, place) if menu and place is not None else None

    def can_escape() -> bool:
        """A long command can push the no out of the menu's view."""
        return bool(about and not approve and _menu(job, about) and _ESCAPE.search(job.screen.emulator.text()))

    await job.courier.until(
        lambda: bool(find()) or can_escape(), _PATIENCE if about else 0
    )  # a hook is ahead of it
    if found := find():
        await choose(job, found[0].options, found[1], about)
    elif can_escape():
        job.write(job.screen.emulator.encode_key("escape"))
    else:
        raise _unanswerable(
            job, tr("its dialog shows no plain {answer}", answer=tr("yes") if approve else tr("no"))
        )


async def choose(job: Job, options: tuple[str, ...], place: int, about: ToolCall | None = None) -> None:
    def menu_now() -> Menu | None:
        menu = _menu(job, about)
        return menu if menu and menu.offers(options) else None

    async def press(keys: bytes) -> None:
        before = menu_now()
        job.write(keys)
        was_waiting = job.tracker.reported.state == "waiting"
        await job.courier.until(
            lambda: menu_now() != before or (was_waiting and job.tracker.reported.state != "waiting"), 1
        )

    encode, deadline = job.screen.emulator.encode_key, time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        await job.courier.until(lambda: menu_now() is not None, 1)  # it may be half drawn
        if (menu := menu_now()) is None:
            break
        if menu.pointed is None:
            job.write(menu.typed[place].encode())
            # Some programs act on the key alone, and Enter would then go to whatever they show next.
            is_line_buffered = job.pty is not None and job.pty.is_line_buffered
            if is_line_buffered or not await job.courier.until(lambda: _has_moved_on(job, options), _SETTLE):
                await press(encode("enter"))
            return
        if menu.pointed != place:
            await press(encode("down" if menu.pointed < place else "up"))
        elif not await job.courier.until(lambda: menu_now() != menu, _SETTLE):
            await press(encode("enter"))
            return
    raise _unanswerable(job, tr("its dialog has changed, or does not follow the keys"))


def _has_moved_on(job: Job, options: tuple[str, ...]) -> bool:
    menu = find_menu(re.sub(r"\w\s*\Z", "", job.screen.emulator.text()))  # less the echo of our key
    return job.tracker.reported.state != "waiting" or menu is None or not menu.offers(options)


def _menu(job: Job, about: ToolCall | None) -> Menu | None:
    emulator = job.screen.emulator
    if (
        not job.is_running or job.adapter.draft(emulator.rows()) is not None
    ):  # a list above the input box is prose
        return None
    if about and (
        subject := about.command or os.path.basename([*about.paths, *patched_paths(about.patch), ""][0])
    ):
        # A long command is cut on screen, at either end.
        letters, shown = (re.sub(r"\W", "", text) for text in (subject, emulator.text()))
        if letters[:_RECOGNISED_BY] not in shown and letters[-_RECOGNISED_BY:] not in shown:
            return None
    return find_menu(emulator.text())


def _unanswerable(job: Job, cause: str) -> Refused:
    return Refused(
        tr(
            "Nothing was confirmed: {cause}. Answer in its terminal: `switchboard attach {id}`.",
            cause=cause,
            id=job.record.id,
        )
    )
