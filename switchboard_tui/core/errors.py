"""The errors that a person sees. Each names the cause and the fix."""

from __future__ import annotations

from msgspec import Struct


class Problem(Struct, frozen=True):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Refused(Exception):
    """A sound request that cannot be carried out."""

    exit_code = 1

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem("", problem) if isinstance(problem, str) else problem for problem in problems]
        super().__init__("\n".join(map(str, self.problems)))


class BadInput(Refused):
    exit_code = 2


class TimedOut(Refused):
    exit_code = 124


class Disconnected(Refused):
    """The link to the broker broke."""
