"""What became of an attempt to land a supervisor's work."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from switchboard_tui.core.language import tr
from switchboard_tui.core.verdict import CheckRun

Method = Literal["squash", "merge", "pr"]
UNCONFIRMED_LANDING = "--without-pass"  # the field of the problem that asks for a confirmation


class Landed(Struct, frozen=True, kw_only=True):
    method: Method
    onto: str
    commit: str
    work: str  # the tip of the order's branch that went in
    checks: tuple[CheckRun, ...] = ()
    without_pass: str = ""  # the verdict that the person overrode
    url: str = ""
    was_there: bool = False  # the branch held all of it already

    @property
    def summary(self) -> str:
        if self.was_there:
            return tr("{onto} has all of it already, so no commit was made", onto=self.onto)
        done = {
            "squash": tr("squashed onto"),
            "merge": tr("merged into"),
            "pr": tr("opened {url} against", url=self.url),
        }[self.method]
        confirmed = (
            tr(", without a PASS ({without_pass}), as you confirmed", without_pass=self.without_pass)
            if self.without_pass
            else ""
        )
        return tr(
            "{done} {onto} as {commit}{confirmed}",
            done=done,
            onto=self.onto,
            commit=self.commit[:10],
            confirmed=confirmed,
        )


class HeldBack(Struct, frozen=True, kw_only=True):
    onto: str
    conflicts: tuple[str, ...] = ()
    failed: tuple[CheckRun, ...] = ()
    summary: str

    @property
    def detail(self) -> str:
        return "\n".join([*self.conflicts, *(run.transcript(40) for run in self.failed)])
