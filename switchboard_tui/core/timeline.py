"""Where a supervisor's time went."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from switchboard_tui.core.clock import span
from switchboard_tui.core.language import phrase, tr

Phase = Literal["queued", "working", "waiting", "checking", "stalled", "idle"]
WORDS: dict[Phase, str] = {
    "working": phrase("working"),
    "waiting": phrase("waiting for you"),
    "checking": phrase("checking"),
    "stalled": phrase("stalled"),
    "queued": phrase("queued"),
    "idle": phrase("idle"),
}
GLYPHS: dict[Phase, str] = dict(zip(WORDS, "▆▲◆░·─", strict=True))
_MOST_STRETCHES = 100


class Timeline(Struct):
    phase: Phase | None = None  # None while its window is closed
    since: float = 0
    stretches: list[tuple[Phase, float]] = []  # those that are over, each with its seconds

    def enter(self, phase: Phase | None, now: float) -> None:
        if phase == self.phase:
            return
        self.stretches, self.phase, self.since = self.until(now), phase, now
        if len(self.stretches) > _MOST_STRETCHES:  # the older half loses its order, and keeps its sums
            half = _MOST_STRETCHES // 2
            self.stretches[:half] = _sums(self.stretches[:half]).items()

    def until(self, now: float) -> list[tuple[Phase, float]]:
        return [*self.stretches, *([(self.phase, round(max(0, now - self.since), 2))] if self.phase else [])]

    def totals(self, now: float) -> dict[Phase, float]:
        return _sums(self.until(now))

    def words(self, now: float) -> str:
        return tr(", ").join(
            f"{tr(WORDS[phase])} {span(round(seconds))}"
            for phase, seconds in self.totals(now).items()
            if seconds > 0.5
        )

    def bar(self, now: float, width: int) -> list[Phase]:
        """The phase in the middle of each of `width` equal parts."""
        stretches, cells, passed = self.until(now), list[Phase](), 0.0
        whole = sum(seconds for _, seconds in stretches)
        for phase, seconds in stretches if whole else ():
            passed += seconds
            cells += [phase] * (round(passed / whole * width) - len(cells))
        return cells


def _sums(stretches: list[tuple[Phase, float]]) -> dict[Phase, float]:
    sums = {phase: round(sum(seconds for name, seconds in stretches if name == phase), 2) for phase in WORDS}
    return {phase: seconds for phase, seconds in sums.items() if seconds}
