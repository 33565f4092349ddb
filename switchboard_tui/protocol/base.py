"""What the messages have in common."""

from __future__ import annotations

from msgspec import Struct


class Message(Struct, tag=True, omit_defaults=True):
    pass


class About(Message):
    """A request about one supervisor."""

    id: str
