"""The demo's story, a step at a time. A step is over once the person has done what it says."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.core.events import Kind

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room


class Guide:
    def __init__(self) -> None:
        self._done = 0

    def __call__(self, room: Room) -> str:
        key, board = room.keymap.shown, room.board
        seen = {(event.supervisor, event.kind) for event in board.events}
        steps = [
            (
                ("s8", Kind.DISPATCHED) in seen,
                f"Press {key('new')} for the draft, {key('split')} to split it, and {key('dispatch')} to dispatch both.",
            ),
            (
                bool({("s5", Kind.ANSWERED), ("s5", Kind.STOPPED)} & seen),
                f"A red line denies s5 its push, and it asks before a reset. Select it, and {key('approve')} allows that.",
            ),
            (
                bool({("s3", Kind.STOPPED), ("s3", Kind.CLOSED), ("s3", Kind.CORRECTED)} & seen),
                f"s3 only spins, so the watchdog calls a stall. Select it, and {key('stop')} stops it.",
            ),
            (
                board.selected_id == "s2",
                "s2 claimed that all tests pass. Our own check failed, and it was sent back to repair. Select it.",
            ),
            (board.selected_id == "s7", "s7 ran out of quota, and another agent took it over. Select it."),
            (("s1", Kind.LANDED) in seen, f"s1 has passed our checks. Select it, and {key('land')} lands it."),
        ]
        while self._done < len(steps) and steps[self._done][0]:
            self._done += 1
        if self._done == len(steps):
            return f"That is the story. Try {key('inbox')}, {key('wall')} and {key('timeline')}, or {key('quit')} to quit."
        return f"{self._done + 1}/{len(steps)} {steps[self._done][1]}"
