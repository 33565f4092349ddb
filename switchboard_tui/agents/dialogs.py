"""Recognises a menu or a question on a screen, for agents that do not report theirs."""

from __future__ import annotations

import re

_LOOKED_AT = 16
_FRAME = " \t│┃║|╭╮╰╯─━╌┌┐└┘"
_OPTION = re.compile(r"([❯›>●▶→*]\s*)?[(\[]?\d{1,2}[.)\]、]\s*\S")
_YES_OR_NO = re.compile(r"[(\[]\s*y(es)?\s*/\s*no?\s*[)\]]\W*$|(password|passphrase)[^:\n]*:$", re.IGNORECASE)
_FOOTER = re.compile(r"enter to (confirm|select|continue)|press (enter|any key)|按回车", re.IGNORECASE)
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
            return " ".join([*heading, *(lines[index] for index, _ in options)])
    if has_footer:
        return " ".join(questions[-1:] or lines[-6:])
    return None
