"""A packet: what another agent needs to take a task over. The schema is agent-relay's, with one table of our own."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Lines = list[str]
Budget = Literal["short", "medium"]
_THEIR_NAMES = {"kimi": "kimi_code"}


class Files(Struct):
    primary: Lines = []
    touched: Lines = []
    do_not_touch: Lines = []


class Source(Struct):
    peer: str = ""
    path: str = ""
    role: str = "primary"


class Provenance(Struct):
    sources: list[Source] = []
    env_detected: Any = field(default_factory=list)
    conflicts: Any = field(default_factory=list)


class Routing(Struct):
    from_peer: str = "unknown"
    to_peer: str = "any"
    recommended_peer: str = ""
    reason: str = ""
    complexity: str = "medium"
    handoff_phrase: str = ""


class Verification(Struct):
    cmd: str = ""
    result: str = ""
    note: str = ""


class Decision(Struct):
    what: str = ""
    why: str = ""
    evidence: str = ""


class Fingerprint(Struct):
    path: str
    exists: bool = True
    sha256: str = ""
    size: int = 0
    mtime: float | str = 0


class Delta(Struct):
    parent_id: str = ""
    mode: str = "full"


class Checkout(Struct):
    cwd: str = ""
    git_head: str = ""
    dirty: Any = False


class Ours(Struct, kw_only=True):
    project: str = ""
    supervisor: str = ""
    order: dict[str, str] = {}  # as it would be typed
    repair_rounds: int = 0
    base: str = ""
    work: str = ""  # a commit, once an export has been opened here
    redacted: Lines = []  # the files of that work which lost a secret
    conversation: str = ""  # the id of the first source
    last_words: str = ""


class Packet(Struct, kw_only=True):
    schema: Literal["agent-relay/v1"]
    id: Annotated[str, Meta(pattern=r"^\w[\w.-]{0,80}\Z")]
    goal: str
    status: str = "ready_for_handoff"
    created_at: str = ""
    expires_hint_hours: float = 72
    done: Lines = []
    rejected: Lines = []
    open: Lines = []
    next_actions: Lines = []
    constraints: Lines = []
    suggested_skills: Lines = []
    files: Files = field(default_factory=Files)
    verify_cmd: str = ""
    verification: list[Verification] = []
    decisions: list[Decision] = []
    fingerprints: list[Fingerprint] = []
    delta: Delta = field(default_factory=Delta)
    workspace: Checkout = field(default_factory=Checkout)
    provenance: Provenance = field(default_factory=Provenance)
    routing: Routing = field(default_factory=Routing)
    switchboard: Ours = field(default_factory=Ours)


def peer_of(route: str) -> str:
    return _THEIR_NAMES.get(route, route)


def route_of(peer: str) -> str:
    return {theirs: ours for ours, theirs in _THEIR_NAMES.items()}.get(peer := peer.strip(), peer)
