"""The list of supervisors."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip

from switchboard_tui.core.clock import time_of_day
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.status import Status, status_of
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line, padded
from switchboard_tui.room.links import host_of
from switchboard_tui.room.panes.lines import Lines, Span, width_of, wrapped

_Line = tuple[list[Span], list[Span], bool]
_STATUS_WIDTH, _LEAST_DETAIL = 13, 9
_ROOM_FOR_MEMBER, _ROOM_FOR_ROUTE = 64, 76  # columns from which a one-line row has room for them


class SupervisorList(Lines, can_focus=True):
    def __init__(self) -> None:
        super().__init__()
        self._lines: list[_Line] = []
        self._composed_for = Size()
        self._first = 0
        self._lines_each = self._member_width = self._id_width = 1

    def on_mouse_down(self, event: events.MouseDown) -> None:
        rows = self.room.board.rows
        if (offset := event.get_content_offset(self)) and (
            index := self._first + offset.y // self._lines_each
        ) < len(rows):
            self.room.select(rows[index].id)

    async def on_click(self, event: events.Click) -> None:
        if event.button == 3:
            await self.room.perform("palette")
        elif event.chain == 2:
            await self.room.perform("type")

    async def on_mouse_scroll_down(self) -> None:
        await self.room.perform("down")

    async def on_mouse_scroll_up(self) -> None:
        await self.room.perform("up")

    def redraw(self) -> None:
        """Repaints only the lines that changed."""
        old, self._lines = self._lines, self._compose_lines()
        for y in range(max(len(old), len(self._lines))):
            if old[y : y + 1] != self._lines[y : y + 1]:
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        if self._composed_for != self.size:  # Textual tells of a new size only after it has drawn a frame
            self._lines = self._compose_lines()
        left, right, is_selected = self._lines[y] if y < len(self._lines) else ([], [], False)
        return self.strip(left, right, self.room.palette.selected if is_selected else None)

    def _compose_lines(self) -> list[_Line]:
        board, height, self._composed_for = self.room.board, self.size.height, self.size
        notice = self._notice()
        room_left = max(1, height - len(notice))
        self._lines_each = 2 if len(board.rows) * 2 <= room_left else 1
        fitting = room_left // self._lines_each
        place = next((index for index, row in enumerate(board.rows) if row.id == board.selected_id), 0)
        self._first = max(0, min(self._first, place, len(board.rows) - fitting), place - fitting + 1)
        subtitle = [tr("filter: {filter}", filter=one_line(board.filter, 20))] if board.filter else []
        if len(board.rows) > fitting:
            subtitle.append(tr("{place} of {count}", place=place + 1, count=len(board.rows)))
        self.call_next(self.room.set_subtitle, self, " · ".join(subtitle))  # not in the middle of a frame
        shown = board.rows[self._first : self._first + fitting]
        self._id_width = 1 + max((len(record.id) for record in shown), default=0)
        self._member_width = min(12, max([7, *(cell_len(record.assignment.member) for record in shown)]))
        return [line for record in shown for line in self._row(record)] + notice

    def _row(self, record: Supervisor) -> list[_Line]:
        status, is_selected = status_of(record), record.id == self.room.board.selected_id
        if self.room.link.of(record.id).state != "connected" and host_of(record.id):
            status = Status("?", "offline", "bad")
        id_width = self._id_width
        head: list[Span] = [
            (" " + padded(status.label, _STATUS_WIDTH), status.tone),
            (f"{record.id:<{id_width}}", "quiet"),
        ]
        assignment = record.assignment
        member = one_line(assignment.member or record.order.member or "-", 20)
        grade: list[Span] = [
            (f"{one_line(assignment.grade_label, 20)} ", "warning" if record.order.grade in "SA" else "quiet")
        ]
        grade = grade if assignment.grade_label and not record.order.is_plain_window else []
        if self.room.link.local.everywhere:
            grade = [(one_line(record.project.rpartition("/")[2], 14) + " ", "accent"), *grade]
        detail: Span = (one_line(record.detail), status.tone if record.attention else "quiet")
        port = "" if record.is_final or not record.workspace.port else f" :{record.workspace.port}"
        route: Span = (f"{one_line(record.order.route, 14)}{port} ", "quiet")
        due = ""
        if record.next_check_at:
            at = time_of_day(record.next_check_at, self.room.zone)
            due = tr("closes {time} " if record.next_check_at == record.closes_at else "check {time} ", time=at)
        elif record.dismissed:
            due = tr("archive ")
        elif record.is_to_land and not record.is_landing and not record.attention:
            due = tr("to land ")
        elif record.is_final and status.word != record.state and not record.is_interrupted:
            due = f"{tr(record.state)} "
        if self._lines_each == 1:
            title = one_line(record.title, 24) if detail[0] and record.attention else record.title
            facts = (
                [route, (due, "quiet")]
                if self.size.width >= _ROOM_FOR_ROUTE and not record.attention
                else [(due, "quiet")]
            )
            if record.state == State.QUEUED and not record.attention:  # what it waits for matters most
                facts, detail = (
                    [(one_line(re.split(", which|，", record.activity)[0], 22) + " ", "quiet")],
                    ("", "quiet"),
                )
            who: Span = (f"{set_cell_size(member, self._member_width)} ", "quiet")
            if self.size.width < _ROOM_FOR_MEMBER:  # the task matters more
                who, title = ("", "quiet"), record.title
                facts = [] if record.attention else [(at + " ", "quiet")] if record.next_check_at else facts
            left = [*head, who, *grade, (title, "text")]
            if record.attention and width_of([*left, detail, *facts]) + 3 > self.size.width:
                facts = []  # the request matters more
            is_legible = self.size.width - width_of([*left, *facts]) > _LEAST_DETAIL
            return [([*left, *[("  ", "text"), detail] * is_legible], facts, is_selected)]
        who = (f"   {member} " if member != "-" else "   ", "text")
        return [
            ([*head, *grade, (record.title, "text")], [route], is_selected),
            ([who, detail], [(due, "quiet")], is_selected),
        ]

    def _notice(self) -> list[_Line]:
        lines = [
            *self._troubles(),
            *self._news(),
            *(self._emptiness() if self.room.link.local.state == "connected" else []),
        ]
        width = max(2, self.size.width - 2)
        return [([(f" {part}", tone)], [], False) for text, tone in lines for part in wrapped(text, width)]

    def _troubles(self) -> Iterator[Span]:
        key = self.room.keymap.shown
        if self.room.settings_fault:
            yield one_line(self.room.settings_fault, 400), "warning"
            yield tr("The last good settings stay in use."), "warning"
        for link in self.room.link:
            at, trouble = f"{link.name}: " * bool(link.name), one_line(link.trouble, 250 if link.name else 600)
            if link.state == "connecting":
                yield at + tr("Connecting to the broker…"), "quiet"
            elif link.state == "stopped":
                yield (
                    at + tr("The broker was stopped. Press {resume} to start it.", resume=key("resume")),
                    "bad",
                )
            elif link.state == "lost":
                yield at + tr("Disconnected, and trying again. {trouble}", trouble=trouble), "bad"
            elif trouble:
                yield at + trouble, "bad"
                yield tr("The agents go on, and this list waits."), "bad"

    def _news(self) -> Iterator[Span]:
        board, key = self.room.board, self.room.keymap.shown
        if self.room.guide:
            yield self.room.guide(self.room), "accent"
        elif cut_off := sum(record.is_interrupted for record in board.supervisors.values()):
            yield (
                tr(
                    "A restart interrupted {cut_off}. {resume_all} resumes them.",
                    cut_off=cut_off,
                    resume_all=key("resume_all"),
                ),
                "urgent",
            )
        elif self.room.away.is_news and (absence := self.room.away.absence):
            yield (
                tr(
                    "While you were away: {headline}. {digest} tells more.",
                    headline=absence.headline,
                    digest=key("digest"),
                ),
                "accent",
            )

    def _emptiness(self) -> list[Span]:
        board, key = self.room.board, self.room.keymap.shown
        if board.rows:
            lines = []
        elif board.in_inbox and not board.filter:
            lines = [(tr("Nothing needs you. {back} goes back.", back=key("back")), "good")]
        elif board.filter:
            lines = [(tr("Nothing matches the filter. {back} clears it.", back=key("back")), "warning")]
        elif board.has_agents:
            lines = [
                (tr("Nothing is running. Press {new} to write an order,", new=key("new")), "quiet"),
                (tr("or {window} just to talk to an agent.", window=key("window")), "quiet"),
            ]
        else:
            lines = [
                (tr("No coding agent is installed."), "warning"),
                (tr("Press {demo} for a demo with scripted agents.", demo=key("demo")), "text"),
            ]
        return lines
