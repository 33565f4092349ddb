"""Recognises a menu or a question on a screen, for agents that do not report theirs."""

from __future__ import annotations

import re
from typing import NamedTuple

from switchboard_tui.core.attention import YES_OR_NO

_LOOKED_AT = 16
_FRAME = " \t│┃║|╭╮╰╯─━╌┌┐└┘"
_POINTERS = "❯›>●▶→*"
_OPTION = re.compile(r"([❯›>●▶→*]\s*)?[(\[]?\d{1,2}[.)\]、]\s*\S")
_YES_OR_NO = re.compile(r"[(\[]\s*y(es)?\s*/\s*no?\s*[)\]]\W*$|(password|passphrase)[^:\n]*:$", re.IGNORECASE)
_FOOTER = re.compile(r"enter to (confirm|select|continue)|press (enter|any key)|按回车", re.IGNORECASE)
_NUMBERED = re.compile(rf"([{_POINTERS}]\s*)?[(\[]?(\d{{1,2}})[.)\]、]\s*(\S.*)")
_RADIO = re.compile(r"^(\d{1,2}) \((?:(●)|○)\)")
_CHOOSE = re.compile(r"\b(choose|choice|select|option)\b|请选择", re.IGNORECASE)


def find_dialog(screen: str, *, before_any_work: bool) -> str | None:
    """The question and its options. Once an agent has worked, a bare numbered list may be only its summary."""
    lines = [line for raw in screen.splitlines() if (line := raw.strip(_FRAME))][-_LOOKED_AT:]
    if not lines:
        return None
    if _YES_OR_NO.search(lines[-1]):
        return lines[-1]
    options = [(index, match) for index, line in enumerate(lines) if (match := _OPTION.match(line))]
    has_footer = any(_FOOTER.search(line) for line in lines[-2:])
    questions = [line for line in lines if "?" in line or "？" in line]
    if len(options) >= 2 and options[-1][0] >= len(lines) - 3:
        first = options[0][0]
        asked = first > 0 and lines[first - 1].endswith(("?", "？"))
        pointed = sum(bool(match[1]) for _, match in options) == 1
        prompted = options[-1][0] < len(lines) - 1 and _CHOOSE.search(lines[-1])
        if has_footer or asked or pointed or prompted or before_any_work:
            heading = questions[-1:] or lines[max(0, first - 1) : first]
            return " ".join([*heading, *(lines[index].lstrip(_POINTERS + " ") for index, _ in options)])
    if has_footer:
        return " ".join(questions[-1:] or lines[-6:])
    return None


class Menu(NamedTuple):
    options: tuple[str, ...]
    pointed: int | None = None  # None when it is answered by typing
    typed: tuple[str, ...] = ()  # what to type for each option

    def offers(self, options: tuple[str, ...]) -> bool:
        """In another width, a long option wraps at another word."""
        return len(options) == len(self.options) and all(
            one.startswith(other) or other.startswith(one)
            for one, other in zip(options, self.options, strict=True)
        )


def find_menu(screen: str) -> Menu | None:
    """The choices of a dialog that is known to be open."""
    framed = [
        line
        for raw in screen.splitlines()
        if (line := re.sub(r"^\s{0,2}[│┃║]|[│┃║]\s*$", " ", raw).rstrip()).strip(_FRAME)
    ]
    lines = [line.strip() for line in framed[-_LOOKED_AT:]]
    if lines and re.search(r"[(\[]\s*y(es)?\s*/\s*no?\s*[)\]]\W*$", lines[-1], re.IGNORECASE):
        return Menu(YES_OR_NO, typed=("y", "n"))
    numbered: list[re.Match[str]] = []
    for match in filter(None, (_NUMBERED.fullmatch(_RADIO.sub(r"\2\1.", line)) for line in lines)):
        numbered = [match] if match[2] == "1" else [*numbered, match]
    if len(numbered) > 1:
        pointed = next((place for place, match in enumerate(numbered) if match[1]), None)
        return Menu(tuple(match[3] for match in numbered), pointed, tuple(match[2] for match in numbered))
    # With no numbers, the options are the lines around the pointer whose text starts in the same column.
    framed = framed[-_LOOKED_AT:]
    at = max((place for place, line in enumerate(lines) if line[0] in "❯›▶"), default=None)
    if at is None:
        return None
    columns = [len(line) - len(line.lstrip(" ❯›▶")) for line in framed]
    first, last = at, at
    while first and columns[first - 1] == columns[at]:
        first -= 1
    while last + 1 < len(lines) and columns[last + 1] == columns[at] and not _FOOTER.search(lines[last + 1]):
        last += 1
    return (
        Menu(tuple(line.lstrip(" ❯›▶") for line in lines[first : last + 1]), at - first)
        if last > first
        else None
    )
