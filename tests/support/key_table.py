"""Prints docs/keys.md from the room's action registry."""

from switchboard_tui.room.actions import ACTIONS, SCOPE_TITLES
from switchboard_tui.room.keymap import Keymap

_INTRODUCTION = """\
# Keys

Every key can be rebound by its action's name in `config.toml`. The footer, the palette and the help (`?`) show the
keys that are live. This page is made by `make docs`.

```toml
[keys]
leave = "ctrl+g"
stop = "X,f4"
```"""


def key_table():
    keymap, lines = Keymap({}), [_INTRODUCTION]
    for scope, title in SCOPE_TITLES.items():
        lines += ["", f"## {title}", "", "| Key | Action | Does |", "|---|---|---|"]
        for action in ACTIONS:
            if action.scope == scope:
                keys = " or ".join(f"`{key}`" for key in keymap.shown(action.name, every=True).split(" or "))
                lines.append(f"| {keys} | `{action.name}` | {action.help} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(key_table(), end="")
