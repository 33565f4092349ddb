"""Guesses from the person's keys whether a program's input line holds unsent text. It errs towards yes."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"(?P<paste>\x1b\[200~.*?(?:\x1b\[201~|\Z))"
    r"|(?P<enter>\r|\x1b\[13u)"
    r"|(?P<clear>[\x03\x15]|\x1b\[(?:99|117);5u)"
    r"|(?P<erase>[\x7f\x08])"
    r"|(?P<recall>\x1b[\[O]A|\x1b\[13;\d+u|\x1b\r|\t)"
    r"|(?P<other>\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P].*?(?:\x07|\x1b\\)|\x1bO.|[\x00-\x09\x0b-\x1f])"
    r"|.",
    re.DOTALL,
)
_UNKNOWN_LENGTH = 10**6


class TypedLine:
    def __init__(self) -> None:
        self._length = 0

    @property
    def has_text(self) -> bool:
        return self._length > 0

    def assume_text(self) -> None:
        self._length = _UNKNOWN_LENGTH

    def feed(self, keys: bytes) -> bool:
        """Returns whether the keys sent a line."""
        has_sent = False
        for token in _TOKEN.finditer(keys.decode(errors="replace")):
            has_sent |= token.lastgroup == "enter" and self.has_text
            match token.lastgroup:
                case "enter" | "clear":
                    self._length = 0
                case "erase":
                    self._length = max(0, self._length - 1)
                case "paste" | "recall":
                    self.assume_text()
                case None:
                    self._length += 1
        return has_sent
