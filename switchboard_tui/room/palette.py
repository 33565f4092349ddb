"""Themes: each is a file that gives a colour to every role."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rich.style import Style
from textual.theme import BUILTIN_THEMES, Theme

from switchboard_tui.config import read_toml
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home

_SHIPPED = Path(__file__).with_name("themes")
_COLOUR = re.compile(r"#[0-9a-f]{6}|default|(bright_)?(black|red|green|yellow|blue|magenta|cyan|white)")


def theme_files(home: Home) -> dict[str, Path]:
    """The person's own take the place of ours."""
    return {path.stem: path for folder in (_SHIPPED, home.themes) for path in sorted(folder.glob("[!.]*.toml"))}


class Palette:
    def __init__(self, name: str, home: Home) -> None:
        if name not in (files := theme_files(home)):
            cause = tr(
                "no theme is called {name}. {suggestion}",
                name=one_line(name, 40),
                suggestion=suggestion(name, [*files]),
            )
            raise BadInput(Problem(f"{home.config_file}: theme", cause))
        self.name = name
        self.dark, colours = _read(_SHIPPED / "terminal.toml" if os.environ.get("NO_COLOR") else files[name])
        self.colours = colours
        self.base = Style(color=colours["text"], bgcolor=colours["background"])
        self.bar = Style(color=colours["text"], bgcolor=colours["surface"])
        is_reversed = colours["selection"] == colours["background"]
        self.selected = Style(color=colours["text"], bgcolor=colours["selection"], reverse=is_reversed or None)
        self.tones = {
            role: Style(color=colour, bold=role == "urgent" or None) for role, colour in colours.items()
        }
        self.tones["quiet"] += Style(dim=colours["quiet"] == colours["text"] or None)
        self.tones["strong"] = Style(bold=True)
        self.theme = _for_textual(colours, dark=self.dark)

    def style(self, tone: str, base: Style) -> Style:
        return base + (self.tones[tone].without_color if base.reverse else self.tones[tone])


def _read(file: Path) -> tuple[bool, dict[str, str]]:
    """A role that it leaves out is as in our dark or light theme."""
    table, problems = read_toml(file), []
    if not isinstance(dark := table.pop("dark", True), bool):
        problems.append(Problem(f"{file}: dark", tr("give true or false.")))
    colours = read_toml(_SHIPPED / ("dark.toml" if dark else "light.toml"))
    del colours["dark"]
    for role, given in table.items():
        where, colour = f"{file}: {one_line(role, 40)}", re.sub("[ -]", "_", str(given).strip().lower())
        if role not in colours:
            problems.append(
                Problem(where, tr("no such role. {suggestion}", suggestion=suggestion(role, [*colours])))
            )
        elif _COLOUR.fullmatch(colour := re.sub(r"^#(\w)(\w)(\w)$", r"#\1\1\2\2\3\3", colour)):
            colours[role] = colour
        else:
            problems.append(
                Problem(
                    where,
                    tr(
                        '{given} is no colour. Write one such as "#62aef7", "blue" or "default".',
                        given=one_line(repr(given), 40),
                    ),
                )
            )
    if problems:
        raise BadInput(*problems)
    return dark, colours


def _for_textual(colours: dict[str, str], *, dark: bool) -> Theme:
    named = {role: colour if colour.startswith("#") else f"ansi_{colour}" for role, colour in colours.items()}
    is_native = named != colours  # then the terminal's colours pass through, the agents' too
    cursors = BUILTIN_THEMES["ansi-dark"].variables | {
        "input-cursor-background": "ansi_default",
        "input-cursor-foreground": "ansi_default",
        "input-cursor-text-style": "reverse",
        "block-cursor-background": "ansi_default",
        "block-cursor-foreground": "ansi_default",
        "block-cursor-text-style": "reverse",
    }
    return Theme(
        name=f"switchboard-{hash((dark, *colours.values())) % 10**9}",  # Textual applies a theme only under a new name
        dark=dark,
        ansi=is_native,
        primary=named["accent"],
        accent=named["accent"],
        foreground=named["text"],
        background=named["background"],
        surface=named["surface"],
        panel=named["selection"],
        success=named["good"],
        warning=named["warning"],
        error=named["bad"],
        variables={
            **(cursors if is_native else {}),
            "quiet": named["quiet"],
            "frame": named["border"],
            "urgent": named["urgent"],
        },
    )
