"""The demo's story, a step at a time. A step is over once the person has done what it says."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room


class Guide:
    def __init__(self) -> None:
        self._done = 0

    def __call__(self, room: Room) -> str:
        key, board = room.keymap.shown, room.board
        seen = {(event.supervisor, event.kind) for event in board.events}
        in_view = "" if room.is_narrow and not room.screen.has_class("-detail") else board.selected_id
        look = (
            tr(" Select it, and {key} shows its screen.", key=key("next_tab"))
            if room.is_narrow
            else tr(" Select it.")
        )
        steps = [
            (
                ("s8", Kind.DISPATCHED) in seen,
                tr(
                    "Press {new} for the draft, {split} to split it, and {dispatch} to dispatch both.",
                    new=key("new"),
                    split=key("split"),
                    dispatch=key("dispatch"),
                ),
            ),
            (
                bool({("s5", Kind.ANSWERED), ("s5", Kind.STOPPED)} & seen),
                tr(
                    "A red line denies s5 its push, and it asks before a reset. Select it, and {approve} allows that.",
                    approve=key("approve"),
                ),
            ),
            (
                bool({("s3", Kind.STOPPED), ("s3", Kind.CLOSED), ("s3", Kind.CORRECTED)} & seen),
                tr(
                    "s3 only spins, so the watchdog calls a stall. Select it, and {stop} stops it.",
                    stop=key("stop"),
                ),
            ),
            (
                in_view == "s2",
                tr("s2 claimed that all tests pass. Our own check failed, and it was sent back to repair.")
                + look,
            ),
            (in_view == "s7", tr("s7 ran out of quota, and another agent took it over.") + look),
            (
                ("s1", Kind.LANDED) in seen,
                tr("s1 has passed our checks. Select it, and {land} lands it.", land=key("land")),
            ),
        ]
        while self._done < len(steps) and steps[self._done][0]:
            self._done += 1
        if self._done == len(steps):
            return tr(
                "That is the story. Try {inbox}, {wall} and {timeline}, or {quit} to quit.",
                inbox=key("inbox"),
                wall=key("wall"),
                timeline=key("timeline"),
                quit=key("quit"),
            )
        return f"{self._done + 1}/{len(steps)} {steps[self._done][1]}"
