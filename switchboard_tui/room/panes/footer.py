"""The keys that work now, or a question to answer."""

from __future__ import annotations

from textual import events
from textual.strip import Strip

from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import padded
from switchboard_tui.room.acting.actions import ACTIONS, Action
from switchboard_tui.room.panes.lines import Lines, Span, entry_at, width_of

_ALSO_IN_DIFF = ("accept", "land")


class Footer(Lines):
    def render_line(self, y: int) -> Strip:
        room = self.room
        if room.question:
            return self.strip(
                [(f" {room.question.text}", "warning")],
                [
                    ("y", "strong"),
                    (padded(f" {tr('yes')}", 6), "quiet"),
                    ("n", "strong"),
                    (f" {tr('no')} ", "quiet"),
                ],
                room.palette.bar,
            )
        return self.strip([span for _, spans in self._entries() for span in spans], base=room.palette.bar)

    async def on_click(self, event: events.Click) -> None:
        if self.room.question:
            await self.room.answer(yes=self.size.width - 12 <= event.x < self.size.width - 6)
        elif name := entry_at(self._entries(), event.x):
            await self.room.perform(name)

    def _entries(self) -> list[tuple[str, list[Span]]]:
        room, selected = self.room, self.room.board.selected
        entries: list[tuple[str, list[Span]]] = []
        for action in ACTIONS:
            is_here = action.scope == room.scope or (room.scope == "diff" and action.name in _ALSO_IN_DIFF)
            is_done = action.name == "land" and selected and selected.is_landed  # it works still, after an undo
            if action.in_footer and is_here and not is_done and not action.why_not(selected):
                label = _label(action, selected)
                entries.append(
                    (action.name, [(f" {room.keymap.shown(action.name)}", "strong"), (f" {label} ", "quiet")])
                )
        # The least needed go first, so that help and quit always show.
        for name in (
            "next_tab",
            "wall",
            "edit_field",
            "edit_message",
            "attach",
            "verify",
            "diff",
            "message",
            "type",
            "repair",
            "choose",
            "new_line",
            "previous_file",
            "sooner",
            "later",
            "resend",
            "plan",
            "resume",
        ):
            if sum(width_of(spans) for _, spans in entries) > self.size.width:
                entries = [entry for entry in entries if entry[0] != name]
        return entries


def _label(action: Action, selected: Supervisor | None) -> str:
    now = {
        "close": selected and selected.is_final and tr("Dismiss"),
        "diff": selected and selected.assignment.is_request and tr("Answer"),
        "resume": selected and selected.state == State.QUEUED and tr("Start now"),
    }
    return now.get(action.name) or tr(action.label)
