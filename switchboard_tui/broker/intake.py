"""Reads an order against the settings and the repository, and turns a sound one into a supervisor."""

from __future__ import annotations

import asyncio
import re
import secrets
import time
from glob import iglob
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from switchboard_tui.agents import catalog
from switchboard_tui.broker import closing, repair, starting
from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.job import Job
from switchboard_tui.config import load_project_settings, load_settings
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.events import Kind
from switchboard_tui.core.order import REPAIR_ROUNDS, UNCONFIRMED_BYPASS, Order, parse_order
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.red_lines import read_rule, rules_of, within
from switchboard_tui.core.settings import ProjectSettings
from switchboard_tui.core.supervisor import Message, Supervisor, Workspace
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import counted, listed, one_line
from switchboard_tui.core.verdict import Result
from switchboard_tui.guard.paths import pattern_problem
from switchboard_tui.home import Home
from switchboard_tui.protocol.messages import Dispatch, Preview
from switchboard_tui.workspace import worktree
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.merging import CARRIED
from switchboard_tui.workspace.project import Project, find_project, resolve_base, uncommitted_names
from switchboard_tui.workspace.saving import checkout_commit
from switchboard_tui.workspace.test_command import find_test_command

_NAMES_A_REFERENCE = re.compile(
    r"\bbenchmark|\breference (?:implementation|solution|output|answer)|基准|参考(?:实现|答案)", re.I
)


class Reading(Struct):
    preview: Preview
    project: Project
    project_settings: ProjectSettings
    profile: Profile | None = None
    base: str | None = None
    copied: tuple[str, ...] = ()


def read_order(
    home: Home, git: Git, fields: dict[str, Any], *, plain_window: bool = False, is_review: bool = False
) -> Reading:
    """Everything that can be known before anything is made. It blocks."""
    project = find_project(git)
    git = git.at(project.root)
    try:
        settings, project_settings = load_settings(home), load_project_settings(git.folder)
        known = catalog.profiles(settings)
    except BadInput as error:
        return Reading(Preview(Order(), error.problems, [], []), project, ProjectSettings())
    installed = catalog.installed(known, git.environment, project.root)
    defaults = {"route": settings.default_route or next(iter(installed), "")}
    defaults |= {} if is_review else project_settings.defaults
    if str(fields.get("route", "")).strip().lower() == "auto":
        fields = fields | {"route": ""}
    order, problems = parse_order(fields, defaults, plain_window=plain_window)
    order = structs.replace(order, red_lines=tuple(within(project.root, line) for line in order.red_lines))
    reading = Reading(
        Preview(order, problems, [], installed), project, project_settings, known.get(order.route)
    )

    if not order.route:
        fix = f"Install Claude Code, Codex or Gemini CLI, add an [agents.NAME] profile to {home.config_file}, or try `switchboard demo`."
        problems.append(Problem("route", f"no agent is installed. {fix}"))
    elif reading.profile is None:
        problems.append(
            Problem(
                "route", f"no agent is called {one_line(order.route, 40)}. {suggestion(order.route, [*known])}"
            )
        )
    elif order.route not in installed:
        fix = f"Install it, or set its path in `command` under [agents.{order.route}] in {home.config_file}."
        problems.append(Problem("route", f"the program {reading.profile.command[0]} is not on PATH. {fix}"))
    elif plain_window and not reading.profile.interactive:
        problems.append(
            Problem(
                "route", f"{order.route} is one-shot, so it cannot be talked to. Choose an interactive agent."
            )
        )
    reading.preview.has_hooks = reading.profile is not None and reading.profile.has_hooks
    for rule in rules_of(order):
        found = map(pattern_problem, rule.items if rule.kind in ("protect", "only") else ())
        problems += [Problem("red_lines", problem) for problem in found if problem]
    usual_checks = parse_order({}, defaults)[0].checks
    if not plain_window and (dropped := [check for check in usual_checks if check not in order.checks]):
        reading.preview.warnings.append(
            Problem("acceptance", f"its checks replace the project's: {listed(dropped)}")
        )
    if _NAMES_A_REFERENCE.search(order.target) and not (order.reference or is_review):
        advice = "it names a benchmark or reference. Put that in `reference`, and say in `reference_use` whether the agent may tune to it."
        reading.preview.warnings.append(Problem("target", advice))
    try:
        _read_repository(git, reading)
    except BadInput as error:
        problems += error.problems
    return reading


def preview_order(home: Home, git: Git, fields: dict[str, Any]) -> Preview:
    """For the form. It blocks."""
    reading = read_order(home, git, fields)
    if not reading.preview.order.acceptance:
        reading.preview.test_command = find_test_command(
            Path(reading.project.root), git.environment.get("PATH")
        )
    return reading.preview


