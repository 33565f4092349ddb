"""The crew, the dispatcher's voice and the grade scale, as config.toml may change them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Annotated, Any, TypeVar

from msgspec import Struct, structs

from switchboard_tui.core.errors import Problem
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import Tier
from switchboard_tui.core.tables import about, read_table, suggestion
from switchboard_tui.core.text import one_line

T = TypeVar("T", bound=Struct)
Phrase = Annotated[str, about("a phrase of up to 300 characters", max_length=300)]
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = ["id", "grade", "member", "route"]


class Member(Struct, frozen=True, kw_only=True):
    speciality: Phrase = ""
    agent: Annotated[str, about("the name of an agent")] = ""


class Voice(Struct, frozen=True, kw_only=True):
    title: Annotated[str, about("a name of up to 40 characters", max_length=40)] = phrase("Dispatcher")
    started: Phrase = phrase("grade {grade}, to {member} on {route}")
    queued: Phrase = phrase("grade {grade}, queued for {member} on {route}")
    greeting: Phrase = phrase("Hello. Say what is to be done, and I will hand it out.")


class GradeStep(Struct, frozen=True, kw_only=True):
    label: Annotated[str, about("a name of up to 20 characters", max_length=20)] = ""
    meaning: Phrase = ""
    words: Annotated[tuple[str, ...], about("a list of words that give an order this grade")] = ()
    plan_first: Annotated[bool, about("true or false")] = False
    tier: Annotated[Tier | None, about("one of cheap, workhorse, frontier, inherit")] = None


CREW = {
    "alpha": Member(speciality=phrase("all-round work and hard tasks")),
    "bravo": Member(speciality=phrase("review and analysis")),
    "charlie": Member(speciality=phrase("design")),
    "delta": Member(speciality=phrase("fixes, docs and tests")),
    "echo": Member(speciality=phrase("research")),
}
SCALE = {
    "S": GradeStep(label="S", meaning=phrase("an architecture change or an incident"), plan_first=True),
    "A": GradeStep(label="A", meaning=phrase("a large or risky task")),
    "B": GradeStep(label="B", meaning=phrase("an ordinary task")),
    "C": GradeStep(label="C", meaning=phrase("a small, local change")),
    "D": GradeStep(label="D", meaning=phrase("a simple look-up")),
}


def read_crew(tables: Mapping[str, Mapping[str, Any]], where: str) -> tuple[dict[str, Member], list[Problem]]:
    """Tables under the usual names change those members. With any other name, the tables are the whole crew."""
    crew = dict(CREW) if {name.lower() for name in tables} <= CREW.keys() else {}
    problems: list[Problem] = []
    for name, table in tables.items():
        if not name or one_line(name, 20) != name:
            fix = tr("Give a name of up to 20 characters, on one line.")
            problems.append(
                Problem(f"{where}crew", tr("{name} will not do. {fix}", name=one_line(repr(name), 40), fix=fix))
            )
        name = name.lower() if name.lower() in CREW else name
        crew[name] = _changed(CREW.get(name, Member()), table, f"{where}crew.{name}.", problems)
    return crew, problems


def read_voice(table: Mapping[str, Any], where: str) -> tuple[Voice, list[Problem]]:
    problems: list[Problem] = []
    voice = _changed(Voice(), table, f"{where}dispatcher.", problems)
    problems += [
        Problem(
            f"{where}dispatcher.{field}",
            tr(
                "{{{name}}} stands for nothing. {suggestion}",
                name=name,
                suggestion=suggestion(name, _PLACEHOLDERS),
            ),
        )
        for field in ("started", "queued")
        for name in _PLACEHOLDER.findall(getattr(voice, field))
        if name not in _PLACEHOLDERS
    ]
    return voice, problems


def read_scale(
    tables: Mapping[str, Mapping[str, Any]], where: str
) -> tuple[dict[str, GradeStep], list[Problem]]:
    scale = dict(SCALE)
    problems: list[Problem] = []
    for name, table in tables.items():
        if (grade := name.upper()) in scale:
            scale[grade] = _changed(scale[grade], table, f"{where}grades.{name}.", problems)
        else:
            fix = tr("Use S, A, B, C or D, and give it a `label` of your own.")
            problems.append(Problem(f"{where}grades.{one_line(name, 40)}", tr("no such grade. {fix}", fix=fix)))
    return scale, problems


def filled(phrase: str, **values: str) -> str:
    return _PLACEHOLDER.sub(lambda match: values[match[1]], phrase)


def with_numbered(crew: Mapping[str, Member], size: int) -> dict[str, Member]:
    return {
        **crew,
        **{f"member{n}": Member() for n in range(len(crew) + 1, size + 1) if f"member{n}" not in crew},
    }


def next_member(names: Sequence[str], busy: Collection[str], last: str) -> str:
    """Round-robin. With nobody free it is one more numbered member, for an order that starts all the same."""
    start = names.index(last) + 1 if last in names else 0
    free = next((name for name in (*names[start:], *names[:start]) if name not in busy), None)
    return free or next(name for n in count(len(names) + 1) if (name := f"member{n}") not in busy)


def _changed(usual: T, table: Mapping[str, Any], where: str, problems: list[Problem]) -> T:
    values, more = read_table(table, type(usual), where)
    problems += more
    return structs.replace(usual, **values)
