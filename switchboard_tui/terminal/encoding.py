"""Encodes keys and mouse events in whichever protocol the program has asked for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pyghostty import ffi, lib
from pyghostty.core import init_sized

from switchboard_tui.terminal.native import filled, handle

_MODIFIERS = {"shift": 1, "ctrl": 2, "alt": 4, "super": 8}
_KEY_NAMES = {
    "up": "ARROW_UP", "down": "ARROW_DOWN", "left": "ARROW_LEFT", "right": "ARROW_RIGHT",
    "pageup": "PAGE_UP", "pagedown": "PAGE_DOWN", " ": "SPACE", "[": "BRACKET_LEFT", "]": "BRACKET_RIGHT",
    "\\": "BACKSLASH", "/": "SLASH", "-": "MINUS", "=": "EQUAL", ",": "COMMA", ".": "PERIOD", ";": "SEMICOLON",
    "'": "QUOTE", "`": "BACKQUOTE", **{digit: f"DIGIT_{digit}" for digit in "0123456789"},
}  # fmt: skip
_BUTTONS = {1: "LEFT", 2: "MIDDLE", 3: "RIGHT", 4: "FOUR", 5: "FIVE"}
CELL_WIDTH, CELL_HEIGHT = 8, 16  # pixels, for programs that ask


class InputEncoder:
    def __init__(self) -> None:
        self._keys = handle(self, "KeyEncoder", "key_encoder")[0]
        self._key = handle(self, "KeyEvent", "key_event")[0]
        self._mice = handle(self, "MouseEncoder", "mouse_encoder")[0]
        self._mouse = handle(self, "MouseEvent", "mouse_event")[0]

    def key(self, terminal: Any, name: str) -> bytes:
        """`name` is modifiers and then a key's name or character, such as `shift+enter` or `ctrl+]`."""
        prefix, _, last = name[:-1].rpartition("+")
        key = " " if last + name[-1] == "space" else last + name[-1]
        modifiers = _bits(prefix.split("+"))
        text = b""
        if len(key) == 1:
            shifted = key.upper() if modifiers & _MODIFIERS["shift"] else key
            modifiers |= _MODIFIERS["shift"] if key.isupper() else 0
            text, key = shifted.encode(), key.lower()[0]
        code = getattr(lib, f"GHOSTTY_KEY_{_KEY_NAMES.get(key, key.upper())}", 0) if key.isascii() else 0
        lib.ghostty_key_encoder_setopt_from_terminal(self._keys, terminal)
        as_alt = ffi.new("GhosttyOptionAsAlt*", lib.GHOSTTY_OPTION_AS_ALT_TRUE)
        lib.ghostty_key_encoder_setopt(self._keys, lib.GHOSTTY_KEY_ENCODER_OPT_MACOS_OPTION_AS_ALT, as_alt)
        lib.ghostty_key_event_set_action(self._key, lib.GHOSTTY_KEY_ACTION_PRESS)
        lib.ghostty_key_event_set_key(self._key, code)
        lib.ghostty_key_event_set_mods(self._key, modifiers)
        lib.ghostty_key_event_set_utf8(self._key, text, len(text))
        lib.ghostty_key_event_set_unshifted_codepoint(self._key, ord(key) if text else 0)
        return filled(lambda *buffer: lib.ghostty_key_encoder_encode(self._keys, self._key, *buffer))

    def mouse(
        self,
        terminal: Any,
        size: tuple[int, int],
        action: str,
        button: int,
        x: int,
        y: int,
        modifiers: Iterable[str],
    ) -> bytes:
        lib.ghostty_mouse_encoder_setopt_from_terminal(self._mice, terminal)
        area = init_sized("GhosttyMouseEncoderSize")
        area.cell_width, area.cell_height = CELL_WIDTH, CELL_HEIGHT
        area.screen_width, area.screen_height = size[0] * CELL_WIDTH, size[1] * CELL_HEIGHT
        lib.ghostty_mouse_encoder_setopt(self._mice, lib.GHOSTTY_MOUSE_ENCODER_OPT_SIZE, area)
        held = ffi.new("bool*", bool(button))
        lib.ghostty_mouse_encoder_setopt(self._mice, lib.GHOSTTY_MOUSE_ENCODER_OPT_ANY_BUTTON_PRESSED, held)
        lib.ghostty_mouse_event_set_action(self._mouse, getattr(lib, f"GHOSTTY_MOUSE_ACTION_{action.upper()}"))
        if button in _BUTTONS:
            lib.ghostty_mouse_event_set_button(
                self._mouse, getattr(lib, f"GHOSTTY_MOUSE_BUTTON_{_BUTTONS[button]}")
            )
        else:
            lib.ghostty_mouse_event_clear_button(self._mouse)
        lib.ghostty_mouse_event_set_mods(self._mouse, _bits(modifiers))
        lib.ghostty_mouse_event_set_position(self._mouse, ((x + 0.5) * CELL_WIDTH, (y + 0.5) * CELL_HEIGHT))
        return filled(lambda *buffer: lib.ghostty_mouse_encoder_encode(self._mice, self._mouse, *buffer))


def _bits(modifiers: Iterable[str]) -> int:
    return sum(_MODIFIERS.get(name, 0) for name in set(modifiers))
