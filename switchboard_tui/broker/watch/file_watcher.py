"""The one watcher over every workspace whose files matter now."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable
from typing import Protocol

_GATHER_MS, _STEP_MS = 100, 20


class Watching(Protocol):
    def files_touched(self, paths: list[str] | None) -> None:
        """None means that anything may have changed."""

    def watch_failed(self, error: Exception) -> None: ...


class FileWatcher:
    def __init__(self) -> None:
        self._folders: dict[Watching, str] = {}
        self._stop = threading.Event()

    def add(self, watching: Watching, folder: str) -> None:
        if watching not in self._folders:
            is_watched = folder in self._folders.values()
            self._folders[watching] = folder
            watching.files_touched(None) if is_watched else self._restart()

    def remove(self, watching: Watching) -> None:
        if (folder := self._folders.pop(watching, None)) and folder not in self._folders.values():
            self._restart()

    def _restart(self) -> None:
        """The set of folders is fixed when a watch begins."""
        self._stop.set()
        self._stop = threading.Event()
        if folders := set(filter(os.path.isdir, self._folders.values())):
            arguments = (folders, self._stop, asyncio.get_running_loop().call_soon_threadsafe)
            threading.Thread(target=self._watch, args=arguments, daemon=True).start()

    def _watch(self, folders: set[str], stop: threading.Event, on_loop: Callable[..., object]) -> None:
        from watchfiles import watch

        batches = watch(
            *folders, watch_filter=None, debounce=_GATHER_MS, step=_STEP_MS, stop_event=stop,
            rust_timeout=_GATHER_MS, yield_on_timeout=True, ignore_permission_denied=True,
        )  # fmt: skip
        try:
            for number, changes in enumerate(batches):
                if changes or not number:  # the first covers whatever changed while the watch was being set up
                    on_loop(self._tell, [path for _, path in changes] if number else None)
        except Exception as error:
            if all(map(os.path.isdir, folders)):
                on_loop(self._give_up, error)
            else:  # one was deleted, which is no concern of the others
                on_loop(self._restart)

    def _tell(self, paths: list[str] | None) -> None:
        for watching, folder in list(self._folders.items()):
            inner = paths and [path[len(folder) + 1 :] for path in paths if path.startswith(folder + "/")]
            if inner != []:
                watching.files_touched(inner)

    def _give_up(self, error: Exception) -> None:
        for watching in list(self._folders):
            watching.watch_failed(error)
