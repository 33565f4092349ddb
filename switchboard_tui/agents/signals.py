"""What any agent can tell us, whatever its own way of saying it."""

from __future__ import annotations

import base64
import binascii
from typing import Literal

from msgspec import Struct

from switchboard_tui.core.attention import Attention
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.outage import Outage
from switchboard_tui.core.text import one_line
from switchboard_tui.core.tool_call import ToolCall

STATUS_PREFIX = b"7501;"
STATUS_QUERY = b"7501;?"


class Activity(Struct, frozen=True):
    """`done` ends a turn that was asked for, `idle` ends only one that ran, and `interrupted` abandons it."""

    state: Literal["working", "waiting", "idle", "done", "interrupted", "error", "unknown"]
    summary: str = ""
    attention: Attention | None = None
    outage: Outage | None = None  # the type of an error


class PromptTaken(Struct, frozen=True):
    text: str


class Said(Struct, frozen=True):
    text: str


class ToolStarted(Struct, frozen=True):
    call: ToolCall


class ToolEnded(Struct, frozen=True):
    call: ToolCall


class Asked(Struct, frozen=True):
    """The agent is opening a dialog of its own, about this call."""

    call: ToolCall
    question: str = ""  # empty when it asks for permission
    options: tuple[str, ...] = ()
    by_hook: bool = False  # the hook's answer closes the dialog; otherwise keys do


Signal = Activity | PromptTaken | Said | ToolStarted | ToolEnded | Asked | Conversation


def waiting(kind: Literal["permission", "question", "dialog"], summary: str) -> Activity:
    return Activity("waiting", attention=Attention(kind, one_line(summary, 500)))


def parse_status(report: bytes) -> dict[str, str]:
    """The fields of an OSC 7501 report, `state=blocked:kind=permission:msg=<base64>`."""
    pairs = (
        pair.partition("=") for pair in report.removeprefix(STATUS_PREFIX).decode(errors="replace").split(":")
    )
    fields = {name: value for name, _, value in pairs}
    try:
        fields["msg"] = one_line(base64.b64decode(fields.get("msg", "") + "==").decode(errors="replace"), 500)
    except (binascii.Error, ValueError):
        fields["msg"] = ""
    return fields
