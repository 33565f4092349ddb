"""A terminal's picture, in the form that travels from the emulator to a pane."""

from __future__ import annotations

from enum import IntFlag

Run = tuple[str, int]
"""Text and its look: the foreground, background and attributes packed into one number."""
Row = list[Run]
Colour = int | tuple[int, int, int] | None
"""A palette index, red-green-blue, or the default."""

_PALETTE, _RGB, _COLOUR_BITS = 1 << 24, 2 << 24, 26


class Attribute(IntFlag):
    BOLD = 1
    FAINT = 2
    ITALIC = 4
    UNDERLINE = 8
    BLINK = 16
    INVERSE = 32
    INVISIBLE = 64
    STRIKETHROUGH = 128


def pack_look(foreground: Colour, background: Colour, attributes: int = 0) -> int:
    return _pack(foreground) | _pack(background) << _COLOUR_BITS | attributes << 2 * _COLOUR_BITS


def unpack_look(look: int) -> tuple[Colour, Colour, Attribute]:
    return _unpack(look), _unpack(look >> _COLOUR_BITS), Attribute(look >> 2 * _COLOUR_BITS)


def _pack(colour: Colour) -> int:
    if colour is None:
        return 0
    return _PALETTE | colour if isinstance(colour, int) else _RGB | int.from_bytes(bytes(colour), "big")


def _unpack(bits: int) -> Colour:
    if bits & _RGB:
        return (bits >> 16 & 255, bits >> 8 & 255, bits & 255)
    return bits & 255 if bits & _PALETTE else None
