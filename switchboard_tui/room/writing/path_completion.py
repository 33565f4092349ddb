"""Completes the path at the cursor, from the project's files."""

from __future__ import annotations

import os
import re

from switchboard_tui.core.red_lines import read_rule
from switchboard_tui.core.text import listed
from switchboard_tui.protocol.messages import CompletePath
from switchboard_tui.room.link import Link
from switchboard_tui.room.writing.field import Field

_SHOWN = 8


class PathCompletion:
    def __init__(self) -> None:
        self._paths: list[str] = []
        self._last = ""  # the one that the last press put in

    @property
    def shown(self) -> str:
        return listed(
            [path.rstrip("/").rpartition("/")[2] + "/" * path.endswith("/") for path in self._paths], _SHOWN
        )

    @property
    def _common(self) -> str:
        return os.path.commonprefix(self._paths)  # noqa: RUF071  (letter by letter is meant)

    async def offer(self, field: Field, link: Link, folder: str) -> None:
        if (start := _path_at_cursor(field)) and start == self._last:
            return
        self._last = ""
        self._paths = [] if start is None else await link.call(CompletePath(folder, start), list[str])
        if start and start == _path_at_cursor(field):
            field.suggestion = self._common[len(start) :]

    async def complete(self, field: Field, link: Link, folder: str) -> None:
        """As far as all agree. From there, through each in turn."""
        await self.offer(field, link, folder)
        if (start := _path_at_cursor(field)) is None or not self._paths:
            return
        if self._last or (whole := self._common) == start:
            place = self._paths.index(self._last) + 1 if self._last else 0
            whole = self._last = self._paths[place % len(self._paths)]
        row, column = field.cursor_location
        field.replace(whole, (row, column - len(start)), (row, column), maintain_selection_offset=False)
        field.suggestion = ""


def _path_at_cursor(field: Field) -> str | None:
    row, column = field.cursor_location
    line = field.document[row][:column]
    if field.name != "red_lines":
        return line.lstrip()
    return re.split(r"[:：,，、]\s*!?", line)[-1] if read_rule(line).kind in ("protect", "only") else None
