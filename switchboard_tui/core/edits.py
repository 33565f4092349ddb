"""Says what a change to a file of tests did, test by test."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from switchboard_tui.core.text import listed

_REST = ""  # the name under which all that is no test is kept
_JAVASCRIPT_TEST = re.compile(r"""^[ \t]*x?(?:test|it)(?:\.\w+)?\(\s*(["'`])(.*?)\1""", re.MULTILINE)
_SKIP = re.compile(r"skip|xfail|expectedFailure|\btodo\b|\bx(it|test)\(", re.IGNORECASE)


class Change(NamedTuple):
    words: str
    added_tests: tuple[str, ...] = ()  # when that is all that it does


def describe(path: str, old: str, new: str) -> Change:
    before, after = _parts(path, old), _parts(path, new)
    tests = [name for name in before if name != _REST]
    changed = [name for name in tests if after.get(name, before[name]) != before[name]]
    skipped = [name for name in changed if len(_SKIP.findall(after[name])) > len(_SKIP.findall(before[name]))]
    doings = {
        "skips": skipped,
        "deletes": [name for name in tests if name not in after],
        "changes": [name for name in changed if name not in skipped],
    }
    words = [f"{verb} {listed(names)}" for verb, names in doings.items() if names]
    if before[_REST] != after[_REST]:
        words.append("changes code outside its tests" if tests else "changed")
    added = [name for name in after if name not in before]
    if words or not added or any(".only(" in after[name] for name in added):
        return Change(", ".join(words) or "changed")
    return Change(f"adds {listed(added)}", tuple(added))


def _parts(path: str, text: str) -> dict[str, str]:
    parts = {_REST: ""}
    try:
        for name, code in _python_parts(text) if path.endswith(".py") else _javascript_parts(text):
            parts[name] = parts.get(name, "") + code
    except (SyntaxError, ValueError, RecursionError):
        return {_REST: text}
    return parts


def _python_parts(text: str) -> Iterator[tuple[str, str]]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    for node in module.body:
        if isinstance(node, ast.ClassDef):
            header = ", ".join(map(ast.unparse, [*node.decorator_list, *node.bases]))
            for member in node.body:
                name = _test_name(member)
                yield name and f"{node.name}.{name}", header + ast.unparse(member)
        elif not isinstance(node, ast.Import | ast.ImportFrom):  # new tests need new imports
            yield _test_name(node), ast.unparse(node)


def _test_name(node: ast.stmt) -> str:
    is_test = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")
    return getattr(node, "name", _REST) if is_test else _REST


def _javascript_parts(text: str) -> Iterator[tuple[str, str]]:
    starts = [*_JAVASCRIPT_TEST.finditer(text)]
    yield _REST, text[: starts[0].start()] if starts else text
    for match, following in zip(starts, [*starts[1:], None], strict=False):
        yield f"“{match[2]}”", text[match.start() : following and following.start()].rstrip(" \n;})")
