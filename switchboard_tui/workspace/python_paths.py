"""Finds the project's folders that Python imports by their full path, as after `pip install -e .`.

Left alone, a check in a workspace would import the code in the person's checkout, and pass on that.
"""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from switchboard_tui.workspace.git import Git

# Most editable installs extend sys.path. Those of setuptools may instead load a finder that maps each package.
_ASK = """\
import os, sys
mapped = [m.MAPPING.values() for n, m in sys.modules.items() if n.startswith("__editable__") and hasattr(m, "MAPPING")]
sys.stdout.buffer.write(os.fsencode("\\0".join(sys.path + [os.path.dirname(p) for paths in mapped for p in paths])))
"""
_PATIENCE = 10


def import_roots(workspace: Git, project: Path, base: str) -> tuple[str, ...]:
    """Relative to the project's root."""
    environment, roots = workspace.environment, (workspace.folder.resolve(), project.resolve())
    if not (environment.get("PYTHONPATH") or workspace.run("ls-files", "*pyproject.toml", "*setup.py")):
        return ()
    on_path = (shutil.which(name, path=environment.get("PATH")) for name in ("python3", "python"))
    pythons = [next(filter(None, on_path), ""), *(str(root / ".venv/bin/python") for root in roots)]
    found = [
        Path(entry).resolve()
        for python in dict.fromkeys(pythons)
        for entry in _ask(python, workspace)
        if os.path.isabs(entry)
    ]
    within = {
        str(path.relative_to(root)): None for path in found for root in roots if path.is_relative_to(root)
    }
    return tuple(name for name in within if name == "." or workspace.run("ls-tree", base, "--", name))


def python_path(checkout: str | Path, roots: Iterable[str], environment: Mapping[str, str]) -> dict[str, str]:
    paths = [os.path.normpath(os.path.join(checkout, root)) for root in roots]
    return (
        {"PYTHONPATH": os.pathsep.join(filter(None, [*paths, environment.get("PYTHONPATH")]))} if paths else {}
    )


def _ask(python: str, workspace: Git) -> list[str]:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [python, "-c", _ASK],
            cwd=workspace.folder,
            env=workspace.environment,
            input=b"",
            capture_output=True,
            timeout=_PATIENCE,
        )
        return os.fsdecode(done.stdout).split("\0")
    return []
