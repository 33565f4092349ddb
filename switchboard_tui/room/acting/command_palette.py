"""Every action, for Textual's palette to search."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from textual.app import SystemCommand

from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line
from switchboard_tui.room.acting.actions import ACTIONS, SCOPE_WORDS, Action

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room

_ENTRANCES = {"diff": "diff", "events": "events", "form": "new", "bar": "message", "terminal": "type"}


def entries(room: Room) -> Iterator[SystemCommand]:
    for action in ACTIONS:
        about = action.why_not(room.board.selected) or tr(action.help)
        title = f"{tr(SCOPE_WORDS[action.scope])}{tr(action.label)} ({room.keymap.shown(action.name)})"
        yield SystemCommand(_as_markup(title), _as_markup(about), partial(_perform, room, action))


async def _perform(room: Room, action: Action) -> None:
    """First goes where the action works."""
    if action.scope not in ("room", room.scope):
        await room.perform(_ENTRANCES[action.scope])
    if action.scope in ("room", room.scope):
        await room.perform(action.name)


def _as_markup(text: str) -> str:
    return one_line(text, 300).replace("[", "\\[")
