"""Reads the agent's own words, for what they ask of the person. They never count towards a PASS."""

from __future__ import annotations

import re

from switchboard_tui.core.text import one_line

REFERENCE_USES = {"check": "check only", "tune": "check and tune"}

_BLOCKED = re.compile(r"^[\s*#>●•✦-]{0,12}(?:BLOCKED|受阻)\**\s*[:：]\**\s*(\S.*)", re.MULTILINE | re.DOTALL)
_NOTHING = re.compile(
    r"(?:no(?:ne|thing)?|n/a|无|没有)\**\s*(?:[.!。！\n]|$)|and\s+(?:say|what)\s|`?\s*开\s*头", re.IGNORECASE
)  # or our own words, wrapped
_OFFER = re.compile(
    r"\b(?:would you like|want me to|shall I|should I also|anything else)\b|需要我|要我|还需要|还有.*吗",
    re.IGNORECASE,
)
_FINISHED = re.compile(
    r"(?<!not )(?<!n't )\b(?:tests? (?:now )?pass(?:es)?|fixed|done|completed?|implemented)\b|已(?:经)?(?:完成|修复|实现|通过)|修好了|全部通过",
    re.IGNORECASE,
)
_OPTION = re.compile(r"\s*([-*•]|\w[.)、])\s")
_REPEATED = re.compile(r"reference\s+use\W{1,8}(check\s+only|check\s+and\s+tune)", re.IGNORECASE)


def obstacle(claim: str) -> str:
    """What it says it needs, in the form that the order gave it."""
    match = _BLOCKED.search(claim)
    return one_line(match[1], 500) if match and not _NOTHING.match(match[1]) else ""


def closing_question(claim: str) -> str:
    """The question that it ends with, perhaps above a list of options. "Done. Want more?" asks nothing."""
    for line in reversed(claim.strip().splitlines()[-12:]):
        if re.search(r"[?？][\s*_)）\"”]*$", line):
            offer = _OFFER.search(line)
            return (
                ""
                if offer and _FINISHED.search(claim[: claim.rindex(line) + offer.start()])
                else one_line(line, 500)
            )
        if line.strip() and not _OPTION.match(line):
            break
    return ""


def repeated_use(text: str) -> str | None:
    """The use of a reference that the agent has stated. The order itself never spells the line out whole."""
    match = _REPEATED.search(text)
    return " ".join(match[1].lower().split()) if match else None


def offered_options(claim: str) -> tuple[str, ...]:
    """The numbered list that stands beside a closing question."""
    found = re.findall(r"(?m)^\W*(\d)[.)、]\s*(.+)$", "\n".join(claim.splitlines()[-12:]))
    is_list = len(found) > 1 and [int(number) for number, _ in found] == [*range(1, len(found) + 1)]
    return tuple(one_line(text) for _, text in found) if is_list else ()
