"""What it means when an agent's process ends by itself."""

from __future__ import annotations

from signal import SIGHUP, SIGTERM
from typing import TYPE_CHECKING

from switchboard_tui.agents.signals import Activity
from switchboard_tui.broker.dispatch import fallback
from switchboard_tui.broker.window import closing
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN
from switchboard_tui.core.text import one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


def on_exit(job: Job) -> None:
    record = job.record
    if record.state not in OPEN or record.pid is None:  # we ended it ourselves
        return
    record.pid = None
    job.desk.clear()
    if not record.profile.interactive and record.turn == "none":  # a previous broker saw this exit
        return
    try:
        code = record.exit_code = int(job.exit_file.read_text())
    except (OSError, ValueError):
        closing.settle_stale(job)
        return
    job.tracker.take_claim_from_screen()
    how = (
        tr("was killed by signal {code}", code=code - 128)
        if 128 < code < 160
        else tr("exited with code {code}", code=code)
    )
    job.log(Kind.EXITED, tr("the agent {how}", how=how), exit_code=code)
    outage = _headless_outage(job) or job.tracker.notices.find(has_failed=True) if code else None
    if outage and (outage.outage == "login" or not record.profile.interactive):
        job.tracker.stumble(outage)
    elif code - 128 in (SIGTERM, SIGHUP):  # as when the machine shuts down
        closing.fail(job, tr("the agent {how}", how=how), blocked=True, is_interruption=True)
    elif code:
        last = record.claim.rpartition("\n")[2]
        cause = tr("the agent {how}", how=how) + (f": {one_line(last)}" if last else "")
        fallback.agent_exited(job, cause)
    elif record.profile.interactive:
        closing.close(job, tr("the agent exited"))
    else:
        job.tracker.end_turn()


def _headless_outage(job: Job) -> Activity | None:
    """With hooks and no window, an agent tells of it in a hook, in its transcript or in its last lines."""
    record = job.record
    if record.profile.interactive or not record.profile.has_hooks:
        return None
    last_lines = one_line(" ".join(job.screen.emulator.contents().strip().splitlines()[-6:])[-400:], 400)
    error = job.adapter.explain(
        job.tracker.headless_error or Activity("error", last_lines), record.conversation
    )
    return error if error.outage else None
