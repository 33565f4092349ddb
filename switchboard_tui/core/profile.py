"""An agent profile: the data that says how to run one program as an agent."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Struct

from switchboard_tui.core.errors import Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import Authority, Order
from switchboard_tui.core.tables import about, read_table

Patterns = Annotated[tuple[str, ...], about("a list of regular expressions")]
Variables = Annotated[dict[str, str], about('a table of variables, such as { NO_UPDATE = "1" }')]
Arguments = Annotated[list[str], about('a list such as ["my-agent", "--task", "{prompt}"]')]


class Profile(Struct, frozen=True, kw_only=True):
    command: Arguments = []
    resume_command: Arguments = []
    fork_command: Arguments = []  # begins {session} as a copy of {source}, in the new workspace
    one_shot_command: Arguments = []  # for a request, where `command` opens a window
    one_shot_environment: Variables = {}
    chatter: Patterns = ()  # what a one-shot run prints besides its answer
    interactive: Annotated[bool, about("true or false")] = False
    title: Annotated[str, about("the name to show")] = ""
    adapter: Annotated[str, about("the name of a built-in agent whose signals this program shares")] = ""
    models: Annotated[dict[str, str], about('a table from tier to model, such as { cheap = "small" }')] = {}
    billing: Annotated[Literal["subscription", "metered", ""], about("how its use is paid for")] = ""
    marker: Annotated[str, about("a variable that it sets for its own commands")] = ""
    authority: Annotated[
        dict[Authority, list[str]],
        about('a table from authority to arguments, such as { bypass = ["--yolo"] }'),
    ] = {}
    environment: Variables = {}
    tested: Annotated[str, about("the version that this profile was checked against")] = ""
    verified: Annotated[str, about("text that says what was checked")] = ""
    working: Patterns = ()
    idle: Patterns = ()
    waiting: Patterns = ()
    noise: Patterns = ()
    footer: Patterns = ()  # what stands below its answer
    buttons: Patterns = ()  # a dialog in which Enter allows once, and Esc refuses
    commands_have_own_session: Annotated[bool, about("true or false")] = False
    login: Patterns = ()
    quota: Patterns = ()
    interrupt: Annotated[Literal["escape", "ctrl+c"], about("the key that interrupts a turn")] = "escape"

    @property
    def has_hooks(self) -> bool:
        return bool(self.adapter)

    def model_for(self, order: Order) -> str:
        """Empty where the agent's own setting is to hold."""
        return order.model or self.models.get(order.tier, "")


def read_profile(name: str, table: Mapping[str, Any], where: str = "") -> tuple[dict[str, Any], list[Problem]]:
    where = f"{where}agents.{name}."
    values, problems = read_table(table, Profile, where)
    for field in ("working", "idle", "waiting", "noise", "chatter", "footer", "buttons", "login", "quota"):
        for pattern in values.get(field, ()):
            try:
                re.compile(pattern)
            except re.error as error:
                fix = tr("Put a backslash before a character that is meant literally.")
                problems.append(
                    Problem(
                        where + field,
                        tr(
                            "{pattern} is no regular expression: {error}. {fix}",
                            pattern=pattern,
                            error=error,
                            fix=fix,
                        ),
                    )
                )
    return values, problems
