"""Runs git. Every call blocks, so the broker makes them from a thread."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line

# Set when we are started from a git hook or alias. They would aim every command at the person's checkout.
LOCATION_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}
)


class GitError(Refused):
    pass


class Git:
    def __init__(self, folder: str | Path, environment: Mapping[str, str]) -> None:
        self.folder = Path(folder)
        self.environment = environment

    def at(self, folder: str | Path) -> Git:
        return Git(self.folder / folder, self.environment)

    def using(self, **variables: str) -> Git:
        return Git(self.folder, {**self.environment, **variables})

    def run(self, *arguments: str, input: str = "") -> str:
        done = self.attempt(*arguments, input=input)
        if done.returncode:
            said = done.stderr.decode(errors="replace").splitlines()
            cause = " ".join(
                [line for line in said if line.startswith(("fatal:", "error:", "\t"))][:6] or said[-3:]
            )
            verb = next(word for word in arguments if word != "-c" and "=" not in word)
            raise GitError(
                tr(
                    "git {verb} failed: {cause}",
                    verb=verb,
                    cause=one_line(cause, 600) or f"exit {done.returncode}",
                )
            )
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """The output, or None when git says no."""
        done = self.attempt(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def names(self, *arguments: str) -> list[str]:
        """The entries from a command that was given -z."""
        return self.run(*arguments).split("\0")[:-1]

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that git ignores. A tracked file is never among them."""
        given = "".join(f"./{path}\0" for path in paths)
        found = os.fsdecode(self.attempt("check-ignore", "-z", "--stdin", input=given).stdout) if given else ""
        return {path.removeprefix("./") for path in found.split("\0")[:-1]}

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def tree_of(self, commit: str) -> str:
        return self.run("rev-parse", f"{commit}^{{tree}}")

    def text_of(self, tree: str, path: str) -> str:
        return self.attempt("cat-file", "blob", f"{tree}:{path}").stdout.decode("utf-8-sig", errors="replace")

    def ignored_entries(self) -> list[str]:
        """A folder that is ignored whole is one entry."""
        entries = self.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        folders = {entry for entry in entries if entry.endswith("/")}
        return [
            entry.rstrip("/")
            for entry in entries
            if not any(f"{parent}/" in folders for parent in Path(entry).parents)
        ]

    def commit_of(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def attempt(self, *arguments: str, input: str = "") -> subprocess.CompletedProcess[bytes]:
        # Optional locks would make an agent's own git commands fail now and then.
        quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", "LANGUAGE": "C"}
        try:
            return subprocess.run(
                ["git", "-C", self.folder, *arguments],
                input=os.fsencode(input),
                capture_output=True,
                env={**self.environment, **quiet},
            )
        except FileNotFoundError:
            raise GitError(tr("git is not on PATH. Install git, or add its folder to PATH.")) from None


def printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
