"""Reads the files that people write: config.toml, .switchboard.toml and order files."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.settings import ProjectSettings, Settings, parse_project_settings, parse_settings
from switchboard_tui.core.tables import TOO_DEEP, is_too_deep
from switchboard_tui.home import Home

PROJECT_FILE = ".switchboard.toml"
MAX_FILE_BYTES = 1_000_000
_SLIPS = (
    (r"\r.", "Its lines end in CR alone. Save it with LF or CRLF."),
    (r"^\s*```", "Remove the ``` lines around it."),
    (r"^[^\"']*[^\S \t\r]", "That line has a no-break or full-width space. Type its spaces again."),
    (r"^[^\"']*[＝：]|[\"']\s*，", "That line has a full-width sign. Use = after a name, and , in a list."),
    (r'"[^"]*\\[^"\\nt]', "Put text with a backslash in 'single quotes'."),
)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) <= MAX_FILE_BYTES:
            text = data.decode("utf-8-sig")
            if is_too_deep(table := tomllib.loads(text)):
                raise RecursionError
            return table
        cause = (
            f"is larger than {MAX_FILE_BYTES:,} bytes. Put long material in a file of its own and name that."
        )
    except OSError as error:
        cause = f"cannot be read: {error.strerror}. Check the path."
    except UnicodeDecodeError:
        cause = "is not UTF-8 text. Save it again with the encoding UTF-8."
    except tomllib.TOMLDecodeError as error:
        cause = f"is not valid TOML: {error}. {_likely_fix(text, str(error))}"
    except RecursionError:
        cause = f"{TOO_DEEP}. Use plain lists."
    raise BadInput(Problem(str(path), cause))


def _likely_fix(text: str, error: str) -> str:
    """The parser says where it stopped, but most causes are hard to see there."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1][:1000] if place else ""
    fixes = (fix for pattern, fix in _SLIPS if re.search(pattern, line))
    return next(fixes, 'Text needs straight quotes, as in name = "text".')


def load_settings(home: Home) -> Settings:
    path = home.config_file
    return parse_settings(read_toml(path), str(path)) if path.exists() else Settings()


def load_project_settings(project: Path) -> ProjectSettings:
    path = project / PROJECT_FILE
    return parse_project_settings(read_toml(path), str(path)) if path.exists() else ProjectSettings()
