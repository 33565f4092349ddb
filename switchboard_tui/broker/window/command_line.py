"""The command line that starts an agent. A dry run builds the very same one."""

from __future__ import annotations

import sys
import uuid
from pathlib import Path

from switchboard_tui import hook
from switchboard_tui.agents.adapter import Adapter, Command, Launch
from switchboard_tui.agents.catalog import adapter_for, find_program
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.home import Home
from switchboard_tui.workspace.git import Git

_MAX_ARGUMENT_BYTES = 130_000


def profile_for_request(record: Supervisor, environment: dict[str, str]) -> Profile:
    """Headless, where the agent has such a form. It blocks."""
    adapter = adapter_for(record.profile)
    return (record.assignment.is_request and adapter.headless(record.project, environment)) or record.profile


def build(
    home: Home,
    record: Supervisor,
    adapter: Adapter,
    environment: dict[str, str],
    prompt: str | None,
    conversation: Conversation,
    *,
    resume: bool,
    is_dry: bool = False,
) -> Command:
    """It blocks."""
    folder, git_folders = home.supervisor_folder(record.id), ""
    if prompt and len(prompt.encode()) > _MAX_ARGUMENT_BYTES:
        raise Refused(
            tr(
                "The order and the message together are too long to pass. Put the long text in a file and name it."
            )
        )
    if not is_dry:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "prompt.md").write_text(prompt or "", "utf-8")
    if record.workspace.in_git and record.profile.has_hooks and record.order.allow:
        git = Git(record.project if is_dry else record.workspace.path, environment)
        git_folders = git.run("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir")
    command = adapter.command(
        Launch(
            order=record.order,
            folder=folder,
            workspace=record.workspace.path,
            prompt=prompt,
            prompt_file=folder / "prompt.md",
            conversation=conversation,
            resume=resume,
            fork_of=None if resume or record.started_at else record.assignment.memory.source,
            may_search=record.order.mode == "consult" and record.assignment.executor == "request",
            is_dry=is_dry,
            hook=[sys.executable, "-I", "-S", str(Path(hook.__file__)), str(home.broker_socket), record.token],
            program=_program(record.profile.command[0], record, environment),
            project=record.project,
            git_folders=git_folders.splitlines(),
            environment=environment,
        )
    )
    command.argv[0] = _program(command.argv[0], record, environment)
    return command


def rehearse(home: Home, record: Supervisor, prompt: str, environment: dict[str, str]) -> list[str]:
    record.profile = profile_for_request(record, environment)
    adapter, conversation = adapter_for(record.profile), Conversation(str(uuid.uuid4()))
    return build(home, record, adapter, environment, prompt, conversation, resume=False, is_dry=True).argv


def _program(name: str, record: Supervisor, environment: dict[str, str]) -> str:
    if (program := find_program(name, environment, record.project)) is None:
        raise Refused(tr("The program {name} is not on PATH. Install it, then resume.", name=name))
    return program
