"""Judges one command by its words. The hook and the shims both come here, so they agree."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple

from switchboard_tui.guard import git_calls
from switchboard_tui.guard.git_calls import GitCall, read_git
from switchboard_tui.guard.words import UNKNOWN, is_within, matches, program_name, split_options

DESTRUCTIVE = [
    command.split()
    for command in (
        "sudo", "doas", "pkill", "killall", "shutdown", "reboot", "mkfs*", "dropdb", "crontab -r",
        "docker system prune", "docker volume prune", "docker volume rm", "docker push", "kubectl delete",
        "terraform apply", "terraform destroy", "npm publish", "npm unpublish", "pnpm publish", "yarn publish",
        "cargo publish", "twine upload", "uv publish", "poetry publish",
        "gh pr merge", "gh repo delete", "gh release create", "gh release delete",
    )
]  # fmt: skip
_DEEPEST_ALIAS = 5


class Ruling(NamedTuple):
    action: Literal["deny", "ask"]
    line: str
    subject: str


class Policy(NamedTuple):
    """Plain data, so that a shim can read it from JSON."""

    workspace: str
    branch: str
    in_place: bool
    git: str  # the real one
    never: list[tuple[str, list[str]]]  # a line, and the words of its command
    defaults: dict[str, str]  # the default lines in force, by name
    frozen: str  # the line that forbids every change, if there is one
    temporary: list[str]
    kept: list[str]  # folders that are never scratch, even when they lie in a temporary one

    def is_scratch(self, path: str) -> bool:
        holders = [folder for folder in (*self.kept, *self.temporary) if is_within(path, folder)]
        is_above_kept = any(is_within(folder, path) for folder in self.kept)
        return bool(holders) and max(holders, key=len) not in self.kept and not is_above_kept

    def ask_git(self, folder: str, *arguments: str) -> str | None:
        import subprocess

        place = folder if os.path.isdir(folder) else self.workspace
        done = subprocess.run([self.git, "-C", place, *arguments], capture_output=True, input=b"")
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    def judge(
        self, argv: Sequence[str], folder: str, *, in_script: bool = False, depth: int = 0
    ) -> Ruling | None:
        name, subject = program_name(argv[0]), shlex.join(argv).replace(UNKNOWN, "…")
        call = read_git(argv, folder) if name == "git" or UNKNOWN in name else None
        words = ["git", call.verb, *call.arguments] if call and name == "git" else argv
        for line, pattern in self.never:
            if matches(pattern, words):
                return Ruling("deny", line, subject)
        if call and call.may_be_alias and name == "git" and depth < _DEEPEST_ALIAS:
            for meant in self._aliased(call):
                if ruling := self.judge(meant, call.folder, in_script=in_script, depth=depth + 1):
                    return ruling._replace(subject=subject)
        met = self._git_line(call, in_script=in_script) if call else None
        if matches(["gh", "pr", "checkout"], argv):
            met = "branch"
        if met == "frozen":
            return Ruling("deny", self.frozen, subject)
        if met is None and (
            any(matches(pattern, argv) for pattern in DESTRUCTIVE) or self._empties(argv, folder)
        ):
            met = "destructive"
        if met in self.defaults:
            return Ruling("ask" if met == "destructive" else "deny", self.defaults[met], subject)
        return None

    def _aliased(self, call: GitCall) -> list[list[str]]:
        alias = call.alias or self.ask_git(call.folder, "config", f"alias.{call.verb}") or ""
        if alias.startswith("!"):
            return [["git", *found.split()] for found in re.findall(r"\bgit ([^;&|}'\"]*)", alias)]
        return [["git", *alias.split(), *call.arguments]] if alias else []

    def _git_line(self, call: GitCall, *, in_script: bool) -> str | None:
        if call.verb in git_calls.READING:
            return None
        met = git_calls.default_line_met(call, self.branch, self.ask_git)
        folder = os.path.realpath(call.folder)
        if self._is_other_repository(folder):  # such as one that a test suite has made for itself
            is_global = met == "shared-git" and bool({"--global", "--system"} & {*call.arguments})
            return met if not in_script and (met == "push" or is_global) else None
        if met in self.defaults:
            return met
        if call.verb in git_calls.CHANGING:
            if "outside" in self.defaults and UNKNOWN not in folder and not is_within(folder, self.workspace):
                return "outside"
            if self.frozen:
                return "frozen"
        return "destructive" if git_calls.discards_work(call, self.ask_git, in_place=self.in_place) else None

    def _is_other_repository(self, folder: str) -> bool:
        if self.is_scratch(folder):
            return True
        while folder != self.workspace and is_within(folder, self.workspace):
            if os.path.isdir(os.path.join(folder, ".git")):
                return not self.in_place
            folder = os.path.dirname(folder)
        return False

    def _empties(self, argv: Sequence[str], folder: str) -> bool:
        """Whether it removes the whole workspace."""
        if program_name(argv[0]) != "rm":
            return False
        options, operands = split_options(argv[1:])
        if not options.keys() & {"-r", "-R", "--recursive"} or not os.path.isdir(self.workspace):
            return False
        removed = {os.path.realpath(os.path.join(folder, operand)) for operand in operands}
        visible = {os.path.join(self.workspace, name) for name in os.listdir(self.workspace) if name[0] != "."}
        return self.workspace in removed or (len(visible) > 1 and visible <= removed)
