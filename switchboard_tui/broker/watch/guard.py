"""Holds one supervisor's red lines before a command runs: at the agent's hook, and in the shims."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import PLANNING_LINE, READ_ONLY_LINE, command_words, worded
from switchboard_tui.core.text import one_line
from switchboard_tui.core.tool_call import ToolCall
from switchboard_tui.guard import shims
from switchboard_tui.guard.judge import Judge
from switchboard_tui.guard.paths import PathRules
from switchboard_tui.guard.policy import Policy, Ruling
from switchboard_tui.workspace.git import Git

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


class Guard:
    def __init__(self, job: Job) -> None:
        self._job = job

    @cached_property
    def paths(self) -> PathRules:
        return PathRules(self._job.record.rules)

    def install(self) -> None:
        """Takes up the rules as they are now. It blocks."""
        job = self._job
        for name in ("paths", "_policy", "_judge"):
            self.__dict__.pop(name, None)
        self.install_in(job.folder, job.record.workspace.path)

    def install_in(self, folder: Path, checkout: str | Path) -> None:
        """Writes shims that take this checkout for the workspace. It blocks."""
        job = self._job
        policy = self._policy._replace(workspace=os.path.realpath(checkout))
        asks, socket = not job.record.profile.has_hooks, str(job.broker.home.broker_socket)
        shims.install(folder, policy, job.environment, asks=asks, socket=socket, token=job.record.token)

    async def rule_on(self, call: ToolCall) -> Ruling | None:
        if not (call.command or call.paths or call.patch):
            return None
        return await asyncio.to_thread(lambda: self._judge.rule_on(call))

    def old_workspace_in(self, call: ToolCall) -> str | None:
        """A member that goes on in its conversation remembers paths into its last workspace. Even reading misleads."""
        record = self._job.record
        for old in record.assignment.memory.old_workspaces:
            if (
                re.search(re.escape(old) + r"(?![\w-])", f"{call.folder}\n{call.detail}")
                and old not in record.order.target
            ):
                self.log_denial(
                    Ruling("deny", tr("Leave the workspaces of earlier orders alone"), call.summary)
                )
                return tr(
                    "{old} was the workspace of an earlier order. Use the same path within {path}.",
                    old=old,
                    path=record.workspace.path,
                )
        return None

    async def is_allowed(self, call: ToolCall) -> bool:
        record = self._job.record
        allowed = [*record.order.allow, *record.order.checks, *record.grants]
        allowed += await self._job.broker.ledger.store.grants(record.project)
        return bool(allowed) and await asyncio.to_thread(lambda: self._judge.is_allowed(call, allowed))

    async def grants_for(self, call: ToolCall, *, exact: bool) -> tuple[str, ...]:
        return await asyncio.to_thread(lambda: self._judge.grants_for(call, exact=exact))

    def log_denial(self, ruling: Ruling) -> None:
        summary = f"{one_line(ruling.subject, 300)} ({worded(ruling.line)})"
        self._job.log(Kind.RED_LINE_DENIED, summary, line=ruling.line, subject=ruling.subject[:2000])

    @cached_property
    def _policy(self) -> Policy:
        job, record, environment = self._job, self._job.record, self._job.environment
        rules, workspace = record.rules, record.workspace
        home = job.broker.home
        kept = [record.project, workspace.path, str(home.state), str(home.config), environment.get("HOME")]
        return Policy(
            workspace=os.path.realpath(workspace.path),
            branch=workspace.branch or workspace.base_name,
            in_place=workspace.branch is None,
            git=shutil.which("git", path=environment.get("PATH")) or "git",
            never=[
                (rule.line, command_words(item))
                for rule in rules
                if rule.kind == "never"
                for item in rule.items
            ],
            defaults={rule.items[0]: rule.line for rule in rules if rule.kind == "default"},
            frozen=next((rule.line for rule in rules if rule.line in (READ_ONLY_LINE, PLANNING_LINE)), ""),
            temporary=[
                os.path.realpath(folder) for folder in (*_TEMPORARY, environment.get("TMPDIR")) if folder
            ],
            kept=[os.path.realpath(folder) for folder in kept if folder],
        )

    @cached_property
    def _judge(self) -> Judge:
        job = self._job
        git = Git(job.record.workspace.path, job.environment)
        own = [os.path.realpath(folder) for folder in job.adapter.own_folders(job.environment, job.folder)]
        return Judge(self._policy, self.paths, git.ignored, job.marked_environment, own)
