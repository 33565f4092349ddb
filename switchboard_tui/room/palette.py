"""Themes: each is a file that gives a colour to every role."""

from __future__ import annotations

import tomllib
from pathlib import Path

from rich.style import Style
from textual.theme import Theme

from switchboard_tui.core.errors import BadInput, Problem

_FOLDER = Path(__file__).with_name("themes")


def theme_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


class Palette:
    def __init__(self, name: str) -> None:
        if name not in theme_names():
            raise BadInput(
                Problem(
                    "config.toml: theme", f"no theme is called {name}. Use one of: {', '.join(theme_names())}."
                )
            )
        colours = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
        self.name = name
        self.dark: bool = colours.pop("dark")
        self.colours: dict[str, str] = colours
        self.base = Style(color=colours["text"], bgcolor=colours["background"])
        self.bar = Style(color=colours["text"], bgcolor=colours["surface"])
        self.selected = Style(color=colours["text"], bgcolor=colours["selection"])
        self.tones = {
            role: Style(color=colour, bold=role == "urgent" or None) for role, colour in colours.items()
        }
        self.tones["strong"] = Style(bold=True)
        self.theme = Theme(
            name=f"switchboard-{name}",
            dark=self.dark,
            primary=colours["accent"],
            accent=colours["accent"],
            foreground=colours["text"],
            background=colours["background"],
            surface=colours["surface"],
            panel=colours["selection"],
            success=colours["good"],
            warning=colours["warning"],
            error=colours["bad"],
            variables={"quiet": colours["quiet"], "frame": colours["border"]},
        )
