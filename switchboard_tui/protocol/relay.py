"""The messages of the relay, and those that only a manager agent sends. Each docstring names the reply."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from switchboard_tui.core.packet import Budget, Packet
from switchboard_tui.protocol.base import About, Message


class InProject(Message):
    folder: str


class FindConversations(InProject):
    """list[Storage]."""


class Pack(InProject, kw_only=True):
    """Packed. From a supervisor, from an outside conversation, or from the goal and the files alone."""

    id: str = ""
    source: str = "auto"  # a product, or "none"
    session: str = ""
    to: str = ""
    goal: str = ""
    verify_cmd: str = ""
    budget: Budget = "short"
    deep: bool = False
    status: str = "ready_for_handoff"
    export: str = ""
    keyword: str = ""  # then the conversations that mention it are its sources
    limit: int = 8


class OpenPacket(InProject):
    """Packed. `name` is an id, `latest`, or the path of an export."""

    name: str
    slug: str = ""


class GetJob(InProject):
    """dict: agent-relay's job digest."""

    name: str
    supervisor: str = ""  # then of that one's packet


class InitRelay(InProject):
    """str: the folder."""


class HandOff(About):
    """Supervisor."""

    route: str = ""
    text: str = ""  # for the next agent


class FindManaged(Message):
    """Supervisor: by a manager's name for it, or by its id."""

    name: str


class SendSlice(About):
    """tuple[int, bool]: its number, and whether it was pending already."""

    text: str
    by: str
    interrupt: Literal["", "native", "hard"] = ""


class Remark(InProject, kw_only=True):
    """Remarked. It shows in the room's events."""

    kind: Literal["note", "agent_event", "work_memory", "shared_context"]
    by: str
    summary: str
    data: dict[str, Any] = {}
    id: str = ""  # the supervisor that it is about


class ReadMemory(InProject):
    """str: the project's latest work memory."""


class StoreContext(Message):
    """tuple[str, str]: its reference, and the text as it was stored."""

    content: str


class ReadContext(Message):
    """str."""

    ref: str


RelayRequest = FindConversations | Pack | OpenPacket | GetJob | InitRelay
ManagerRequest = FindManaged | Remark | ReadMemory | StoreContext | ReadContext


class Outside(Struct, frozen=True):
    """A conversation that was held outside Switchboard."""

    peer: str
    id: str
    path: str
    folder: str
    updated_at: float
    title: str


class Storage(Struct, frozen=True):
    peer: str
    title: str
    root: str
    present: bool
    reader_verified: bool
    conversations: list[Outside]


class Hit(Struct, frozen=True):
    conversation: Outside
    mentions: int
    excerpt: str
    messages: int
    last_words: str
    done: list[str]
    open: list[str]
    files: list[str]


class Packed(Struct):
    packet: Packet
    path: str
    handoff: str = ""
    moved: list[str] = []
    notes: list[str] = []
    hits: list[Hit] = []


class Remarked(Struct):
    seq: int
    project: str
    memory_file: str
