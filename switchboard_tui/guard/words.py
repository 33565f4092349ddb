"""Command lines as lists of words. The shims load this on every call, so it imports little."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

UNKNOWN = "\ue000"
"""Stands in a word for a part that only running the command would tell."""

_SAME_WORD = {
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "chmod": {"--recursive": "-R"},
    "git": {"--force": "-f", "--force-with-lease": "-f", "--delete": "-d"},
    "npm": {
        "i": "install",
        "add": "install",
        "rm": "uninstall",
        "run-script": "run",
        "t": "test",
        "--global": "-g",
    },
    "pnpm": {"i": "install", "rm": "remove", "--global": "-g"},
    "docker": {"--force": "-f"},
}
_LONG_WITH_ONE_DASH = ("find", "go", "java", "terraform", "xcodebuild")
_NO_SUBCOMMAND = (
    "rm",
    "make",
    "just",
    "cat",
    "cp",
    "mv",
    "chmod",
    "curl",
    "wget",
    "ssh",
    "kill",
    "pkill",
    "gradle",
    "mvn",
)


def program_name(word: str) -> str:
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", os.path.basename(word))


def split_options(
    arguments: Sequence[str], valued: Collection[str] = (), *, stop: bool = False
) -> tuple[dict[str, str], list[str]]:
    """The options with their values, and the operands. With `stop`, the first operand ends the options."""
    options: dict[str, str] = {}
    operands: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--") or word in valued:
            name, equals, value = word.partition("=")
            options[name] = next(rest, "") if name in valued and not equals else value
        elif word.startswith("-") and len(word) > 1:
            for place, letter in enumerate(word[1:], 2):
                options[name := f"-{letter}"] = ""
                if name in valued:
                    options[name] = word[place:] or next(rest, "")
                    break
        else:
            operands += [word, *rest] if stop else [word]
    return options, operands


def matches(pattern: Sequence[str], argv: Sequence[str]) -> bool:
    """Whether `argv` is the command that `pattern` names, whatever its other options and their order."""
    name, given = program_name(pattern[0]), program_name(argv[0])
    if not (fnmatchcase(given, name) or (UNKNOWN in given and len(pattern) > 1)):
        return False
    wanted_flags, wanted = _parts(name, pattern[1:])
    flags, operands = _parts(name, argv[1:])
    if not wanted_flags <= flags:
        return False
    words = [word for word, _ in wanted]
    for place, (operand, may_be_value) in enumerate(operands):
        if words and _is_word(operand, words[0]):
            later = (word for word, _ in operands[place + 1 :])
            return all(any(_is_word(word, next_word) for word in later) for next_word in words[1:])
        if not may_be_value and name not in _NO_SUBCOMMAND:
            break
    return not words


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _is_word(word: str, wanted: str) -> bool:
    return fnmatchcase(word, wanted) or os.path.normpath(word) == os.path.normpath(wanted)


def _parts(name: str, arguments: Sequence[str]) -> tuple[set[str], list[tuple[str, bool]]]:
    """The flags, and each other word with whether it may be the value of the flag before it."""
    same = _SAME_WORD.get(name, {})
    flags: set[str] = set()
    operands = []
    follows_flag = False
    for word in arguments:
        if is_flag := word.startswith("-") and len(word) > 1:
            flag, _, value = word.partition("=")
            is_cluster = re.fullmatch(r"-[A-Za-z]+", flag) and name not in _LONG_WITH_ONE_DASH
            flags |= {
                same.get(one, one) for one in ([f"-{letter}" for letter in flag[1:]] if is_cluster else [flag])
            }
            operands += [(value, True)] if value else []
        elif name == "git" and word.startswith("+"):  # a forced refspec
            flags.add("-f")
            operands.append((word[1:], False))
        else:
            operands.append((same.get(word, word), follows_flag or word.startswith("+")))
        follows_flag = is_flag and "=" not in word
    return flags, operands
