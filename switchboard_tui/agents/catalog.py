"""Which agents there are, and whether they are installed."""

from __future__ import annotations

import os
import shutil
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from switchboard_tui.agents.adapter import Adapter
from switchboard_tui.agents.claude import Claude
from switchboard_tui.agents.codex import Codex
from switchboard_tui.agents.gemini import Gemini
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.profile import Profile, read_profile
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.text import from_home

_ADAPTERS: dict[str, type[Adapter]] = {"": Adapter, "claude": Claude, "codex": Codex, "gemini": Gemini}

# Set by an agent for its own children, or able to silence our hooks. A new agent must inherit none of them.
_SESSION_VARIABLES = frozenset(
    {"AI_AGENT", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "SWITCHBOARD_CHECK", "SWITCHBOARD_TOKEN"}
    | {
        f"CLAUDE_CODE_{name}"
        for name in (
            "CHILD_SESSION", "CHILD_NOTES_DIR", "ENTRYPOINT", "EXECPATH", "SESSION_ID", "SESSION_ATTENDED",
            "MESSAGING_SOCKET", "MESSAGING_TOKEN", "SAFE_MODE", "SIMPLE",
        )
    }
)  # fmt: skip


@cache
def _built_in() -> dict[str, dict[str, Any]]:
    files = sorted(Path(__file__).with_name("profiles").glob("*.toml"))
    files.sort(key=lambda file: file.stem not in _ADAPTERS)  # the first one installed is the default route
    return {file.stem: read_profile(file.stem, tomllib.loads(file.read_text("utf-8")))[0] for file in files}


def profiles(settings: Settings) -> dict[str, Profile]:
    found = {}
    for name in _built_in() | settings.agents:
        own = settings.agents.get(name, {})
        if own.get("adapter", "") not in _ADAPTERS:
            known = ", ".join(filter(None, _ADAPTERS))
            raise BadInput(
                Problem(
                    f"config.toml: agents.{name}.adapter",
                    tr("no such adapter. Use one of: {known}.", known=known),
                )
            )
        # A command with its own placeholders is a whole new profile, even under a built-in name.
        is_own_program = any("{prompt" in argument for argument in own.get("command", ()))
        usual = {} if is_own_program else dict(_built_in().get(own.get("adapter", name), {}))
        for form in ("resume_command", "fork_command", "one_shot_command") if own.get("command") else ():
            if form in usual:  # the program may be somewhere else
                usual[form] = [own["command"][0], *usual[form][1:]]
        found[name] = Profile(**usual | own)
        if not found[name].command:
            fix = tr('it is missing. Give a list such as ["my-agent", "--task", "{prompt}"].')
            raise BadInput(Problem(f"config.toml: agents.{name}.command", fix))
    return found


def adapter_for(profile: Profile) -> Adapter:
    return _ADAPTERS[profile.adapter](profile)


def find_program(program: str, environment: Mapping[str, str], project: str) -> str | None:
    program = from_home(program, environment)
    if "/" in program:
        program = os.path.join(project, program)
    found = shutil.which(program, path=environment.get("PATH", os.defpath))
    return found and os.path.abspath(found)


def installed(known: Mapping[str, Profile], environment: Mapping[str, str], project: str) -> list[str]:
    return [name for name, profile in known.items() if find_program(profile.command[0], environment, project)]


def without_session_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _SESSION_VARIABLES}
