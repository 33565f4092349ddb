"""Every message on the wire. The room, the CLI and any other client send the same requests."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from switchboard_tui.core.diff import Comment
from switchboard_tui.core.dispatcher.advice import Planned
from switchboard_tui.core.errors import Problem
from switchboard_tui.core.events import Event
from switchboard_tui.core.landing import Method
from switchboard_tui.core.picture import Row
from switchboard_tui.core.relayed import Managed
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.spending import GROUPINGS
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.base import About, Message
from switchboard_tui.protocol.relay import HandOff, ManagerRequest, RelayRequest, SendSlice

VERSION = 1


# Requests about the whole broker. Each docstring names the reply.


class Hello(Message):
    """Opens a connection. Nothing."""

    version: int
    environment: dict[bytes, bytes]
    folder: bytes = b""


class GetStatus(Message):
    """Status."""


class Shutdown(Message):
    """Status, as the broker leaves."""

    stop_agents: bool = False
    has_successor: bool = False  # so clients are not told to stay away


class Diagnose(Message):
    """list[Finding]."""

    folder: str


class Peers(Message):
    """list[Peer]."""

    folder: str


class Allowed(Message):
    """list[str]: what the person has allowed for always in this project."""

    folder: str
    forget: list[str] = []


class Orders(Message):
    """The fields of an order. With `orders`, a list of tables, or with `split`, the text of parts, they are shared."""

    folder: str
    fields: dict[str, Any]
    split: bool = False  # by our own rules
    from_form: bool = False
    is_person: bool = True  # otherwise the environment tells whether an agent is calling
    managed: Managed | None = None
    uploads: dict[str, bytes] | None = None  # from another machine: the attachments, by their paths there


class Dispatch(Orders, tag="DispatchOrders"):
    """list[Supervisor]: all of them, or none."""

    plain_window: bool = False
    confirm_bypass: bool = False


class Plan(Orders):
    """Preview. It changes nothing, but that a form's text is kept as its draft."""

    depth: Literal["glance", "full", "exact"] = "full"  # a glance reads nothing anew, and keeps no draft


class AskForSplit(Orders):
    """str: the parts as a cheap agent would split and grade them."""


class Crew(Message):
    """list[Post]."""


class List(Message):
    """list[Supervisor]."""

    everything: bool = False
    words: list[str] = []
    project: str | None = None
    limit: int = 0  # the newest so many; 0 for all


class Clean(Message):
    """list[Cleaned]."""

    folder: str
    dry_run: bool = False


class ReadEvents(Message):
    """list[Event]: one page, oldest first. With `wait`, the reply comes when there is at least one."""

    supervisors: list[str]
    since: int = 0
    kinds: list[str] = []
    wait: bool = False
    limit: int = 5000
    timeout: float | None = None  # after which a wait ends with none


class OpenRoom(Message):
    """Nothing. A Snapshot is pushed, and then every Change in that project."""

    folder: str
    since: int = 0
    everywhere: bool = False  # every project's supervisors and events
    is_remote: bool = False  # the room keeps its draft on its own machine


class Watch(Message):
    """Nothing. Frames follow from these terminals, at their own sizes, in place of those watched before."""

    ids: list[str]


class ReadSpending(Message):
    """Spending."""

    folder: str | None  # None for every project
    days: int = 30
    groupings: tuple[str, ...] = GROUPINGS


class CompletePath(Message):
    """list[str]: the paths that begin so."""

    folder: str
    start: str


# Requests about one supervisor.


class Show(About):
    """Supervisor."""


class Follow(About):
    """Supervisor. Each Change to it is pushed from then on."""


class ReadDiff(About):
    """str."""


class ReadOutput(About):
    """str: the terminal's text, scrollback included."""


class Send(About):
    """Supervisor."""

    text: str


class Correct(About):
    """Supervisor, once its turn is interrupted."""

    text: str


class Answer(About):
    """Supervisor."""

    decision: Literal["approve", "deny", "reply"]
    text: str = ""  # the reply, an option's number, or the reason for a denial
    always: Literal["", "order", "project"] = ""
    since: float | None = None  # the `attention_since` that the person saw


class Verify(About):
    """Supervisor, once the checks have run."""


class Accept(About):
    """Supervisor."""


class Cancel(About):
    """Supervisor, once its checks or its landing have stopped."""


class Repair(About):
    """Supervisor. Sends back what held its landing, a review's findings, or its failed checks."""


class Review(About):
    """Supervisor: the reviewer."""

    route: str = ""


class Resend(About):
    """Supervisor: the new one. By default it goes to another agent, or failing that to another member."""

    route: str = ""
    member: str = ""


class Move(About):
    """Supervisor."""

    to: Literal["first", "up", "down", "last"]


class FollowUp(About):
    """Supervisor. Each agent that was asked with it is sent the differences between their answers."""

    text: str = ""


