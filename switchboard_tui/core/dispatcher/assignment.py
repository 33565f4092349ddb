"""What the dispatcher has decided about one order. It is stored with the supervisor."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.language import phrase

Executor = Literal["supervisor", "request", "errand", "snapshot", "direct"]
"""A request is one-shot and read-only. An errand is one of our own, and takes no member. A snapshot runs no agent."""


class Memory(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a member brings along from its earlier orders in the project."""

    continues: str = ""  # the supervisor whose conversation goes on
    source: Conversation | None = None
    length: int = 1  # the orders in that conversation, this one included
    old_workspaces: tuple[str, ...] = ()
    summaries: tuple[str, ...] = ()  # of the orders that the conversation does not hold
    why_not: str = ""  # why no conversation goes on


class Assignment(Struct, kw_only=True, omit_defaults=True):
    executor: Executor = "supervisor"
    derived: tuple[str, ...] = ()  # the fields of the order that the person left to us
    grade_label: str = ""
    grade_reason: str = ""
    risks: tuple[str, ...] = ()
    advice: str = ""
    acknowledgement: str = ""

    caller: str = ""  # the agent that dispatched it, if no person did
    route_reason: str = ""
    open_to: tuple[str, ...] = ()  # the agents by which a member's own may replace the route
    is_auto: bool = False
    spare_routes: tuple[str, ...] = ()
    tried: tuple[str, ...] = ()  # each route that failed, with the cause

    member: str = ""
    speciality: str = ""
    assigned_at: float = 0
    memory: Memory = field(default_factory=Memory)

    place: float = 0  # in the queue
    is_held: bool = False  # by a predecessor that failed, or by one that is held
    lacks_environment: bool = False  # the machine restarted while it was queued
    stands_on: tuple[str, ...] | None = None  # the orders whose work its base holds, oldest first
    briefing: tuple[str, ...] = ()  # what it is told of other orders

    group: tuple[str, ...] = ()  # the same order on several agents, this one included
    lost_to: str = ""  # the order that won its race
    replaced_by: str = ""  # the order that it was sent again as
    first_sent_at: float | None = None  # of the order that it replaces
    resent_from: tuple[str, ...] = ()  # the routes of the orders that it replaces
    is_review_asked: bool = False

    @property
    def is_request(self) -> bool:
        return self.executor in ("request", "errand", "snapshot")

    @property
    def is_race(self) -> bool:
        return bool(self.group) and not self.is_request


UNCHECKED = phrase("no check runs, so nothing but your own reading can show that it works")
UNVOUCHED = phrase("no check can vouch for an answer")
