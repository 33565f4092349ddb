"""Reads a request against a survey, and draws up its supervisors. Nothing is made yet."""

from __future__ import annotations

import re
import secrets
import time
from itertools import count
from pathlib import Path

from msgspec import structs

from switchboard_tui.broker.dispatch import attachments
from switchboard_tui.broker.dispatch.survey import Survey
from switchboard_tui.broker.ledger import Ledger
from switchboard_tui.broker.relay import results
from switchboard_tui.core.dispatcher.batch import Entry, entries_of, lines_of
from switchboard_tui.core.dispatcher.deciding import Decision, decide_all
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.prompt import ATTACHED
from switchboard_tui.core.red_lines import read_rule, within
from switchboard_tui.core.secrets import MARK
from switchboard_tui.core.supervisor import Message, Supervisor, Workspace
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import listed, one_line
from switchboard_tui.guard.paths import pattern_problem
from switchboard_tui.protocol.messages import Dispatch, Orders
from switchboard_tui.workspace import worktree

_FROM_A_PACKET = (
    "red_lines",
    "acceptance",
    "deliverables",
    "grade",
    "mode",
    "reference",
    "reference_use",
    "report",
    "baseline",
)
_NAMES_A_REFERENCE = re.compile(
    r"\bbenchmark|\breference (?:implementation|solution|output|answer)|基准|参考(?:实现|答案)", re.I
)


def read_request(
    survey: Survey,
    request: Orders,
    variables: frozenset[str],
    *,
    is_ours: bool = False,
    is_glance: bool = False,
) -> list[Decision]:
    """It blocks. The project's defaults are not for an order that we wrote ourselves."""
    decisions = decide_all(
        [_with_packet(survey, entry) for entry in entries_of(request.fields, split=request.split)],
        {} if is_ours else survey.project_settings.defaults,
        survey.situation(
            frozenset() if request.is_person else variables,
            from_form=request.from_form,
            manager=request.managed.by if request.managed else "",
        ),
        plain_window=isinstance(request, Dispatch) and request.plain_window,
    )
    for decision in decisions:
        lines = tuple(within(survey.project.root, line) for line in decision.order.red_lines)
        attached, problems = attachments.find(decision.order.attachments, request, survey)
        order = decision.order = structs.replace(decision.order, red_lines=lines, attachments=attached)
        decision.problems += problems
        if decision.is_greeting:
            continue
        if cause := _route_problem(survey, decision):
            decision.problems.append(Problem("route", cause))
        elif order.token_budget and not survey.known.get(order.route, Profile()).has_hooks:
            cause = tr(
                "{route} reports no tokens, so no budget can be held. Clear it, or use run_timeout.",
                route=order.route,
            )
            decision.problems.append(Problem("token_budget", cause))
        for rule in map(read_rule, lines):
            found = [
                *filter(None, map(pattern_problem, rule.items if rule.kind in ("protect", "only") else ()))
            ]
            decision.problems += [Problem("red_lines", problem) for problem in found]
            is_checked = rule.kind == "protect" and survey.project.in_git and not (found or is_glance)
            if is_checked and not survey.matches_a_file(rule.items):
                advice = tr("`{line}` matches no file yet. Check its spelling.", line=rule.line)
                decision.warnings.append(Problem("red_lines", advice))
        if _NAMES_A_REFERENCE.search(order.target) and not (order.reference or is_ours):
            advice = tr(
                "it names a benchmark or reference. Put that in `reference`, and say in `reference_use` whether the agent may tune to it."
            )
            decision.warnings.append(Problem("target", advice))
        decision.problems += _repository_problems(survey, decision)
    return decisions


def _with_packet(survey: Survey, entry: Entry) -> Entry:
    """A packet fills what was left open. It may come from anywhere, so it never widens what an agent may do."""
    if not (name := str(entry.fields.get("packet", "")).strip()):
        return entry
    try:
        packet, _ = survey.find_packet(name)
    except Refused as error:
        raise BadInput(Problem("packet", str(error))) from None
    owner = "" if packet.switchboard.work else packet.switchboard.supervisor
    if owner and packet.workspace.cwd != survey.project.root:
        fix = tr(
            "Use `switchboard handoff {owner}`, or from another machine `pack {owner} --export`.", owner=owner
        )
        raise BadInput(
            Problem("packet", tr("its work is in the workspace of {owner}. {fix}", owner=owner, fix=fix))
        )
    theirs = {name: value for name, value in packet.switchboard.order.items() if name in _FROM_A_PACKET}
    theirs |= {"authority": "read-only"} if packet.switchboard.order.get("authority") == "read-only" else {}
    theirs |= (
        {"workspace": "worktree", "base": packet.switchboard.base}
        if packet.switchboard.work
        else {"workspace": "in-place"}
    )
    protected = [f"protect: {path}" for path in packet.files.do_not_touch if not theirs.get("red_lines")]
    usual = {
        "target": packet.goal,
        "acceptance": f"VERIFY: {packet.verify_cmd}" if packet.verify_cmd else "",
        "red_lines": "\n".join(protected),
    }
    fields = (
        usual
        | theirs
        | {name: value for name, value in entry.fields.items() if value != ""}
        | {"packet": packet.id}
    )
    if MARK in str(fields["acceptance"]) and not entry.fields.get("acceptance"):
        fix = tr("Give the check again, with --verify-cmd or as the acceptance.")
        raise BadInput(
            Problem(
                "packet",
                tr("a secret was taken out of its check, which would now test something else. {fix}", fix=fix),
            )
        )
    if lost := packet.switchboard.redacted:  # so that it cannot pass, and land, with the marks in it
        fields["acceptance"] = [
            *lines_of(fields["acceptance"]),
            tr("The secrets in {lost} are put back, in place of {mark}", lost=listed(lost), mark=MARK),
        ]
    lines = [*lines_of((usual | theirs)["red_lines"]), *lines_of(entry.fields.get("red_lines", ""))]
    survey.find_packet(packet.id)  # which is then at hand for the event loop
    return Entry(fields | {"red_lines": lines}, entry.after)


