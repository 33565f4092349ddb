"""Reads styled rows out of the emulator, redoing only those that changed."""

from __future__ import annotations

import json
from typing import Any

from pyghostty import ffi, lib
from pyghostty.core import init_sized

from switchboard_tui.core.picture import Attribute, Colour, Row, pack_look
from switchboard_tui.terminal.native import handle

# Asking the library about each cell is a hundred times slower than unpacking it by its published layout.
_BITS = json.loads(ffi.string(lib.ghostty_type_json()))["types"]["GhosttyCell"]["bits"]
_TAG_MASK = 3 << _BITS["content_tag"]["lsb"]
_CONTENT_SHIFT = _BITS["content"]["lsb"]
_STYLE_MASK = 0xFFFF << _BITS["style_id"]["lsb"]
_WIDE_MASK = 3 << _BITS["wide"]["lsb"]
_SPACER_TAIL = lib.GHOSTTY_CELL_WIDE_SPACER_TAIL << _BITS["wide"]["lsb"]
_GRAPHEME = lib.GHOSTTY_CELL_CONTENT_CODEPOINT_GRAPHEME << _BITS["content_tag"]["lsb"]
_PALETTE_FILL = lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE << _BITS["content_tag"]["lsb"]
_ATTRIBUTES = [(str(attribute.name).lower(), attribute.value) for attribute in Attribute]


class RowReader:
    def __init__(self) -> None:
        self._state = handle(self, "RenderState", "render_state")[0]
        self._iterator = handle(self, "RenderStateRowIterator", "render_state_row_iterator")
        self._cells = handle(self, "RenderStateRowCells", "render_state_row_cells")
        self._view = ffi.new("GhosttyCellsView*")
        self._style = init_sized("GhosttyStyle")
        self._y = ffi.new("uint16_t*")
        self._rows: list[Row] = []

    def read(self, terminal: Any, height: int) -> list[Row]:
        """The viewport. A row that did not change is the same object as last time."""
        lib.ghostty_render_state_update(self._state, terminal)
        lib.ghostty_render_state_get(self._state, lib.GHOSTTY_RENDER_STATE_DATA_ROW_ITERATOR, self._iterator)
        rows = self._rows = (self._rows + [[]] * height)[:height]
        while lib.ghostty_render_state_row_iterator_next_dirty(self._iterator[0], self._y):
            rows[self._y[0]] = self._read_row()
        lib.ghostty_render_state_clean(self._state)
        return rows

    def _read_row(self) -> Row:
        lib.ghostty_render_state_row_get(
            self._iterator[0], lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS_RAW, self._view
        )
        lib.ghostty_render_state_row_get(
            self._iterator[0], lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS, self._cells
        )
        raw = ffi.buffer(self._view.ptr, self._view.len * 8)[:].rstrip(b"\0")
        runs: Row = []
        looks = {0: 0}
        text, look = "", 0
        for x, cell in enumerate(memoryview(raw + bytes(-len(raw) % 8)).cast("Q")):
            if cell & _WIDE_MASK == _SPACER_TAIL:
                continue
            content, tag = cell >> _CONTENT_SHIFT & 0xFFFFFF, cell & _TAG_MASK
            if tag > _GRAPHEME:  # an erased cell that keeps only a background
                fill = (
                    content & 255
                    if tag == _PALETTE_FILL
                    else (content & 255, content >> 8 & 255, content >> 16)
                )
                character, cell_look = " ", pack_look(None, fill)
            else:
                character = (
                    self._grapheme(x) if tag else chr(content) if content > 0x9F or 32 < content < 127 else " "
                )
                if (style := cell & _STYLE_MASK) not in looks:
                    looks[style] = self._look(x)
                cell_look = looks[style]
            if cell_look != look and text:
                runs.append((text, look))
                text = ""
            text, look = text + character, cell_look
        return [*runs, (text, look)] if text else runs

    def _get(self, x: int, what: int, into: Any) -> Any:
        lib.ghostty_render_state_row_cells_select(self._cells[0], x)
        lib.ghostty_render_state_row_cells_get(self._cells[0], what, into)
        return into

    def _grapheme(self, x: int) -> str:
        length = self._get(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_GRAPHEMES_LEN, ffi.new("uint32_t*"))[0]
        points = self._get(
            x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_GRAPHEMES_BUF, ffi.new("uint32_t[]", length)
        )
        return "".join(map(chr, points))

    def _look(self, x: int) -> int:
        style = self._get(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_STYLE, self._style)
        attributes = sum(bit for name, bit in _ATTRIBUTES if getattr(style, name))
        return pack_look(_colour(style.fg_color), _colour(style.bg_color), attributes)


def _colour(colour: Any) -> Colour:
    if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
        return int(colour.value.palette)
    if colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
        return (colour.value.rgb.r, colour.value.rgb.g, colour.value.rgb.b)
    return None
