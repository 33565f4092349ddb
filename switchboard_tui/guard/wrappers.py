"""Sees through the programs that only run another program."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence

from switchboard_tui.guard.words import program_name, split_options

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")

# For each: its options that take a value, and how many operands come before the command.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "busybox", "chronic", "nohup", "noglob", "setsid", "unbuffer", "corepack"), ("", 0)),
    "caffeinate": ("-t -w", 0),
    "command": ("", 0),
    "doas": ("-u", 0),
    "env": ("-u --unset -C --chdir -S --split-string", 0),
    "exec": ("-a", 0),
    "flock": ("-w --timeout -E", 1),
    "ionice": ("-c -n", 0),
    "nice": ("-n --adjustment", 0),
    "stdbuf": ("-i -o -e", 0),
    "sudo": ("-u --user -g --group -p -D --chdir", 0),
    "time": ("-f --format -o --output", 0),
    "timeout": ("-s --signal -k --kill-after", 1),
    "gtimeout": ("-s --signal -k --kill-after", 1),
    "xvfb-run": ("-n -s", 0),
    **dict.fromkeys(("npx", "bunx", "uvx"), ("-p --package --from --with", 0)),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bundle exec"), ("-p --package", 0)),
    **dict.fromkeys(("uv run", "poetry run", "pipenv run", "pdm run", "pipx run"), ("--with -p --python --project --extra --group", 0)),
    "conda run": ("-n --name -p --prefix", 0),
}  # fmt: skip
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def unwrap(argv: Sequence[str], folder: str) -> tuple[list[str], str] | None:
    """The command that `argv` runs in turn, and where."""
    name = program_name(argv[0])
    if name == "python":
        place = next(
            (place for place, word in enumerate(argv[1:], 1) if not re.fullmatch("-[BEIOSsu]+", word)), 0
        )
        return ([*argv[place + 1 :]], folder) if argv[place] == "-m" and argv[place + 1 :] else None
    if name == "uv" and argv[1:2] == ["pip"]:
        return [*argv[1:]], folder
    skipped = 2 if (pair := " ".join([name, *argv[1:2]])) in _WRAPPERS and pair != name else 1
    if (known := _WRAPPERS.get(pair if skipped == 2 else name)) is None:
        return None
    options, operands = split_options(argv[skipped:], known[0].split(), stop=True)
    if name == "command" and options.keys() & {"-v", "-V"}:
        return None
    inner = operands[known[1] :]
    if name == "env":
        inner = shlex.split(options.get("-S") or options.get("--split-string") or "") + inner
    if name == "flock" and inner[:1] == ["-c"]:
        inner = ["sh", *inner]
    while inner and (_ASSIGNMENT.match(inner[0]) or inner[0] == "-"):
        inner = inner[1:]
    elsewhere = options.get("--chdir") or (options.get("-C") if name == "env" else None)
    return (inner, os.path.join(folder, elsewhere) if elsewhere else folder) if inner else None
