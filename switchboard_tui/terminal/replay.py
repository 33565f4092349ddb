"""Escape sequences that bring another terminal to the emulator's state."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.core.picture import Attribute, Colour, unpack_look

if TYPE_CHECKING:
    from switchboard_tui.terminal.emulator import Emulator

_INPUT_MODES = (1, 66, 1000, 1002, 1003, 1004, 1006, 2004)
_SGR = dict(zip(Attribute, "12345789", strict=True))


def transcript(emulator: Emulator) -> bytes:
    """The scrollback and the screen as styled lines, which any terminal can show at any width."""
    columns, rows = emulator.size
    return emulator.extract((0, 0), (emulator.history + rows - 1, columns - 1), styled=True) + b"\x1b[0m\r\n"


def repaint(emulator: Emulator) -> bytes:
    """For a raw attach. The screen is drawn row by row, because a dump shifts it by any blank rows."""
    columns, rows = emulator.size
    history = b""
    if emulator.on_alternate_screen:
        history = b"\x1b[?1049h"
    elif emulator.history:
        history = emulator.extract((0, 0), (emulator.history - 1, columns - 1), styled=True)
        history += b"\x1b[0m" + b"\r\n" * rows
    parts = ["\x1b[0m\x1b[H\x1b[J"]
    for y, row in enumerate(emulator.rows(), 1):
        parts += [f"\x1b[{y}H", *(_sgr(look) + text for text, look in row)]
    x, y = emulator.cursor
    parts.append(f"\x1b[0m\x1b[{y + 1};{x + 1}H\x1b[?25{'h' if emulator.cursor_visible else 'l'}")
    parts += [f"\x1b[?{mode}h" for mode in _INPUT_MODES if emulator.mode(mode)]
    if flags := emulator.keyboard_flags:
        parts.append(f"\x1b[>{flags}u")
    return history + "".join(parts).encode()


def _sgr(look: int) -> str:
    foreground, background, attributes = unpack_look(look)
    codes = [
        "0",
        *(_SGR[attribute] for attribute in attributes),
        _colour(38, foreground),
        _colour(48, background),
    ]
    return f"\x1b[{';'.join(filter(None, codes))}m"


def _colour(code: int, colour: Colour) -> str:
    if colour is None:
        return ""
    return f"{code};5;{colour}" if isinstance(colour, int) else f"{code};2;{colour[0]};{colour[1]};{colour[2]}"
