"""Lets one pane fill the room."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from switchboard_tui.core.language import tr

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room
    from switchboard_tui.room.panes.timeline_pane import TimelinePane
    from switchboard_tui.room.panes.wall import Wall

ViewName = Literal["", "detail", "list", "events", "wall", "timeline"]


class Views:
    def __init__(self, room: Room) -> None:
        self.name: ViewName = ""
        self._next: ViewName = ""
        self.wall: Wall | None = None
        self._timeline: TimelinePane | None = None
        self._room = room

    async def toggle(self, name: ViewName) -> None:
        room = self._room
        if name in ("wall", "timeline") and not self.wall:  # made only now, to keep them out of the first frame
            from switchboard_tui.room.panes.timeline_pane import TimelinePane
            from switchboard_tui.room.panes.wall import Wall

            wall, timeline = Wall(), TimelinePane()
            timeline.border_title = tr("Timeline")
            await room.query_one("#middle").mount(wall, timeline)
            self.wall, self._timeline = wall, timeline
        self.show("" if self.name == name else name)
        if name != "detail" or room.scope != "diff":
            room.screen.remove_class("-detail")
            room.screen.set_focus(room.events if self.name == "events" else room.list)

    @property
    def shown_wall(self) -> Wall | None:
        return self.wall if self.name == "wall" else None

    def go_back(self) -> None:
        if self._next:
            self.show(self._next)

    def show(self, name: ViewName, then: ViewName = "") -> None:
        """`then` follows when the person leaves the terminal."""
        if ("wall" in (name, then)) != ("wall" in (self.name, self._next)):
            self._put_live_ones_first(wanted=name == "wall")
        self._next = then
        if name != self.name:
            self._room.screen.remove_class(f"-view-{self.name}").add_class(f"-view-{name}")
            self.name = name
            self._room.redraw()

    def _put_live_ones_first(self, *, wanted: bool) -> None:
        """Decided as the wall opens, so that no tile moves while the person watches it."""
        board = self._room.board
        board.put_last = {row.id for row in board.rows if wanted and row.is_final and not row.attention}
        board.arrange()
        if board.selected_id in board.put_last and board.rows[0].id not in board.put_last:
            board.selected_id = board.rows[0].id

    def redraw(self) -> None:
        if self.wall and self._timeline:
            self.wall.redraw()
            self._timeline.refresh()
