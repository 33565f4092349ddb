"""The tools' parameters. Each docstring is what the manager agent reads about its tool."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from switchboard_tui.core.tables import about

Project = Annotated[str, about("the project's folder; by default, the server's")]
Name = Annotated[str, about("the name that you started it under, or its id, such as s3")]
Text = Annotated[str, Meta(min_length=1, max_length=200_000)]
Wait = Annotated[float, about("how long to block for it", ge=0, le=180)]
Lines = str | list[str]
TaskKind = Literal[
    "quick_check", "sanity_check", "consult", "review", "co_audit", "argue", "bug_hunt", "debate",
    "implementation_plan", "implementation",
]  # fmt: skip
Mode = Literal[
    "read-only", "plan", "workspace-write", "default", "acceptEdits", "danger-full-access", "bypassPermissions"
]


class Parameters(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Start(Parameters, kw_only=True):
    """Opens a supervised agent in its own worktree, and sends it nothing. A stopped one of that name is resumed."""

    project: Project
    supervisor_id: Annotated[str, about("your name for it", pattern=r"^[A-Za-z0-9._:-]{1,100}$")]
    objective: Annotated[str, about("the order's target", min_length=1, max_length=4000)]
    policy: Annotated[
        str,
        about(
            "red lines, one a line: `protect: PATH`, `only: PATH`, `never: COMMAND`, or a sentence",
            max_length=8000,
        ),
    ] = ""
    route: Annotated[str, about("the agent")] = "claude"
    acceptance: Annotated[
        list[str], about("each `VERIFY: command` or a sentence; checked after each slice")
    ] = []
    stall_timeout_seconds: Annotated[int, Meta(ge=2, le=86400)] = 900
    permission_mode: Literal["acceptEdits", "plan", "auto", "bypassPermissions", "manual", "dontAsk"] = (
        "acceptEdits"
    )
    decision_mode: Annotated[
        Literal["record_only", "codex"], about("with codex, a read-only judge decides each next step")
    ] = "record_only"
    allowed_tools: Annotated[list[str], about("commands that run without asking, as `Bash(git add:*)`")] = []
    mcp: Literal["inherit", "none"] = "inherit"
    codex_model: str = ""
    codex_effort: str = ""
    max_autonomous_actions: Annotated[int, Meta(ge=0, le=50)] = 4
    dry_run: bool = False


class Send(Parameters, kw_only=True):
    """Sends the next slice of the order. It waits its turn, unless it interrupts."""

    supervisor_id: Name
    prompt: Text
    interrupt_current: bool = False
    interrupt_mode: Literal["native", "hard"] = "native"
    confirm_timeout_seconds: Annotated[float, Meta(ge=0, le=60)] = 5


class AwaitEvent(Parameters, kw_only=True):
    """Blocks until the oldest matching event above since_seq. Use this, and do not poll."""

    supervisor_id: Name = ""
    supervisor_ids: Annotated[list[str], about("to wait on several")] = []
    since_seq: Annotated[int, Meta(ge=0, le=2**62)] = 0
    event_types: Annotated[
        list[str], about("by default, whatever calls for a decision. `verdict` is our check's result")
    ] = []
    wait_seconds: Wait = 0


class Get(Parameters, kw_only=True):
    """A supervisor's status now. To learn of a change, use wait_supervisor_event."""

    supervisor_id: Name
    recent_events: Annotated[int, Meta(ge=0, le=50)] = 10


class List(Parameters):
    """Every supervisor that has not been dismissed."""


class Stop(Parameters, kw_only=True):
    """Saves its work and ends it."""

    supervisor_id: Name
    timeout_seconds: Annotated[float, Meta(ge=1, le=60)] = 30


class Close(Parameters, kw_only=True):
    """Collects its result, saves its work and archives it with your summary. The person lands it."""

    supervisor_id: Name
    archive_summary: Text
    receipt_path: Annotated[str, about("a file in its workspace, whose text is kept with the summary")] = ""


class DispatchOrder(Parameters, kw_only=True):
    """Sends a whole order, which Switchboard guards, checks, repairs twice at most, and closes when it passes."""

    order: Annotated[
        dict[str, Any],
        about(
            "the fields of an order file: target, red_lines, route, acceptance (each `VERIFY: command` or a sentence) and the rest. For several, `orders`"
        ),
    ]
    project: Project = ""


class ReadReport(Parameters, kw_only=True):
    """The report: the verdict, the evidence for it, and what the agent claims."""

    supervisor_id: Name


class InProject(Parameters, kw_only=True):
    project: Project = ""
    topic: Annotated[str, Meta(max_length=200)] = ""


