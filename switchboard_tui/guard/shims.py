"""Writes a supervisor's shims."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import REFUSAL
from switchboard_tui.guard import git_calls
from switchboard_tui.guard.policy import DESTRUCTIVE, Policy
from switchboard_tui.guard.words import program_name

_OTHER_NAMES = {"python": ("python", "python3"), "pip": ("pip", "pip3", "python", "python3", "uv")}


def install(
    folder: Path, policy: Policy, environment: Mapping[str, str], *, asks: bool, socket: str, token: str
) -> None:
    shims = folder / "shims"
    shims.mkdir(mode=0o700, parents=True, exist_ok=True)
    given = {"policy": policy, "asks": asks, "socket": socket, "token": token, "refusal": tr(REFUSAL)}
    _replace(folder / "shims.json", json.dumps(given))

    forbidden = {words[0] for _, words in policy.never if "/" not in words[0]}
    names = {"git", "gh", *forbidden, *(words[0] for words in DESTRUCTIVE if asks)}
    names |= {other for name in forbidden for other in _OTHER_NAMES.get(program_name(name), ())}
    python = [sys.executable, "-I", "-S", str(Path(__file__).with_name("shim.py")), str(shims)]
    for name in names:
        if real := shutil.which(
            name, path=environment.get("PATH")
        ):  # or `command -v` would find what is not there
            lines = ["#!/bin/sh", f'exec {shlex.join([*python, name])} "$@"\n']
            if name == "git":  # agents run these all the time, so they go straight through
                reads = [
                    verb
                    for verb in sorted(git_calls.READING)
                    if not policy.judge(["git", verb], policy.workspace)
                ]
                reads = [verb for verb in reads if not any(verb in words for _, words in policy.never)]
                lines[1:1] = (
                    [f'case $1 in {"|".join(reads)}) exec {shlex.quote(real)} "$@";; esac'] if reads else []
                )
            _replace(shims / name, "\n".join(lines))

    # A login shell's profile may set PATH anew. Bash reads this file after it.
    quoted = shlex.quote(str(shims))
    theirs = f". {shlex.quote(environment['BASH_ENV'])}\n" if environment.get("BASH_ENV") else ""
    _replace(folder / "bash-env", f"{theirs}case $PATH in {quoted}:*) ;; *) PATH={quoted}:$PATH;; esac\n")


def variables(folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    path = os.pathsep.join([str(folder / "shims"), environment.get("PATH", os.defpath)])
    return {"PATH": path, "BASH_ENV": str(folder / "bash-env")}


def _replace(path: Path, text: str) -> None:
    """In one step, since an agent may be running the old file."""
    fresh = path.with_name(f".{path.name}.new")
    fresh.write_bytes(os.fsencode(text))
    fresh.chmod(0o700)
    fresh.replace(path)
