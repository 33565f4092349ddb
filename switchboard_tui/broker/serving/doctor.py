"""Looks at everything that an order depends on. It blocks."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from switchboard_tui.agents.catalog import find_program, profiles
from switchboard_tui.config import load_project_settings, load_settings
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.settings import Settings
from switchboard_tui.home import Home
from switchboard_tui.protocol.messages import Finding, Peer
from switchboard_tui.relay.products import PRODUCTS
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.project import find_project, resolve_base

_OLDEST_GIT = (2, 36)


def diagnose(home: Home, git: Git) -> list[Finding]:
    findings = []
    settings = Settings()
    try:
        profiles(loaded := load_settings(home))
        settings = loaded
        absent = "" if home.config_file.exists() else " does not exist, so the defaults hold"
        findings.append(Finding("config", "ok", f"{home.config_file}{absent}"))
    except Refused as error:
        findings.append(Finding("config", "error", str(error)))
    return [*findings, *_repository(git), *_agents(settings, git), *_readers()]


def _repository(git: Git) -> Iterator[Finding]:
    try:
        version = git.run("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
            yield Finding("git", "error", f"{version} is too old. Install 2.36 or later.")
        else:
            yield Finding("git", "ok", version)
        project = find_project(git)
        load_project_settings(git.at(project.root).folder)
    except Refused as error:
        yield Finding("project", "error", str(error))
        return
    try:
        resolve_base(git, project, "")
        yield Finding("project", "ok", f"{project.root} on {project.branch}")
    except Refused as error:
        yield Finding("project", "warning", error.problems[0].message)


def peers(settings: Settings, git: Git) -> list[Peer]:
    def describe(name: str, profile: Profile) -> Peer:
        program = find_program(profile.command[0], git.environment, str(git.folder))
        # An unknown program could take --version for a task.
        version = _version(program, git.using(**profile.environment)) if program and profile.tested else None
        return Peer(
            name, profile.title or name, program, version, profile.tested, profile.verified, profile.has_hooks
        )

    known = profiles(settings)
    with ThreadPoolExecutor() as pool:
        return list(pool.map(describe, known, known.values()))


def _agents(settings: Settings, git: Git) -> Iterator[Finding]:
    known = {peer.name: peer for peer in peers(settings, git)}
    for name, peer in known.items():
        if peer.path is None:
            is_needed = name == settings.default_route
            yield Finding(
                name, "error" if is_needed else "warning" if name in settings.agents else "absent", peer.summary
            )
        else:
            yield Finding(name, "warning" if peer.tested and not peer.is_tested else "ok", peer.summary)
    if settings.default_route not in ("", "auto", *known):
        yield Finding(
            "default_route",
            "error",
            f"no agent is called {settings.default_route}. Use one of: {', '.join(known)}.",
        )
    if not any(peer.path for peer in known.values()):
        yield Finding("agents", "warning", "none is installed. `switchboard demo` needs none.")


def _readers() -> Iterator[Finding]:
    """It opens no conversation."""
    tried, untried = (
        [one.title for one in PRODUCTS.values() if one.is_verified == wanted] for wanted in (True, False)
    )
    yield Finding(
        "readers",
        "ok",
        f"Tested on transcripts that the product wrote: {', '.join(tried)}. Resting on documentation alone: {', '.join(untried)}.",
    )


def _version(program: str, git: Git) -> str | None:
    try:
        done = subprocess.run(
            [program, "--version"], capture_output=True, env=git.environment, timeout=20, input=b""
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    number = re.search(r"\d+\.\d+[\w.-]*", done.stdout.decode(errors="replace"))
    return number[0] if number else None
