"""A supervisor: one order being carried out. This record is what the store keeps and what clients see."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from switchboard_tui.core.attention import Attention, Crossing
from switchboard_tui.core.claim import offered_options
from switchboard_tui.core.conversation import Conversation, Usage
from switchboard_tui.core.diff import Comment
from switchboard_tui.core.dispatcher.assignment import Assignment
from switchboard_tui.core.landing import HeldBack, Landed
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import FINAL, State
from switchboard_tui.core.order import Order, as_given, as_typed
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.red_lines import Hold, Rule, rules_of
from switchboard_tui.core.relayed import Handoff, Managed
from switchboard_tui.core.spending import Spent
from switchboard_tui.core.text import listed, one_line
from switchboard_tui.core.timeline import Phase, Timeline
from switchboard_tui.core.verdict import CheckRun, Result, Verdict, failures


class Message(Struct, kw_only=True):
    """Text on its way to the agent. It leaves the record once the agent has taken it."""

    text: str
    is_order: bool = False
    slice: int = 0  # its number among a manager's messages
    lacks_order: bool = False  # the first slice, with which the order goes
    leads: bool | None = None  # whether its turn is the person's. None goes on with the last turn.
    status: Literal["queued", "sending", "failed"] = "queued"
    reason: str = ""  # why it waits, or why it failed


class Workspace(Struct, kw_only=True):
    path: str
    in_git: bool = True
    branch: str | None = None  # None in place
    base: str | None = None  # the commit that the work is measured against
    base_name: str = ""
    start: str | None = None  # a commit of work that was begun elsewhere, on top of the base
    squash_only: bool = False  # its branch's history holds changes that must not land
    conflicts: tuple[str, ...] = ()  # left for the agent to resolve
    conflict_tree: str = ""  # the files as they were left
    port: int | None = None
    setup: str = ""
    copied: tuple[str, ...] = ()  # never committed
    byproducts: str | None = None  # a git tree of the files that set-up and checks left behind
    installed: tuple[str, ...] = ()  # what set-up made, and git ignores
    import_roots: tuple[str, ...] = ()  # folders that Python would otherwise import from another checkout
    made: bool = False  # the files are checked out
    ready: bool = False  # and set up
    ready_at: float = 0


class Quota(Struct, frozen=True):
    """A spent quota. It is stored, so that a restart never resets the count."""

    tries: int = 0  # how often we have gone on by ourselves
    retry_at: float | None = None
    summary: str = ""  # empty while the agent is trying again


class Watch(Struct, kw_only=True):
    """Where the watch on guarded files stands."""

    tree: str | None = None  # the files as last accepted
    counting: bool = False  # a turn has run since, so a change is the agent's
    leftovers: bool = False  # the turn left commands running


class Ending(Struct, frozen=True):
    """Where a closing supervisor is bound, so that a new broker can finish the job."""

    state: State
    reason: str
    collect: bool = False  # run the checks, unless their result is current
    keep_attention: bool = False
    interrupted: Literal["", "at rest", "at work"] = ""  # by a restart of the machine


class Saved(Struct, frozen=True):
    """The work as it was put away in git."""

    ref: str | None = None  # None when there was nothing to save
    commits: int = 0
    files: tuple[str, ...] = ()
    byproducts: tuple[str, ...] = ()
    error: str = ""
    commit: str = ""


class Findings(Struct, frozen=True):
    """Another agent's review. It is never evidence."""

    reviewer: str
    text: str
    is_open: bool = True


