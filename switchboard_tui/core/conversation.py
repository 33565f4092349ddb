"""An agent's own conversation, and what it has used."""

from __future__ import annotations

from msgspec import Struct


class Conversation(Struct, frozen=True):
    id: str
    transcript: str | None = None


class Allowance(Struct, frozen=True):
    """How much of a subscription's quota is used."""

    used_percent: float
    window_minutes: int | None = None
    resets_at: float | None = None


class Usage(Struct, frozen=True):
    """As the agent's own transcript has it."""

    input_tokens: int
    output_tokens: int
    model: str = ""  # the one that answered, where the transcript tells
    context: int = 0  # the tokens that its last request held
    cost: float | None = None  # in US dollars
    allowances: tuple[Allowance, ...] = ()
