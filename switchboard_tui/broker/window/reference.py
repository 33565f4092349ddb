"""Notices whether the agent repeats how it may use the order's reference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.core.claim import REFERENCE_USES, repeated_use
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import phrase, tr

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


class ReferenceWatch:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._tools_ended = 0

    def tool_ended(self) -> None:
        self.look(is_thorough=not self._tools_ended)
        self._tools_ended += 1

    def look(self, *, is_thorough: bool = False) -> None:
        job, record = self._job, self._job.record
        if not record.order.reference or record.reference_echo:
            return
        emulator = job.screen.emulator
        if use := repeated_use(emulator.contents() + record.claim if is_thorough else emulator.text()):
            record.reference_echo = phrase("repeated")
            if use != REFERENCE_USES[record.order.reference_use]:
                record.reference_echo = tr("repeated wrongly, as “{use}”", use=use)
            elif self._tools_ended > 1:  # its screen may be drawn a moment after its first call
                record.reference_echo = tr("repeated, but after it had started")
            job.log(
                Kind.NOTE, tr("the reference's use was {reference_echo}", reference_echo=record.reference_word)
            )
