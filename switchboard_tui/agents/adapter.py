"""Any program as an agent, driven by its profile alone. A product with more to offer extends this."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from switchboard_tui.agents.dialogs import find_dialog
from switchboard_tui.agents.signals import Activity, Signal, parse_status, waiting
from switchboard_tui.core.conversation import Conversation, Usage
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import Order
from switchboard_tui.core.outage import Outage, classify
from switchboard_tui.core.picture import Row
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.text import squeezed

_PLACEHOLDER = re.compile(r"\{(prompt|prompt_file|model|effort|session|source|workspace)\}")
_LOGIN_NOTICE = r"(?i)^\W{0,4}((api )?error\W+)?(401\b|invalid api key|not logged in|authentication failed)"
_QUOTA_NOTICE = r"(?i)^\W{0,4}((api )?error\W+)?(you.ve (hit|reached) your [\w -]*limit|[\w -]{0,20}(usage|hour|weekly) limit reached|quota exceeded)"
_PATTERN_LINES = 12  # patterns see the foot of the screen, since old output above it would match for ever


class Launch(Struct, kw_only=True):
    order: Order
    folder: Path  # the supervisor's own, for files that the agent is pointed to
    workspace: str
    prompt: str | None
    prompt_file: Path
    conversation: Conversation
    resume: bool
    fork_of: Conversation | None  # the new conversation begins as a copy of this one
    may_search: bool
    is_dry: bool  # nothing may be written or run
    hook: list[str]
    program: str
    project: str
    git_folders: list[str]
    environment: Mapping[str, str]


class Command(Struct):
    argv: list[str]
    takes_prompt: bool
    environment: dict[str, str] = {}


class Adapter:
    enter_delay = 0.25
    """Seconds of quiet between a paste and Enter. Sooner, many programs read Enter as part of the paste."""
    shows_input_box = False
    """`draft` can read it."""
    forgets_interrupted_turn = False

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.reports_status = False

    def command(self, launch: Launch) -> Command:
        profile = self.profile
        template = (
            profile.resume_command
            if launch.resume
            else profile.fork_command
            if launch.fork_of
            else profile.command
        )
        values = {
            "prompt": launch.prompt or "",
            "prompt_file": str(launch.prompt_file) if launch.prompt else "",
            "model": self.profile.model_for(launch.order),
            "effort": launch.order.effort,
            "session": launch.conversation.id,
            "source": launch.fork_of.id if launch.fork_of else "",
            "workspace": launch.workspace,
        }
        argv: list[str] = []
        for argument in template:
            if argument == "{authority}":
                argv += self.profile.authority.get(launch.order.authority, [])
            elif all(values[name] for name in _PLACEHOLDER.findall(argument)) or not re.fullmatch(
                r"(-\S*=)?\{\w+\}", argument
            ):
                argv.append(_PLACEHOLDER.sub(lambda match: values[match[1]], argument))
            elif (
                argument.startswith("{") and len(argv) > 1 and argv[-1].startswith("-") and "=" not in argv[-1]
            ):
                argv.pop()  # an option whose value is missing goes with it
        return Command(argv, any("{prompt" in argument for argument in template))

    def headless(self, project: str, environment: Mapping[str, str]) -> Profile | None:
        """Its profile for a one-shot request, if it has one. It blocks."""
        profile = replace(
            self.profile, environment=self.profile.environment | self.profile.one_shot_environment
        )
        command = profile.one_shot_command
        return replace(profile, interactive=False, command=command, resume_command=[]) if command else profile

    def why_no_fork(self, conversation: Conversation, environment: Mapping[str, str]) -> str | None:
        """Resuming will not do in its place: that may put an agent back into the old workspace."""
        if self.profile.has_hooks:
            return self.why_no_resume(conversation, environment)
        return None if self.profile.fork_command else tr("its profile has no fork_command")

    def why_no_resume(self, conversation: Conversation, environment: Mapping[str, str]) -> str | None:
        return None if self.profile.resume_command else tr("its profile has no resume_command")

    def read_hook(self, call: dict[str, Any]) -> list[Signal]:
        return []

    def denial(self, reason: str) -> dict[str, Any]:
        """The hook's answer that stops a tool call."""
        return {}

    def decision(self, hook_call: dict[str, Any], *, approve: bool, text: str = "") -> dict[str, Any] | None:
        """The hook's answer to the agent's own request, where it takes one."""
        return None

    def own_folders(self, environment: Mapping[str, str], folder: Path) -> list[str]:
        """Where it may write outside the workspace: its plans and notes."""
        return []

    def is_same_prompt(self, sent: str, taken: str) -> bool:
        return squeezed("".join(self.pieces(sent))) == squeezed(taken)

    def read_usage(self, conversation: Conversation, source: Conversation | None) -> Usage | None:
        """Without what it copied from `source`. It blocks."""
        return None

    def explain(self, error: Activity, conversation: Conversation | None) -> Activity:
        """An error with its words and its type, a moment after the agent reported it."""
        return Activity("error", error.summary, outage=error.outage or classify(error.summary))

    def outage_patterns(self, *, has_failed: bool) -> dict[Outage, tuple[str, ...]]:
        """What shows an outage at the foot of its screen. Stopping it takes more proof than waiting does."""
        if self.profile.has_hooks and self.profile.interactive:
            return {"login": self.profile.login, "quota": self.profile.quota}
        return {
            "login": self.profile.login + ((_LOGIN_NOTICE,) if has_failed else ()),
            "quota": (*self.profile.quota, _QUOTA_NOTICE),
        }

    def read_status(self, report: bytes) -> Activity | None:
        fields = parse_status(report)
        state, summary = fields.get("state"), fields["msg"]
        if "id" in fields and state != "blocked":  # about a subagent
            return None
        self.reports_status = True
        if state == "blocked":
            if fields.get("id", "").startswith("startup") or fields.get("kind") not in (
                "permission",
                "question",
            ):
                return waiting("dialog", summary)
            return waiting("permission" if fields["kind"] == "permission" else "question", summary)
        if state in ("working", "idle", "done", "error"):
            return Activity(state, summary)  # type: ignore[arg-type]
        return Activity("unknown")

    def read_screen(self, screen: str, title: str, *, quiet: bool, has_worked: bool) -> Activity | None:
        """For an agent that sends no reports. `quiet` says that the screen has stopped changing."""
        foot = "\n".join([line for line in screen.splitlines() if line.strip()][-_PATTERN_LINES:])

        def last_match(patterns: tuple[str, ...]) -> int:
            matches = (match for pattern in patterns for match in re.finditer(pattern, foot, re.MULTILINE))
            return max((match.end() for match in matches), default=-1)

        asks, works, rests = map(last_match, (self.profile.waiting, self.profile.working, self.profile.idle))
        dialog = (
            find_dialog(screen, before_any_work=not has_worked and self.profile.interactive) if quiet else None
        )
        if asks >= 0 and (asks >= max(works, rests) or not quiet):
            return waiting("dialog", dialog or foot[:asks].rpartition("\n")[2] + foot[asks:].partition("\n")[0])
        if dialog:
            return waiting("dialog", dialog)
        if not self.profile.interactive:
            return Activity("working")
        if quiet and rests > works:
            return Activity("idle")
        if works >= 0:
            return Activity("working")
        return Activity("unknown")  # a prompt box on a moving screen proves nothing

    def last_words(self, screen: str) -> str:
        """The last paragraph of its answer, for an agent that reports none."""
        paragraphs = reversed(re.split(r"\n\s*\n", self.without_footer(screen)))
        return "\n".join(
            next((text for text in paragraphs if re.search(r"\w", text)), "").strip(" \n●").splitlines()[-6:]
        )

    def without_footer(self, screen: str) -> str:
        screen = re.sub(r"(?m) +[█▄▀]$|^[>›❯$] *\s*\Z", "", screen)  # a scroll bar, and an empty prompt
        for pattern in self.profile.footer:
            screen = screen[
                : max((match.start() for match in re.finditer(pattern, screen, re.M)), default=None)
            ]
        return screen

    def draft(self, rows: list[Row]) -> str | None:
        """What stands unsent in the input box, or None when the box is not in view."""
        return None

    def pieces(self, text: str) -> list[str]:
        """The pastes that enter a message. A leading sign or a trailing one can be a command to the program."""
        lead = tr("Message: ") if text.startswith(("/", "!", "#", "&", "?", "$", "@")) else ""
        tail = " " if re.search(r"(\\|@\S*)\Z", text[-1000:]) else ""
        return [lead + text + tail]
