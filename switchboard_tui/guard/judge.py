"""Judges a tool call before it runs. It reads the disk and may ask git, so it blocks."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import command_words
from switchboard_tui.core.tool_call import ToolCall
from switchboard_tui.guard import git_calls
from switchboard_tui.guard.paths import Ignored, PathRules
from switchboard_tui.guard.policy import Policy, Ruling
from switchboard_tui.guard.shell import Reading, Run, Unreadable
from switchboard_tui.guard.words import UNKNOWN, is_within, program_name
from switchboard_tui.guard.writes import Write, patched_paths

_MOST_WALKED = 100_000
_DEVICES = re.compile(r"/dev/(null|zero|tty|std(in|out|err)|fd/\d+)|/proc/self/fd/\d+")
# Beside an allowed command, these need no approval of their own.
_HARMLESS = ("echo", "printf", "true", "false", "pwd", "head", "tail", "wc", "set", "exit", "sleep", "test")
_WITH_SUBCOMMANDS = re.compile(
    r"git|gh|npm|pnpm|yarn|bun|cargo|go|pip|uv|poetry|docker|kubectl|make|brew|mvn|gradle"
)
_STEERING_VARIABLES = re.compile(r"PATH|LD_.*|DYLD_.*|BASH_ENV|NODE_OPTIONS|GIT_(?!AUTHOR|COMMITTER).*")


class Judge:
    def __init__(
        self,
        policy: Policy,
        paths: PathRules,
        ignored: Ignored,
        environment: Mapping[str, str],
        own_folders: Sequence[str] = (),
    ) -> None:
        self._policy = policy
        self._paths = paths
        self._ignored = ignored
        self._environment = environment
        self._own_folders = own_folders  # where the agent keeps its plans and notes

    def rule_on(self, call: ToolCall) -> Ruling | None:
        """A denial outranks a question, wherever it stands in the command."""
        folder = os.path.join(self._policy.workspace, call.folder)
        named = [*call.paths, *patched_paths(call.patch)]
        writes = [Write(os.path.join(folder, re.sub("^~(?=/)", self._home, path))) for path in named]
        rulings: list[Ruling | None] = []
        if call.command:
            try:
                reading = self._read(call)
            except Unreadable as error:
                line = tr(
                    "A command must be readable to be checked, and {error}. Write it more simply", error=error
                )
                return Ruling("deny", line, call.command)
            for run in reading.runs:
                rulings.append(self._policy.judge(run.argv, run.folder))
                writes += self._restored(run)
            writes += reading.writes
        rulings += self._rule_on_writes(writes)
        found = [ruling for ruling in rulings if ruling]
        return next((ruling for ruling in found if ruling.action == "deny"), found[0] if found else None)

    def is_allowed(self, call: ToolCall, allowed: Sequence[str]) -> bool:
        """Whether every part of the call is on the list of what runs without asking."""
        if not call.command:
            return f"tool:{call.tool}" in allowed
        if call.command.strip() in allowed:
            return True
        try:
            reading = self._read(call)
        except Unreadable:
            return False
        if any(map(_STEERING_VARIABLES.fullmatch, reading.assigned)):
            return False
        prefixes = [command_words(command) for command in allowed]
        needed = [run.argv for run in self._needing_approval(reading)]
        return bool(needed) and all(any(argv[: len(words)] == words for words in prefixes) for argv in needed)

    def grants_for(self, call: ToolCall, *, exact: bool) -> tuple[str, ...]:
        """What "always" would put on that list: `npm install`, but never all of `python` or `rm`."""
        if not call.command:
            return (f"tool:{call.tool}",)
        try:
            runs = [] if exact else self._needing_approval(self._read(call))
        except Unreadable:
            runs = []
        grants = []
        for argv, _, _ in runs:
            length = 3 if argv[1:2] in (["run"], ["exec"]) else 2
            is_short = _WITH_SUBCOMMANDS.fullmatch(argv[0]) and all(
                word[:1].isalpha() for word in argv[1:length]
            )
            grants.append(argv[:length] if is_short else argv)
        if not grants or any(
            len(words) == 1 or UNKNOWN in "".join(words) or words[-1] == "-" for words in grants
        ):
            return (call.command.strip(),)
        return tuple(dict.fromkeys(map(shlex.join, grants)))

    @property
    def _home(self) -> str:
        return self._environment.get("HOME", "/")

    def _read(self, call: ToolCall) -> Reading:
        return Reading(call.command, os.path.join(self._policy.workspace, call.folder), self._environment)

    def _needing_approval(self, reading: Reading) -> list[Run]:
        return [
            run
            for run in reading.runs
            if not (run.argv[0] in _HARMLESS or run.argv == ["cat"])
            and not (run.is_wrapper and run.argv[0] in ("sh", "bash", "env", "time", "timeout"))
        ]

    def _restored(self, run: Run) -> list[Write]:
        """Taking a file from another commit is a write. Putting back the present one is none."""
        if program_name(run.argv[0]) != "git" or not self._paths:
            return []
        call = git_calls.read_git(run.argv, run.folder)
        paths = git_calls.restored_paths(call, self._policy.ask_git)
        options, operands = call.parts
        origin = (
            options.get("--source") or options.get("-s") or (operands[0] if operands[len(paths) :] else "HEAD")
        )
        return [] if origin == "HEAD" else [Write(os.path.join(call.folder, path), "entry") for path in paths]

    def _rule_on_writes(self, writes: list[Write]) -> Iterator[Ruling]:
        policy = self._policy
        files: list[str] = []
        folders: list[str] = []
        for path, reach in dict.fromkeys(writes):
            if _DEVICES.fullmatch(path := path.rstrip("/") or "/"):
                continue
            parent, name = os.path.split(path)
            itself = os.path.normpath(os.path.join(os.path.realpath(parent), name))
            real = itself if reach == "entry" else os.path.realpath(path)
            inner = os.path.relpath(real, policy.workspace)
            if not is_within(real, policy.workspace):
                is_free = policy.is_scratch(real) or any(is_within(real, own) for own in self._own_folders)
                if "outside" in policy.defaults and not is_free and not path.startswith(UNKNOWN):
                    yield Ruling("deny", policy.defaults["outside"], f"write {real}")
            elif is_within(inner, ".git"):
                if "shared-git" in policy.defaults:
                    yield Ruling("deny", policy.defaults["shared-git"], f"write {inner}")
            elif UNKNOWN in inner:  # only the folder is known
                folders.append(os.path.dirname(inner.partition(UNKNOWN)[0]))
            elif reach == "folder":
                folders += [] if os.path.isdir(real) else [inner]
            elif os.path.isdir(real) and not os.path.islink(real):
                files += _files_under(real, policy.workspace) if reach == "entry" and self._paths else []
            else:
                files.append(inner)
        covered = self._paths.covered(files, self._ignored)
        covered |= self._paths.covered(filter(None, folders), self._ignored, are_folders=True)
        yield from (Ruling("deny", line, f"write {path}") for path, line in covered.items())


def _files_under(folder: str, workspace: str) -> list[str]:
    skipped = len(workspace.rstrip("/")) + 1
    paths = (os.path.join(parent, name)[skipped:] for parent, _, names in os.walk(folder) for name in names)
    return [path for path in islice(paths, _MOST_WALKED) if not is_within(path, ".git")]