class AddComment(About):
    """Supervisor. A comment with no text removes the one on that line."""

    comment: Comment


class SendComments(About):
    """Supervisor."""


class Land(About):
    """Supervisor, once it has landed."""

    method: Method | None = None
    onto: str = ""
    without_pass: bool = False


class Close(About):
    """Supervisor, once its processes are gone."""


class Stop(About):
    """Supervisor, once its processes are gone."""


class Resume(About):
    """Supervisor."""


class Dismiss(About):
    """Supervisor."""


class AwaitOutcome(About):
    """Supervisor, at the verdict that stands or at a final state."""


class View(About):
    """Nothing. Frames follow, or Output when `raw`. A connection views one terminal at a time."""

    columns: int
    rows: int
    raw: bool = False
    typing: bool = False
    dark: bool = True


# Input to the terminal in view. None of these has a reply, except Copy.


class Key(Message):
    name: str
    text: str = ""


class Paste(Message):
    text: str


class RawInput(Message):
    data: bytes


class Mouse(Message):
    action: Literal["press", "release", "motion"]
    button: int  # 0 none, 1 left, 2 middle, 3 right, 4 wheel up, 5 wheel down
    x: int
    y: int
    modifiers: list[str] = []


class Scroll(Message):
    lines: int


class Copy(Message):
    """str: the text between two (row, column) cells. Rows count from the top of the scrollback."""

    start: tuple[int, int]
    end: tuple[int, int]


TerminalInput = Key | Paste | RawInput | Mouse | Scroll
Request = (
    Hello | GetStatus | Shutdown | Diagnose | Dispatch | Plan | List | ReadEvents | OpenRoom
    | Show | ReadDiff | ReadOutput | Send | Verify | Accept | Close | Stop | Resume | Dismiss | AwaitOutcome
    | Follow | Clean | Cancel | Repair | Review | AddComment | SendComments | Land
    | AskForSplit | Crew | Resend | Move | FollowUp | HandOff | SendSlice | RelayRequest | ManagerRequest
    | Watch | ReadSpending | CompletePath | Peers | Allowed | Correct | Answer | View | Copy | TerminalInput
)  # fmt: skip


# Replies.


class Status(Struct):
    pid: int
    keeper_pid: int | None
    version: str
    live: int
    clients: int
    home: str


class Finding(Struct):
    name: str
    level: Literal["ok", "absent", "warning", "error"]
    detail: str


class Peer(Struct):
    """An agent that Switchboard knows."""

    name: str
    title: str
    path: str | None  # None when it is not installed
    version: str | None
    tested: str
    verified: str
    hooks: bool

    @property
    def is_tested(self) -> bool:
        return self.version == self.tested

    @property
    def summary(self) -> str:
        if self.path is None:
            return f"{self.title} is not on PATH. Install it to use this route."
        if not self.tested:
            return f"{self.path}: your own profile, so nothing is verified"
        which = "Verified" if self.is_tested else f"Only {self.tested} is verified"
        return f"{self.path}, version {self.version or 'unknown'}, {'with' if self.hooks else 'no'} hooks. {which}: {self.verified}"


class Cleaned(Struct):
    id: str
    workspace: str
    removed: bool
    reason: str


class Preview(Struct):
    """The orders as they would go, with the defaults filled in."""

    orders: list[Planned]
    problems: list[Problem]
    routes: list[str] = []  # those that are installed
    uncommitted: int = 0
    test_command: str = ""  # the project's own, for a new form
    split: str = ""  # the parts that our rules would make of a target that was not split
    is_greeting: bool = False
    settings: Settings = Settings()


class Post(Struct):
    """A member's place in the crew."""

    name: str
    speciality: str
    agent: str | None
    busy_with: list[str]
    is_next: bool


# From the broker.


class Reply(Message):
    call: int
    value: bytes


class Failure(Message):
    call: int  # 0 when no request waits for it
    exit_code: int
    problems: list[Problem]


class Snapshot(Message):
    project: str
    branch: str
    in_git: bool
    supervisors: list[Supervisor]
    events: list[Event]
    draft: dict[str, str]
    next_sweep_at: float
    last_visit_at: float | None = None


class Change(Message):
    supervisors: list[Supervisor] = []
    events: list[Event] = []
    next_sweep_at: float | None = None
    trouble: str | None = None  # why nothing can be stored; empty when that is over
    settings_changed: bool = False


class Frame(Message):
    id: str
    rows: dict[int, Row]  # only those that changed
    height: int
    cursor: tuple[int, int]
    cursor_visible: bool
    top: int  # the first row shown, counted from the top of the scrollback
    history: int
    wants_mouse: bool


class Output(Message):
    data: bytes


class WindowClosed(Message):
    id: str


class Goodbye(Message):
    """The broker was told to stop, so a client must not start it again unasked."""


Push = Snapshot | Change | Frame | Output | WindowClosed | Goodbye | Failure
Incoming = Reply | Push
