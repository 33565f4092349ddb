"""Finds the commands by which a project checks itself. It only reads."""

from __future__ import annotations

import json
import re
import shutil
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run"}
_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "pom.xml": "mvn -q test",
}
_OTHER_CHECKS = ("lint", "typecheck")
_PYTEST_FILES = ("pytest.ini", "conftest.py", "tests/conftest.py")


def find_checks(root: Path, path: str | None) -> tuple[str, ...]:
    """The tests first, then its linters and type checks. With no tests, nothing."""
    tests, makefile = _find_tests(root, path), _read(root, "Makefile")
    others = [
        f"make {name}" for name in _OTHER_CHECKS if re.search(rf"^{name}\s*:(?!=)", makefile, re.MULTILINE)
    ]
    with suppress(ValueError, LookupError, TypeError):
        scripts = json.loads(_read(root, "package.json"))["scripts"]
        others += [f"npm run {name}" for name in _OTHER_CHECKS if name in scripts]
    return (tests, *others) if tests else ()


def _read(root: Path, name: str | Path) -> str:
    with suppress(OSError), (root / name).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(200_000)
    return ""


def _find_tests(root: Path, path: str | None) -> str:
    read = partial(_read, root)

    def first_present(choices: dict[str, str], otherwise: str = "") -> str:
        return next((answer for name, answer in choices.items() if (root / name).exists()), otherwise)

    if re.search(r"^test\s*:(?!=)", read("Makefile"), re.MULTILINE):
        return "make test"
    with suppress(ValueError, LookupError, TypeError):
        if "no test specified" not in json.loads(read("package.json"))["scripts"]["test"]:
            return f"{first_present(_LOCK_FILES, 'npm')} test"
    if command := first_present(_BY_FILE):
        return command
    tests = [file for folder in (".", "tests", "test") for file in islice((root / folder).glob("test_*.py"), 5)]
    text = "".join(map(read, tests))
    if (
        any((root / name).exists() for name in _PYTEST_FILES)
        or "pytest" in read("pyproject.toml") + read("setup.cfg") + read("tox.ini") + text
        or re.search(r"^def test", text, re.MULTILINE)
    ):
        plain = "pytest -q" if shutil.which("pytest", path=path) else "python3 -m pytest -q"
        return first_present({"uv.lock": "uv run pytest -q", "poetry.lock": "poetry run pytest -q"}, plain)
    if "TestCase" not in text:
        return ""
    folder = tests[0].parent
    return "python3 -m unittest" + (
        "" if folder == root or (folder / "__init__.py").exists() else f" discover -s {folder.name}"
    )
