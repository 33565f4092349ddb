"""Follows a check through make targets, npm scripts and shell scripts, to the project's files that it runs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress

from switchboard_tui.guard.shell import Reading, Run, Unreadable
from switchboard_tui.guard.words import UNKNOWN, program_name, split_options

_LOOKING = {"test", "[", "grep", "rg", "cat", "ls", "wc", "head", "tail", "echo", "printf", "true", "false", "exit", "sleep", "stat", "jq"}  # fmt: skip
_INTERPRETERS = {"python", "node", "tsx", "ts-node", "deno", "bun", "ruby", "perl", "php", "lua", "Rscript"}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_LOADING_FLAGS = ("-c", "-f", "-r", "--config", "--config-file", "--require", "--import")
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=)([^;\n]*);?(.*(?:\n(?:\t.*|#.*|$))*)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(?:export +)?(\w+) *[:?]{0,2}= *(.*)", re.MULTILINE)
_DEEPEST = 8


class Route:
    """What one check runs through. Only `files` are known, and `read` gives their text."""

    def __init__(self, command: str, root: str, files: Collection[str], read: Callable[[str], str]) -> None:
        self.scripts: set[str] = set()  # whose exit code or settings decide the check
        self.observed: set[str] = set()  # programs whose output something else judges
        self.text = ""  # of every command on the way
        self.only_looks = True  # it runs nothing of the project's, as with grep
        self._root, self._files, self._read = root, files, read
        self._seen: set[tuple[str, str]] = set()
        self._follow(command, root, 0)

    def _follow(self, command: str, folder: str, depth: int, script: str = "") -> None:
        if (command, folder) in self._seen or depth > _DEEPEST:
            return
        self._seen.add((command, folder))
        self.text += command + "\n"
        try:
            runs = Reading(command, folder, {"PWD": folder, "0": script, "BASH_SOURCE": script}).runs
        except Unreadable:
            runs = [Run([word], folder) for word in re.findall(r"[\w./-]+", command)]
        for run in runs:
            if not run.is_wrapper and program_name(run.argv[0]) not in _LOOKING:
                self.only_looks = False
                self._follow_run(run, command, depth + 1)

    def _follow_run(self, run: Run, command: str, depth: int) -> None:
        name, arguments = program_name(run.argv[0]), run.argv[1:]
        options, operands = split_options(arguments, (*_LOADING_FLAGS, "-C", "--prefix"))
        folder = os.path.join(run.folder, options.get("-C") or options.get("--prefix") or "")
        self.scripts.update(
            filter(None, (self._find(folder, options.get(flag, "")) for flag in _LOADING_FLAGS))
        )
        if name in ("diff", "cmp"):
            self.scripts.update(filter(None, (self._find(folder, word) for word in operands)))
        elif name in ("make", "gmake"):
            self._follow_make(folder, options.get("-f"), operands, depth)
        elif name in _PACKAGE_MANAGERS:
            self._follow_package(folder, operands, depth)
        module = run.argv[0].replace(".", "/")  # as after `python -m`
        programs = [run.argv[0], f"{module}.py", f"{module}/__main__.py"]
        if name in _INTERPRETERS and "-c" not in options:
            programs = [word for word in operands if word != "run"][:1]
        for word in programs:
            if path := self._find(run.folder, word):
                called = word if word in command else run.argv[0]
                (self.observed if _output_is_judged(called, command) else self.scripts).add(path)
                text = self._read(path)
                if path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", text):
                    self._follow(text, run.folder, depth, os.path.join(self._root, path))

    def _follow_make(self, folder: str, chosen: str | None, goals: list[str], depth: int) -> None:
        names = [chosen] if chosen else ["GNUmakefile", "makefile", "Makefile"]
        if (path := next(filter(None, (self._find(folder, name) for name in names)), None)) is None:
            return
        text = self._read(path)
        included = " ".join(re.findall(r"(?m)^-?include +(.*)", text)).split()
        paths = [path, *filter(None, (self._find(folder, name) for name in included))]
        self.scripts.update(paths)
        text = "\n".join(map(self._read, paths)).replace("\\\n", " ")
        variables = dict(_ASSIGNMENT.findall(text)) | {"MAKE": "make", "CURDIR": "."}
        for _ in range(3):
            text = re.sub(r"(?<!\$)\$[({](\w+)[)}]", lambda match: variables.get(match[1], "")[:1000], text)
        rules = [(targets.split(), needs.split(), recipe) for targets, needs, recipe in _RULE.findall(text)]
        wanted = [goal for goal in goals if "=" not in goal]
        wanted = wanted or [targets[0] for targets, _, _ in rules if not targets[0].startswith(".")][:1]
        for goal in wanted:
            for _, needs, recipe in (rule for rule in rules if goal in rule[0]):
                wanted += [need for need in needs if need not in wanted]
                for line in recipe.splitlines():
                    self._follow(line.lstrip("\t @+-").replace("$$", "$"), folder, depth)

    def _follow_package(self, folder: str, words: list[str], depth: int) -> None:
        name = next((word for word in words if word not in ("run", "run-script")), "")
        name = "test" if name == "t" else name
        if path := self._find(folder, "package.json"):
            self.scripts.add(path)
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                scripts = json.loads(self._read(path))["scripts"]
                for stage in (f"pre{name}", name, f"post{name}"):
                    self._follow(scripts.get(stage, ""), folder, depth)

    def _find(self, folder: str, word: str) -> str | None:
        path = os.path.relpath(os.path.join(folder, word), self._root)
        if UNKNOWN in path and (known := path.rpartition(UNKNOWN)[2]).startswith(
            "/"
        ):  # as in $(dirname "$0")/lib.sh
            return min((file for file in self._files if f"/{file}".endswith(known)), key=len, default=None)
        return path if path in self._files else None


def _output_is_judged(program: str, command: str) -> bool:
    name = re.escape(program)
    piped = rf"{name}(?:[^\n;&|]|>&)*\|(?!\|)(?! *(?:tee|tail|head|cat)\b[^|]*$)"
    kept = rf"{name}[^\n;&|]*>(?s:.*)\b(?:diff|cmp|grep)\b"
    return re.search(rf"{piped}|{kept}|[$<]\([^()]*{name}", command) is not None
