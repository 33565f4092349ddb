"""What a shell offers on Tab. It starts no broker."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import argcomplete

from switchboard_tui.cli.grammar import build_parser
from switchboard_tui.config import load_settings
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.order import Order
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.tables import fields_of
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home
from switchboard_tui.protocol import daemon
from switchboard_tui.protocol.client import Client
from switchboard_tui.protocol.messages import List

_PATHS = ("file", "attachments", "deliverables", "cwd", "folder")


def complete() -> None:
    argcomplete.autocomplete(
        build_parser(os.environ.get("COMP_LINE", "").split()),
        always_complete_options=False,
        default_completer=_Choices(),
    )


class _Choices(argcomplete.completers.BaseCompleter):
    def __call__(self, *, prefix: str, action: argparse.Action, **rest: object) -> dict[str, str]:
        with suppress(Refused, OSError):
            return dict(_choices(action.dest, prefix))
        return {}


def _choices(name: str, prefix: str) -> Iterator[tuple[str, str]]:
    """Each with what it means."""
    home = Home.find()
    settings = load_settings(home)
    tables: dict[str, Iterable[str]] = {
        "host": settings.hosts,
        "template": settings.templates,
        "member": settings.members,
    }
    words = [*tables.get(name, ())] or [*(field.choices if (field := fields_of(Order).get(name)) else ())]
    if name in _PATHS:
        words = argcomplete.completers.FilesCompleter()(prefix)
    elif name == "route":
        words = ["claude", "codex", "gemini", *settings.agents, "auto", "direct"]
    elif name in ("id", "ids", "after", "like") and (link := daemon.connect(home, "broker")):
        records = Client(home, link).call(List(), list[Supervisor], timeout=1)
        for record in [one for one in records if Path.cwd().is_relative_to(one.project)] or records:
            yield record.id, one_line(record.title, 60)
    yield from ((word, "") for word in words)
