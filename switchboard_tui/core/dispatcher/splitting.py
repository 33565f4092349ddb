"""Splits a request into orders that each stand alone."""

from __future__ import annotations

import re

from msgspec import structs

from switchboard_tui.core.dispatcher.intent import (
    CONTEXT,
    HAN,
    MODES,
    any_of,
    is_greeting,
    masked,
    read_clause,
    read_intent,
)
from switchboard_tui.core.dispatcher.parts import Part
from switchboard_tui.core.dispatcher.sentences import split_sentences
from switchboard_tui.core.order import check_command, without_checks

_LONGEST_PROSE = 1500  # characters. More than that is one task, told at length.
_BULLET = re.compile(
    rf"(?P<indent>\s*)(?:(?:[-*+•·▪–]\s+|[-•·](?={HAN}))(?P<box>\[[ xX]?\]\s*)?|(?P<bare>\[[ xX]?\]\s*|[☐□☑✅]\s*)"
    r"|\d{1,3}(?:[.．](?!\d)|[)）、])\s*|[(（]\d{1,3}[)）]\s*|[a-z][.)]\s+|[①-⑳]\s*|[一二三四五六七八九十]{1,2}[、是]\s*)"
)
_INLINE_BULLET = re.compile(
    r"(?<=.)\s*(?=[①-⑳])|(?<=[\s:：;；，。])(?=[(（]?[1-9](?:[)）、]|\.\s)|[一二三四五]是)"
)
_DONE = re.compile(r"[xX☑✅]")
_DETAILS = any_of(
    r"requirements?|\bsteps\b|repro\b|should|must|criteria|as follows|details|including|expected|constraints",
    r"要求|需求如下|步骤|复现|包[括含]|规则|细节|注意",
)
_SEVERAL = any_of(
    r"\b(?:these|following|below|few|several|todo|to-do|tasks|things|bugs|items|plan|backlog)\b",
    r"[两三四][件个]|这[几些]|以下|下面|几[个件]|待办|清单|计划|问题|任务",
)
_IN_ORDER = any_of(
    r"\bin (?:this |that )?order\b|\bin sequence\b|one after|builds on the last", r"按顺序|依次|按先后|一步一步"
)
_NEEDS = any_of(
    r"\b(?:after|needs?|depends? on|requires?|blocked by|once|from|using|on top of|based on)\s+(?:steps? |items? |tasks? )?(#?\d\d?(?:\s*(?:,|and|&)\s*#?\d\d?)*)(?=\s*(?:[,):]|$|is\b|are\b|lands\b))",
    r"(?:依赖|等|根据|基于|完成?|用)\s*第?\s*((?:[\d①-⑨一二三四五]\s*[、和,，]?\s*)+)(?:[步项条]|之后|以后|后|完|做完|的|[)）]|$)",
    r"^第?\s*((?:[\d①-⑨一二三四五]\s*[、和,，]?\s*)+)[步项条]?\s*(?:做完|完成|完了|都)",
)
_NEEDS_LAST = any_of(
    r"^(?:then|afterwards?|after (?:that|this)|once (?:that|it|this)|finally|when (?:that|it))\b|\b(?:the|those|these) (?:results?|findings)\b|\b(?:above|previous step)\b",
    r"^(?:然后|接着|之后|最后)|上面的?|上一步|前一步|^.{0,6}[完好]了?(?:之|以)?后|根据.{0,6}(?:结果|结论|报告)",
)
_NUMERALS = {
    numeral: place for row in ("①②③④⑤⑥⑦⑧⑨", "一二三四五六七八九") for place, numeral in enumerate(row, 1)
}
_MATERIAL = re.compile(
    r"```|^Traceback|^\s+(?:at|File) |^(?:expected|actual|error)\b|^(?:预期|期望|实际)",
    re.IGNORECASE | re.MULTILINE,
)


