"""A failed login stops the work. A spent quota is waited out, a bounded number of times."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from datetime import tzinfo
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from switchboard_tui.agents.signals import Activity
from switchboard_tui.broker.dispatch import fallback
from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.window import closing, starting
from switchboard_tui.core.clock import dated
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.outage import reset_time, retry_time
from switchboard_tui.core.supervisor import Quota
from switchboard_tui.core.text import one_line
from switchboard_tui.core.verdict import Result

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

GO_ON = phrase("Go on with the order from where you stopped.")
_FOOT_LINES = 14


class Notices:
    """Finds a new outage on the screen. One from an earlier turn may still stand there."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._earlier: dict[str, int] = {}

    def turn_began(self) -> None:
        self._earlier = {}
        if not self._job.record.profile.has_hooks:  # whose patterns name only what passes from the screen
            groups = self._job.adapter.outage_patterns(has_failed=True).values()
            contents = self._job.screen.emulator.contents()
            self._earlier = {
                pattern: len(re.findall(pattern, contents, re.M)) for group in groups for pattern in group
            }

    def find(self, *, has_failed: bool = False) -> Activity | None:
        emulator = self._job.screen.emulator
        foot = "\n".join([line for line in emulator.text().splitlines() if line.strip(" │")][-_FOOT_LINES:])
        for outage, patterns in self._job.adapter.outage_patterns(has_failed=has_failed).items():
            for pattern in patterns:
                if not (found := [*re.finditer(pattern, foot, re.M)]):
                    continue
                earlier = self._earlier.get(pattern, 0)
                if not earlier or len(re.findall(pattern, emulator.contents(), re.M)) > earlier:
                    lines = foot[found[-1].start() :].replace("│", "").splitlines()
                    shown = lines[: 3 if outage == "quota" else found[-1][0].count("\n") + 1]
                    return Activity("error", re.sub(r"^\W+", "", one_line(" ".join(shown), 300)), outage=outage)
        return None


def login_failed(job: Job, notice: str) -> None:
    job.log(Kind.LOGIN_FAILED, notice)
    fix = tr("Log in with `{command}` yourself, then resume.", command=job.record.profile.command[0])
    closing.fail(
        job,
        tr("its login failed: {notice}. {fix}", notice=notice.rstrip("."), fix=fix),
        blocked=True,
        kind="login",
    )


def quota_spent(job: Job, notice: str) -> None:
    record, settings, now = job.record, job.broker.settings, time.time()
    tries = record.quota.tries if record.quota else 0
    resets_at = reset_time(notice, now, _agents_zone(job))
    parts = [
        tr("its quota is spent")
        + (tr(" until {time}", time=dated(resets_at, now, settings.zone)) if resets_at else "")
    ]
    retry_at = None
    if tries < settings.quota_retries and not record.order.is_plain_window:
        retry_at = retry_time(now, resets_at, tries, settings.quota_backoff)
        parts.append(tr("It goes on by itself at {time}", time=dated(retry_at, now, settings.zone)))
    else:
        parts.append(
            tr("It was tried {tries} more times. ", tries=tries) * bool(tries)
            + tr("Send it a message later, or give the order to another agent")
        )
    summary = ". ".join([*parts, tr("It said: {notice}", notice=notice)])
    record.quota, record.turn, record.attention = Quota(tries, retry_at, summary), "none", None
    state = State.WAITING if job.tracker.state == State.WAITING else State.IDLE  # no message may reach its menu
    job.move(state, Kind.QUOTA_SPENT, summary, resets_at=resets_at, retry_at=retry_at, tries=tries)
    if not record.order.is_plain_window:
        acceptance.announce(job, Result("BLOCKED", fallback.with_routes_tried(job, parts[0])))


def go_on(job: Job) -> None:
    record = job.record
    assert record.quota
    record.quota = Quota(record.quota.tries + 1)
    if not job.courier.has_pending:
        job.courier.enqueue(tr(GO_ON))
    if record.state == State.WAITING:  # at a menu, in which we press nothing: one of its choices may cost money
        starting.run_again(job)
    job.save()


def _agents_zone(job: Job) -> tzinfo | None:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(job.environment["TZ"].lstrip(":"))
    return None
