"""Which key does which action, after the person's own bindings."""

from __future__ import annotations

from collections.abc import Mapping

from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.room.acting.actions import ACTIONS, Action, Scope

_MODIFIERS = ("alt", "ctrl", "shift", "super")
_NAMED_KEYS = {
    *("enter", "escape", "tab", "space", "backspace", "delete", "insert", "home", "end", "pageup", "pagedown"),
    *("up", "down", "left", "right"),
    *(f"f{number}" for number in range(1, 13)),
}
_SHOWN = {
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


class Keymap:
    def __init__(self, overrides: Mapping[str, str]) -> None:
        self.keys = {action.name: action.keys.split(",") for action in ACTIONS}
        for name, keys in overrides.items():
            if name not in self.keys:
                from switchboard_tui.core.tables import suggestion

                raise _bad_key(
                    name, tr("no such action. {suggestion}", suggestion=suggestion(name, [*self.keys]))
                )
            self.keys[name] = [
                _canonical(name, key.strip()) for key in ([keys] if keys == "," else keys.split(","))
            ]
        # The person's own bindings come last, so they take a key from whichever action had it.
        ordered = sorted(ACTIONS, key=lambda action: action.name in overrides)
        self._actions = {(action.scope, key): action for action in ordered for key in self.keys[action.name]}
        for action in ACTIONS:
            self.keys[action.name] = [
                key for key in self.keys[action.name] if self.find(action.scope, key) is action
            ]

    @staticmethod
    def action(name: str) -> Action:
        return next(action for action in ACTIONS if action.name == name)

    def find(self, scope: Scope, key: str) -> Action | None:
        return self._actions.get((scope, key))

    def live(self, scope: Scope, key: str) -> Action | None:
        return self.find(scope, key) or (self.find("room", key) if scope in ("diff", "events") else None)

    def shown(self, name: str, *, every: bool = False) -> str:
        keys = [_shown(key) for key in self.keys[name]] or [tr("(no key)")]
        if every and len(keys) > 4:
            return tr("{first} to {last}", first=keys[0], last=keys[-1])
        return tr(" or ").join(keys) if every else keys[0]


def split_key(key: str) -> tuple[list[str], str]:
    *modifiers, last = key[:-1].split("+")
    return modifiers, last + key[-1:]


def _canonical(name: str, key: str) -> str:
    modifiers, last = split_key(key)
    modifiers = sorted(modifier.lower() for modifier in modifiers)
    if len(last) > 1 or "ctrl" in modifiers:
        last = {"esc": "escape", "return": "enter"}.get(last.lower(), last.lower())
    if not set(modifiers) <= set(_MODIFIERS) or (len(last) != 1 and last not in _NAMED_KEYS):
        raise _bad_key(name, tr('"{key}" is not a key. Write one such as "g", "ctrl+g" or "f2".', key=key))
    return last.upper() if modifiers == ["shift"] and len(last) == 1 else "+".join([*modifiers, last])


def _bad_key(name: str, message: str) -> BadInput:
    return BadInput(Problem(f"config.toml: keys.{name}", message))


def _shown(key: str) -> str:
    modifiers, last = split_key(key)
    last = _SHOWN.get(last, last.capitalize() if modifiers or len(last) > 1 else last)
    return "+".join([*(modifier.capitalize() for modifier in modifiers), last])
