"""Opens the room, on the current project or on the demo."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from switchboard_tui.config import load_settings
from switchboard_tui.core.errors import BadInput, Disconnected, Refused
from switchboard_tui.home import Home
from switchboard_tui.protocol.client import Client
from switchboard_tui.protocol.daemon import load_asyncio_without_tls
from switchboard_tui.protocol.messages import OpenRoom


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise Refused("The current folder was deleted. Change to your project's folder.") from None


def open_room(*, demo: bool, everywhere: bool) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("The room needs a terminal. From a script, use a command: see `switchboard --help`.")
    if not demo:
        code, then = _run(Home.find(), current_folder(), everywhere=everywhere)
        if then != "demo":
            return code
    from switchboard_tui.demo.stage import stage

    language = "auto"
    with suppress(BadInput):
        language = load_settings(Home.find()).language
    with stage(language) as (home, project):
        return _run(home, str(project), is_demo=True)[0]


def _run(home: Home, folder: str, *, everywhere: bool = False, is_demo: bool = False) -> tuple[int, str | None]:
    settings = load_settings(home)
    client = Client(home)  # first, so that the broker loads and answers while Textual loads
    with suppress(Disconnected):
        client.tell(OpenRoom(folder, everywhere=everywhere))
    load_asyncio_without_tls()
    from switchboard_tui.room.app import Room

    room = Room(home, folder, settings, client.socket, everywhere=everywhere)
    if is_demo:
        from switchboard_tui.demo.guide import Guide

        room.guide = Guide()
    then = room.run()
    return room.return_code or 0, then
