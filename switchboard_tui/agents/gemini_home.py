"""A home for one Gemini CLI process: the person's settings plus our hooks, and a link to all else of theirs.

It takes hooks only from settings files, and reads system-wide ones only when root owns them.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr

_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LATER_FILES = ("oauth_creds.json", "google_accounts.json", "trustedFolders.json")  # a first login writes these


def real_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME", "/"))


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(_COMMENT.sub(lambda match: match[1] or "", path.read_text("utf-8-sig"))))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise Refused(
            tr("Gemini CLI's {path} is not valid JSON: {error}. Mend it, then resume.", path=path, error=error)
        ) from None


def build(home: Path, environment: Mapping[str, str], additions: dict[str, Any]) -> None:
    real, ours = real_home(environment), home / ".gemini"
    theirs = real / ".gemini"
    (theirs / "tmp").mkdir(parents=True, exist_ok=True)  # so that its conversations stay where the person looks
    ours.mkdir(mode=0o700, parents=True, exist_ok=True)
    links = {ours / name: theirs / name for name in {*os.listdir(theirs), *_LATER_FILES} - {"settings.json"}}
    for link, target in (
        links | {home / name: real / name for name in (".agents", ".env") if (real / name).exists()}
    ).items():
        if not os.path.lexists(link):
            link.symlink_to(target)
    (ours / "settings.json").write_text(json.dumps(_merged(read_json(theirs / "settings.json"), additions)))


def trusts(project: str, environment: Mapping[str, str]) -> bool:
    """By Gemini CLI's own rule: the longest entry that holds the folder decides."""
    path = (
        environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        or real_home(environment) / ".gemini/trustedFolders.json"
    )
    levels = [
        level
        for folder, level in sorted(read_json(Path(path)).items(), key=lambda entry: len(entry[0]))
        if Path(project).is_relative_to(
            (Path(folder).parent if level == "TRUST_PARENT" else Path(folder)).resolve()
        )
    ]
    return levels[-1:] in (["TRUST_FOLDER"], ["TRUST_PARENT"])


def _merged(theirs: Any, ours: Any) -> Any:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {name: _merged(theirs.get(name), value) for name, value in ours.items()}
    return [*theirs, *ours] if isinstance(theirs, list) and isinstance(ours, list) else ours
