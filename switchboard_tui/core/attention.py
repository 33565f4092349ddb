"""What a supervisor needs from the person. The inbox is the list of these."""

from __future__ import annotations

import re
from typing import Literal

from msgspec import Struct

from switchboard_tui.core.language import tr
from switchboard_tui.core.red_lines import worded
from switchboard_tui.core.text import listed

AttentionKind = Literal[
    "permission", "question", "dialog", "plan", "red_line", "stall", "delivery", "verdict", "error", "login", "quota",
    "failure", "findings", "landing", "held", "approval", "budget",
]  # fmt: skip
ASKING: frozenset[AttentionKind] = frozenset({"permission", "question", "dialog", "budget"})
ANSWERABLE: frozenset[AttentionKind] = ASKING | {"plan", "red_line", "approval"}
FOR_THE_AGENT: frozenset[AttentionKind] = frozenset({"findings", "landing"})
"""What the person either sends to the agent or sets aside."""
YES_OR_NO = ("Yes", "No")  # the options of a [y/n] prompt
_YES = r"(?i)(yes|allow|approve|accept|proceed|continue|trust|ok)\b|是|允许|同意|确认"
_NO = r"(?i)(no|deny|reject|cancel|don.t|do not)\b|否|拒绝|取消"
_LASTING = r"(?i)always|session|ask again|all |parent|future|upgrade|始终|总是"


class Attention(Struct, frozen=True):
    kind: AttentionKind
    summary: str
    detail: str = ""  # the whole command, edit, plan or dialog
    options: tuple[str, ...] = ()
    grants: tuple[str, ...] = ()  # what "always" would allow


class Crossing(Struct, frozen=True, kw_only=True):
    """Guarded files have changed, and the person has not decided yet."""

    lines: dict[str, str]  # by path
    diff: str = ""
    certain: bool = True  # False where the change may be the person's own
    paused: bool = False

    @property
    def summary(self) -> str:
        what = tr(
            "{lines} changed, against `{line}`",
            lines=listed([*self.lines], 3),
            line=worded(next(iter(self.lines.values()))),
        )
        return what if self.certain else tr("{what}. Was that you?", what=what)

    @property
    def attention(self) -> Attention:
        lines = [f"{path}  ({worded(line)})" for path, line in self.lines.items()]
        return Attention("red_line", self.summary, "\n".join([*lines[:200], "", self.diff]).strip())


def option_for(options: tuple[str, ...], *, approve: bool) -> int | None:
    """The plain yes or the plain no among them: never one that widens what is allowed, or spends money."""
    wanted = _YES if approve else _NO
    return next(
        (
            place
            for place, option in enumerate(options)
            if re.match(wanted, option) and not re.search(_LASTING, option)
        ),
        None,
    )