def _read_repository(git: Git, reading: Reading) -> None:
    project, preview, order = reading.project, reading.preview, reading.preview.order
    if project.in_git:
        reading.copied = worktree.files_to_copy(git, reading.project_settings.copy)
        preview.warnings += [
            Problem("red_lines", f"`{rule.line}` matches no file yet. Check its spelling.")
            for rule in map(read_rule, order.red_lines)
            if rule.kind == "protect" and not _matches_a_file(git, rule.items)
        ]
    if order.workspace == "in-place":
        reading.base = project.head
        return
    reading.base = resolve_base(git, project, order.base)
    if order.carry and reading.base != project.head:
        raise BadInput(
            Problem("carry", "your changes can be carried only onto the commit you are on. Clear base.")
        )
    if names := uncommitted_names(git, reading.copied):
        preview.uncommitted = len(names)
        if not order.carry:
            verb = "is" if len(names) == 1 else "are"
            preview.notes.append(
                f"Your {counted(len(names), 'uncommitted change')} ({listed(names, 3)}) {verb} not in the workspace. "
                "Set carry to bring such changes along."
            )


def _matches_a_file(git: Git, patterns: tuple[str, ...]) -> bool:
    if any(any(iglob(name.lstrip("/"), root_dir=git.folder, include_hidden=True)) for name in patterns):
        return True
    return bool(git.ask("ls-files", "--cached", "--ignored", *(f"--exclude={name}" for name in patterns)))


def _refuse_to_share_checkout(broker: Broker, order: Order, project: Project) -> None:
    """One order's changes would count as the other's work."""

    def edits_in_place(order: Order) -> bool:
        return order.workspace == "in-place" and order.expects_change and not order.is_plain_window

    if project.in_git and edits_in_place(order):
        for other in (job.record for job in broker.live_jobs):
            if other.project == project.root and edits_in_place(other.order):
                cause = f"{other.id} is changing this checkout, and the work of two could not be told apart."
                raise BadInput(Problem("workspace", f"{cause} Close {other.id} first, or use a worktree."))


async def dispatch(
    broker: Broker, request: Dispatch, environment: dict[str, str], *, reviews: str = ""
) -> Supervisor:
    git = Git(request.folder, environment)
    reading = await asyncio.to_thread(
        read_order, broker.home, git, request.fields, plain_window=request.plain_window, is_review=bool(reviews)
    )
    order, project = reading.preview.order, reading.project
    if reading.preview.problems or reading.profile is None:
        raise BadInput(*reading.preview.problems)
    if order.authority == "bypass" and not request.confirm_bypass:
        raise BadInput(UNCONFIRMED_BYPASS)
    _refuse_to_share_checkout(broker, order, project)
    git = git.at(project.root)
    workspace = Workspace(
        path=project.root,
        in_git=project.in_git,
        base=reading.base,
        base_name=order.base or project.branch,
        setup=reading.project_settings.setup,
        copied=reading.copied,
    )
    branches: list[str] = []
    if order.workspace == "worktree":
        branches = await asyncio.to_thread(worktree.our_branches, git)
        if order.carry:
            workspace.base = await asyncio.to_thread(checkout_commit, git, reading.base, reading.copied)
            workspace.base_name += CARRIED if workspace.base != reading.base else ""

    supervisor_id = broker.ledger.new_id()
    if order.workspace == "worktree":
        workspace.branch = worktree.branch_name(supervisor_id, order.target, branches)
        workspace.path = str(_unused_folder(broker.home, project, supervisor_id))
    record = Supervisor(
        id=supervisor_id,
        project=project.root,
        order=order,
        profile=reading.profile,
        workspace=workspace,
        token=secrets.token_hex(16),
        created_at=time.time(),
        planning=order.plan_first,
        messages=[] if order.is_plain_window else [Message(text=order.target, is_order=True, leads=False)],
        reviews=reviews,
    )
    earlier = await repair.others_in_chain(broker, record) if order.chain and order.expects_change else []
    job = broker.jobs[supervisor_id] = Job(broker, record, environment)
    broker.keeper.hold(supervisor_id, environment)
    job.log(Kind.DISPATCHED, f"to {order.route}: {record.title}", route=order.route)
    for note in () if reviews else (*reading.preview.notes, *map(str, reading.preview.warnings)):
        job.note(note)
    # Another order for the same artifact is a repair too.
    spent = max((other.repair_rounds for other in earlier), default=0)
    if earlier and spent < REPAIR_ROUNDS:
        repair.spend(job, spent, f"a new order in the chain {order.chain}")
    if earlier and spent >= REPAIR_ROUNDS:
        repair.exhaust(job, Result("BLOCKED", "it was not started"))
        closing.stop(job, "its chain has no repair round left", keep_attention=True)
    elif order.is_plain_window or starting.has_room(broker):
        starting.start(job)
    else:
        record.activity = f"max_parallel is {broker.settings.max_parallel}, and that many are at work"
        job.log(Kind.QUEUED, record.activity)
    if request.from_draft:
        await broker.ledger.store.keep_draft(project.root, {})
    return record


def _unused_folder(home: Home, project: Project, supervisor_id: str) -> Path:
    parent = home.workspaces / (re.sub(r"[^\w.-]+", "-", Path(project.root).name)[:40].strip(".") or "project")
    paths = (parent / (supervisor_id if attempt == 1 else f"{supervisor_id}-{attempt}") for attempt in count(1))
    return next(path for path in paths if not path.exists())