class Supervisor(Struct, kw_only=True):
    id: str
    project: str
    order: Order
    profile: Profile
    workspace: Workspace
    token: str  # marks its processes and its hook calls
    created_at: float
    assignment: Assignment = field(default_factory=Assignment)
    state: State = State.QUEUED
    activity: str = ""  # what it is doing or waiting for, in a few words
    attention: Attention | None = None
    attention_since: float | None = None
    turn: Literal["none", "asked", "running"] = "none"
    pid: int | None = None
    exit_code: int | None = None
    conversation: Conversation | None = None
    messages: list[Message] = []
    claim: str = ""
    result: Result | None = None
    notes: list[str] = []
    started_at: float | None = None
    turn_began_at: float | None = None
    next_check_at: float | None = None
    closes_at: float | None = None
    ending: Ending | None = None
    ended_at: float | None = None
    saved: Saved | None = None
    dismissed: bool = False
    guarded: bool = False  # its hook has reached the broker
    watch: Watch = field(default_factory=Watch)
    crossing: Crossing | None = None
    grants: list[str] = []  # answered with "always" for this order
    planning: bool = False
    plan: str = ""  # while it waits for approval
    quota: Quota | None = None
    corrections: int = 0
    usage: Usage | None = None
    receipt: str = ""  # how we know that the agent took the order
    fallbacks: list[str] = []
    reference_echo: str = ""  # what came of asking the agent to repeat the reference's use
    baseline: tuple[CheckRun, ...] = ()  # the checks on the untouched base
    repair_rounds: int = 0  # spent in its chain, up to its own latest
    is_led: bool = False  # the latest turn is the person's
    awaits_verdict: bool = False  # a turn has ended, and nothing has been decided about it
    question: str = ""  # that its turn ended with
    overlaps: dict[str, list[str]] = {}  # other supervisors, each with the files that both change
    comments: list[Comment] = []  # not sent yet
    reviews: str = ""  # the supervisor whose work this one reviews
    findings: Findings | None = None
    is_landing: bool = False
    held_back: HeldBack | None = None
    landed: Landed | None = None
    failed_checks: tuple[CheckRun, ...] = ()  # at its last verdict, which a new turn drops
    handoff: Handoff | None = None
    packet: str = ""  # the folder of its latest
    managed: Managed | None = None
    spent: list[Spent] = []
    more_tokens: int = 0  # that the person has allowed beyond the order's budget
    timeline: Timeline = field(default_factory=Timeline)

    @property
    def title(self) -> str:
        return one_line(self.full_title)

    @property
    def full_title(self) -> str:
        is_our_wording = self.reviews or self.assignment.executor == "errand"
        target = self.order.target
        return (target.partition("\n")[0] if is_our_wording else target) or tr("Plain window")

    @property
    def verdict(self) -> Verdict | None:
        return self.result.verdict if self.result and not self.result.stale else None

    @property
    def is_answered(self) -> bool:
        return self.result is not None and self.result.is_answer

    @property
    def has_succeeded(self) -> bool:
        return (self.verdict == "PASS" or self.is_answered) and not self.crossing

    @property
    def has_timed_out(self) -> bool:
        return self.ending is not None and "run_timeout" in self.ending.reason

    @property
    def tokens(self) -> int:
        return sum(one.input_tokens + one.output_tokens for one in self.spent)

    @property
    def is_over_budget(self) -> bool:
        return 0 < self.order.token_budget <= self.tokens - self.more_tokens

    @property
    def phase(self) -> Phase | None:
        kind = self.attention.kind if self.attention else None
        if self.state == State.CHECKING or self.is_landing:
            return "checking"
        if self.is_final or self.state == State.CLOSING:
            return None
        if kind:
            return "stalled" if kind in ("stall", "quota") else "waiting"
        if self.state == State.QUEUED:
            return "queued"
        return "working" if self.state in (State.PREPARING, State.STARTING) or self.turn != "none" else "idle"

    @property
    def is_interrupted(self) -> bool:
        return self.is_final and bool(self.ending and self.ending.interrupted and self.attention)

    @property
    def successor(self) -> str:
        """The order that has taken its place."""
        return self.assignment.lost_to or self.assignment.replaced_by

    @property
    def takes_slices(self) -> bool:
        """Its manager sends it the work piece by piece, and says when it is over."""
        return self.managed is not None and bool(self.managed.alias)

    @property
    def is_direct(self) -> bool:
        return self.assignment.executor == "direct"

    @property
    def typed_fields(self) -> dict[str, str]:
        """What would give this order again, with the dispatcher's choices left open."""
        fields = as_given(self.order, self.assignment.derived) | {"route": self.typed_route}
        if (
            self.assignment.group or self.order.pattern == "quota_handoff"
        ):  # which would choose the routes again
            fields.pop("pattern", None)
        if self.handoff and self.handoff.earlier_routes:  # the packet that it began with is out of date
            fields.pop("packet", None)
        return {name: as_typed(value) for name, value in fields.items()}

    @property
    def fields_to_repeat(self) -> dict[str, str]:
        """The same work as a new task: in no chain, after nothing, and from no packet."""
        return {
            name: text for name, text in self.typed_fields.items() if name not in ("chain", "after", "packet")
        }

    @property
    def typed_route(self) -> str:
        named = [] if "route" in self.assignment.derived else [self.order.route]
        return ", ".join([*named, *["auto"] * self.assignment.is_auto])

    @property
    def route_reason(self) -> str:
        return self.order.route_reason or self.assignment.route_reason

    @property
    def is_final(self) -> bool:
        return self.state in FINAL

    @property
    def chain(self) -> str:
        return self.order.chain or self.id

    @property
    def is_landed(self) -> bool:
        """All of its work, that is."""
        is_stale = self.result is not None and self.result.stale
        return bool(
            self.is_final
            and self.landed
            and self.saved
            and self.saved.commit == self.landed.work
            and not is_stale
        )

    @property
    def is_to_land(self) -> bool:
        has_work = self.workspace.branch and self.saved and self.saved.files
        return bool(self.verdict == "PASS" and has_work and not (self.is_landed or self.assignment.lost_to))

    @property
    def overlap_warnings(self) -> list[str]:
        return [
            tr("{other} also changes {files}", other=other, files=listed(files, 3))
            for other, files in self.overlaps.items()
        ]

    @property
    def executor_type(self) -> str:
        if self.is_direct:
            return "direct"
        return "window" if self.profile.interactive and not self.assignment.is_request else "one_shot"

    @property
    def rules(self) -> list[Rule]:
        return rules_of(self.order, planning=self.planning)

    @property
    def holds(self) -> list[tuple[str, Hold]]:
        """Each red line, and how it is really held."""
        return [(rule.line, rule.hold(hooked=self.guarded)) for rule in self.rules]

    @property
    def guard_word(self) -> str:
        return (
            tr("guarded")
            if self.guarded
            else tr("not guarded yet")
            if self.profile.has_hooks
            else tr("no hooks")
        )

    @property
    def standing_attention(self) -> Attention | None:
        """What stays open whatever the window does, and returns when anything more pressing is dealt with."""
        if self.crossing:
            return self.crossing.attention
        if self.plan:
            return Attention("plan", tr("approve its plan: {plan}", plan=one_line(self.plan)), self.plan)
        if self.question:
            return Attention("question", self.question, self.claim, offered_options(self.claim))
        if held := self.held_back:
            return Attention("landing", held.summary, held.detail)
        if (findings := self.findings) and findings.is_open:
            return Attention(
                "findings",
                tr("reviewed by {reviewer}: {text}", reviewer=findings.reviewer, text=one_line(findings.text)),
                findings.text,
            )
        return Attention("quota", self.quota.summary) if self.quota and self.quota.summary else None

    @property
    def is_past_repairing(self) -> bool:
        return self.result is not None and self.result.out_of_repairs

    @property
    def faults(self) -> list[str]:
        """What a repair could send back of its current result."""
        evidence = self.result.evidence if self.result and self.verdict in ("PARTIAL", "BLOCKED") else None
        return (failures(evidence) or [*evidence.suspicions]) if evidence and not self.crossing else []

    @property
    def reference_word(self) -> str:
        return tr(self.reference_echo) or (
            tr("not repeated") if self.result or self.is_final else tr("not repeated yet")
        )

    def drop_question(self) -> None:
        if self.question and self.attention and self.attention.summary == self.question:
            self.attention = None
        self.question = ""

    def set_aside(self) -> None:
        """What held its landing, and a review's findings, no longer wait for the person."""
        self.held_back = None
        self.findings = self.findings and Findings(self.findings.reviewer, self.findings.text, is_open=False)

    @property
    def is_past_correcting(self) -> bool:
        """Two corrections have not helped, so a third is unlikely to."""
        has_failed = self.result is not None and self.result.has_failed
        is_stalled = self.attention is not None and self.attention.kind == "stall"
        return self.verdict != "PASS" and (
            self.corrections > 2 or (self.corrections == 2 and (has_failed or is_stalled))
        )

    @property
    def detail(self) -> str:
        """The one thing most worth knowing about it now."""
        is_stale = self.result is not None and self.result.stale
        if (
            self.attention
            and not (self.attention.kind == "verdict" and (is_stale or self.activity))
            and not self.is_landing
        ):
            return self.attention.summary
        if queued := [
            message for message in self.messages if message.status == "queued" and not message.is_order
        ]:
            return tr("{count} queued: {reason}", count=len(queued), reason=queued[0].reason)
        if is_stale and not self.activity:
            return tr("the files have changed since its verdict")
        if self.landed and self.is_landed and not self.activity:
            return self.landed.summary
        if self.assignment.lost_to and self.is_final and not self.activity:
            return tr("{lost_to} won the race", lost_to=self.assignment.lost_to)
        if self.successor and self.is_final and not (self.activity or self.has_succeeded):
            return tr("sent again as {successor}", successor=self.successor)
        lead = self.activity or (self.result.reason if self.result else "")
        return tr("; ").join(filter(None, [lead, *self.overlap_warnings[:1]]))


def inbox_of(records: Iterable[Supervisor]) -> list[Supervisor]:
    """Those that need the person, oldest first."""
    return sorted(
        (record for record in records if record.attention), key=lambda record: record.attention_since or 0
    )
