"""Keeps text from people, agents and files as plain text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping

from switchboard_tui.core.language import tr

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_ODD_SPACE = re.compile(r"""('[^']*'|"[^"]*")|[\xa0\u2000-\u200a\u202f\u3000]""")


def plain(text: str) -> str:
    """`text` with no escape sequence or control character, apart from newline and tab."""
    return _CONTROL.sub("", _ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def visible(text: str) -> str:
    """`text` with each control character spelled out, for what the person approves: nothing may hide in it."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def with_plain_spaces(command: str) -> str:
    """A no-break or full-width space, from a web page or an IME, looks like a gap between words, so it is one."""
    return _ODD_SPACE.sub(lambda match: match[1] or " ", command)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(plain(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def shortened(text: str, most_bytes: int) -> str:
    """With its middle cut out, if it is longer."""
    data, half = text.encode(), most_bytes // 2
    if len(data) <= most_bytes:
        return text
    return f"{data[:half].decode(errors='ignore')}\n[… cut …]\n{data[-half:].decode(errors='ignore')}"


def squeezed(text: str) -> str:
    """`text` without the white space that an input box may rewrap or drop."""
    return "".join(text.replace("\u200b", "").split())


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def counted(number: int, noun: str) -> str:
    """Chinese has a measure word, and no plural."""
    words = tr("{number} " + noun, number=number)
    return words + "s" * (number != 1 and words.isascii())


def listed(names: list[str], most: int = 5) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (tr(" and {rest} more", rest=rest) if rest > 0 else "")


def cells(text: str) -> int:
    return (
        len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)
    )


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def table(rows: list[list[str]], *, numbers: Collection[int] = ()) -> list[str]:
    """Lines with their columns aligned: those in `numbers` to the right."""
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            " " * (width - cells(text)) + text if place in numbers else padded(text, width)
            for place, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def from_home(path: str, environment: Mapping[str, str]) -> str:
    """`~/` means the client's home folder, which need not be this process's."""
    return environment.get("HOME", "~") + path[1:] if path.startswith("~/") else path
