"""Sets several answers beside each other. A point counts as shared only where the wording is, too."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line

AGREEMENT = 0.8
_MOST_POINTS = 150  # of each answer are compared; the rest stay open
_BULLET = re.compile(r"^\s*(?:[-*+•●>]\s+|#+\s+|\d+(?:[.)]\s+|[、）]))+")
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[a-z\d)`]{2}[.!?])\s+(?=[A-Z])")
_HEADING = re.compile(r"#.*|.*[:：]\**|(?:\d+\. )?\*\*[^*]*[^*.。]\*\*")
_REFERS_BACK = re.compile(
    r"(?:it|its|this|that|they|these|but|however|unless|otherwise)\b|它|这|但|不过|否则", re.IGNORECASE
)
_WORD = re.compile(r"[A-Za-z\d]+(?:['.,][A-Za-z\d]+)*|!=|[^\s.,;:!`*\"“”。，；：！]")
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
    parts = [
        tr("Other agents were asked the same. Leave aside what you all agree on. Only these points differ.")
    ]
    for number, (other, points) in enumerate(comparison.differences.items(), 1):
        parts += (
            [_quoted(tr("Yours:") if other == name else tr("Agent {number}:", number=number), points)]
            if points
            else []
        )
    ask = tr(
        "Go through them. Repeat word for word, on a line of its own, each point that you now hold, whoever made it. Then say briefly why you reject the rest."
    )
    return "\n\n".join([*parts, *filter(None, [question]), ask])


def _quoted(head: str, points: Sequence[str]) -> str:
    return "\n".join([head, *(f"> {line}" for point in points for line in point.splitlines())])[:5000]


def _points(answer: str) -> list[str]:
    """Each with what it stands under, or refers back to: "Recommended" means nothing by itself."""
    points: list[str] = []
    heading, parents = "", list[tuple[int, str]]()
    for place, block in enumerate(_FENCED.split(answer)):
        for line in [block] if place % 2 else filter(str.strip, block.splitlines()):
            text = line.strip() if place % 2 else _BULLET.sub("", line).replace("**", "").strip()
            depth = len(line) - len(line.lstrip())
            parents = [parent for parent in parents if parent[0] < depth]
            if not (depth or place % 2) and _HEADING.fullmatch(line.strip()):
                heading = text.rstrip(":：")
                continue
            context = "".join(f"{name} › " for name in (heading, *(name for _, name in parents)) if name)
            parents.append((depth, one_line(text, 80).rstrip(":：")))
            for sentence in [text] if place % 2 else filter(str.strip, _SENTENCE_END.split(text)):
                if points and _REFERS_BACK.match(sentence):
                    points[-1] += f" {sentence}"
                elif re.search(r"\w", sentence):
                    points.append(context + sentence)
    return points or [heading] * bool(heading)


def _gist(point: str) -> tuple[str, ...]:
    """Any other word, a number or the order of two may turn the meaning round, so all of those count."""
    if "```" in point:
        return (point,)
    words = _WORD.findall(point.replace("’", "'"))
    return tuple(word.casefold() for word in words if word == "A" or not _FILLER.fullmatch(word.casefold()))
