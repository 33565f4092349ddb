"""Reads the files that people write: config.toml, .switchboard.toml and order files."""

from __future__ import annotations

import gettext
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import phrase, speak, tr
from switchboard_tui.core.settings import ProjectSettings, Settings, parse_project_settings, parse_settings
from switchboard_tui.core.tables import is_too_deep, too_deep
from switchboard_tui.home import Home

PROJECT_FILE = ".switchboard.toml"
LOCALES = Path(__file__).with_name("locales")
_TRANSLATED = ("zh-CN",)
MAX_FILE_BYTES = 1_000_000
_SLIPS = (
    (r"\r.", phrase("Its lines end in CR alone. Save it with LF or CRLF.")),
    (r"^\s*```", phrase("Remove the ``` lines around it.")),
    (r"^[^\"']*[^\S \t\r]", phrase("That line has a no-break or full-width space. Type its spaces again.")),
    (
        r"^[^\"']*[＝：]|[\"']\s*，",
        phrase("That line has a full-width sign. Use = after a name, and , in a list."),
    ),
    (r'"[^"]*\\[^"\\nt]', phrase("Put text with a backslash in 'single quotes'.")),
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
        cause = tr(
            "is larger than {max_file_bytes:,} bytes. Put long material in a file of its own and name that.",
            max_file_bytes=MAX_FILE_BYTES,
        )
    except OSError as error:
        cause = tr("cannot be read: {strerror}. Check the path.", strerror=error.strerror)
    except UnicodeDecodeError:
        cause = tr("is not UTF-8 text. Save it again with the encoding UTF-8.")
    except tomllib.TOMLDecodeError as error:
        cause = tr("is not valid TOML: {error}. {fix}", error=error, fix=_likely_fix(text, str(error)))
    except RecursionError:
        cause = tr("{cause}. Use plain lists.", cause=too_deep())
    raise BadInput(Problem(str(path), cause))


def _likely_fix(text: str, error: str) -> str:
    """The parser says where it stopped, but most causes are hard to see there."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1][:1000] if place else ""
    fixes = (tr(fix) for pattern, fix in _SLIPS if re.search(pattern, line))
    return next(fixes, tr('Text needs straight quotes, as in name = "text".'))


def load_settings(home: Home) -> Settings:
    path = home.config_file
    return parse_settings(read_toml(path), str(path)) if path.exists() else Settings()


def load_project_settings(project: Path) -> ProjectSettings:
    path = project / PROJECT_FILE
    return parse_project_settings(read_toml(path), str(path)) if path.exists() else ProjectSettings()


def language_of(environment: Mapping[str, str]) -> str:
    """By the locale. Empty where that names no language."""
    given = next(filter(None, map(environment.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "C")
    name = re.split("[.:@]", given)[0].replace("-", "_")
    if name in ("C", "POSIX"):
        return ""
    return "zh-CN" if re.fullmatch("zh(_CN|_SG|_Hans.*)?", name) else "en"


def use_language(settings: Settings, locale: str) -> None:
    language = (locale or "en") if settings.language == "auto" else settings.language
    speak(_catalogue(language), lambda: map(_catalogue, _TRANSLATED))


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    return gettext.translation("switchboard", LOCALES, [language.replace("-", "_")])
