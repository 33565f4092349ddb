"""Which red line, if any, covers a path in the workspace."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence

from pathspec import GitIgnoreSpec

from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import PLANNING_LINE, READ_ONLY_LINE, Rule

Ignored = Callable[[Collection[str]], set[str]]
"""Those of the paths that git ignores."""

_ANY_NAME = "switchboard-any-name"


def pattern_problem(pattern: str) -> str | None:
    if pattern.startswith("~") or ".." in pattern.split("/"):
        return tr("{pattern} is outside the project. Give a path within it, such as tests/**.", pattern=pattern)
    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError:
        return tr("{pattern} is no path pattern. Write it as in .gitignore, such as tests/**.", pattern=pattern)
    return None


class PathRules:
    def __init__(self, rules: Sequence[Rule]) -> None:
        protecting = [
            (rule.line, pattern) for rule in rules if rule.kind == "protect" for pattern in rule.items
        ]
        self._lines = [line for line, _ in protecting]
        self._protected = _spec(pattern for _, pattern in protecting)
        self._frozen = next((rule.line for rule in rules if rule.line in (READ_ONLY_LINE, PLANNING_LINE)), None)
        self._named = _spec(pattern for line, pattern in protecting if line != self._frozen)
        only = [rule for rule in rules if rule.kind == "only"]
        self._only_line = "; ".join(rule.line for rule in only)
        self._permitted = _spec(pattern for rule in only for pattern in rule.items)

    def __bool__(self) -> bool:
        return bool(self._lines or self._only_line)

    @property
    def names_any(self) -> bool:
        return len(self._named) > 0

    def line_for(self, path: str, *, is_folder: bool = False) -> str | None:
        """By its name alone. A folder has no content of its own, so `only` says nothing about it."""
        if "__pycache__" in path.split("/"):  # merely running a protected test writes there
            return None
        found = self._protected.check_file(f"{path}/{_ANY_NAME}" if is_folder else path)
        if found.include and found.index is not None:
            return self._lines[found.index]
        return (
            self._only_line
            if self._only_line and not is_folder and not self._permitted.match_file(path)
            else None
        )

    def covered(self, paths: Iterable[str], ignored: Ignored, *, are_folders: bool = False) -> dict[str, str]:
        """Each path with its line. One that git ignores counts only if a line names it outright."""
        lines = {path: line for path in paths if (line := self.line_for(path, is_folder=are_folders))}
        probes = {path: f"{path}/{_ANY_NAME}" if are_folders else path for path in lines}
        skipped = ignored(probes.values()) if lines else set()
        named = self.named_outright(skipped, ignored)
        return {path: line for path, line in lines.items() if probes[path] not in skipped - named}

    def named_outright(self, paths: Iterable[str], ignored: Ignored) -> set[str]:
        """Of these ignored paths, those that a line names, as `.env` does and `tests/**` does not a cache.

        The test: with any other name in place of the part that git ignores, the line would no longer match,
        or git would ignore that too.
        """
        if not (paths := [path for path in paths if self._named.match_file(path)]):
            return set()
        folders = ignored({folder for path in paths for folder in _ancestors(path)})
        decoys = {}
        for path in paths:
            top = next((folder for folder in _ancestors(path) if folder in folders), path)
            decoys[path] = os.path.join(os.path.dirname(top), _ANY_NAME) + path[len(top) :]
        # Only the decoy's own name is asked about, or a rule such as *.pyc would answer for it.
        stems = {path: decoy.partition(_ANY_NAME)[0] + _ANY_NAME for path, decoy in decoys.items()}
        wholly = ignored(set(stems.values()))
        return {path for path in paths if not self._named.match_file(decoys[path]) or stems[path] in wholly}

    def may_name_within(self, folder: str) -> bool:
        """Whether an ignored folder is worth walking: a line has to spell its name to name anything in it."""
        name = os.path.basename(folder)
        spelled = any(
            name in str(getattr(pattern, "pattern", "")).split("/") for pattern in self._named.patterns
        )
        return spelled or self._named.match_file(f"{folder}/{_ANY_NAME}")


def _spec(patterns: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def _ancestors(path: str) -> list[str]:
    return [path[:place] for place, sign in enumerate(path) if sign == "/"]