async def check_predecessors(ledger: Ledger, project: str, decisions: list[Decision]) -> None:
    for decision in decisions:
        for name in decision.order.after:
            try:
                if host := name.rpartition(":")[0]:
                    raise BadInput(
                        tr(
                            "{name} is on another machine. Set the host to {host}.",
                            name=one_line(name, 40),
                            host=one_line(host, 40),
                        )
                    )
                await ledger.load_kin([name])
                other = ledger.records[name]
                if other.project != project or other.order.is_plain_window:
                    raise BadInput(tr("{name} is no order of this project. See `switchboard list`.", name=name))
            except BadInput as error:
                decision.problems.append(Problem("after", str(error)))


def problems_of(decisions: list[Decision]) -> list[Problem]:
    """One that all the orders share is told once. Any other names its order."""
    shared = [one for one in decisions[0].problems if all(one in other.problems for other in decisions)]
    own = [
        Problem(f"order {place}: {problem.field}", problem.message)
        for place, decision in enumerate(decisions, 1)
        for problem in decision.problems
        if problem not in shared
    ]
    return shared + own


def draw_up(survey: Survey, decisions: list[Decision], ids: list[str]) -> list[Supervisor]:
    """It does not block, once `read_request` has run."""
    project, records, now = survey.project, [], time.time()
    for place, (name, decision) in enumerate(zip(ids, decisions, strict=True)):
        order = structs.replace(
            decision.order, after=(*decision.order.after, *(ids[one] for one in decision.after))
        )
        assignment = structs.replace(decision.assignment, group=tuple(ids[one] for one in decision.group))
        assignment.place = now + place / 1e6
        workspace = Workspace(
            path=project.root,
            in_git=project.in_git,
            base=project.head,
            base_name=order.base or project.branch,
            setup="" if assignment.is_request and not order.checks else survey.project_settings.setup,
            copied=() if decision.is_greeting else survey.copied,
        )
        if order.workspace == "worktree" and not decision.problems:
            workspace.base = survey.commit_of(order.base)
            workspace.branch = worktree.branch_name(name, order.target, survey.branches)
            workspace.path = str(_unused_folder(survey, name))
            workspace.copied += (ATTACHED,) * bool(order.attachments)
        needs_prompt = not order.is_plain_window and assignment.executor != "direct"
        records.append(
            Supervisor(
                id=name,
                project=project.root,
                order=order,
                profile=survey.known.get(order.route, Profile())
                if assignment.executor != "direct"
                else Profile(),
                workspace=workspace,
                token=secrets.token_hex(16),
                created_at=now,
                assignment=assignment,
                planning=order.plan_first,
                messages=[Message(text=order.target, is_order=True, leads=False)] if needs_prompt else [],
            )
        )
        if order.packet and not decision.problems:
            results.take_over(records[-1], *survey.find_packet(order.packet), dict(survey.git.environment))
    return records


def _route_problem(survey: Survey, decision: Decision) -> str | None:
    route, config = decision.order.route, survey.home.config_file
    if decision.assignment.executor == "direct":
        return tr("a window needs an agent. Name one.") if decision.is_window else None
    if not route:
        fix = tr(
            "Install Claude Code, Codex or Gemini CLI, add an [agents.NAME] profile to {config}, or try `switchboard demo`.",
            config=config,
        )
        return tr("no agent is installed. {fix}", fix=fix)
    if (profile := survey.known.get(route)) is None:
        return tr(
            "no agent is called {route}. {suggestion}",
            route=one_line(route, 40),
            suggestion=suggestion(route, [*survey.known, "auto", "direct"]),
        )
    if route not in survey.installed:
        fix = tr(
            "Install it, or set its path in `command` under [agents.{route}] in {config}.",
            route=route,
            config=config,
        )
        return tr("the program {command} is not on PATH. {fix}", command=profile.command[0], fix=fix)
    if decision.is_window and not profile.interactive:
        return tr("{route} is one-shot, so it cannot be talked to. Choose an interactive agent.", route=route)
    return None


def _repository_problems(survey: Survey, decision: Decision) -> list[Problem]:
    order = decision.order
    _ = survey.copied
    if order.workspace == "in-place":
        return []
    try:
        base = survey.commit_of(order.base)
    except BadInput as error:
        return error.problems
    _ = survey.uncommitted, survey.branches
    if order.carry and base != survey.project.head:
        return [
            Problem("carry", tr("your changes can be carried only onto the commit you are on. Clear base."))
        ]
    return []


def _unused_folder(survey: Survey, supervisor_id: str) -> Path:
    name = re.sub(r"[^\w.-]+", "-", Path(survey.project.root).name)[:40].strip(".") or "project"
    names = (supervisor_id if attempt == 1 else f"{supervisor_id}-{attempt}" for attempt in count(1))
    return next(path for one in names if not (path := survey.home.workspaces / name / one).exists())
