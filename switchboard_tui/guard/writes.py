"""Which paths a command line writes to. What this misses, the watcher sees."""

from __future__ import annotations

import os
import re
from typing import Literal, NamedTuple

from switchboard_tui.guard.git_calls import read_git
from switchboard_tui.guard.listing import contents
from switchboard_tui.guard.words import program_name, split_options

Reach = Literal["content", "entry", "folder"]
"""A file's content, through any link; a name with all that is under it; or a folder that is to exist."""

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
_DIFFED = re.compile(r"^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+)", re.MULTILINE)

# Programs that write to each operand, with their options that take a value.
_EVERY_OPERAND: dict[str, tuple[Reach, str]] = {
    **dict.fromkeys(("rm", "unlink", "rmdir", "trash", "rimraf"), ("entry", "")),
    **dict.fromkeys(("tee", "sponge", "dos2unix", "unix2dos", "ed", "nano"), ("content", "")),
    **dict.fromkeys(("vi", "vim", "nvim", "ex"), ("content", "-c --cmd -u")),
    "mkdir": ("folder", "-m"),
    "shred": ("content", "-n -s"),
    "touch": ("content", "-d -r -t"),
    "truncate": ("content", "-s --size -r"),
}
# Programs that write to the value of an option.
_BY_OPTION: dict[str, tuple[Reach, str]] = {
    **dict.fromkeys(("sort", "cc", "gcc", "clang", "pandoc", "iconv"), ("content", "-o --output")),
    "curl": ("content", "-o --output"),
    "wget": ("content", "-O --output-document"),
    "unzip": ("folder", "-d"),
}
# Formatters, each with the words that make it write. None means that it writes unless told only to check.
_FORMATTERS = {
    **dict.fromkeys(("black", "isort", "rustfmt")),
    **dict.fromkeys(("prettier", "gofmt", "shfmt"), "-w --write"),
    **dict.fromkeys(("clang-format", "autopep8", "yapf", "yq"), "-i --in-place"),
    "eslint": "--fix",
    "ruff": "format --fix",
}


class Write(NamedTuple):
    path: str
    reach: Reach = "content"


def writes_of(argv: list[str], folder: str, stdin: str | None) -> list[Write]:
    name = program_name(argv[0])
    if name == "git":
        call = read_git(argv, folder)
        folder, found = call.folder, _git(call.verb, call.arguments, call.folder, stdin)
    else:
        found = _writes(name, argv[1:], folder, stdin)
    return [Write(os.path.join(folder, path), reach) for path, reach in found if path and path != "-"]


def patched_paths(patch: str) -> list[str]:
    """In a unified diff, or in the patch format of Codex."""
    diffed = [path for pair in _DIFFED.findall(patch) for path in pair if path != "/dev/null"]
    return _PATCHED.findall(patch) or diffed


def _each(paths: list[str], reach: Reach = "content") -> list[Write]:
    return [Write(path, reach) for path in paths]


def _writes(name: str, arguments: list[str], folder: str, stdin: str | None) -> list[Write]:
    if name in _EVERY_OPERAND:
        reach, valued = _EVERY_OPERAND[name]
        return _each([path for path in split_options(arguments, valued.split())[1] if path[:1] != "+"], reach)
    if name in _BY_OPTION:
        reach, valued = _BY_OPTION[name]
        options = split_options(arguments, valued.split())[0]
        return _each([options.get(option, "") for option in valued.split()], reach)
    if name in ("cp", "mv", "ln", "install", "rsync", "scp"):
        return _copy(name, arguments, folder)
    if name in ("sed", "gsed", "perl", "ruby", "awk", "gawk"):
        return _edit_in_place(name, arguments)
    options, operands = split_options(
        arguments, ("-C", "--directory", "-f", "--file") if name == "tar" else ("-p", "-i")
    )
    if name in _FORMATTERS:
        words = _FORMATTERS[name]
        is_writing = (words is None or {*words.split()} & {*arguments}) and not {"--check", "--diff"} & {
            *arguments
        }
        existing = [
            word for word in arguments if word[:1] != "-" and os.path.isfile(os.path.join(folder, word))
        ]
        return _each(
            [path for path in existing if not path.endswith((".toml", ".cfg", "rc"))] if is_writing else []
        )
    match name:
        case "chmod" | "chown" | "chgrp":
            paths = [word for word in arguments if not re.fullmatch(r"--.*|-[Rfvch]+", word)][1:]
            return _each(paths, "entry" if "-R" in options else "content")
        case "dd":
            return _each([word[3:] for word in arguments if word.startswith("of=")])
        case "gzip" | "gunzip" | "bzip2" | "xz" if not options.keys() & {"-c", "--stdout", "-l", "-t"}:
            return _each(operands, "entry")
        case "zip":
            return _each(operands[:1])
        case "tar" if arguments:
            if arguments[0][:1] != "-":  # the old form, as in `tar xf a.tar`
                return _writes(name, [f"-{arguments[0]}", *arguments[1:]], folder, stdin)
            if options.keys() & {"-x", "--extract"}:
                return _each([options.get("-C") or options.get("--directory") or "."], "folder")
            return _each(
                [options.get("-f") or options.get("--file", "")] if options.keys() & {"-c", "--create"} else []
            )
        case "patch" if "--dry-run" not in options:
            return _each(operands[:1] or patched_paths(stdin or contents(folder, options.get("-i", "")) or ""))
        case "apply_patch" | "applypatch":
            return _each(patched_paths(stdin or "\n".join(arguments)))
    return []


