"""Turns a table that a person wrote into a typed record, naming every field that is wrong."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import msgspec

from switchboard_tui.core.errors import Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line

MAX_NESTING = 50
_SWITCHES = {"yes": True, "no": False, "on": True, "off": False, "是": True, "否": False}


class Field(NamedTuple):
    name: str
    type: Any
    about: str
    choices: tuple[str, ...]
    is_list: bool
    is_switch: bool

    @property
    def expected(self) -> str:
        return tr("one of ") + ", ".join(self.choices) if self.choices else tr(self.about)


def about(description: str, **limits: Any) -> msgspec.Meta:
    """Describes a field, for its error message, its flag and its place in the form."""
    return msgspec.Meta(description=description, **limits)


@cache
def fields_of(record: type[msgspec.Struct]) -> dict[str, Field]:
    fields = {}
    for field in msgspec.structs.fields(record):
        if get_origin(field.type) is Annotated:
            base, meta = get_args(field.type)
            choices = tuple(filter(None, get_args(base))) if get_origin(base) is Literal else ()
            is_list = get_origin(base) is tuple
            fields[field.name] = Field(field.name, field.type, meta.description, choices, is_list, base is bool)
    return fields


def suggestion(word: str, known: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower()[:100], known, 1)
    return (
        tr("Did you mean {close}?", close=close[0])
        if close
        else tr("Use one of: {known}.", known=", ".join(known))
    )


def read_table(
    table: Mapping[str, Any], record: type[msgspec.Struct], where: str = ""
) -> tuple[dict[str, Any], list[Problem]]:
    """The table's good values, converted, and a problem for each of the rest. Blank values are left out."""
    fields = fields_of(record)
    values: dict[str, Any] = {}
    problems = []
    for name, value in table.items():
        if (field := fields.get(name)) is None:
            problems.append(
                Problem(
                    where + one_line(name, 60),
                    tr("no such field. {suggestion}", suggestion=suggestion(name, [*fields])),
                )
            )
        elif not (isinstance(value, str) and not value.strip()):
            try:
                values[name] = msgspec.convert(_as_meant(value, field), field.type, strict=False)
            except msgspec.ValidationError:
                problems.append(
                    Problem(
                        where + name,
                        tr(
                            "{given} will not do. Give {expected}.",
                            given=one_line(repr(value), 60),
                            expected=field.expected,
                        ),
                    )
                )
    return values, problems


def _as_meant(value: Any, field: Field) -> Any:
    """Forms and flags give every value as text."""
    if not isinstance(value, str):
        return value
    if field.is_list:
        return [line for line in value.splitlines() if line.strip()]
    if field.choices:
        spelling = value.strip().lower().replace("_", "-").replace(" ", "-")
        return next((choice for choice in field.choices if choice.lower().replace("_", "-") == spelling), value)
    if field.is_switch:
        return _SWITCHES.get(value.strip().lower(), value.strip())
    return value.strip()


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        if not (level := [one for one in level if isinstance(one, dict | list | tuple)]):
            return False
        level = [item for one in level for item in (one.values() if isinstance(one, dict) else one)]
    return True


def too_deep() -> str:
    return tr("nests its lists or tables more than {most} deep", most=MAX_NESTING)
