"""Follows what an agent says and shows, and keeps its supervisor's state true to it."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.agents.signals import Activity, PromptTaken, Said, Signal, ToolEnded, ToolStarted
from switchboard_tui.broker.dispatch import fallback
from switchboard_tui.broker.relay import handoff
from switchboard_tui.broker.result import acceptance
from switchboard_tui.broker.window import closing, last_words, outages
from switchboard_tui.broker.window.open_dialog import UNREAD_DIALOG, as_on_screen, question_on_screen
from switchboard_tui.broker.window.reference import ReferenceWatch
from switchboard_tui.broker.window.report_limit import ReportLimit
from switchboard_tui.broker.window.turns import in_turn
from switchboard_tui.core.attention import ASKING, Attention
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.events import Kind
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import OPEN, State
from switchboard_tui.core.progress import ScreenProgress
from switchboard_tui.core.supervisor import Quota
from switchboard_tui.core.text import one_line
from switchboard_tui.core.verdict import Result

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job

QUIET = 0.3  # seconds without output after which a screen counts as still
_PATTERN_INTERVAL, _PROGRESS_INTERVAL = 0.02, 0.25
_HOOK_LAG = 0.6  # seconds by which a hook, which has the details, may follow the report of a dialog or an error
_ASKED = {"permission": Kind.PERMISSION_REQUESTED, "budget": Kind.BUDGET_SPENT}
_STATES = {"working": State.WORKING, "waiting": State.WAITING, "unknown": State.UNKNOWN}


class Tracker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.reported = Activity("unknown")  # by the agent
        self.activity = self.reported  # the same, unless we hold it for the person
        self.notices = outages.Notices(job)
        self._reference = ReferenceWatch(job)
        self.output_at = 0.0
        self._title = ""
        self._limit = ReportLimit()
        self.headless_error: Activity | None = None
        self._awaiting_details: asyncio.TimerHandle | None = None
        self._progress = ScreenProgress(job.record.profile.noise)
        self._look: asyncio.TimerHandle | None = None
        self._looked_at = 0.0
        self._has_worked = job.record.turn == "running" or job.record.result is not None
        self._before_dialog: Activity | None = None  # set while a dialog is known only from the screen

    @property
    def state(self) -> State:
        return _STATES.get(self.activity.state, State.IDLE) if self._job.is_running else State.IDLE

    @property
    def is_quiet(self) -> bool:
        return time.monotonic() - self.output_at >= QUIET

    def window_opened(self) -> None:
        self.activity = self.reported = Activity("unknown")
        self._before_dialog, self.headless_error, self._has_worked = None, None, False
        self._limit = ReportLimit()
        self.notices.turn_began()
        self.output_at = time.monotonic()
        if not self._job.record.profile.interactive:
            self._report(Activity("working"))
        self._look_later(1)

    def catch_up(self) -> None:
        """After a broker restart: takes up the state that the agent reached meanwhile."""
        job = self._job
        activities = [found for report in job.screen.replayed if (found := job.adapter.read_status(report))]
        if activities:
            self._report(activities[-1])
        elif job.record.state in (State.WORKING, State.IDLE):
            self.activity = self.reported = Activity("working" if job.record.state == State.WORKING else "idle")
        elif job.record.turn == "running" and job.record.profile.has_hooks:
            self.reported = Activity("working")
        self.look()

    def refresh(self) -> None:
        """A request has come or gone, or the agent was paused or let go."""
        job = self._job
        if job.is_running and (
            self.reported.state == "waiting" or self._held or self.activity != self.reported
        ):
            self._report(self.reported)

    def dialog_answered(self) -> None:
        self.look()
        if self.reported.state == "waiting":  # until it reports again, which may be another dialog
            self._await_details()

    def on_output(self, reports: list[bytes]) -> None:
        job = self._job
        self.output_at = time.monotonic()
        if reports:
            self._take_reports(reports)
        job.courier.on_output()
        if not job.adapter.reports_status and self._title != (title := job.screen.emulator.title):
            self._title = title
            self.look()
        elif self._look is None:
            by_pattern = job.record.profile.working and not job.adapter.reports_status
            wait = self._looked_at + _PATTERN_INTERVAL - self.output_at if by_pattern else _PROGRESS_INTERVAL
            self._look_later(wait)
        elif job.record.profile.working and self.output_at - self._looked_at > _PATTERN_INTERVAL:
            self.look()

    def on_signal(self, signal: Signal) -> None:
        job, record = self._job, self._job.record
        match signal:
            case Activity():
                self._before_dialog = None
                self._report(signal, has_details=signal.state == "error")
            case PromptTaken(text):
                job.courier.prompt_taken(text)
            case Said(text):
                record.claim = last_words.as_claim(job, text)
            case ToolStarted(call):
                job.watchdog.tool_started(call.id, call.timeout)
                if record.state == State.WORKING:
                    job.show_activity(call.summary)
            case ToolEnded(call):
                job.watchdog.tool_ended(call.id)
                job.desk.call_ended(call)
                self._reference.tool_ended()
                job.meter.count_soon()
                if record.state == State.WORKING:
                    job.show_activity("")
            case Conversation() if signal != record.conversation:
                old = record.conversation  # which has no transcript while its id is only our plan
                if old and old.transcript and old.id != signal.id:  # as after /clear
                    job.meter.close_books()
                    record.assignment.memory = structs.replace(record.assignment.memory, source=None)
                record.conversation = signal
                job.save()

    def look(self) -> None:
        """Reads the screen, for progress and for the state of an agent that reports none."""
        job, record = self._job, self._job.record
        if self._look:
            self._look.cancel()
        self._look, self._looked_at = None, time.monotonic()
        if record.state not in OPEN or not job.is_running or closing.fail_if_workspace_is_gone(job):
            return
        job.screen.emulator.compact()
        self._take_reports([])
        text, quiet = job.screen.emulator.text(), self.is_quiet
        if self._progress.advanced(text):
            self._reference.look()
            job.watchdog.progressed(self.output_at)
        if (
            record.turn != "none"
            and (quiet or record.profile.has_hooks)
            and record.profile.interactive
            and (outage := self.notices.find())
        ):
            self.stumble(outage)
        if record.state not in OPEN:
            return
        if not job.adapter.reports_status or record.state == State.STARTING or self._before_dialog:
            self._follow_screen(text, quiet)
        if record.state == State.WAITING and not self._awaiting_details:  # the dialog may be drawn only now
            self.refresh()
        job.courier.deliver_next()
        if not quiet and not self._look:
            self._look_later(min(_PROGRESS_INTERVAL, self.output_at + QUIET - time.monotonic() + 0.005))

    def end_turn(self) -> None:
        job, record = self._job, self._job.record
        if not record.profile.has_hooks and (outage := self.notices.find()):
            self.stumble(outage)
            return
        self.take_claim_from_screen()
        self._reference.look(is_thorough=True)
        record.turn, record.quota, record.awaits_verdict = "none", None, not record.planning
        job.desk.clear()
        self._clear(*ASKING, "stall")
        summary = (
            tr("it said: {claim}", claim=one_line(record.claim[-400:], 400))
            if record.claim
            else tr("the turn ended")
        )
        job.move(
            State.IDLE,
            Kind.TURN_COMPLETED,
            summary,
            claim=record.claim,
            slice=record.managed and record.managed.slice_in_hand,
        )
        if record.planning:
            record.plan = record.claim or tr("It gave no plan in words. Look at its terminal.")
            job.log(Kind.PLAN_READY, one_line(record.plan, 400), plan=record.plan)
        elif not record.order.is_plain_window:
            acceptance.check(job)

    def _take_reports(self, reports: list[bytes]) -> None:
        for report in self._limit.admit(reports):
            if activity := self._job.adapter.read_status(report):
                self._before_dialog = None
                self._report(activity)

    def _look_later(self, wait: float) -> None:
        if wait <= 0:
            self.look()
        elif self._look is None:
            self._look = asyncio.get_running_loop().call_later(wait, in_turn, self.look)

    def _follow_screen(self, text: str, quiet: bool) -> None:
        job = self._job
        seen = job.adapter.read_screen(
            text, job.screen.emulator.title, quiet=quiet, has_worked=self._has_worked
        )
        if seen and seen.state == "waiting":
            self._before_dialog = self._before_dialog or self.reported
        elif self._before_dialog and not quiet and question_on_screen(job):
            return  # the person is moving about in it
        elif self._before_dialog:
            seen, self._before_dialog = seen or self._before_dialog, None
        elif job.adapter.reports_status or (
            seen and seen.state == "unknown" and not quiet and job.courier.is_echoing
        ):
            return
        if seen and (seen != self.reported or job.record.state == State.STARTING):
            self._report(seen)

    @property
    def _held(self) -> Attention | None:
        """Why we are holding the agent, if we are."""
        crossing, request = self._job.record.crossing, self._job.desk.held
        return crossing.attention if crossing and crossing.paused else request.attention if request else None

    def _await_details(self) -> None:
        def give_up() -> None:
            self._awaiting_details = None
            self._report(self.reported, has_details=True)

        self._awaiting_details = self._awaiting_details or asyncio.get_running_loop().call_later(
            _HOOK_LAG, give_up
        )

    def _lacks_details(self, activity: Activity) -> bool:
        job = self._job
        if not job.record.profile.has_hooks or job.record.turn == "none":
            return False
        is_new_dialog = activity.state == "waiting" and not job.desk.dialog
        was_read = (
            job.record.state == State.WAITING
            and self.activity.attention == activity.attention
            and not self._awaiting_details
        )
        return activity.state == "error" or (is_new_dialog and job.record.turn == "running" and not was_read)

    def _report(self, activity: Activity, *, has_details: bool = False) -> None:
        job, record = self._job, self._job.record
        if record.state not in OPEN:
            return
        if not record.profile.interactive and activity.state != "waiting":  # its turn ends when it exits
            self.headless_error = activity if activity.state == "error" else self.headless_error
            activity = Activity("working", activity.summary if activity.state == "working" else "")
        if self.reported.state == "waiting" and activity.state != "waiting":
            job.desk.dialog_closed()
        if activity.state in ("interrupted", "error") and record.profile.has_hooks:
            job.desk.clear()
        self.reported = activity
        if held := self._held:
            activity = Activity("waiting", attention=held)
        elif (activity.state == "waiting" and job.desk.is_pressing) or (
            not has_details and self._lacks_details(activity)
        ):
            self._await_details()
            return
        elif activity.state == "waiting" and (request := job.desk.dialog):
            activity = Activity("waiting", attention=request.attention)
        if self._awaiting_details:
            self._awaiting_details.cancel()
            self._awaiting_details = None
        previous, self.activity = self.activity, activity
        if activity.state != previous.state:
            job.watchdog.progressed()
            if activity.state in ("working", "done"):
                job.courier.turn_began()
        if record.state == State.CHECKING:
            if activity.state == previous.state or activity.state not in ("working", "waiting"):
                return
            acceptance.abandon(job)
        if activity.state != "waiting":
            self._clear(*ASKING)

        if activity.state == "working":
            self._work(activity.summary)
        elif activity.attention:
            self._ask(activity.attention)
        elif activity.state == "error" and (record.turn != "none" or (activity.outage and not record.quota)):
            self.stumble(job.adapter.explain(activity, record.conversation))
        elif (activity.state, record.turn) in (("done", "asked"), ("done", "running"), ("idle", "running")):
            self.end_turn()
        elif (activity.state, record.turn) == ("interrupted", "running"):
            record.turn = "none"
            self._clear("stall")
            job.courier.turn_interrupted(at_dialog=previous.state == "waiting")
            job.move(State.IDLE, Kind.TURN_INTERRUPTED, tr("the turn was interrupted"))
        elif not (record.state == State.STARTING and record.turn == "asked" and self.state == State.IDLE):
            job.move(self.state)

    def _work(self, summary: str) -> None:
        job, record = self._job, self._job.record
        self._has_worked = True
        if record.turn != "running":
            record.turn, record.turn_began_at = "running", time.time()
            record.result, record.claim, record.plan = None, "", ""
            record.held_back, record.awaits_verdict = None, False
            record.drop_question()
            record.quota = record.quota and Quota(record.quota.tries)
            self._clear("verdict", "error", "failure")
            job.watchdog.turn_began()
            job.move(State.WORKING, Kind.TURN_STARTED, tr("the agent is working"))
        elif record.state != State.WORKING:
            job.move(State.WORKING)
        if summary:
            job.show_activity(summary)

    def _ask(self, attention: Attention) -> None:
        job, record = self._job, self._job.record
        shown = record.attention if record.state == State.WAITING else None
        if record.quota and (record.quota.summary or job.phase):  # its menu is about that
            job.move(State.WAITING)
            return
        is_from_screen = not attention.detail
        if is_from_screen:
            attention = as_on_screen(job, attention)
        if attention != shown:
            was_unread = shown is not None and (
                shown.kind == "dialog" or shown.summary in (tr(UNREAD_DIALOG), attention.summary)
            )
            is_new = attention.kind != "red_line" and not (is_from_screen and was_unread)
            record.attention = attention
            kind = _ASKED.get(attention.kind, Kind.QUESTION)
            job.move(State.WAITING, kind if is_new else None, attention.summary)

    def stumble(self, error: Activity) -> None:
        job, record = self._job, self._job.record
        summary = error.summary or tr("the agent reported an error")
        job.desk.clear()
        if (error.outage == "quota" and handoff.follow_list(job, summary)) or (
            error.outage != "login" and fallback.take_next_route(job, summary)
        ):
            return
        if error.outage:
            (outages.login_failed if error.outage == "login" else outages.quota_spent)(job, summary)
            return
        record.turn = "none"
        job.move(State.IDLE, Kind.AGENT_ERROR, summary)
        if not record.order.is_plain_window:
            acceptance.announce(job, Result("BLOCKED", fallback.with_routes_tried(job, summary)))
        record.attention = Attention("error", summary)
        job.save()

    def take_claim_from_screen(self) -> None:
        self._job.record.claim = self._job.record.claim or last_words.read(self._job)

    def _clear(self, *kinds: str) -> None:
        if (attention := self._job.record.attention) and attention.kind in kinds:
            self._job.record.attention = None
