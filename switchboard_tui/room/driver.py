"""Textual's terminal driver, with the keyboard made exact enough to pass on to another program."""

from __future__ import annotations

import asyncio
import codecs
import os
import re
from collections.abc import Iterator
from functools import cached_property

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.keys import key_to_character
from textual.message import Message

from switchboard_tui.room.tty import write_all

_SYMBOLS = {"underscore": "_", "at": "@", "minus": "-", "plus": "+"}  # which Textual cannot look up
_ESCAPE_WAIT = 0.02  # for the rest of a sequence that a slow link has split
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_TOKEN = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[@-~]|\x1b[^\[O\x1b]|\x1b(?=\x1b)|[^\x1b]")
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*|O)?")
_WITH_TEXT = re.compile(r"\x1b\[[\d:]*;[\d:]*;([\d:]+)u")
_MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(\d+);(\d+)~")


def key_name(event: events.Key) -> str:
    """The character itself where there is one, as in `?` and `ctrl+]`, and otherwise Textual's name."""
    if event.is_printable and event.character and not event.key.startswith(("alt+", "ctrl+")):
        return "space" if event.character == " " else event.character
    prefix, plus, last = event.key.rpartition("+")
    character = _SYMBOLS.get(last) or key_to_character(last)
    return prefix + plus + (character if character and character.isprintable() and character != " " else last)


class KeyReader:
    """Textual's own parser garbles long IME input, drops Alt from Alt+Enter and holds a lone Esc for 100 ms."""

    def __init__(self) -> None:
        self._parser = XTermParser()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""

    @property
    def awaits_rest(self) -> bool:
        return bool(self._pending) and not self._pending.startswith(_PASTE_START)

    def feed(self, data: bytes) -> Iterator[Message]:
        text, at = self._pending + self._decoder.decode(data), 0
        while at < len(text):
            if text.startswith(_PASTE_START, at):
                if (end := text.find(_PASTE_END, max(at, len(self._pending) - len(_PASTE_END)))) < 0:
                    break
                yield events.Paste(text[at + len(_PASTE_START) : end].replace("\r\n", "\n").replace("\r", "\n"))
                at = end + len(_PASTE_END)
            elif token := _TOKEN.match(text, at):
                yield from self._read(token[0])
                at = token.end()
            elif _UNFINISHED.fullmatch(text, at):
                break
            else:
                at += 1
        self._pending = text[at:]

    def give_up_waiting(self) -> Iterator[Message]:
        pending, self._pending = self._pending, ""
        if len(pending) <= 2:
            yield from self._read(pending)

    def _read(self, token: str) -> Iterator[Message]:
        if token == "\x1b":
            yield events.Key("escape", token)
        elif len(token) == 2:
            for event in self._read(token[1]):
                if isinstance(event, events.Key):
                    yield events.Key(f"alt+{event.key}", None)
        elif with_text := _WITH_TEXT.fullmatch(token):
            points = (int(point) for point in with_text[1].split(":") if point)
            yield from self._parser.feed(
                "".join(chr(point) for point in points if 31 < point < 0x110000) or "\0"
            )
        elif token == "\n":
            yield events.Key("ctrl+j", token)
        else:
            # A fresh parser for each sequence, so that an unknown one is dropped and not replayed as typing.
            found = list(self._parser.feed(_MODIFY_OTHER_KEYS.sub(r"\033[\2;\1u", token)))
            if not found and len(token) > 1:
                known, self._parser = self._parser, XTermParser()
                for name in ("mouse_pixels", "terminal_size", "terminal_pixel_size", "last_x", "last_y"):
                    setattr(self._parser, name, getattr(known, name))
            if len(token) < 32:
                yield from found


class RoomDriver(LinuxDriver):
    """It reads and writes on the event loop. Each hop to a thread would add to every key's echo."""

    _flush_timer: asyncio.TimerHandle | None = None

    @cached_property
    def _reader(self) -> KeyReader:
        return KeyReader()

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        # Ask only to tell keys apart. Reporting all keys, as Textual asks, breaks IMEs in some terminals.
        self.write("\x1b[=1;1u\x1b[>4;1m" + _SAVE_TITLE)
        self.flush()
        self._loop.add_reader(self.fileno, self._read_input)

    def stop_application_mode(self) -> None:
        self.write("\x1b[>4m" + _RESTORE_TITLE)
        super().stop_application_mode()

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        super().disable_input()

    def run_input_thread(self) -> None:
        """There is none."""

    def write(self, data: str) -> None:
        try:
            write_all(data.encode(errors="replace"))
        except OSError:  # the terminal is gone
            self._app.exit()

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def _read_input(self) -> None:
        if self._flush_timer:
            self._flush_timer.cancel()
        try:
            data = os.read(self.fileno, 1 << 16)
        except OSError:
            data = b""
        if not data:
            self.disable_input()
            self._app.exit()
        self._process(self._reader.feed(data))
        if self._reader.awaits_rest:
            self._flush_timer = self._loop.call_later(
                _ESCAPE_WAIT, self._process, self._reader.give_up_waiting()
            )

    def _process(self, messages: Iterator[Message]) -> None:
        for message in messages:
            self.process_message(message)
