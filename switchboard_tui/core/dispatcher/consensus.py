"""Sets several answers beside each other. A point counts as shared only where the wording is, too."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from switchboard_tui.core.supervisor import Supervisor

AGREEMENT = 0.8
_MOST_POINTS = 150  # of each answer are compared; the rest stay open
_BULLET = re.compile(r"^\s*(?:[-*+•●>]\s+|#+\s+|\d+(?:[.)]\s+|[、）]))+")
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[a-z\d)`]{2}[.!?])\s+(?=[A-Z])")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+(?:['.][^\W\u4e00-\u9fff]+)*|[-+<>=!%≤≥]=?(?<![\w ]!)")
_FILLER = re.compile(
    r"a|an|the|i|we|you|would|should|please|that|think|recommend|suggest|definitely|clearly|also|[的了我们你应该建议]"
)
_FENCED = re.compile(r"(^\s*```.*?(?:^\s*```[^\n]*|\Z))", re.DOTALL | re.MULTILINE)


class Agreed(Struct, frozen=True):
    text: str
    by: list[str]


class Comparison(Struct, frozen=True):
    agreed: list[Agreed]
    differences: dict[str, list[str]]  # by who said it


def compare(answers: Mapping[str, str]) -> Comparison:
    points = {name: _points(answer) for name, answer in answers.items()}
    holders: dict[tuple[str, ...], dict[str, str]] = {}
    for name, own in points.items():
        for point in own[:_MOST_POINTS]:
            holders.setdefault(_gist(point), {}).setdefault(name, point)
    shared = {gist: by for gist, by in holders.items() if len(by) > 1 and len(by) >= AGREEMENT * len(answers)}
    return Comparison(
        [Agreed(next(iter(by.values())), [*by]) for by in shared.values()],
        {name: [point for point in own if _gist(point) not in shared] for name, own in points.items()},
    )


def compare_records(group: Iterable[Supervisor]) -> Comparison:
    return compare({record.id: record.claim for record in group if record.is_answered})


def follow_up_text(comparison: Comparison, name: str, question: str) -> str:
    """Only the differences go back. Repeating a point word for word is how an agent shows that it agrees."""
    parts = ["Other agents were asked the same. Leave aside what you all agree on. Only these points differ."]
    for number, (other, points) in enumerate(comparison.differences.items(), 1):
        parts += [_quoted("Yours:" if other == name else f"Agent {number}:", points)] if points else []
    ask = "Go through them. Repeat word for word, on a line of its own, each point that you now hold, whoever made it. Then say briefly why you reject the rest."
    return "\n\n".join([*parts, *filter(None, [question]), ask])


def _quoted(head: str, points: Sequence[str]) -> str:
    return "\n".join([head, *(f"> {line}" for point in points for line in point.splitlines())])[:5000]


def _points(answer: str) -> list[str]:
    points = []
    for place, block in enumerate(_FENCED.split(answer)):
        lines = (_BULLET.sub("", line).replace("**", "") for line in block.splitlines())
        points += [block] if place % 2 else [one for line in lines for one in _SENTENCE_END.split(line)]
    return [point.strip() for point in points if re.search(r"\w", point)]


def _gist(point: str) -> tuple[str, ...]:
    """Any other word, a number or the order of two may turn the meaning round, so all of those count."""
    if point.startswith("```"):
        return (point,)
    words = _WORD.findall(point.replace("’", "'"))
    return tuple(word.casefold() for word in words if word == "A" or not _FILLER.fullmatch(word.casefold()))
