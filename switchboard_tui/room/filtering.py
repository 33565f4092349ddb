"""Narrows the list to some words, and adds what each broker's archive has for them."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import TYPE_CHECKING, cast

from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m

if TYPE_CHECKING:
    from textual.worker import WorkType

    from switchboard_tui.room.app import Room

_TYPING_PAUSE, _ARCHIVE_ROWS = 0.1, 200


def set_filter(room: Room, text: str) -> None:
    if text.strip() != room.board.filter:
        room.run_worker(
            cast("WorkType[None]", partial(_search_archive, room, text.split())),
            group="archive",
            exclusive=True,
        )
    room.board.filter = text.strip()
    room.board.arrange()
    room.redraw()


async def _search_archive(room: Room, words: list[str]) -> None:
    found: list[Supervisor] = []
    if words:
        await asyncio.sleep(_TYPING_PAUSE)
        request = m.List(True, words, None if room.link.local.everywhere else room.board.project, _ARCHIVE_ROWS)
        answers = await room.link.call_each(request, list[Supervisor])
        found = [record for answer in answers.values() if isinstance(answer, list) for record in answer]
    room.board.archive = {record.id: record for record in found if record.dismissed}
    room.board.arrange()
    room.redraw()
