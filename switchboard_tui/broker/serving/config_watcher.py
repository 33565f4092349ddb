"""Notices an edit to config.toml or to a theme, from when a room first opens."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Callable

from switchboard_tui.home import Home

_SETTLING_MS = 200  # an editor may save in several steps


def watch_config(home: Home, on_change: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()

    def follow() -> None:
        from watchfiles import watch

        try:
            home.themes.mkdir(mode=0o700, parents=True, exist_ok=True)
            folders = {home.config, home.themes, home.config_file.resolve().parent}  # it may be a link
            batches = watch(
                *folders, watch_filter=lambda _, path: path.endswith(".toml"), step=_SETTLING_MS, recursive=False,
                rust_timeout=_SETTLING_MS * 5, yield_on_timeout=True,
            )  # fmt: skip
            for number, changes in enumerate(batches):
                if changes or not number:  # the first covers an edit made while the watch was being set up
                    loop.call_soon_threadsafe(on_change)
        except OSError as error:
            logging.warning("%s cannot be watched: %s", home.config, error)

    threading.Thread(target=follow, daemon=True).start()
