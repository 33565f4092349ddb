"""The parts of a split request, and the text in which the person reads and edits them.

1. Analyse the structure
2. Refactor from the result [after 1; grade A]
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial

from msgspec import Struct

from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import without_checks
from switchboard_tui.core.tables import suggestion

TAGS = ("after", "grade", "member", "route", "mode", "tier")
_NUMBERED = re.compile(r"(\d{1,3})(?:[.)）．](?!\d)|、)\s*(.*)")
_TAG = rf"(?:{'|'.join(TAGS)})\b"
# At the end of a line, or before the full stop or the check that ends it.
_BRACKETS = re.compile(
    r"[\[【]\s*(([a-z]+)[\s:=：][^\[\]【】]{1,200})[\]】](?=[.。\s]*(?:$|[\[【]|VERIFY|验收))",
    re.IGNORECASE | re.MULTILINE,
)
_NEXT_TAG = re.compile(rf"[;；]|[,，]\s*(?={_TAG})", re.IGNORECASE)


class Part(Struct, frozen=True):
    text: str
    after: tuple[int, ...] = ()  # places in the same list, from 0
    fields: dict[str, str] = {}


def write_parts(parts: Sequence[Part]) -> str:
    lines = []
    for number, part in enumerate(parts, 1):
        after = {"after": ", ".join(str(place + 1) for place in part.after)} if part.after else {}
        tags = "; ".join(f"{name} {value}" for name, value in (after | part.fields).items())
        first, *rest = part.text.split("\n")
        lines += [f"{number}. {first}" + (f" [{tags}]" if tags else ""), *(f"   {line}" for line in rest)]
    return "\n".join(lines)


def read_parts(text: str) -> list[Part]:
    """A line that is not indented begins a part. `after` goes by the numbers as written, so lines may be deleted."""
    entries: list[tuple[str, list[str]]] = []
    for line in filter(str.strip, text.splitlines()):
        if entries and line[0].isspace():
            entries[-1][1].append(line.removeprefix("   ").rstrip())
        else:
            numbered = _NUMBERED.match(line.strip())
            entries.append((numbered[1], [numbered[2]]) if numbered else ("", [line.strip()]))
    numbers, parts = [number for number, _ in entries], []
    for _, lines in entries:
        fields: dict[str, str] = {}
        text = _BRACKETS.sub(partial(_take_tags, fields), "\n".join(lines))
        after = []
        for number in re.split(r"[\s,，、#]+|and", fields.pop("after", "")):
            if number and numbers.count(number) != 1:
                cause = tr("several parts have") if number in numbers else tr("no part has")
                raise BadInput(
                    Problem(
                        "split",
                        tr(
                            "after {number}: {cause} that number. Check the numbers.",
                            number=number,
                            cause=cause,
                        ),
                    )
                )
            after += [numbers.index(number)] if number else []
        parts.append(Part("\n".join(map(str.rstrip, text.split("\n"))), tuple(after), fields))
    return parts


def _take_tags(fields: dict[str, str], brackets: re.Match[str]) -> str:
    """What stays of the brackets. A misspelt tag must not pass for text, or its part would start too soon."""
    if not get_close_matches(brackets[2].lower(), TAGS, cutoff=0.8):
        return brackets[0]
    for tag in filter(str.strip, _NEXT_TAG.split(brackets[1])):
        name, value = [*re.split(r"[\s:=：]+", tag.strip(), maxsplit=1), ""][:2]
        if name.lower() not in TAGS:
            raise BadInput(
                Problem(
                    "split",
                    tr("{name} is no tag. {suggestion}", name=name, suggestion=suggestion(name, [*TAGS])),
                )
            )
        fields[name.lower()] = value
    return ""


def parts_in_answer(answer: str) -> list[Part]:
    """The last numbered list in an agent's words. It may grade and order the parts, and nothing more."""
    lines: list[str] = []
    for line in answer.splitlines():
        if numbered := _NUMBERED.match(line.lstrip(" ●•✦")):
            lines = [*(() if numbered[1] == "1" else lines), numbered[0].replace("**", "")]
    parts = read_parts("\n".join(lines))
    # Only the person may write a command that we run.
    return [
        Part(
            without_checks(part.text)[0],
            part.after,
            {"grade": grade} if grade in "SABCD" and len(grade) == 1 else {},
        )
        for part in parts
        for grade in [part.fields.get("grade", "").upper()]
    ]
