"""Opens the room, on the current project or on the demo."""

from __future__ import annotations

import os
import sys

from switchboard_tui.config import load_settings
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.home import Home
from switchboard_tui.protocol.client import reach_broker


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise Refused("The current folder was deleted. Change to your project's folder.") from None


def open_room(*, demo: bool) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("The room needs a terminal. From a script, use a command: see `switchboard --help`.")
    if not demo:
        code, then = _run(Home.find(), current_folder())
        if then != "demo":
            return code
    from switchboard_tui.demo.stage import stage

    with stage() as (home, project):
        return _run(home, str(project))[0]


def _run(home: Home, folder: str) -> tuple[int, str | None]:
    settings = load_settings(home)
    connection = reach_broker(home)  # first, so that a new broker loads while Textual does
    from switchboard_tui.room.app import Room

    room = Room(home, folder, settings, connection)
    then = room.run()
    return room.return_code or 0, then