def split_request(request: str) -> list[Part]:
    """One part, with the request as it was, if it is one whole task."""
    lines = [line.rstrip() for line in request.strip().splitlines() if line.strip()]
    checks: list[str] = []
    while len(lines) > 1 and check_command(lines[-1]) is not None and not lines[-1][0].isspace():
        checks.insert(0, lines.pop())
    if len(lines) == 1:
        line, inline = without_checks(lines[0])
        lines, checks = [line], [*inline, *checks]
        items = _INLINE_BULLET.split(line) if len(line) < _LONGEST_PROSE else []
        if sum(bool(_BULLET.match(item)) for item in items) > 1:
            lines = [item.strip().rstrip(";；,，") for item in items if item.strip()]
    if len(lines) > 1:
        parts, shared = _split_list(lines)
    else:
        parts, shared = split_sentences(lines[0]) if lines and len(lines[0]) < _LONGEST_PROSE else ([], [])
    if len(parts) < 2 and not (parts and len(lines) > 1):
        return [Part(request.strip())]
    return [_standing_alone(part, shared, checks) for part in parts]


def _standing_alone(part: Part, shared: list[str], checks: list[str]) -> Part:
    text, own = without_checks(part.text)
    context = [CONTEXT + " · ".join(shared)] if shared else []
    is_question = read_intent(text) in MODES  # which the checks on the others' work do not concern
    return structs.replace(part, text="\n".join([text, *context, *own, *(() if is_question else checks)]))


def _split_list(lines: list[str]) -> tuple[list[Part], list[str]]:
    bullets = [_BULLET.match(line) for line in lines]
    depth = min((len(bullet["indent"]) for bullet in bullets if bullet), default=0)
    starts = [place for place, bullet in enumerate(bullets) if bullet and len(bullet["indent"]) == depth]
    if len(starts) < 2:
        return _split_plain_lines(lines)
    head, tail = lines[: starts[0]], []
    if _is_one_task(head):
        return [], []
    items: list[list[str]] = []
    for place in range(starts[0], len(lines)):
        if (bullet := bullets[place]) and len(bullet["indent"]) == depth:
            is_done = _DONE.search(bullet["box"] or bullet["bare"] or "")
            items.append(["" if is_done else lines[place][bullet.end() :]])
        elif place > starts[-1] and not lines[place][0].isspace():
            tail.append(lines[place])
        else:
            items[-1].append(lines[place].strip())
    return _parts_of(items, head), [line.strip("#:： ") for line in (*head, *tail) if _says_something(line)]


def _split_plain_lines(lines: list[str]) -> tuple[list[Part], list[str]]:
    head = (
        lines[:1]
        if lines[0].endswith((":", "：")) or (_SEVERAL.search(lines[0]) and len(lines[0]) < 20)
        else []
    )
    items = lines[len(head) :]
    kinds = [read_clause(masked(line[:200])) for line in items]
    tasks = sum(kind not in ("statement", "limit") for kind in kinds)
    is_text = _MATERIAL.search("\n".join(lines)) or any(line[0].isspace() or len(line) > 200 for line in items)
    is_elaborated = any(re.match(r"\S+ (?:it|them|that|this)\b", line) for line in items[1:])
    if is_text or is_elaborated or _is_one_task(head) or "limit" in kinds or tasks < max(2, len(items) * 2 / 3):
        return [], []
    return _parts_of([[line] for line in items], head), [
        line.strip("#:： ") for line in head if _says_something(line)
    ]


def _is_one_task(head: list[str]) -> bool:
    """Then the list below it gives only its details."""
    text = "\n".join(head)
    if _IN_ORDER.search(text):
        return False
    return bool(_DETAILS.search(text) or (not _SEVERAL.search(text) and read_intent(text) != "unclear"))


def _says_something(line: str) -> bool:
    """Beyond announcing a list."""
    return not re.fullmatch(
        r"\W*(?:to-?do|tasks|today|待办|今天的?待办|任务)\W*", line, re.I
    ) and not _IN_ORDER.search(line)


def _parts_of(items: list[list[str]], head: list[str]) -> list[Part]:
    """An item that is ticked off, or only greets, is left out."""
    kept = [number for number, item in enumerate(items, 1) if item[0].strip() and not is_greeting(item[0])]
    is_chain, parts = _IN_ORDER.search("\n".join(head)), []
    for place, number in enumerate(kept):
        first = items[number - 1][0][:300]
        named = "".join(filter(None, needs.groups())) if (needs := _NEEDS.search(first)) else ""
        numbers = [int(_NUMERALS.get(word, word)) for word in re.findall(r"[0-9]+|[①-⑨一二三四五]", named)]
        after = [kept.index(other) for other in numbers if other in kept and other != number]
        if not after and place and (is_chain or _NEEDS_LAST.search(first)):
            after = [place - 1]
        parts.append(Part("\n".join(items[number - 1]), tuple(after)))
    return parts
