"""Makes an order's workspace ready to run."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from switchboard_tui.broker.commands import run_command
from switchboard_tui.broker.dispatch import attachments, succession
from switchboard_tui.broker.ports import free_port
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed, one_line, with_plain_spaces
from switchboard_tui.workspace import worktree
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.merging import CARRIED
from switchboard_tui.workspace.python_paths import import_roots
from switchboard_tui.workspace.saving import checkout_commit
from switchboard_tui.workspace.snapshot import differences, settle_index, snapshot, with_files
from switchboard_tui.workspace.stacking import Layer, stack

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

_INSTALLED_NAMES = 1000
_MADE_AGAIN = phrase(
    "The workspace was deleted, and is made again from its branch. What was not committed is gone."
)


async def prepare(job: Job) -> None:
    record, workspace = job.record, job.record.workspace
    workspace.port = free_port(job.broker, record)
    if not Path(workspace.path).is_dir():
        if not workspace.branch:
            raise Refused(
                tr(
                    "The folder {path} is gone. Dispatch the order again from where the project is now.",
                    path=workspace.path,
                )
            )
        if workspace.ready and record.saved and record.saved.error:
            job.note(tr(_MADE_AGAIN))
            if (message := job.courier.next_message) and not message.is_order:
                message.text = f"{tr(_MADE_AGAIN)} {message.text}"
        workspace.made = workspace.ready = False
    await asyncio.to_thread(job.guard.install)
    if not workspace.branch:
        await succession.take_checkout(job)
    if workspace.ready:
        return
    record.watch.counting = False
    job.show_activity(tr("making the workspace"))
    layers = await succession.gather(job) if record.assignment.stands_on is None and not workspace.start else []
    left_out = await job.in_workspace(partial(_make, record, layers, job.marked_environment | job.environment))
    if left_out:
        job.note(
            tr(
                "It starts without the work of {left_out}, which conflicts with its base.",
                left_out=listed(left_out),
            )
        )
    job.save()
    if workspace.branch and workspace.setup:
        await _set_up(job)
    if workspace.in_git and (base := workspace.base):
        workspace.import_roots = await job.in_workspace(
            lambda git: import_roots(git, Path(record.project), base)
        )
    workspace.ready, workspace.ready_at = True, time.time()
    if workspace.branch:
        loop, git = asyncio.get_running_loop(), Git(workspace.path, job.environment)
        loop.call_later(1, loop.run_in_executor, None, _settle, git)  # file times count in whole seconds
    place = (
        tr(
            "{branch} from {base_name}",
            branch=workspace.branch,
            base_name=workspace.base_name.replace(CARRIED, tr(CARRIED)),
        )
        if workspace.branch
        else tr("in place")
    )
    place += (
        tr(", on top of {stacked}", stacked=listed([*stacked]))
        if (stacked := record.assignment.stands_on)
        else ""
    )
    job.log(
        Kind.WORKSPACE_READY,
        tr("{place}, port {port}", place=place, port=workspace.port),
        path=workspace.path,
        port=workspace.port,
    )


def _settle(git: Git) -> None:
    with suppress(Refused, OSError):  # it only saves time
        settle_index(git)


def _make(record: Supervisor, layers: list[Layer], environment: dict[str, str], _: Git) -> list[str]:
    """Returns the layers that were left out."""
    workspace, project = record.workspace, Git(record.project, environment)
    path = Path(workspace.path)
    if not workspace.branch:
        head = project.commit_of("HEAD") if workspace.in_git else None  # which may have moved while it waited
        if head and record.is_direct:  # the person may have begun already
            workspace.base = workspace.base or head
        elif workspace.in_git:  # so that the person's own changes are not taken for the agent's
            workspace.base = checkout_commit(project, head, workspace.copied)
        return []
    assert workspace.base
    if not workspace.made:
        if path.exists():  # half made by a broker that died
            worktree.discard_worktree(project, path, None, workspace.base)
        worktree.add_worktree(project, path, workspace.branch, workspace.start or workspace.base)
        workspace.made = True
    left_out: list[str] = []
    if layers:
        workspace.base, stacked, left_out = stack(project.at(path), record, layers)
        record.assignment.stands_on = tuple(stacked)
    record.assignment.stands_on = record.assignment.stands_on or ()
    worktree.add_submodules(project, project.at(path))
    attachments.put_in_workspace(record)
    worktree.copy_files(project.folder, path, workspace.copied)
    return left_out


async def _set_up(job: Job) -> None:
    workspace, limit = job.record.workspace, job.broker.settings.setup_timeout
    job.show_activity(tr("setup: {setup}", setup=one_line(workspace.setup)), limit)
    job.screen.print(f"$ {one_line(workspace.setup, 2000)}\n".encode())
    run = await run_command(
        with_plain_spaces(workspace.setup),
        job.place,
        limit,
        on_output=job.screen.print,
        may_leave_processes=True,
    )
    if not run.passed:
        raise Refused(
            tr(
                "Set-up failed, so the agent was not started. {summary}. Fix `setup` in .switchboard.toml, then resume.",
                summary=run.summary,
            )
        )

    def set_byproducts_aside(git: Git) -> None:
        workspace.installed = tuple(map(printable, git.ignored_entries()[:_INSTALLED_NAMES]))
        changes = differences(git, "HEAD", snapshot(git, workspace.copied))
        workspace.byproducts = with_files(
            git, workspace.byproducts, [file for file in changes if file.status == "A"]
        )

    await job.in_workspace(set_byproducts_aside)
