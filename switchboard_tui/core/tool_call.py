"""Something that an agent is about to do, in the same terms for every product."""

from __future__ import annotations

from msgspec import Struct

from switchboard_tui.core.text import one_line


class ToolCall(Struct, frozen=True, kw_only=True):
    tool: str
    id: str = ""
    command: str = ""
    folder: str = ""  # where relative paths start
    paths: tuple[str, ...] = ()  # those that it writes
    patch: str = ""
    shown: str = ""  # the edit or the arguments, for the person
    timeout: float = 0  # how long it may stay quiet

    @property
    def summary(self) -> str:
        subject = self.command or ", ".join(self.paths) or self.shown or self.patch
        return one_line(f"{self.tool}: {subject}" if subject else self.tool, 500)

    @property
    def detail(self) -> str:
        return "\n".join(filter(None, [self.command, *self.paths, self.patch, self.shown]))
