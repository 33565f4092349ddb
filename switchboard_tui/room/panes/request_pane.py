"""What the selected supervisor asks, in full, and the keys that answer it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.verdict import checklist
from switchboard_tui.room.acting.keymap import Keymap
from switchboard_tui.room.panes.lines import Lines, Span, entry_at
from switchboard_tui.room.panes.text_pane import TextPane, diff_tone

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room

_ANSWERS = {
    "permission": {
        "approve": phrase("once"),
        "always": phrase("this order"),
        "always_here": phrase("this project"),
        "deny": phrase("deny"),
    },
    "question": {
        "approve": phrase("yes"),
        "deny": phrase("no"),
        "option": phrase("choose"),
        "reply": phrase("reply"),
    },
    "dialog": {
        "option": phrase("choose"),
        "approve": phrase("yes"),
        "deny": phrase("no"),
        "type": phrase("its terminal"),
    },
    "plan": {"approve": phrase("approve"), "deny": phrase("send it back")},
    "red_line": {"deny": phrase("revert and go on"), "approve": phrase("allow it"), "stop": phrase("stop")},
    "stall": {
        "correct": phrase("correct"),
        "handoff": phrase("hand off"),
        "type": phrase("its terminal"),
        "stop": phrase("stop"),
    },
    "landing": {
        "repair": phrase("send to the agent"),
        "land": phrase("try again"),
        "deny": phrase("set aside"),
    },
    "findings": {"repair": phrase("send as a repair"), "deny": phrase("set aside"), "diff": phrase("diff")},
    "verdict": {
        "accept": phrase("accept"),
        "repair": phrase("repair"),
        "resend": phrase("resend"),
        "message": phrase("message"),
        "diff": phrase("diff"),
    },
    "quota": {
        "handoff": phrase("hand off"),
        "handoff_to": phrase("to…"),
        "resume": phrase("try now"),
        "stop": phrase("stop"),
    },
    "budget": {
        "approve": phrase("allow as many again"),
        "reply": phrase("allow a number"),
        "deny": phrase("stop"),
    },
    "approval": {"approve": phrase("approve"), "deny": phrase("deny")},
    "held": {"resume": phrase("start anyway"), "rewrite": phrase("rewrite"), "stop": phrase("stop")},
    "error": {
        "message": phrase("message"),
        "handoff": phrase("hand off"),
        "resend": phrase("start over"),
        "stop": phrase("stop"),
    },
}
_OTHERWISE = {
    "resume": phrase("resume"),
    "handoff": phrase("hand off"),
    "resend": phrase("resend"),
    "rewrite": phrase("rewrite"),
    "close": phrase("dismiss"),
}


def answer_keys(record: Supervisor, keymap: Keymap) -> list[Span]:
    return [span for _, spans in _answers(record, keymap) for span in spans]


async def click_answer(room: Room, x: int) -> None:
    if (record := room.board.selected) and (name := entry_at(_answers(record, room.keymap), x)) not in (
        None,
        "option",
    ):
        await room.perform(str(name))


def _answers(record: Supervisor, keymap: Keymap) -> list[tuple[str, list[Span]]]:
    if record.attention is None:
        return []
    labels = _ANSWERS.get(record.attention.kind, _OTHERWISE)
    if record.attention.kind == "dialog" and not (record.attention.options or record.profile.buttons):
        labels = {"type": tr("answer in its terminal")}
    if record.is_past_correcting and record.attention.kind in ("verdict", "stall", "error"):
        labels = {"rewrite": tr("rewrite the order or change agent: two corrections have not helped")}
    if record.is_past_repairing and record.attention.kind == "verdict":
        labels = {
            "rewrite": tr("rewrite the order: both repairs are spent"),
            "resend": phrase("resend"),
            "message": phrase("message"),
        }
    entries: list[tuple[str, list[Span]]] = []
    for name, label in labels.items():
        if not keymap.action(name).why_not(record):
            key = (
                f"{keymap.shown(name)}-{len(record.attention.options)}"
                if name == "option"
                else keymap.shown(name)
            )
            entries.append((name, [(f" {key}", "strong"), (f" {tr(label)} ", "quiet")]))
    return entries


def _on_the_base(record: Supervisor) -> list[str]:
    failed = {run.command for run in record.failed_checks}
    return [
        tr("\nBefore its work, {summary}", summary=run.summary)
        for run in record.baseline
        if run.command in failed and not run.passed
    ]


def _checklist(record: Supervisor) -> list[str]:
    """What accepting it signs off."""
    if not (record.result and (evidence := record.result.evidence)) or record.result.has_failed:
        return []
    lines = [f"[ ] {line}" for line in (*evidence.edits, *checklist(record.order))]
    return ["", tr("To accept it is to confirm:"), *lines] if lines else []


class AnswerKeys(Lines):
    async def on_click(self, event: events.Click) -> None:
        await click_answer(self.room, event.x)

    def render_line(self, y: int) -> Strip:
        record = self.room.board.selected
        return self.strip(answer_keys(record, self.room.keymap) if record else [], base=self.room.palette.bar)


class RequestPane(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.page, self._keys = TextPane(), AnswerKeys()
        self._about: tuple[str, float | None] | None = None

    async def on_click(self, event: events.Click) -> None:
        """On an option's line."""
        room = self.page.room
        record, keys = room.board.selected, room.keymap.keys["option"]
        options = record.attention.options if record and record.attention and event.widget is self.page else ()
        for key, (number, option) in zip(keys, enumerate(options, 1), strict=False):
            if self.page.line_at(event.screen_y - self.page.region.y) == f"{number}. {option}":
                room.last_key = key
                await room.perform("option")

    def compose(self) -> ComposeResult:
        yield from (self.page, self._keys)

    def show(self, record: Supervisor | None) -> None:
        about, parts = (record.id, record.attention_since) if record else None, []
        if record and (attention := record.attention):
            is_whole = attention.kind in ("permission", "plan") and bool(attention.grants or record.plan)
            parts = [attention.summary.partition(":")[0] + ":" if is_whole else attention.summary]
            parts += [f"{number}. {option}" for number, option in enumerate(attention.options, 1)]
            parts += [attention.detail] if attention.detail and attention.detail != attention.summary else []
            parts += (
                [tr("\nAlways would allow: {grants}", grants=", ".join(attention.grants))]
                if attention.grants
                else []
            )
        if record and record.attention and record.attention.kind == "verdict":
            parts += [*_on_the_base(record), *_checklist(record)]
        self.page.show("\n".join(parts), diff_tone, from_top=about != self._about)
        if about != self._about:
            self._about = about
            kind = tr(record.attention.kind.replace("_", " ")) if record and record.attention else ""
            self.border_title = Content(
                f"{record.id} · {kind} · {record.title[:40]}" if record else tr("Request")
            )
        self._keys.refresh()