def _copy(name: str, arguments: list[str], folder: str) -> list[Write]:
    valued = {"install": "-m -o -g -t", "rsync": "-e --exclude --include", "scp": "-i -P -o"}.get(name, "-t")
    options, operands = split_options(arguments, [*valued.split(), "--target-directory"])
    if name == "install" and "-d" in options:
        return _each(operands, "folder")
    if name == "ln" and len(operands) == 1:
        operands.append(".")
    into = options.get("-t") or options.get("--target-directory")
    sources, target = (operands, into) if into else (operands[:-1], "".join(operands[-1:]))
    if not sources or ":" in target or (name == "rsync" and options.keys() & {"-n", "--dry-run"}):
        return []
    is_into = "-T" not in options and (target.endswith("/") or os.path.isdir(os.path.join(folder, target)))
    found = _each(sources, "entry") if name == "mv" else []
    for path in sources:
        last = os.path.basename(path if name == "rsync" else path.rstrip("/"))
        made = os.path.join(target, last) if is_into else target
        if os.path.isdir(origin := os.path.join(folder, path)) and name != "ln":
            walked = (os.path.join(parent, file) for parent, _, files in os.walk(origin) for file in files)
            found += [
                Write(made, "folder"),
                *_each(
                    [
                        made + "/" + os.path.relpath(file, origin)
                        for file, _ in zip(walked, range(500), strict=False)
                    ]
                ),
            ]
        else:
            found.append(Write(made, "entry" if name in ("mv", "ln") else "content"))
    return found + ([Write(target, "entry")] if "--delete" in options else [])


def _edit_in_place(name: str, arguments: list[str]) -> list[Write]:
    if name.endswith("awk"):
        options, operands = split_options(arguments, ("-i", "-f", "-v", "-F"))
        return _each(operands[0 if "-f" in options else 1 :]) if options.get("-i") == "inplace" else []
    in_place = re.compile(r"--in-place.*|-[0-9Ernpszlaw]*i.*")
    if not any(map(in_place.fullmatch, arguments)):
        return []
    # The empty word is the backup suffix that BSD sed wants.
    rest = [word for word in arguments if word and not in_place.fullmatch(word)]
    options, operands = split_options(rest, ("-e", "--expression", "-f", "--file"))
    return _each(operands if options.keys() & {"-e", "--expression", "-f", "--file"} else operands[1:])


def _git(verb: str, arguments: list[str], folder: str, stdin: str | None) -> list[Write]:
    options, operands = split_options(arguments, ("-b", "--branch", "--depth", "--output"))
    if options.keys() & {"-n", "--dry-run", "--check"}:
        return []
    match verb:
        case "rm":
            return _each(operands, "entry")
        case "mv":
            return _copy("mv", arguments, folder)
        case "apply" if "--stat" not in options:
            return _each(patched_paths(stdin or "\n".join(contents(folder, path) or "" for path in operands)))
        case "clone":
            return _each(operands[1:2] or ["."], "folder")
        case "init":
            return _each(operands[:1] or ["."], "folder")
    return _each([options.get("--output", "")])
