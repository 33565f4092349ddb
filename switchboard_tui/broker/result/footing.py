"""Finds what the work has changed of the things that its checks stand on. Every call blocks."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from switchboard_tui.core import foundations
from switchboard_tui.core.diff import parse_diff
from switchboard_tui.core.edits import Change, adds_only_helpers, describe
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.guard.scripts import Route
from switchboard_tui.workspace import ignored
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import Difference, differences, files_in

_SEARCHED_TESTS = 5000
_DESCRIBED_FILES, _DESCRIBED_CHARACTERS = 50, 1_000_000


@dataclass
class Footing:
    """Each Difference here undoes a change: it leads from the work back to the base."""

    commands: list[str] = field(default_factory=list)  # the checks that run something of the project's
    edits: dict[Difference, str] = field(default_factory=dict)  # each with what was done
    additions: list[Difference] = field(default_factory=list)  # new tests
    unsaved: list[str] = field(default_factory=list)  # new code that git ignores
    meddling: list[str] = field(default_factory=list)

    @property
    def named_edits(self) -> list[str]:
        edits = [f"{printable(file.path)} ({words})" for file, words in self.edits.items()]
        return edits + [tr("{name} (new, and git ignores it)", name=printable(name)) for name in self.unsaved]


def find_footing(record: Supervisor, tree: str, checked_at: float, ran_tests: bool, git: Git) -> Footing:
    base = record.workspace.base
    assert base
    originals = set(files_in(git, base))
    routes = {
        command: route
        for command in record.order.checks
        if not (
            route := Route(command, str(git.folder), originals, lambda path: git.text_of(base, path))
        ).only_looks
    }
    if not routes:
        return Footing()
    scripts = {path for route in routes.values() for path in _judging_scripts(route, record)}
    text = "".join(route.text for route in routes.values())
    tests = [*filter(foundations.is_test, originals)]
    footing = Footing(
        [*routes], unsaved=ignored.new_code(git, record.workspace.ready_at or checked_at, checked_at)
    )
    changes = differences(git, tree, base)
    new_paths = [undo.path for undo in changes if undo.status == "D"]
    scripts |= _data_of_tests(
        git, record, [undo.path for undo in changes if undo.status != "D"], {*tests, *scripts}
    )
    others, names_a_new_test = [], False
    for undo in changes:
        path, is_new = undo.path, undo.status == "D"
        if is_new and foundations.is_test(path):
            names_a_new_test |= (is_asked_for := _is_asked_for(path, text, originals))
            if tests and not is_asked_for:
                footing.additions.append(undo)
        elif is_new and (foundations.is_configuration(path) or foundations.shadows_a_module(path)):
            # A project's first tests come with their configuration.
            if tests or scripts or not ran_tests or foundations.shadows_a_module(path):
                footing.edits[undo] = tr("added")
        elif path in scripts or foundations.is_test(path) or foundations.is_configuration(path):
            change = _read_change(
                git, base, tree, undo, new_paths, in_detail=len(footing.edits) < _DESCRIBED_FILES
            )
            if change and not change.added_tests:
                footing.edits[undo] = change.words
            elif change and any(_names(text, part) for name in change.added_tests for part in name.split(".")):
                names_a_new_test = True
            elif change:
                footing.additions.append(undo)
        elif path.endswith(foundations.CODE_SUFFIXES):
            others.append(path)
    for undo in [undo for undo in footing.edits if names_a_new_test and undo.path.endswith("conftest.py")]:
        if adds_only_helpers(undo.path, git.text_of(base, undo.path), git.text_of(tree, undo.path)):
            del footing.edits[undo]  # the fixtures of that test
    footing.meddling = _meddling(git, base, tree, set(others), set(new_paths)) if others else []
    return footing


def _data_of_tests(git: Git, record: Supervisor, changed: list[str], readers: set[str]) -> set[str]:
    """The changed data files that a test or script names, and the order does not."""
    data = [
        path
        for path in changed
        if path.endswith(foundations.DATA_SUFFIXES)
        and not _is_in_order(record, path)
        and not foundations.is_configuration(path)
    ]
    if not (data and readers):
        return set()
    names = "\n".join(map(os.path.basename, data))
    paths = sorted(readers)[:_SEARCHED_TESTS]
    search = ("grep", "--no-color", "-ohIF", "-f", "-", record.workspace.base or "HEAD", "--", *paths)
    found = set(
        os.fsdecode(git.using(GIT_LITERAL_PATHSPECS="1").attempt(*search, input=names).stdout).splitlines()
    )
    return {path for path in data if any(line.endswith(os.path.basename(path)) for line in found)}


def _is_in_order(record: Supervisor, path: str) -> bool:
    return _names(" ".join([record.order.target, *record.order.deliverables]), os.path.basename(path))


def _judging_scripts(route: Route, record: Supervisor) -> set[str]:
    """A program that the order names is what is being checked, unless its own name says otherwise."""
    return {
        path
        for path in route.scripts | route.observed
        if foundations.is_named_as_a_check(path) or (path in route.scripts and not _is_in_order(record, path))
    }


def _is_asked_for(path: str, commands: str, originals: set[str]) -> bool:
    """Whether a check names this new test, or the new folder that it is in."""
    folder, name = os.path.split(path)
    return _names(commands, name.partition(".")[0] or name) or (
        bool(folder) and _names(commands, folder) and not any(old.startswith(f"{folder}/") for old in originals)
    )


def _names(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(name.strip('“”'))}(?![\w-])", text, re.ASCII) is not None


def _read_change(
    git: Git, base: str, tree: str, undo: Difference, new_paths: list[str], *, in_detail: bool
) -> Change | None:
    if undo.status == "A":
        return Change(tr("deleted"))
    old, new = (git.text_of(side, undo.path) if in_detail else "" for side in (base, tree))
    if old == new or len(old) + len(new) > _DESCRIBED_CHARACTERS:
        return Change(tr("changed"))
    if foundations.changes_only_the_package(undo.path, old, new) or foundations.only_lists_new_sources(
        old, new, new_paths
    ):
        return None
    return describe(undo.path, old, new) if foundations.is_test(undo.path) else Change(tr("changed"))


def _meddling(git: Git, base: str, tree: str, paths: set[str], new_paths: set[str]) -> list[str]:
    patterns = [f"*{suffix}" for suffix in foundations.CODE_SUFFIXES]
    diff = git.run(
        "-c", "core.quotePath=false", "diff-tree", "-p", "-M", "-U0", "--text", base, tree, "--", *patterns
    )
    return [
        f"{file.path} {found}"
        for file in parse_diff(printable(diff))
        if file.path in paths
        and (
            found := foundations.meddling(
                "\n".join(line.text for line in file.lines if line.kind == "+"),
                is_new_file=file.path in new_paths,
            )
        )
    ]
