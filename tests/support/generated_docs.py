"""Writes docs/keys.md from the room's actions, and docs/commands.md from the command line's grammar."""

import argparse
from pathlib import Path

from switchboard_tui.cli.grammar import build_parser
from switchboard_tui.core.order import Order
from switchboard_tui.room.acting.actions import ACTIONS, SCOPE_TITLES
from switchboard_tui.room.acting.keymap import Keymap

_INTRODUCTION = """\
# Keys

Every key can be rebound by its action's name in `config.toml`. The footer, the palette and the help (`?`) show the
keys that are live. This page is made by `make docs`.

```toml
[keys]
leave = "ctrl+g"
stop = "X,f4"
```"""

_COMMANDS_INTRODUCTION = """\
# Commands

`switchboard` alone opens the [room](room.md), and `--all-projects` opens it on every project. Every command takes
`--json` and [`--host NAME`](hosts.md), and `switchboard COMMAND --help` explains its flags. [Scripting](cli.md) has
the exit codes, JSON and events. This page is made by `make docs`."""


def key_table():
    keymap, lines = Keymap({}), [_INTRODUCTION]
    for scope, title in SCOPE_TITLES.items():
        lines += ["", f"## {title}", "", "| Key | Action | Does |", "|---|---|---|"]
        for action in ACTIONS:
            if action.scope == scope:
                keys = " or ".join(f"`{key}`" for key in keymap.shown(action.name, every=True).split(" or "))
                lines.append(f"| {keys} | `{action.name}` | {action.help} |")
    return "\n".join(lines) + "\n"


def command_table():
    def commands(parser):
        return next(one for one in parser._actions if isinstance(one, argparse._SubParsersAction)).choices

    def spelled(argument):
        value = "|".join(argument.choices) if argument.choices else argument.metavar or argument.dest.upper()
        if argument.option_strings:
            return " ".join([argument.option_strings[-1], *[value] * (argument.nargs != 0)])
        return {"?": "[{}]", "*": "[{}…]", "+": "{}…"}.get(argument.nargs, "{}").format(value)

    lines = [_COMMANDS_INTRODUCTION, "", "| Command | Flags | Does |", "|---|---|---|"]
    for name, parser in commands(build_parser([*commands(build_parser([]))])).items():
        own = [one for one in parser._actions if one.dest not in ("help", "json", "host")]
        takes_order = any(one.dest == "red_lines" for one in own)
        flags = [
            one
            for one in own
            if one.option_strings and not (takes_order and one.dest in Order.__struct_fields__)
        ]
        usage = " ".join([name, *(spelled(one) for one in own if not one.option_strings)])
        listed = ["[an order's fields](orders.md#fields)"] * takes_order + [
            f"`{spelled(one)}`" for one in flags
        ]
        cells = [cell.replace("|", "\\|") for cell in (f"`{usage}`", ", ".join(listed), parser.description)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


PAGES = {"keys.md": key_table, "commands.md": command_table}

if __name__ == "__main__":
    for name, make in PAGES.items():
        Path("docs", name).write_text(make(), "utf-8")
