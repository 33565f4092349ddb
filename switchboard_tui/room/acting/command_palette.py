"""Every action, for Textual's palette to search. Those that work now come first."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line
from switchboard_tui.room.acting.actions import ACTIONS, SCOPE_WORDS, Action

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room

_ENTRANCES = {"diff": "diff", "events": "events", "form": "new", "bar": "message", "terminal": "type"}


class Actions(Provider):
    @property
    def _room(self) -> Room:
        return cast("Room", self.app)

    async def discover(self) -> Hits:
        for action in sorted(ACTIONS, key=self._rank):
            yield DiscoveryHit(
                Content(self._title(action)), partial(self._perform, action), help=self._about(action)
            )

    async def search(self, query: str) -> Hits:
        """By its label, by its name in config.toml, or by words of its help."""
        matcher, is_found = self.matcher(query), False
        for action in ACTIONS:
            title = self._title(action)
            is_described = all(word in tr(action.help).casefold() for word in query.casefold().split())
            if score := max(matcher.match(title), matcher.match(action.name) / 2, is_described / 100):
                is_found = True
                yield Hit(score, Content(title), partial(self._perform, action), help=self._about(action))
        if not is_found:  # or Textual would say so, in English
            yield Hit(0, tr("No action matches."), lambda: None)

    def _rank(self, action: Action) -> tuple[bool, bool]:
        return action.scope not in ("room", self._room.scope), bool(action.why_not(self._room.board.selected))

    def _title(self, action: Action) -> str:
        return f"{tr(SCOPE_WORDS[action.scope])}{tr(action.label)} ({self._room.keymap.shown(action.name)})"

    def _about(self, action: Action) -> str:
        """As markup."""
        return one_line(action.why_not(self._room.board.selected) or tr(action.help), 300).replace("[", "\\[")

    async def _perform(self, action: Action) -> None:
        """First goes where the action works."""
        room = self._room
        if action.scope not in ("room", room.scope):
            await room.perform(_ENTRANCES[action.scope])
        if action.scope in ("room", room.scope):
            await room.perform(action.name)
