"""Says what a change to a file of tests did, test by test."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from switchboard_tui.core.language import tr
from switchboard_tui.core.text import listed

_REST = ""  # the name under which all that is no test is kept
_JAVASCRIPT_TEST = re.compile(r"""^[ \t]*x?(?:test|it)(?:\.\w+)?\(\s*(["'`])(.*?)\1""", re.MULTILINE)
_RUNNERS_OWN = re.compile(r"pytest|load_tests|collect_|set_?up|tear_?down|__", re.IGNORECASE)
_SKIP = re.compile(r"skip|xfail|expectedFailure|\btodo\b|\bx(it|test)\(", re.IGNORECASE)


class Change(NamedTuple):
    words: str
    added_tests: tuple[str, ...] = ()  # when that is all that it does


def describe(path: str, old: str, new: str) -> Change:
    before, after = _parts(path, old, old), _parts(path, new, old)
    tests = [name for name in before if name != _REST]
    changed = [name for name in tests if after.get(name, before[name]) != before[name]]
    skipped = [name for name in changed if len(_SKIP.findall(after[name])) > len(_SKIP.findall(before[name]))]
    doings = {
        tr("skips"): skipped,
        tr("deletes"): [name for name in tests if name not in after],
        tr("changes"): [name for name in changed if name not in skipped],
    }
    words = [f"{verb} {listed(names)}" for verb, names in doings.items() if names]
    if before[_REST] != after[_REST]:
        words.append(tr("changes code outside its tests") if tests else tr("changed"))
    added = [name for name in after if name not in before]
    if words or not added or any(".only(" in after[name] for name in added):
        return Change(tr(", ").join(words) or tr("changed"))
    return Change(tr("adds {added}", added=listed(added)), tuple(added))


def adds_only_helpers(path: str, old: str, new: str) -> bool:
    return path.endswith(".py") and _parts(path, old, old) == _parts(path, new, old)


def _parts(path: str, text: str, old: str) -> dict[str, str]:
    parts = {_REST: ""}
    try:
        for name, code in (
            _python_parts(text, set(re.findall(r"\w+", old)))
            if path.endswith(".py")
            else _javascript_parts(text)
        ):
            parts[name] = parts.get(name, "") + code
    except (SyntaxError, ValueError, RecursionError):
        return {_REST: text}
    return parts


def _python_parts(text: str, old_words: set[str]) -> Iterator[tuple[str, str]]:
    """What only gives a new name its meaning is left out: new tests need imports, data and helpers."""
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    imported = set()
    for node in module.body:
        if isinstance(node, ast.ClassDef):
            header = ", ".join(map(ast.unparse, [*node.decorator_list, *node.bases]))
            for member in node.body:
                if (name := _test_name(member)) or node.name in old_words:
                    yield name and f"{node.name}.{name}", header + ast.unparse(member)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                line = f"import {getattr(node, 'module', '')} {ast.unparse(alias)}"
                if line not in imported and (
                    alias.name == "*" or (alias.asname or alias.name.partition(".")[0]) in old_words
                ):
                    imported.add(line)
                    yield _REST, line
        elif (name := _test_name(node)) or not _is_new_helper(node, old_words):
            yield name, ast.unparse(node)


def _is_new_helper(node: ast.stmt, old_words: set[str]) -> bool:
    name = ""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        name = "" if any("autouse" in ast.unparse(one) for one in node.decorator_list) else node.name
    elif isinstance(node, ast.Assign) and not any(isinstance(part, ast.Call) for part in ast.walk(node)):
        name = getattr(node.targets[0], "id", "") if len(node.targets) == 1 else ""
    return bool(name) and name not in old_words and not _RUNNERS_OWN.match(name)


def _test_name(node: ast.stmt) -> str:
    is_test = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")
    return getattr(node, "name", _REST) if is_test else _REST


def _javascript_parts(text: str) -> Iterator[tuple[str, str]]:
    starts = [*_JAVASCRIPT_TEST.finditer(text)]
    yield _REST, text[: starts[0].start()] if starts else text
    for match, following in zip(starts, [*starts[1:], None], strict=False):
        yield f"“{match[2]}”", text[match.start() : following and following.start()].rstrip(" \n;})")
