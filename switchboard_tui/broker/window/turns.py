"""Work that can wait goes one piece to each round of the loop, so that a hundred agents delay a key no more than one."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable

_waiting: deque[Callable[[], None]] = deque()


def in_turn(work: Callable[[], None]) -> None:
    if not _waiting:
        asyncio.get_running_loop().call_soon(_next)
    _waiting.append(work)


def _next() -> None:
    work = _waiting.popleft()
    if _waiting:
        asyncio.get_running_loop().call_soon(_next)
    work()
