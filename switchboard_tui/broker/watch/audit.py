"""Compares the guarded files with how they last stood accepted, and puts them back. Every call blocks."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.guard.paths import PathRules
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.kept_files import KeptFiles, Prints
from switchboard_tui.workspace.saving import private_refs
from switchboard_tui.workspace.snapshot import check_out, commit_tree, differences, work_tree

_SHOWN_FILES, _SHOWN_CHARACTERS = 50, 100_000


class Standing(NamedTuple):
    tree: str | None
    prints: Prints
    in_tree: dict[str, str]  # the changed paths, each with its line
    kept: dict[str, str]  # the same, for files that git does not hold

    @property
    def changed(self) -> dict[str, str]:
        return {printable(path): line for path, line in (self.in_tree | self.kept).items()}


class Audit:
    def __init__(self, record: Supervisor, folder: Path) -> None:
        self._record = record
        self._kept = KeptFiles(Path(record.workspace.path), folder / "kept")

    def look(self, git: Git, rules: PathRules) -> Standing:
        """A rename is a deletion and an addition, so both of its names are judged. Modes and links count."""
        workspace, accepted = self._record.workspace, self._record.watch.tree
        tree = work_tree(git, workspace) if workspace.in_git else None
        moved = (
            [file.path for file in differences(git, accepted, tree)]
            if tree and accepted and accepted != tree
            else []
        )
        prints, before = self._kept.read(self._outside_git(git, rules)), self._kept.accepted
        kept = [] if before is None else [p for p in sorted(prints | before) if prints.get(p) != before.get(p)]
        # One that was dropped from the list, but is still there, has only left the rules.
        kept = [path for path in kept if path in prints or not os.path.lexists(git.folder / path)]
        in_tree, in_kept = (
            {path: line for path in paths if (line := rules.line_for(path))} for paths in (moved, kept)
        )
        return Standing(tree, prints, in_tree, in_kept)

    def accept(self, standing: Standing) -> None:
        self._kept.accept(standing.prints)
        self._record.watch.tree = standing.tree

    def diff(self, git: Git, standing: Standing) -> str:
        if not (standing.in_tree and standing.tree and (accepted := self._record.watch.tree)):
            return ""
        literal = git.using(GIT_LITERAL_PATHSPECS="1")
        shown = [*standing.in_tree][:_SHOWN_FILES]
        diff = literal.run(
            "-c", "core.quotePath=false", "diff-tree", "-p", accepted, standing.tree, "--", *shown
        )
        return printable(diff[:_SHOWN_CHARACTERS])

    def revert(self, git: Git, standing: Standing) -> str | None:
        """Returns the ref that keeps what was undone."""
        self._kept.restore(standing.kept)
        if not (standing.in_tree and standing.tree and (accepted := self._record.watch.tree)):
            return None
        ref = f"{private_refs(self._record)}/reverted-{time.time_ns()}"
        git.run(
            "update-ref",
            ref,
            commit_tree(git, standing.tree, [], "The files before a crossed red line was reverted"),
        )
        files = [file for file in differences(git, accepted, standing.tree) if file.path in standing.in_tree]
        for path in (git.folder / file.path for file in files if file.status == "A"):
            if path.is_symlink() or path.is_file():  # a nested repository is the person's to remove
                path.unlink()
        check_out(git, accepted, [file.path for file in files if file.status != "A"])
        return ref

    def _outside_git(self, git: Git, rules: PathRules) -> list[str]:
        workspace = self._record.workspace
        if not workspace.in_git:
            return [path for path in _files(git.folder, "") if rules.line_for(path)]
        if not rules.names_any:
            return []
        ignored = git.ignored_entries()
        paths: set[str] = set()
        for name in (*ignored, *workspace.copied):
            if not (git.folder / name).is_dir() or (git.folder / name).is_symlink():
                paths.add(name)
            elif rules.may_name_within(name):
                paths.update(_files(git.folder, name))
        return [*rules.named_outright(paths, git.ignored)]


def _files(root: Path, folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(root / folder):
        yield from (os.path.relpath(os.path.join(parent, name), root) for name in names)
