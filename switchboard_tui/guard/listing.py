"""What a few simple commands would print, since their output often becomes another command's arguments."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice, takewhile

from switchboard_tui.guard.words import UNKNOWN, program_name, split_options

_MOST_WALKED, _MOST_FOUND = 50_000, 500
_LARGEST_READ = 1_000_000
_ACTIONS = ("-exec", "-execdir", "-ok", "-delete", "-print", "-print0")


def output_of(argv: list[str], folder: str, stdin: str | None, temporary: str) -> str | None:
    name, arguments = program_name(argv[0]), argv[1:]
    operands = split_options(arguments)[1]
    match name:
        case "echo":
            return " ".join(split_options(arguments, stop=True)[1])
        case "printf" if arguments:
            form = arguments[0].replace("\\n", "\n")
            return "".join(form.replace("%s", word) for word in arguments[1:]) or form
        case "cat" | "sort" | "uniq" if not operands:
            return stdin
        case "cat" if len(operands) == 1:
            return contents(folder, operands[0])
        case "tee":
            return stdin
        case "pwd":
            return folder
        case "which" | "command" | "type" if operands:
            return operands[0]
        case "realpath" | "readlink" if operands:
            return os.path.join(folder, operands[0])
        case "dirname" if operands and UNKNOWN not in operands[0].rpartition("/")[2]:
            return os.path.dirname(operands[0]) or "."
        case "mktemp":
            return os.path.join(temporary, f"tmp.{UNKNOWN}")
        case "find":
            return "\n".join(_found(arguments, folder))
        case "ls" if operands and not any(os.path.isdir(os.path.join(folder, path)) for path in operands):
            return "\n".join(operands)
        case "grep" | "rg" if split_options(arguments)[0].keys() & {"-l", "--files-with-matches"}:
            return "\n".join(_some_of(path, folder) for path in operands[1:]) or None
        case "git" if operands[:1] == ["ls-files"]:
            return "\n".join(_some_of(path, folder) for path in operands[1:]) or None
        case "git" if "--show-toplevel" in arguments:
            while folder != (parent := os.path.dirname(folder)) and not os.path.exists(f"{folder}/.git"):
                folder = parent
            return folder
    return None


def contents(folder: str, name: str) -> str | None:
    if not os.path.isfile(path := os.path.join(folder, name)):
        return None
    with suppress(OSError), open(path, errors="replace") as file:
        return file.read(_LARGEST_READ).replace("\0", "")
    return None


def find_commands(arguments: list[str], folder: str) -> list[list[str]]:
    commands = [["rm", "--", "{}"]] if "-delete" in arguments else []
    for place, word in enumerate(arguments):
        if word in ("-exec", "-execdir", "-ok"):
            commands.append([*takewhile(lambda word: word not in (";", "+"), arguments[place + 1 :])])
    found = (_found(arguments, folder) or [UNKNOWN]) if commands else []
    return [[word.replace("{}", path) for word in command] for command in commands for path in found]


def _some_of(path: str, folder: str) -> str:
    return os.path.join(path, UNKNOWN) if os.path.isdir(os.path.join(folder, path)) else path


def _found(arguments: list[str], folder: str) -> list[str]:
    """What `find` would find by name, path and type. Given any other test, something unknown under each root."""
    roots = [*takewhile(lambda word: not word.startswith(("-", "!", "(")), arguments)]
    words = takewhile(lambda word: word not in _ACTIONS, arguments[len(roots) :])
    tests, wanted = [], True
    for word in words:
        if word in ("!", "-not"):
            wanted = False
        elif word in ("-name", "-path", "-type"):
            tests.append((word, next(words, ""), wanted))
            wanted = True
        else:
            return [_some_of(root, folder) for root in roots or ["."]]

    def passes(path: str, kind: str) -> bool:
        facts = {"-name": os.path.basename(path), "-path": path, "-type": kind}
        return all(fnmatchcase(facts[test], value) == wanted for test, value, wanted in tests)

    entries = (entry for root in roots or ["."] for entry in _walk(root, folder))
    return [*islice((path for path, kind in islice(entries, _MOST_WALKED) if passes(path, kind)), _MOST_FOUND)]


def _walk(root: str, folder: str) -> Iterator[tuple[str, str]]:
    top = os.path.join(folder, root)
    if os.path.isfile(top):
        yield root, "f"
    for parent, _, names in os.walk(top):
        yield (shown := root + parent[len(top) :]), "d"
        yield from ((os.path.join(shown, name), "f") for name in names)
