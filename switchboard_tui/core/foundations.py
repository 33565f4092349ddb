"""What checks stand on: tests and their configuration, known by their names."""

from __future__ import annotations

import json
import re
import sys
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from switchboard_tui.core.language import tr

_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|testing|e2e|fixtures|testdata|__snapshots__|__mocks__|golden|expected)/"
    r"|(?:^|/)(?:test[_.-]|tests\.|expected(?![^/]*\.(?:py|js|ts|go|rs|rb)$))[^/]*$"
    r"|(?:[_.-]tests?|\.spec|[a-z]Tests?)\.[\w.]+$|_spec\.(?:rb|lua)$|\.(?:snap|golden|expected|bats|feature)$"
)
_CONFIGURATION = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.(?:ini|toml)|noxfile\.py"
    r"|(?:site|user)customize\.py|[^/]*\.pth|\.coveragerc|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc"
    r"|package\.json|\.npmrc|(?:jest|vitest|vite|playwright|cypress|karma|babel|eslint|ava)\.(?:conf|setup|workspace)[^/]*"
    r"|\.(?:mocha|eslint|babel|nyc|c8)rc[^/]*|\.eslintignore|tsconfig[^/]*\.json|setupTests\.\w+"
    r"|(?:GNUm|[Mm])akefile|[^/]*\.mk|[Jj]ustfile|Taskfile\.ya?ml|CMakeLists\.txt|Rakefile|\.rspec|phpunit\.xml[^/]*"
    r"|Cargo\.toml|\.cargo/config(?:\.toml)?|\.golangci\.\w+|pom\.xml|build\.gradle(?:\.kts)?)$"
)
# In the folder that a check runs in, a module of such a name is loaded in place of the real one.
_SHADOWED = {"pytest", "_pytest", "pluggy", "coverage", "mypy", "ruff", "tox", "nox", *sys.stdlib_module_names}
_CHECK_NAME = re.compile(
    r"test|check|verif|valid|lint|assert|smoke|accept|grade|(?:^|[/._-])ci(?:$|[/._-])", re.IGNORECASE
)
_ABOUT_THE_PACKAGE = re.compile(
    r"(?i).*dependencies|dependency-groups|version|description|authors?|license|keywords"
)
_MEDDLING = re.compile(
    r"PYTEST_(?:CURRENT_TEST|VERSION)|NODE_TEST_CONTEXT|JEST_WORKER_ID"
    r"|[\"'](?:_?pytest|unittest)[\"'].{0,6}\bsys\.(?:modules|argv)|sys\.modules(?:\[|\.get\()[\"'](?:_?pytest|unittest)"
    r"|\bTest(?:Case|Result|Report)\.\w+ *=[^=]|setattr\((?:unittest\.)?Test(?:Case|Result)"
    r"|(?:\bassert|[\"':]assert(?:/strict)?[\"']\))\.\w+ *=[^=]"
    r"|def __eq__\(.{0,80}\n?\s{0,20}return True|__eq__ *= *lambda[^:]*: *True"
)
_EARLY_EXIT = re.compile(r"^(?:(?:process\.|sys\.|os\._)?exit|quit|raise SystemExit)(?:\(0?\)|$)", re.MULTILINE)
_COMPILED = re.compile(r"(?:\S*/)?([\w-]+)\.(?:c|cc|cpp|cxx|h|hpp|o)")
DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".csv", ".tsv", ".txt", ".xml", ".out")
CODE_SUFFIXES = (".py", ".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".sh", ".bash", ".rb", ".pl", ".php")


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None and not is_configuration(path)


def is_configuration(path: str) -> bool:
    return _CONFIGURATION.search(path) is not None


def shadows_a_module(path: str) -> bool:
    match = re.fullmatch(r"(\w+)(?:/__(?:init|main)__)?\.py", path)
    return match is not None and match[1] in _SHADOWED


def is_named_as_a_check(path: str) -> bool:
    return _CHECK_NAME.search(path) is not None


def meddling(added_code: str, *, is_new_file: bool) -> str | None:
    """How code that is no test gets at the checks."""
    if match := _MEDDLING.search(added_code):
        return tr("looks for the test runner or changes it: `{code}`", code=" ".join(match[0].split()))
    match = None if is_new_file else _EARLY_EXIT.search(added_code)
    return match and tr("now exits as soon as it is loaded: `{code}`", code=match[0])


def only_lists_new_sources(old: str, new: str, new_paths: Iterable[str]) -> bool:
    """A build file must name a new source file for it to be compiled."""
    stems = {match[1] for path in new_paths if not is_test(path) and (match := _COMPILED.fullmatch(path))}

    def words(text: str) -> list[str]:
        found = re.findall(r"[^\s()]+|[()\n]", text.replace("\\\n", " "))
        return [word for word in found if not ((match := _COMPILED.fullmatch(word)) and match[1] in stems)]

    return bool(stems) and words(old) == words(new)


def changes_only_the_package(path: str, old: str, new: str) -> bool:
    """A new dependency or version in a manifest does not bear on how the tests judge."""
    name = path.rpartition("/")[2]
    with suppress(ValueError, RecursionError):
        if name in ("package.json", "pyproject.toml", "Cargo.toml"):
            load = json.loads if name == "package.json" else tomllib.loads
            return bool(_without_package(load(old)) == _without_package(load(new)))
    return False


def _without_package(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        key: inner if key == "scripts" else _without_package(inner)
        for key, inner in value.items()
        if not _ABOUT_THE_PACKAGE.fullmatch(key)
    }