class Task(InProject, kw_only=True):
    prompt: Text
    mode: Annotated[Mode, about("any but read-only and plan works in a worktree of its own")] = "read-only"
    task_kind: Annotated[TaskKind | None, about("it sets the usual token_budget")] = None
    target_model: str = ""
    effort: str = ""
    model_policy: Literal["", "cheap_read", "balanced", "efficient", "lower_effort", "flagship"] = ""
    token_budget: (
        Annotated[int, about("the length that the answer is asked to keep to", ge=500, le=20000)] | None
    ) = None
    max_response_chars: Annotated[int, Meta(ge=800, le=200_000)] = 20_000
    native_unavailable_reason: Annotated[str, about("needed to call your own product")] = ""
    chain_key: Annotated[str, about("orders that change things under one key share two repairs")] = ""
    strict_model: Annotated[bool, about("fail it unless target_model is seen to have answered")] = False


class Consult(Task, kw_only=True):
    """Asks that agent, and returns its answer. After 240 s it returns an id for request_result."""

    include_context_pack: Annotated[bool, about("send the project's latest work memory along")] = False
    include_task_contract: Annotated[
        bool, about("tell it the task's kind and budget; a token_budget is always told")
    ] = True
    is_async: bool = field(default=False, name="async")
    force_sync: Annotated[bool, about("wait for up to 30 minutes")] = False
    new_chat: bool = True


class Route(Consult, kw_only=True):
    """Sends a task to an agent, which Switchboard chooses unless you do."""

    target_agent: str = "auto"
    target_host: str = ""
    surface: Literal["auto", "cli", "headless", "inbox", "extension", "ide", "app", "desktop"] = "auto"
    use_inbox: Annotated[bool, about("it waits for the person's approval")] = False
    work_package_id: str = ""
    allowed_files: Annotated[list[str], Meta(max_length=5)] = []
    acceptance_criteria: Annotated[list[str], Meta(max_length=12)] = []
    forbidden_actions: Annotated[list[str], Meta(max_length=12)] = []


class QueueCodex(Task, kw_only=True):
    """Queues a request, and returns its id at once. The same request, while it is pending, has the same id."""

    autorun: Annotated[bool, about("if false, it waits for the person's approval")] = True
    timeout: Annotated[int, Meta(ge=1, le=86400)] = 1800


class Queue(QueueCodex, kw_only=True):
    """Queues a request for any agent, and returns its id at once. The same pending request has the same id."""

    backend: Annotated[str, Meta(min_length=1)]


class Lookup(Parameters, kw_only=True):
    """Where a request stands. With wait_seconds, it returns as soon as the request ends."""

    request_id: str
    wait_seconds: Wait = 0


class Result(Lookup):
    """A request's answer. With wait_seconds, it returns as soon as there is one."""


class Snapshot(InProject, kw_only=True):
    """Asks for the last four turns of an agent's newest conversation here. The person approves; request_result has it."""

    target_agent: Annotated[str, Meta(min_length=1)]
    target_model: str = ""
    requester_agent: str = ""
    requester_host: str = ""
    question: Annotated[str, about("why you ask, for the person", max_length=4000)] = ""
    scope: Annotated[str, Meta(max_length=200)] = ""
    max_tokens: Annotated[int, Meta(ge=120, le=4000)] = 300
    prefer_cached_age: Annotated[
        int, about("take an approved one that is at most so many seconds old", ge=0)
    ] = 0


class StoreContext(InProject, kw_only=True):
    """Keeps a long text without its secrets, and returns a ref and a short form."""

    content: Annotated[str, Meta(min_length=1, max_length=5_000_000)]
    source: str = ""
    content_type: str = ""
    max_chars: Annotated[int, Meta(ge=300, le=8000)] = 700


class RetrieveContext(Parameters, kw_only=True):
    """A stored text, or with a query its best 60 lines, numbered."""

    ref: str
    query: Annotated[str, Meta(max_length=1000)] = ""
    limit: Annotated[int, Meta(ge=500, le=80_000)] = 12_000


class AgentEvent(InProject, kw_only=True):
    """Puts an event in the room's log."""

    agent: str
    event_type: str
    summary: Text
    details: Annotated[str, Meta(max_length=200_000)] | dict[str, Any] = ""


class WorkMemory(InProject, kw_only=True):
    """Adds to the project's work memory, which include_context_pack passes on."""

    agent: str
    summary: Text
    changed_files: Lines = ""
    why: Lines = ""
    checks: Lines = ""
    risks: Lines = ""
    next_step: Lines = ""
    status: Lines = ""
