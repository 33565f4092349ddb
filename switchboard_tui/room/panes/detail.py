"""The selected supervisor: its terminal, diff, report or order, over two lines of its facts."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from switchboard_tui.core.clock import zoned
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.status import status_of
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol.messages import Frame, ReadDiff, View
from switchboard_tui.room.panes.lines import Lines, width_of
from switchboard_tui.room.panes.request_pane import answer_keys, click_answer
from switchboard_tui.room.panes.terminal_pane import TerminalPane
from switchboard_tui.room.panes.text_pane import TextPane, prose_tone

if TYPE_CHECKING:
    from textual.worker import WorkType

    from switchboard_tui.room.app import Room
    from switchboard_tui.room.panes.diff_pane import DiffPane

_TABS = (phrase("Terminal"), phrase("Diff"), phrase("Answer"), phrase("Report"), phrase("Order"))
_AROUND_TERMINAL = (2, 6)  # columns and rows of frame, facts and bars when the pane fills a narrow room


class Facts(Lines):
    async def on_click(self, event: events.Click) -> None:
        if event.y == 1:
            await click_answer(self.room, event.x)

    def render_line(self, y: int) -> Strip:
        room, bar = self.room, self.room.palette.bar
        if (record := room.board.selected) is None:
            return self.strip([])
        status = status_of(record)
        if y == 0:
            return self.strip(
                [(f" {status.label}  ", status.tone), (one_line(record.detail, 400), "text")], base=bar
            )
        if record.next_check_at:
            when = f"{tr('Next check')} {zoned(record.next_check_at, room.zone)}"
            if record.closes_at:
                when = tr("Closes {time}", time=zoned(record.closes_at, room.zone))
        else:
            when = (
                tr(
                    "{message} or {type} goes on",
                    message=room.keymap.shown("message"),
                    type=room.keymap.shown("type"),
                )
                if record.is_final and not room.detail.is_in_diff
                else ""
            )
        place = one_line(record.workspace.branch or tr("in place"))
        model = record.profile.model_for(record.order)
        place = f"{one_line(model, 30)} · {place}" if model else place
        place = tr("{tokens:,} tokens · {place}", tokens=record.tokens, place=place) if record.tokens else place
        place = (
            tr("asked by {by} · {place}", by=one_line(record.managed.by, 30), place=place)
            if record.managed
            else place
        )
        guard = f" {record.guard_word} ·" if record.started_at and not record.is_final else ""
        tone = "good" if record.reference_echo == "repeated" else "warning"
        echo = (
            [(tr(" reference use {reference_word} ·", reference_word=record.reference_word), tone)]
            if record.order.reference
            else []
        )
        facts = (
            [*keys, *echo]
            if (keys := answer_keys(record, room.keymap))
            else [*echo, (f"{guard} {place}", "quiet")]
        )
        fits = not record.attention or width_of(facts) + len(when) + 2 < self.size.width
        return self.strip(facts, [(when + " ", "quiet")] if fits else [], bar)


class Detail(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.terminal = TerminalPane()
        self.page = TextPane()
        self._diff: DiffPane | None = None
        self.facts = Facts()
        self.tab = "Terminal"
        self._viewed: View | None = None
        self._must_tell = False
        self._shown: tuple[Supervisor | None, str, object] | None = None

    @property
    def room(self) -> Room:
        return cast("Room", self.app)

    @property
    def diff(self) -> DiffPane:
        """Made when it is first wanted, which keeps it out of the first frame."""
        from switchboard_tui.room.panes.diff_pane import DiffPane

        if self._diff is None:
            self._diff = DiffPane()
            self.mount(self._diff, before=self.facts)
        return self._diff

    @property
    def tabs(self) -> tuple[str, ...]:
        record = self.room.board.selected
        other = "Diff" if record and record.assignment.is_request else "Answer"
        return tuple(tab for tab in _TABS if tab != other)

    @property
    def is_in_diff(self) -> bool:
        return self._diff is not None and self.screen.focused is self._diff

    def compose(self) -> ComposeResult:
        yield from (self.terminal, self.page, self.facts)

    def action_open_tab(self, tab: str) -> None:
        self.tab = tab
        if self.room.views.name != "detail":
            self.room.views.show("")
        if (tab != "Terminal" and self.terminal.has_focus) or (tab != "Diff" and self.is_in_diff):
            self.room.focus_list()
        self.terminal.display, self.page.display = tab == "Terminal", tab in ("Answer", "Report", "Order")
        if tab == "Diff" or self._diff:
            self.diff.display = tab == "Diff"
        self.screen.add_class("-detail")
        self.redraw()
        if tab == "Answer":
            self.call_after_refresh(self.redraw)  # when the page has its width

    def step(self, by: int) -> None:
        is_hidden = self.room.is_narrow and not self.screen.has_class("-detail")
        self.action_open_tab(
            self.tab if is_hidden else self.tabs[(self.tabs.index(self.tab) + by) % len(self.tabs)]
        )

    def scroll_page(self, direction: int) -> None:
        (self.terminal if self.tab == "Terminal" else self.diff if self.tab == "Diff" else self.page).page(
            direction
        )

    def reconnected(self) -> None:
        """The picture stays, since a broker that never lost us sends only what changes."""
        self._must_tell = True

    def on_frame(self, frame: Frame) -> None:
        if self._viewed and frame.id == self._viewed.id:
            self.terminal.show(frame)
            behind = frame.history - frame.top
            self.room.set_subtitle(self, tr("{behind} lines back", behind=behind) if behind else "")

    def view(self) -> None:
        """Tells the broker which terminal is in view, and at what size."""
        room = self.room
        size = self.terminal.size
        if room.is_narrow:  # known even while the pane is hidden, so that agents start at the right size
            size = room.size - _AROUND_TERMINAL
        elif not size and self._viewed:
            size = size._replace(width=self._viewed.columns, height=self._viewed.rows)
        if not size or room.link.of(room.board.selected_id).state != "connected":
            return
        typing = room.screen.focused is self.terminal
        view = View(
            "" if room.views.name == "wall" else room.board.selected_id or "",
            size.width,
            size.height,
            typing=typing,
            dark=room.palette.dark,
        )
        if view != self._viewed or self._must_tell:
            if self._viewed is None or view.id != self._viewed.id:
                self.terminal.clear()
            self._viewed, self._must_tell = view, False
            room.link.tell(view)

    def redraw(self) -> None:
        self.view()
        record = self.room.board.selected
        if self.tab not in self.tabs:  # a request has its answer where others have their diff
            self.action_open_tab(self.tabs[1])
            return
        beside = (self._asked_with(record), self.page.size.width) if record and self.tab == "Answer" else None
        if self._shown == (record, self.tab, beside):
            return
        old, old_tab, _ = self._shown or (None, "", None)
        self._shown = (record, self.tab, beside)
        is_other = (old and old.id, old_tab) != (record and record.id, self.tab)
        self.facts.refresh()
        if is_other:
            tabs = " ".join(
                f"[@click=app.open_tab('{tab}')][{'b $foreground' if tab == self.tab else 'not b $quiet'}]{tr(tab)}[/][/]"
                for tab in self.tabs
            )
            self.border_title = Content.from_markup(f"{record.id} · {tabs}" if record else tr("Terminal"))
        if self.tab == "Diff":
            if is_other:
                self.diff.say(tr("Reading the diff…") if record else "")
            self.diff.show_comments(record.comments if record else ())
            if record and (is_other or not old or (old.state, old.result) != (record.state, record.result)):
                self.reload_diff()
        elif self.tab != "Terminal":
            self.page.show(self._text(record) if record else "", prose_tone, from_top=is_other)

    def _text(self, record: Supervisor) -> str:
        from switchboard_tui.core.prompt import order_prompt
        from switchboard_tui.core.report import build_report

        if self.tab == "Answer" and len(group := self._asked_with(record)) > 1:
            from switchboard_tui.room.panes.answers import side_by_side

            return side_by_side(group, self.page.size.width - 2, self.room.keymap.shown("follow_up"))
        if self.tab == "Answer":
            return record.claim if record.is_answered else tr("No answer. {detail}", detail=record.detail)
        if self.tab == "Report":
            return build_report(record, self.room.zone, self.room.clock()).markdown()
        return tr("A plain window has no order.") if record.order.is_plain_window else order_prompt(record)

    def _asked_with(self, record: Supervisor) -> list[Supervisor]:
        return [*filter(None, map(self.room.board.supervisors.get, record.assignment.group))]

    def reload_diff(self) -> None:
        self.run_worker(cast("WorkType[None]", self._load_diff), exclusive=True)

    async def _load_diff(self) -> None:
        if supervisor_id := self.room.board.selected_id:
            try:
                diff = await self.room.link.call(ReadDiff(supervisor_id), str)
            except Refused as error:
                self.diff.say(str(error))
                return
            if self.room.board.selected_id == supervisor_id:
                self.diff.show(diff)
