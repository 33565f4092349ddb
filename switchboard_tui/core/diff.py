"""A diff as files and numbered lines, for reading and for commenting on."""

from __future__ import annotations

import codecs
import re
from typing import Literal

from msgspec import Struct

from switchboard_tui.core.language import tr

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_REMARKS = ("new file", "deleted file", "old mode", "new mode", "rename from", "Binary files", "\\", "…")


class Line(Struct, frozen=True, gc=False):
    kind: Literal["+", "-", " ", "file", "hunk", "remark"]
    text: str
    number: int = 0  # in the new file; for a removed line, in the old


class FileDiff(Struct):
    path: str
    lines: list[Line] = []
    added: int = 0
    removed: int = 0
    is_binary: bool = False


class Comment(Struct, frozen=True):
    path: str
    line: Line
    text: str

    @property
    def place(self) -> str:
        if not self.line.number:
            return self.path
        return f"{self.path}:{self.line.number}{tr(' (a removed line)') if self.line.kind == '-' else ''}"


def parse_diff(diff: str) -> list[FileDiff]:
    files: list[FileDiff] = []
    old = new = 0
    in_hunks = False
    for text in diff.split("\n"):
        if text.startswith("diff --git "):
            names = text[11:]  # twice the same, unless a `rename to` follows
            files.append(file := FileDiff(_unquoted(names[len(names) // 2 + 1 :])[2:]))
            in_hunks = False
        elif not files:
            continue
        elif in_hunks and text[:1] == "+":
            file.lines.append(Line("+", text[1:], new))
            file.added, new = file.added + 1, new + 1
        elif in_hunks and text[:1] == "-":
            file.lines.append(Line("-", text[1:], old))
            file.removed, old = file.removed + 1, old + 1
        elif text[:1] == " ":
            file.lines.append(Line(" ", text[1:], new))
            old, new = old + 1, new + 1
        elif hunk := _HUNK.match(text):
            old, new, in_hunks = int(hunk[1]), int(hunk[2]), True
            file.lines.append(Line("hunk", text))
        elif text.startswith("rename to "):
            file.path = _unquoted(text[10:])
        elif text.startswith(_REMARKS):
            file.is_binary |= text.startswith("Binary")
            file.lines.append(Line("remark", tr("a binary file, not shown") if file.is_binary else text))
    return files


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
