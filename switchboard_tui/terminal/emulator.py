"""A terminal with no display: bytes in, picture out."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any

from pyghostty import GhosttyError, Terminal, ffi, lib
from pyghostty._ffi import check, union_fn
from pyghostty.core import init_sized

from switchboard_tui.core.picture import Row
from switchboard_tui.terminal.encoding import CELL_HEIGHT, CELL_WIDTH, InputEncoder
from switchboard_tui.terminal.modes import BRACKETED_PASTE
from switchboard_tui.terminal.native import filled
from switchboard_tui.terminal.rows import RowReader

SCROLLBACK_LINES = 5000
_GRAPHEME_WIDTHS = 2027  # without it, emoji are not as wide here as in the pane
_UNFINISHED_SEQUENCE_BYTES = 1 << 16

# cffi cannot pass a union by value, so this is a struct of the same layout.
ffi.cdef("typedef struct { int tag; size_t row; uint64_t padding; } SwitchboardViewport;")
_compressed = ffi.new("GhosttyTerminalCompressionResult*")


class DamagedSnapshot(Exception):
    pass


@cache
def _encoder() -> InputEncoder:
    return InputEncoder()


class Emulator:
    def __init__(self, columns: int, rows: int, snapshot: bytes = b"") -> None:
        self._terminal = Terminal(columns, rows, scrollback=SCROLLBACK_LINES)
        if snapshot:
            self._restore(snapshot)
        self._handle = self._terminal._t[0]
        self.size: tuple[int, int] = self._terminal.size
        self._set("SCROLLBACK_MAX_BYTES", ffi.NULL)  # or it cuts the history short of the lines asked for
        self._set("SCROLLBACK_MAX_LINES", ffi.new("size_t*", SCROLLBACK_LINES))
        self._set("CONTINUATION_MAX_BYTES", ffi.new("size_t*", _UNFINISHED_SEQUENCE_BYTES))
        self._set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))  # the pane shows no images
        self._set("MODE_DEFAULT", ffi.new("GhosttyTerminalModeConfig*", (_GRAPHEME_WIDTHS, True)))
        self.set_background(dark=True)

    def listen(self, on_reply: Callable[[bytes], None], on_unknown_osc: Callable[[bytes], None]) -> None:
        self._terminal.on_reply(on_reply)
        self._terminal.on_unknown_sequence(
            lambda found: on_unknown_osc(found.content) if found.kind == "osc" else None
        )

    def feed(self, data: bytes) -> None:
        self._terminal.feed(data)

    def resize(self, columns: int, rows: int) -> None:
        self.size = (columns, rows)
        self._terminal.resize(columns, rows, CELL_WIDTH, CELL_HEIGHT)

    def set_background(self, *, dark: bool) -> None:
        """Programs ask for these colours to choose their own theme."""
        for name, level in (
            ("COLOR_FOREGROUND", 220 if dark else 30),
            ("COLOR_BACKGROUND", 20 if dark else 250),
        ):
            self._set(name, ffi.new("GhosttyColorRgb*", (level, level, level)))

    def mode(self, number: int) -> bool:
        return bool(self._terminal.mode(number))

    @property
    def cursor(self) -> tuple[int, int]:
        x, y = self._terminal.cursor
        return x, y

    @property
    def cursor_visible(self) -> bool:
        return bool(self._terminal.get("cursor_visible", "bool"))

    @property
    def history(self) -> int:
        return int(self._terminal.get("scrollback_rows", "size_t"))

    @property
    def wants_mouse(self) -> bool:
        return bool(self._terminal.get("mouse_tracking", "bool"))

    @property
    def keyboard_flags(self) -> int:
        return int(self._terminal.get("kitty_keyboard_flags", "uint8_t"))

    @property
    def on_alternate_screen(self) -> bool:
        return bool(self._terminal.get("active_screen", "GhosttyTerminalScreen"))

    @property
    def title(self) -> str:
        pointer = ffi.new("GhosttyString*")
        lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_TITLE, pointer)
        return bytes(ffi.buffer(pointer.ptr, pointer.len)).decode(errors="replace") if pointer.len else ""

    def text(self) -> str:
        """The screen, row by row."""
        return str(self._terminal.text())

    def contents(self) -> str:
        """The scrollback and the screen, with wrapped lines joined."""
        text = str(self._terminal.contents())
        self.compact()
        return text

    def compact(self) -> None:
        """Packs the scrollback into about a tenth of its memory, until it is read. It takes under a millisecond."""
        lib.ghostty_terminal_compress(self._handle, lib.GHOSTTY_TERMINAL_COMPRESSION_MODE_FULL, _compressed)

    def rows(self, top: int | None = None) -> list[Row]:
        """A screenful from row `top` of the scrollback, or else the live screen."""
        if top is None:
            return self._reader.read(self._handle, self.size[1])
        self._scroll(lib.GHOSTTY_SCROLL_VIEWPORT_ROW, top)
        rows = self._reader.read(self._handle, self.size[1])
        self._scroll(lib.GHOSTTY_SCROLL_VIEWPORT_BOTTOM)
        return rows

    def extract(self, start: tuple[int, int], end: tuple[int, int], *, styled: bool = False) -> bytes:
        """What lies between two (row, column) cells, counted from the top of the scrollback."""
        selection = init_sized("GhosttySelection")
        last_row, last_column = self.history + self.size[1] - 1, self.size[0] - 1
        selection.start, selection.end = (
            self._terminal.ref(max(0, min(x, last_column)), max(0, min(y, last_row)), "screen")[0]
            for y, x in (start, end)
        )
        options = init_sized("GhosttyTerminalSelectionFormatOptions")
        options.emit = lib.GHOSTTY_FORMATTER_FORMAT_VT if styled else lib.GHOSTTY_FORMATTER_FORMAT_PLAIN
        options.unwrap, options.trim, options.selection = True, True, selection
        text = filled(
            lambda *buffer: lib.ghostty_terminal_selection_format_buf(self._handle, options[0], *buffer)
        )
        self.compact()
        return text

    def snapshot(self) -> bytes:
        """The exact state, in a form that only this version of the library is sure to read."""
        try:
            return filled(lambda *buffer: lib.ghostty_snapshot_encode_buf(self._handle, *buffer), 1 << 20)
        except GhosttyError as error:  # in the middle of an overlong sequence
            raise DamagedSnapshot from error

    def encode_key(self, name: str) -> bytes:
        return _encoder().key(self._handle, name)

    def encode_mouse(self, action: str, button: int, x: int, y: int, modifiers: Iterable[str] = ()) -> bytes:
        return _encoder().mouse(self._handle, self.size, action, button, x, y, modifiers)

    def encode_paste(self, text: str) -> bytes:
        data = text.replace("\x1b", "").replace("\r\n", "\n").encode()  # an escape could end the paste early
        return b"\x1b[200~" + data + b"\x1b[201~" if self.mode(BRACKETED_PASTE) else data.replace(b"\n", b"\r")

    @cached_property
    def _reader(self) -> RowReader:
        return RowReader()

    def _set(self, option: str, value: Any) -> None:
        check(
            lib.ghostty_terminal_set(self._handle, getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}"), value),
            option,
        )

    def _scroll(self, tag: int, row: int = 0) -> None:
        scroll = union_fn("ghostty_terminal_scroll_viewport", "void(*)(GhosttyTerminal, SwitchboardViewport)")
        scroll(self._handle, ffi.new("SwitchboardViewport*", (tag, row, 0))[0])

    def _restore(self, snapshot: bytes) -> None:
        decoder, restored = ffi.new("GhosttySnapshotDecoder*"), ffi.new("GhosttyTerminal*")
        check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, decoder, snapshot, len(snapshot)), "decoder")
        failed = lib.ghostty_snapshot_decoder_decode(decoder[0], restored)
        lib.ghostty_snapshot_decoder_free(decoder[0])
        if failed:
            raise DamagedSnapshot
        self._terminal.close()
        self._terminal._t = restored
        self._terminal._free = weakref.finalize(self._terminal, lib.ghostty_terminal_free, restored[0])
