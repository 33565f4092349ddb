"""Reads the files that people write: config.toml, .switchboard.toml and order files."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.settings import ProjectSettings, Settings, parse_project_settings, parse_settings
from switchboard_tui.home import Home

PROJECT_FILE = ".switchboard.toml"
MAX_FILE_BYTES = 1_000_000


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) <= MAX_FILE_BYTES:
            return tomllib.loads(data.decode("utf-8-sig"))
        cause = (
            f"is larger than {MAX_FILE_BYTES:,} bytes. Put long material in a file of its own and name that."
        )
    except OSError as error:
        cause = f"cannot be read: {error.strerror}. Check the path."
    except UnicodeDecodeError:
        cause = "is not UTF-8 text. Save it again with the encoding UTF-8."
    except tomllib.TOMLDecodeError as error:
        cause = f'is not valid TOML: {error}. Text needs straight quotes, as in name = "text".'
    except RecursionError:
        cause = "nests its lists too deeply. Use plain lists."
    raise BadInput(Problem(str(path), cause))


def load_settings(home: Home) -> Settings:
    path = home.config_file
    return parse_settings(read_toml(path), str(path)) if path.exists() else Settings()


def load_project_settings(project: Path) -> ProjectSettings:
    path = project / PROJECT_FILE
    return parse_project_settings(read_toml(path), str(path)) if path.exists() else ProjectSettings()
