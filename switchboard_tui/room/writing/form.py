"""The dispatch-order form. It holds text only: the broker reads it, and says what is wrong with it."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from textual import events
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.timer import Timer
from textual.widgets import Static

from switchboard_tui.core.errors import Problem, Refused
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import LISTS, Order, is_unfilled, label_of
from switchboard_tui.core.red_lines import enforceable_form
from switchboard_tui.core.tables import fields_of
from switchboard_tui.core.text import plain
from switchboard_tui.protocol.messages import Plan, Preview
from switchboard_tui.room.writing.field import Field
from switchboard_tui.room.writing.path_completion import PathCompletion
from switchboard_tui.room.writing.remarks import Remarks

if TYPE_CHECKING:
    from textual.worker import WorkType

    from switchboard_tui.room.app import Room
    from switchboard_tui.room.link import Link

_MAIN = {
    "target": phrase("What is to be done?"),
    "split": "",
    "red_lines": phrase("Such as protect: tests/**"),
    "host": phrase("This machine"),
    "route": "",
    "acceptance": phrase("None. Such as VERIFY: pytest -q"),
}
_NEXT = ("authority", "attachments", "after")  # the most used of the rest
_PROSE = ("target", "split", "report", "reference")
_WITH_PATHS = ("red_lines", "deliverables", "attachments")
_PAUSE = 0.12


class Remark(Static):
    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        # Textual's grid measures a cell that spans columns at the width of one.
        return super().get_content_height(container, viewport, container.width - self.styles.gutter.width)


class Form(VerticalScroll, can_focus=False, inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__()
        self.unfolded = False
        self.is_asking = False  # an agent, for a split
        self._values: dict[str, str] = {}
        self._fields: dict[str, Field] = {}
        self._remarks: dict[str, Static] = {}
        self._summary = Remark(classes="summary")
        self._preview: Preview | None = None
        self._refusal: list[Problem] = []
        self._was_refused = False
        self._is_new = False  # so the project's test command is yet to be filled in
        self._kept: dict[str, str] | None = None
        self._pause: Timer | None = None
        self._is_glancing = False
        self._paths = PathCompletion()

    @property
    def room(self) -> Room:
        return cast("Room", self.app)

    @property
    def values(self) -> dict[str, str]:
        """What was typed, and nothing for a blank field."""
        typed = self._values | {name: field.text for name, field in self._fields.items()}
        return {name: text for name, text in typed.items() if text.strip()}

    @property
    def gaps(self) -> list[Problem]:
        """Templates are the room's, so a broker cannot tell."""
        target, templates = self.values.get("target", ""), self.room.settings.templates.values()
        is_open = any(is_unfilled(template, target) for template in templates)
        return [Problem("target", tr("the template has a gap. Type your words into it."))] * is_open

    async def build(self) -> None:
        await self.mount(self._summary)
        await self._add_fields([*_MAIN])

    def load(self, draft: dict[str, str]) -> None:
        self._values, self._kept = dict(draft), {}
        if not self.room.board.in_git:
            self._values.setdefault("workspace", "in-place")
        self._refusal, self._was_refused = [], False
        self._is_new = not {"target", "acceptance"} & draft.keys()
        for name, field in self._fields.items():
            field.set_text(self._values.get(name, ""))
        self.query(".split").set(display="split" in self.values)
        self.show_host()
        self.ask_broker()

    def show_host(self) -> None:
        self.query(".host").set(display=bool(self.room.link.hosts) or "host" in self.values)

    def open_gap(self, before: str, after: str) -> None:
        """Puts the cursor where a template leaves its target open."""
        field = self._fields["target"]
        field.set_text(before + after)
        field.move_cursor((before.count("\n"), len(before.rpartition("\n")[2])))

    def enter(self) -> None:
        self._focus("target")
        self.ask_broker()

    def step(self, by: int) -> None:
        names = [name for name, field in self._fields.items() if field.display]
        self._focus(names[(names.index(self._focused_name) + by) % len(names)])

    async def press(self, field: Field, event: events.Key) -> None:
        at_edge = {
            "up": field.navigator.is_first_wrapped_line,
            "down": field.navigator.is_last_wrapped_line,
        }.get(event.key)
        if (at_edge and at_edge(field.cursor_location)) or (event.key == "enter" and not field.multiline):
            self.step(-1 if event.key == "up" else 1)
        else:
            await field.press(event)

    async def choose(self) -> None:
        name = self._focused_name
        if name in _WITH_PATHS:
            await self._paths.complete(self._fields[name], self._owner_of(name), self.room.folder)
            self._show()
            return
        remarks = Remarks(self._preview or await self.look(), self.values, self.room.keymap)
        if choices := ["", *self.room.link.hosts] if name == "host" else remarks.choices(name):
            current = self._fields[name].text.strip() or ("" if name == "host" else remarks.default(name))
            self._set(name, choices[(choices.index(current) + 1) % len(choices) if current in choices else 0])

    def toggle_carry(self) -> None:
        self._set("carry", "no" if self._order.carry else "yes")

    def set_split(self, parts: str) -> None:
        if self.has_focus_within and not parts:
            self._focus("target")
        self.query(".split").set(display=bool(parts))
        self._fields["split"].replace_all(parts)
        self.ask_broker()
        if self.has_focus_within and parts:
            self._focus("split")

    def set_asking(self, *, wanted: bool) -> None:
        self.is_asking = wanted
        self._show()

    async def next_pattern(self) -> None:
        """Through those that fit, and then back to none."""
        request = Plan(self.room.folder, self.values | {"pattern": ""}, from_form=True, depth="glance")
        orders = (await self.room.link.call(request, Preview)).orders
        names = ["", *(card.id for planned in orders[:1] for card in planned.patterns)]
        current = self.values.get("pattern", "")
        self._set("pattern", names[(names.index(current) + 1) % len(names) if current in names else 0])

    def enforce(self) -> None:
        """The prose stays, since it tells the agent why."""
        typed = self._fields["red_lines"].text.strip().splitlines()
        lines = [*typed, *self._order.red_lines]
        offers = [offer for line in lines if (offer := enforceable_form(line)) and offer not in lines]
        self._set("red_lines", "\n".join([*typed, *dict.fromkeys(offers)]))

    async def unfold(self, *, wanted: bool) -> None:
        self.unfolded = wanted
        others = [name for name in dict.fromkeys([*_NEXT, *fields_of(Order)]) if name not in _MAIN]
        if wanted and others[0] not in self._fields:
            await self._add_fields(others)
        self.query(".more").set(display=wanted)
        if wanted or self._focused_name in others:
            self._focus(others[0] if wanted else "target")
        self._show()

    async def refuse(self, problems: list[Problem]) -> None:
        """The text stays, and the cursor goes to the first field that is wrong."""
        self._refusal, self._was_refused = problems, True
        if wrong := next((p.field for p in problems if p.field in (*fields_of(Order), *_MAIN)), None):
            if wrong not in _MAIN:
                await self.unfold(wanted=True)
            self._focus(wrong)
        self._show()

    def on_text_area_changed(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE, self.ask_broker)
        if (name := self._focused_name) in _WITH_PATHS:
            self.run_worker(
                cast("WorkType[None]", partial(self._offer_paths, name)), group="paths", exclusive=True
            )
        if self._preview and not self._is_glancing:
            self._is_glancing = True
            self.run_worker(self._keep_up())

    async def _offer_paths(self, name: str) -> None:
        with suppress(Refused):
            await self._paths.offer(self._fields[name], self._owner_of(name), self.room.folder)
        self._show()

    def _owner_of(self, name: str) -> Link:
        """The machine whose files that field names."""
        return self.room.link.local if name == "attachments" else self.room.link.for_form(self.values)

    async def look(self) -> Preview:
        """At what is typed now, without reading the repository again."""
        return await self.room.link.call(
            Plan(self.room.folder, self.values, from_form=True, depth="glance"), Preview
        )

    async def _keep_up(self) -> None:
        """The grade and the lint follow each key. The draft, and what takes git, wait for a pause."""
        seen = self._kept
        with suppress(Refused):
            while seen != (values := self.values):
                seen, preview = values, await self.look()
                if self._kept != values:
                    self._preview, self._refusal = preview, []
                    self._show()
        self._is_glancing = False

    def on_descendant_focus(self) -> None:
        self._show()

    def on_descendant_blur(self) -> None:
        self._show()

    def ask_broker(self) -> None:
        self.run_worker(cast("WorkType[None]", self.keep_draft), group="draft", exclusive=True)

    async def keep_draft(self, *, only_if_changed: bool = False) -> None:
        # Before the stored draft has arrived, sending this one would erase it.
        if self._kept is None or (only_if_changed and self._kept == self.values):
            return
        values = self.values
        request = Plan(self.room.folder, values, from_form=True)
        try:
            if "host" in values:  # the draft stays on this machine
                await self.room.link.local.call(request, Preview)
            self._preview = await self.room.link.call(request, Preview)
        except Refused as error:
            if "host" not in values:
                return
            self._preview = Preview(
                [],
                [Problem(one.field or "host", one.message) for one in error.problems],
                settings=self.room.settings,
            )
        self._kept, self._refusal = values, []
        if self._is_new and self._preview.test_command and "acceptance" not in self.values:
            # On a line of its own, so that typing here adds a criterion.
            self._fields["acceptance"].set_text(f"VERIFY: {self._preview.test_command}\n")
        self._is_new = False
        self.room.board.has_agents = bool(self._preview.routes) or not any(
            p.field == "route" for p in self._preview.problems
        )
        self.room.redraw()
        self._show()

    @property
    def _order(self) -> Order:
        return self._preview.orders[0].record.order if self._preview and self._preview.orders else Order()

    @property
    def _focused_name(self) -> str:
        return next((name for name, field in self._fields.items() if field is self.screen.focused), "target")

    def _focus(self, name: str) -> None:
        self.screen.set_focus(self._fields[name])

    def _set(self, name: str, text: str) -> None:
        self._values[name] = text
        if name in self._fields:
            self._fields[name].set_text(text)
        self.ask_broker()

    async def _add_fields(self, names: list[str]) -> None:
        widgets: list[Static | Field] = []
        for name in names:
            field = self._fields[name] = Field(name, multiline=name in _PROSE or name in LISTS)
            field.set_text(self._values.get(name, ""))
            field.placeholder = tr(_MAIN.get(name, ""))
            label = Static(label_of(name), classes="label")
            if name not in _MAIN:
                field.add_class("more")
                label.add_class("more")
            elif name in ("split", "host"):
                for widget in (field, label):
                    widget.add_class(name)
                    widget.display = False
            self._remarks[name] = Remark(classes="remark")
            widgets += [label, field, self._remarks[name]]
        await self.mount(*widgets, before=self._summary)

    def _show(self) -> None:
        if not (preview := self._preview):
            return
        values, remarks = self.values, Remarks(preview, self.values, self.room.keymap, is_asking=self.is_asking)
        problems = self._refusal or [*self.gaps, *preview.problems]
        if not self._was_refused:  # an empty target is no fault while the form is untouched
            problems = [problem for problem in problems if problem.field != "target" or "target" in values]
        elsewhere = [p for p in problems if p.field not in self._fields or not self._fields[p.field].display]
        for name, field in self._fields.items():
            if name not in values and name not in ("split", "host"):
                default = "" if name in ("target", "red_lines") else remarks.default(name)
                field.placeholder = Content(
                    plain(default or tr(_MAIN.get(name) or fields_of(Order)[name].about))
                )
            lines = [(problem.message, "$error") for problem in problems if problem.field == name]
            lines += [(self._paths.shown, "$primary")] * bool(
                field.has_focus and name in _WITH_PATHS and self._paths.shown
            )
            lines += [(" · ".join(self.room.link.hosts), "$quiet")] * (name == "host" and field.has_focus)
            is_blank = name not in values and name not in _MAIN and field.has_focus
            lines += (
                [(tr(fields_of(Order)[name].about), "$quiet")] if is_blank and not remarks.choices(name) else []
            )
            is_wanted = self.has_focus_within or name == "target"  # at rest, the list needs the lines more
            lines += remarks.under(name, has_focus=field.has_focus) if is_wanted else []
            _fill(self._remarks[name], lines if field.display else [])
        summary = [(str(problem), "$error") for problem in elsewhere]
        _fill(
            self._summary, summary + remarks.summary(is_active=self.has_focus_within, is_unfolded=self.unfolded)
        )
        self.room.set_subtitle(self, remarks.headline(has_problems=bool(problems)))


def _fill(label: Static, lines: list[tuple[str, str]]) -> None:
    label.display = bool(lines)
    content = Content("\n").join(Content.styled(plain(text), style) for text, style in lines)
    if not (isinstance(label.content, Content) and content.is_same(label.content)):
        label.update(content)
