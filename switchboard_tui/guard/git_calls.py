"""What a git command line does, as far as the default red lines care."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from switchboard_tui.guard.words import split_options

READING = frozenset(
    [
        "annotate",
        "blame",
        "cat-file",
        "check-attr",
        "check-ignore",
        "cherry",
        "count-objects",
        "describe",
        "diff",
        "diff-files",
        "diff-index",
        "diff-tree",
        "for-each-ref",
        "fsck",
        "grep",
        "help",
        "log",
        "ls-files",
        "ls-remote",
        "ls-tree",
        "merge-base",
        "name-rev",
        "range-diff",
        "rev-list",
        "rev-parse",
        "shortlog",
        "show",
        "show-branch",
        "show-ref",
        "status",
        "var",
        "verify-commit",
        "version",
        "whatchanged",
    ]
)
CHANGING = frozenset(
    [
        "add",
        "am",
        "apply",
        "checkout",
        "cherry-pick",
        "clean",
        "commit",
        "merge",
        "mv",
        "pull",
        "rebase",
        "reset",
        "restore",
        "revert",
        "rm",
        "switch",
    ]
)
_OTHERS = frozenset(
    [
        "archive",
        "bisect",
        "branch",
        "clone",
        "config",
        "fetch",
        "gc",
        "init",
        "push",
        "reflog",
        "remote",
        "stash",
        "submodule",
        "symbolic-ref",
        "tag",
        "update-index",
        "update-ref",
        "worktree",
    ]
)
_VALUED = (
    "-m",
    "--message",
    "-F",
    "--file",
    "-s",
    "--source",
    "--onto",
    "-X",
    "-x",
    "--exec",
    "--sort",
    "--format",
)
_CONFIG_READS = {"--get", "--get-all", "--get-regexp", "--get-urlmatch", "--list", "-l"}
_CONFIG_WRITES = {"--unset", "--unset-all", "--remove-section", "--edit", "-e"}
_SHARED_SUBCOMMANDS = {
    "worktree": ("add", "remove", "prune", "move", "lock", "unlock", "repair"),
    "remote": ("add", "remove", "rm", "rename", "set-url", "set-head", "set-branches", "prune"),
    "reflog": ("expire", "delete", "drop"),
    "maintenance": ("run", "start", "register"),
}

Ask = Callable[..., str | None]
"""Runs the real git in a folder: its output, or None when it says no."""


class GitCall(NamedTuple):
    folder: str
    verb: str
    arguments: list[str]
    alias: str | None = None  # given with -c

    @property
    def may_be_alias(self) -> bool:
        return bool(self.verb) and self.verb not in READING | CHANGING | _OTHERS

    @property
    def parts(self) -> tuple[dict[str, str], list[str]]:
        return split_options(self.arguments, () if self.verb in ("branch", "checkout", "clean") else _VALUED)


def read_git(argv: Sequence[str], folder: str) -> GitCall:
    rest = iter(argv[1:])
    aliases: dict[str, str] = {}
    for word in rest:
        if not word.startswith("-"):
            arguments = [*rest]
            verb = "help" if arguments[:1] in (["--help"], ["-h"]) else word
            return GitCall(os.path.normpath(folder), verb, arguments, aliases.get(f"alias.{word}"))
        name, equals, value = word.partition("=")
        if not equals and name in ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"):
            value = next(rest, "")
        if name in ("-C", "--work-tree"):
            folder = os.path.join(folder, value)
        elif name == "--git-dir" and not any(word.startswith("--work-tree") for word in argv):
            folder = os.path.join(folder, value.rstrip("/").removesuffix(".git"))
        elif name == "-c":
            key, _, aliases[key] = value.partition("=")
    return GitCall(folder, "", [])


def restored_paths(call: GitCall, ask: Ask) -> list[str]:
    """The paths whose uncommitted changes `git checkout` or `git restore` would overwrite."""
    options, operands = call.parts
    if call.verb == "restore":
        only_index = options.keys() & {"--staged", "-S"} and not options.keys() & {"--worktree", "-W"}
        return [] if only_index else operands
    if call.verb != "checkout" or not operands or options.keys() & {"-b", "-B", "--orphan", "--detach"}:
        return []
    if "--" in call.arguments:
        return call.arguments[call.arguments.index("--") + 1 :]
    if ask(call.folder, "rev-parse", "--verify", "--quiet", f"{operands[0]}^{{commit}}"):
        return operands[1:]
    return operands if len(operands) > 1 or ask(call.folder, "ls-files", "--", operands[0]) else []


def default_line_met(call: GitCall, branch: str, ask: Ask) -> str | None:
    """The name of the default line that the call would cross."""
    verb, (options, operands) = call.verb, call.parts
    flags, first = options.keys(), operands[0] if operands else ""
    if verb in ("push", "send-pack") or (
        verb in ("subtree", "lfs", "svn") and {"push", "dcommit"} & {*operands}
    ):
        return "push"
    if _leaves_branch(call, branch, ask):
        return "branch"
    if verb == "config":
        is_own = flags & {"--worktree", "--file", "-f"}
        is_read = flags & _CONFIG_READS or first in ("get", "list")
        shares = not is_own and not is_read and bool(len(operands) > 1 or flags & _CONFIG_WRITES)
    elif verb == "stash":
        shares = first not in ("list", "show", "create")
    elif verb in ("branch", "tag"):
        moving = {"-D", "-m", "-M", "-C", "--move"} if verb == "branch" else set()
        shares = bool(flags & {"-d", "--delete", "-f", "--force", *moving})
    elif verb in ("fetch", "pull"):
        targets = [word.partition(":")[2] for word in operands[1:]]
        shares = any(target and not target.startswith("refs/remotes/") for target in targets)
    elif verb == "update-ref":
        shares = first not in ("HEAD", f"refs/heads/{branch}")
    else:
        shares = (
            verb in ("gc", "prune", "filter-branch", "filter-repo")
            or first in _SHARED_SUBCOMMANDS.get(verb, ())
            or (verb == "rebase" and "--update-refs" in flags)
        )
    return "shared-git" if shares else None


def discards_work(call: GitCall, ask: Ask, *, in_place: bool) -> bool:
    """In a worktree, undoing one file is everyday work. In place, that file may hold the person's edits."""
    flags = call.parts[0].keys()
    if call.verb == "reset":
        return "--hard" in flags
    if call.verb == "clean":
        return not flags & {"-n", "--dry-run"}
    if paths := restored_paths(call, ask):
        return in_place or any(
            path in (":/", "*") or os.path.isdir(os.path.join(call.folder, path)) for path in paths
        )
    return call.verb in ("checkout", "switch") and bool(flags & {"-f", "--force", "--discard-changes"})


def _leaves_branch(call: GitCall, branch: str, ask: Ask) -> bool:
    verb, (options, operands) = call.verb, call.parts
    flags, here = options.keys(), (branch, "HEAD", "@")
    if verb in ("checkout", "switch"):
        if flags & {"-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan", "--detach", "-d"}:
            return True
        is_patch = flags & {"-p", "--patch"}
        return bool(operands) and operands[0] not in here and not is_patch and not restored_paths(call, ask)
    if verb == "branch":
        return bool(flags & {"-m", "-M", "--move"}) and (len(operands) == 1 or operands[:1] == [branch])
    if verb in ("rebase", "symbolic-ref"):
        return len(operands) == 2 and operands[1].removeprefix("refs/heads/") not in here
    return False
