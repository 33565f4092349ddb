"""Starts an agent: for the first time, for another one-shot turn, or to resume its conversation."""

from __future__ import annotations

import asyncio
import sys
import time
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from switchboard_tui import hook
from switchboard_tui.agents.adapter import Launch
from switchboard_tui.agents.catalog import adapter_for, find_program
from switchboard_tui.broker.preparing import prepare
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.lifecycle import FINAL, State
from switchboard_tui.core.prompt import follow_up_prompt, order_prompt
from switchboard_tui.core.supervisor import Conversation, Message
from switchboard_tui.workspace.git import Git

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker
    from switchboard_tui.broker.job import Job

_MAX_ARGUMENT_BYTES = 130_000
_AT_REST = FINAL | {State.QUEUED, State.IDLE, State.CLOSING}
# The agent runs in our emulator, whatever terminal the client was in.
_OUTER_TERMINAL = (
    "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "LC_TERMINAL",
    "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "VTE_VERSION", "WT_SESSION",
)  # fmt: skip


def has_room(broker: Broker) -> bool:
    records = [job.record for job in broker.jobs.values()]
    return (
        sum(r.state not in _AT_REST and not r.order.is_plain_window for r in records)
        < broker.settings.max_parallel
    )


def admit_queued(broker: Broker) -> None:
    for job in broker.jobs.values():
        if job.record.state == State.QUEUED:
            if not has_room(broker):
                return
            start(job)


def start(job: Job) -> None:
    async def run() -> None:
        await prepare(job)
        await _launch(job)

    job.move(State.PREPARING)
    job.begin(run)


def why_no_resume(job: Job) -> str | None:
    conversation = job.record.conversation
    return job.adapter.why_no_resume(conversation, job.environment) if conversation else "it never began one"


def reopen(job: Job) -> None:
    record = job.record
    record.ending = record.ended_at = record.attention = record.exit_code = None
    record.dismissed, job.was_reopened = False, True
    if why_no_resume(job):
        for message in record.messages:
            if message.is_order:
                message.status = "queued"
    job.broker.keeper.hold(record.id, job.environment)
    start(job)


def run_again(job: Job) -> None:
    """A one-shot agent takes each message as a new run. Any other is resumed in a new process."""

    async def run() -> None:
        await job.end_processes()
        job.record.turn = "none"
        job.move(State.IDLE)
        await prepare(job)
        await _launch(job)

    job.begin(run)


async def _launch(job: Job) -> None:
    record, profile = job.record, job.record.profile
    job.adapter = adapter_for(profile)
    no_resume = why_no_resume(job)
    conversation = (
        record.conversation if record.conversation and not no_resume else Conversation(str(uuid.uuid4()))
    )
    message = job.courier.next_message
    if message and message.is_order:
        message.text = order_prompt(record)
    elif message and no_resume and record.started_at:
        message.text = follow_up_prompt(record, message.text)

    argv, environment, takes_prompt = await asyncio.to_thread(
        _command, job, conversation, message, resume=not no_resume
    )
    await job.sentry.look()  # what has changed up to here is not the agent's doing
    carried = message if takes_prompt or not profile.interactive else None
    if carried:
        job.courier.hand_over(carried)
        record.turn, record.turn_began_at = "asked", time.time()
    record.conversation, record.guarded = conversation, False
    job.exit_file.unlink(missing_ok=True)
    if record.started_at and profile.interactive:  # or the last window's error or dialog would be read as new
        job.screen.turn_page()
    job.move(State.STARTING)
    await job.broker.ledger.flush()
    held = await job.broker.keeper.spawn(
        record.id,
        job.screen.journal.path,
        argv=argv,
        cwd=record.workspace.path,
        env=environment,
        size=job.screen.emulator.size,
        exit_file=str(job.exit_file),
    )
    job.open_window(held)

    if not no_resume:
        job.log(Kind.RESUMED, f"conversation {conversation.id}", pid=record.pid)
    else:
        anew = f", in a new conversation because {no_resume}" if record.started_at else ""
        if record.started_at and profile.interactive:
            record.fallbacks.append(f"a new conversation, because {no_resume}")
        job.log(Kind.STARTED, f"{record.order.route} is running{anew}", pid=record.pid)
    record.started_at = time.time()
    if carried and not takes_prompt:
        record.messages.remove(carried)
        job.note(
            "The profile's command has no {prompt} or {prompt_file}, so the order is only in $SWITCHBOARD_PROMPT_FILE."
        )
    elif carried and record.profile.has_hooks:
        job.courier.expect_confirmation(carried)
    elif carried:
        job.courier.delivered(carried, "it was passed on the command line")
    job.tracker.window_opened()
    job.baseline.start()


def _command(
    job: Job, conversation: Conversation, message: Message | None, *, resume: bool
) -> tuple[list[str], dict[str, str], bool]:
    record = job.record
    job.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    prompt_file = job.folder / "prompt.md"
    prompt = message.text if message else None
    prompt_file.write_text(prompt or "", "utf-8")
    if prompt and len(prompt.encode()) > _MAX_ARGUMENT_BYTES:
        raise Refused(
            "The order and the message together are too long to pass. Put the long text in a file and name it."
        )
    program = _program(job, record.profile.command[0])
    git, is_in_git = (
        Git(record.workspace.path, job.environment),
        record.workspace.in_git and record.profile.has_hooks,
    )
    folders = (
        git.run("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir") if is_in_git else ""
    )
    command = job.adapter.command(
        Launch(
            order=record.order,
            folder=job.folder,
            workspace=record.workspace.path,
            prompt=prompt,
            prompt_file=prompt_file,
            conversation=conversation,
            resume=resume,
            hook=[
                sys.executable,
                "-I",
                "-S",
                str(Path(hook.__file__)),
                str(job.broker.home.broker_socket),
                record.token,
            ],
            program=program,
            project=record.project,
            git_folders=folders.splitlines(),
            environment=job.environment,
        )
    )
    environment = {name: value for name, value in job.marked_environment.items() if name not in _OUTER_TERMINAL}
    environment |= {
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "SWITCHBOARD_PROMPT_FILE": str(prompt_file),
    }
    return (
        [_program(job, command.argv[0]), *command.argv[1:]],
        environment | record.profile.environment | command.environment,
        command.takes_prompt,
    )


def _program(job: Job, name: str) -> str:
    if (program := find_program(name, job.environment, job.record.project)) is None:
        raise Refused(f"The program {name} is not on PATH. Install it, then resume.")
    return program
