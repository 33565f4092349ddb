"""What a supervisor keeps of a handoff, and of the manager agent that runs it."""

from __future__ import annotations

from msgspec import Struct

from switchboard_tui.core.conversation import Conversation


class Handoff(Struct, kw_only=True, omit_defaults=True):
    route: str  # the agent that had it
    reason: str = ""
    last_words: str = ""
    conversation: Conversation | None = None
    product: str = ""  # whose reader understands that conversation
    told: str = ""  # to the next agent, once its packet is written
    earlier_routes: tuple[str, ...] = ()


class Judge(Struct, kw_only=True, omit_defaults=True):
    """A read-only agent that decides the next step. Its word is never a PASS."""

    route: str
    model: str = ""
    effort: str = ""
    most_actions: int = 4
    actions: int = 0  # since the manager's last message
    calls: int = 0
    judged: float = 0  # the moment that it was last asked about


class Managed(Struct, kw_only=True, omit_defaults=True):
    by: str  # the manager's own name for itself
    alias: str = ""  # its name for a supervisor that it sends slices to
    topic: str = ""
    request_key: str = ""  # the same key, while it is pending, is the same request
    approval: str = ""  # what the person has yet to approve
    slices: int = 0
    slice_in_hand: int = 0
    judge: Judge | None = None
    snapshot_of: str = ""  # the product whose conversation it asks to read
    most_characters: int = 0  # of the answer
    needs_its_model: bool = False  # an answer from another model is a failure
