"""The dispatch order: what the person asks for. The form, the flags and order files all fill this record."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from msgspec import Struct, structs

from switchboard_tui.core.errors import Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import DEFAULT_LINES, read_rule
from switchboard_tui.core.tables import about, read_table, suggestion
from switchboard_tui.core.text import plain, squeezed, with_plain_spaces

MAX_ORDER_BYTES = 100_000  # the prompt must fit in one command-line argument, which Linux caps at 128 KiB

REPAIR_ROUNDS = 2

Authority = Literal["read-only", "edit", "auto", "bypass"]
Tier = Literal["cheap", "workhorse", "frontier", "inherit"]
Grade = Literal["S", "A", "B", "C", "D"]
Pattern = Literal[
    "trust_loop", "fresh_context_review", "hedged_race", "quota_handoff", "cross_peer_align",
    "supervisor_checkpoint", "anti_overbuild", "",
]  # fmt: skip
DECIDED = ("route", "grade", "mode", "authority", "tier", "plan_first", "run_timeout", "workspace", "fresh")
"""The fields that the dispatcher fills in where the person does not."""

UNCONFIRMED_BYPASS = Problem(
    "authority", "bypass lets the agent run anything without asking. Confirm it with --confirm-bypass."
)

LISTS = frozenset({"red_lines", "acceptance", "deliverables", "allow", "lift", "after", "attachments"})
_LIST_FLAGS = {
    "red_lines": "--red-line",
    "acceptance": "--accept",
    "deliverables": "--deliverable",
    "attachments": "--attach",
}
_CHECK_LINE = re.compile(r"(?:[-*•]\s+)?(?:verify|验收命令|验收)\s*[:：]\s*(.*)", re.IGNORECASE | re.DOTALL)
# 验收： also heads ordinary Chinese prose. A first word in Chinese names no program, unless it is a path.
_SENTENCE = re.compile(r"(?![\w.-]*/\S*\.[a-z]+(?:\s|$))[\w.-]*?[\u4e00-\u9fff]")
# In a target only the capitals count: "please verify: the page loads" is prose, not a command.
_CHECK_IN_TARGET = re.compile(r"(?<![A-Za-z`'\"])(?:VERIFY|验收命令|验收)[^\S\n]*[:：][^\n]*\Z")


class Order(Struct, frozen=True, kw_only=True):
    target: Annotated[str, about("text that says what is to be done")] = ""
    red_lines: Annotated[tuple[str, ...], about("lines that the agent must not cross")] = ()
    route: Annotated[str, about("an agent, several with commas between, auto or direct")] = ""
    acceptance: Annotated[tuple[str, ...], about("criteria, each `VERIFY: command` or a sentence")] = ()
    authority: Annotated[Authority, about("what the agent may do without asking")] = "edit"
    grade: Annotated[Grade, about("how weighty the order is")] = "B"
    member: Annotated[str, about("the name of a member of the crew")] = ""
    fresh: Annotated[bool, about("yes or no: the member starts a new conversation")] = False
    after: Annotated[tuple[str, ...], about("the supervisors that must pass first")] = ()
    allow: Annotated[tuple[str, ...], about("commands that run without asking")] = ()
    lift: Annotated[
        tuple[str, ...], about("default red lines to drop: push, branch, shared-git, outside, destructive")
    ] = ()
    plan_first: Annotated[bool, about("yes or no: you approve its plan before it edits")] = False
    deliverables: Annotated[tuple[str, ...], about("paths that must exist at the end")] = ()
    workspace: Annotated[Literal["worktree", "in-place"], about("where the agent works")] = "worktree"
    base: Annotated[str, about("the branch or commit to start from")] = ""
    carry: Annotated[bool, about("yes or no: bring your uncommitted changes along")] = False
    mode: Annotated[Literal["implement", "review", "fix", "consult"], about("the kind of work")] = "implement"
    tier: Annotated[Tier, about("the class of model")] = "workhorse"
    model: Annotated[str, about("a model's name, in place of the tier")] = ""
    effort: Annotated[str, about("a reasoning effort, such as low or high")] = ""
    mcp: Annotated[Literal["inherit", "none"], about("whether the agent keeps its MCP servers")] = "inherit"
    stall_timeout: Annotated[
        int, about("the seconds without progress that make a stall, 2 to 86400", ge=2, le=86400)
    ] = 300
    run_timeout: Annotated[
        int, about("the seconds after which the agent is stopped, or 0 for never", ge=0, le=10**7)
    ] = 0
    token_budget: Annotated[
        int, about("the tokens, in and out, after which it pauses and asks, or 0 for no limit", ge=0, le=10**12)
    ] = 0
    attachments: Annotated[tuple[str, ...], about("paths of files or images for the agent to look at")] = ()
    route_reason: Annotated[str, about("text that says why this route")] = ""
    reference: Annotated[str, about("text that names outside material to use")] = ""
    reference_use: Annotated[
        Literal["check", "tune"], about("whether the reference is only to check against, or also to tune to")
    ] = "check"
    chain: Annotated[
        str, about("a name for the artifact, whose orders share two repair rounds", max_length=200)
    ] = ""
    baseline: Annotated[bool, about("yes or no: also run the checks on the untouched base")] = True
    report: Annotated[str, about("text that says how the agent should report")] = ""
    pattern: Annotated[Pattern, about("a way of working, which `switchboard suggest` explains")] = ""
    packet: Annotated[str, about("a packet's id or latest, whose task the agent takes over")] = ""
    strict_goal: Annotated[bool, about("yes or no: refuse the order if lint finds its goal weak")] = False

    @property
    def checks(self) -> list[str]:
        """The commands that the broker runs."""
        return [command for line in self.acceptance if (command := check_command(line))]

    @property
    def confirmations(self) -> list[str]:
        """The criteria that only the person can confirm."""
        return [line for line in self.acceptance if check_command(line) is None]

    @property
    def is_plain_window(self) -> bool:
        return not self.target

    @property
    def expects_change(self) -> bool:
        return self.mode in ("implement", "fix") and self.authority != "read-only"


def check_command(line: str) -> str | None:
    if (match := _CHECK_LINE.fullmatch(line.strip())) is None:
        return None
    command = match[1].strip().removesuffix("。")
    if _SENTENCE.match(command):
        return None
    # Backticks here are Markdown. A shell would run the command's output and could pass on silence.
    quoted = re.fullmatch(r"`+([^`]*)`+", command)
    return with_plain_spaces(quoted[1].strip() if quoted else command)


def without_checks(target: str) -> tuple[str, tuple[str, ...]]:
    """The target, and the acceptance lines that it ended with."""
    inline: tuple[str, ...] = ()
    while match := _CHECK_IN_TARGET.search(target, target.rfind("\n") + 1):
        target, inline = target[: match.start()].rstrip(), (match[0], *inline)
    return target, inline


def names_in(given: Any) -> list[str]:
    """Names as people list them: in a list, on lines, or between commas."""
    text = "\n".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    return [*dict.fromkeys(name for part in re.split(r"[,，、;；\n]", plain(text)) if (name := part.strip()))]


def parse_order(
    typed: Mapping[str, Any], defaults: Mapping[str, Any], *, plain_window: bool = False
) -> tuple[Order, list[Problem]]:
    """The order as far as it can be read, and what is wrong with it. `defaults` fill what was not typed."""
    given, problems = read_table(typed, Order)
    values = {name: _tidy(value) for name, value in given.items()}
    if sum(len(text.encode()) for text in _texts(values)) > MAX_ORDER_BYTES:
        fix = tr("Put the long material in a file and name that file.")
        return Order(), [
            Problem(
                "target",
                tr(
                    "the order is longer than {max_order_bytes:,} bytes. {fix}",
                    max_order_bytes=MAX_ORDER_BYTES,
                    fix=fix,
                ),
            )
        ]

    target, inline = without_checks(values.get("target", ""))
    merged = {name: _tidy(value) for name, value in defaults.items()} | values
    merged["target"] = target
    criteria = merged.get("acceptance", ()) + inline
    if not any(map(check_command, criteria)):  # adding a sentence must never drop the project's checks
        criteria = (*filter(check_command, _tidy(defaults.get("acceptance", ()))), *criteria)
    merged["acceptance"] = () if plain_window else tuple(dict.fromkeys(criteria))
    # Adding a red line must never drop the project's own.
    merged["red_lines"] = tuple(
        dict.fromkeys(_tidy(defaults.get("red_lines", ())) + values.get("red_lines", ()))
    )
    lifted = " ".join(merged.get("lift", ())).lower().replace("_", "-")
    merged["lift"] = tuple(dict.fromkeys(re.findall(r"[^\s,，、]+", lifted)))
    merged["chain"] = merged.get("chain", "").casefold()
    order = Order(**merged)

    if not target and not plain_window and not any(problem.field == "target" for problem in problems):
        problems.append(Problem("target", tr("it is empty. Say what the agent should do.")))
    if any(check_command(line) == "" for line in order.acceptance):
        problems.append(
            Problem(
                "acceptance", tr("VERIFY: has no command. Write one after it, such as `VERIFY: pytest -q`.")
            )
        )
    for rule in map(read_rule, order.red_lines):
        if rule.kind != "advisory" and not rule.items:
            example = "never: git push" if rule.kind == "never" else f"{rule.kind}: src/**"
            problems.append(
                Problem(
                    "red_lines",
                    tr("`{line}` names nothing. Write it as in `{example}`.", line=rule.line, example=example),
                )
            )
    for name in set(order.lift) - DEFAULT_LINES.keys():
        problems.append(
            Problem(
                "lift",
                tr(
                    "no default line is called {name}. {suggestion}",
                    name=name,
                    suggestion=suggestion(name, [*DEFAULT_LINES]),
                ),
            )
        )
    if order.authority == "bypass" and not order.red_lines:
        problems.append(
            Problem("authority", tr("bypass needs at least one red line. Add one, or choose auto."))
        )
    if order.plan_first and (plain_window or order.authority == "read-only"):
        problems.append(
            Problem("plan_first", tr("it needs an order that may edit. Clear it, or raise the authority."))
        )
    for path in order.deliverables:
        if path.startswith(("/", "~")) or ".." in path.split("/"):
            problems.append(
                Problem(
                    "deliverables",
                    tr("{path} is outside the workspace. Give a path within the project.", path=path),
                )
            )
    if order.workspace == "in-place" and order.base:
        problems.append(
            Problem(
                "base", tr("an in-place order works on your checkout as it is. Clear it, or use a worktree.")
            )
        )
    return order, problems


def as_given(order: Order, derived: Collection[str]) -> dict[str, Any]:
    """The fields that would give this order."""
    return {
        name: value
        for name, value in structs.asdict(order).items()
        if name not in derived and (name in DECIDED or value != getattr(Order(), name))
    }


def as_typed(value: Any) -> str:
    """A field's value as it stands in a form."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "\n".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def flag_of(field: str) -> str:
    return _LIST_FLAGS.get(field, "--" + field.replace("_", "-"))


def _tidy(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(line for line in map(_tidy, value) if line)
    return plain(value).strip() if isinstance(value, str) else value


def _texts(values: Mapping[str, Any]) -> list[str]:
    return [str(item) for value in values.values() for item in (value if isinstance(value, tuple) else [value])]


def from_template(template: Mapping[str, Any], target: str) -> dict[str, Any]:
    """The person's words take the place of {target} in its target, or else follow it."""
    frame = str(template.get("target", ""))
    whole = frame.replace("{target}", target) if "{target}" in frame else f"{frame}\n{target}"
    return {**template, "target": whole.strip()}


def is_unfilled(template: Mapping[str, Any], target: str) -> bool:
    has_gap = "{target}" in str(template.get("target", ""))
    return has_gap and squeezed(target) == squeezed(from_template(template, "")["target"])


def label_of(field: str) -> str:
    return tr(field.replace("_", " ").capitalize().replace("Mcp", "MCP"))
