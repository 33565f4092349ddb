"""The person's settings, and a project's."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import tzinfo
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Struct

from switchboard_tui.core.dispatcher.crew import (
    CREW,
    GradeStep,
    Member,
    Voice,
    read_crew,
    read_scale,
    read_voice,
    with_numbered,
)
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.landing import Method
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import Order, Tier
from switchboard_tui.core.profile import read_profile
from switchboard_tui.core.tables import about, fields_of, read_table

Seconds = Annotated[int, about("a whole number of seconds, 1 or more", ge=1, le=10**7)]
_MOST_MEMBERS = 1000


class Alerts(Struct, frozen=True, kw_only=True):
    bell: Annotated[bool, about("true or false")] = True
    title: Annotated[bool, about("true or false")] = True
    desktop: Annotated[bool, about("true or false")] = True
    command: Annotated[
        tuple[str, ...], about('a program and its arguments, such as ["notify-phone", "--loud"]')
    ] = ()


class Host(Struct, frozen=True, kw_only=True):
    folder: Annotated[str, about('the project\'s folder there, such as "~/src/{project}"')] = ""
    program: Annotated[
        str, about('the command that runs Switchboard there, such as "~/.local/bin/switchboard"')
    ] = "switchboard"


class Settings(Struct, frozen=True, kw_only=True, dict=True):
    default_route: Annotated[str, about("the name of an agent, or auto")] = ""
    auto_routes: Annotated[tuple[str, ...], about('a list of agents, such as ["claude", "codex"]')] = ()
    handoff_routes: Annotated[tuple[str, ...], about('a list of agents, such as ["claude", "codex"]')] = ()
    default_tier: Annotated[Tier, about("the class of model")] = "workhorse"
    review_route: Annotated[str, about("the name of an agent")] = ""
    max_parallel: Annotated[int, about("a whole number, 1 or more", ge=1)] = len(CREW)
    max_context: Annotated[int, about("a whole number of tokens, 0 or more", ge=0)] = 120_000
    max_checks: Annotated[int, about("a whole number, 1 or more", ge=1)] = 3
    auto_repair: Annotated[bool, about("true or false")] = True
    land: Annotated[Method, about("how work lands")] = "squash"
    idle_timeout: Seconds = 1800
    request_timeout: Seconds = 300
    check_timeout: Seconds = 900
    setup_timeout: Seconds = 900
    quota_backoff: Seconds = 300
    quota_retries: Annotated[int, about("a whole number from 0 to 20", ge=0, le=20)] = 4
    timezone: Annotated[str, about("a zone's name, such as Asia/Shanghai")] = ""
    theme: Annotated[str, about("the name of a theme, such as dark or light")] = "dark"
    language: Annotated[Literal["auto", "en", "zh-CN"], about("the language")] = "auto"
    alerts: Annotated[dict[str, Any], about("a table with bell, title, desktop and command")] = {}
    hosts: Annotated[dict[str, dict[str, Any]], about("one [hosts.NAME] table for each machine")] = {}
    templates: Annotated[dict[str, dict[str, Any]], about("one [templates.NAME] table for each template")] = {}
    keys: Annotated[dict[str, str], about('a table from action to keys, such as leave = "ctrl+g"')] = {}
    agents: Annotated[dict[str, dict[str, Any]], about("one [agents.NAME] table for each agent")] = {}
    crew: Annotated[dict[str, dict[str, Any]], about("one [crew.NAME] table for each member")] = {}
    dispatcher: Annotated[dict[str, Any], about("a table with its title and phrases")] = {}
    grades: Annotated[dict[str, dict[str, Any]], about("tables from [grades.S] to [grades.D]")] = {}

    @cached_property
    def members(self) -> dict[str, Member]:
        return with_numbered(read_crew(self.crew, "")[0], min(self.max_parallel, _MOST_MEMBERS))

    @cached_property
    def alerting(self) -> Alerts:
        return Alerts(**read_table(self.alerts, Alerts)[0])

    @cached_property
    def machines(self) -> dict[str, Host]:
        return {name: Host(**read_table(table, Host)[0]) for name, table in self.hosts.items()}

    @cached_property
    def voice(self) -> Voice:
        return read_voice(self.dispatcher, "")[0]

    @cached_property
    def scale(self) -> dict[str, GradeStep]:
        return read_scale(self.grades, "")[0]

    @property
    def zone(self) -> tzinfo | None:
        if not self.timezone:
            return None
        from zoneinfo import ZoneInfo

        return ZoneInfo(self.timezone)


class ProjectSettings(Struct, frozen=True, kw_only=True):
    setup: Annotated[str, about('one shell command, such as "npm ci"')] = ""
    copy: Annotated[tuple[str, ...], about('a list of paths, such as [".env"]')] = ()
    defaults: dict[str, Any] = {}


def parse_settings(table: Mapping[str, Any], source: str) -> Settings:
    where = f"{source}: "
    values, problems = read_table(table, Settings, where)
    for name, profile in values.get("agents", {}).items():
        values["agents"][name], more = read_profile(name, profile, where)
        problems += more
    crew, more = read_crew(values.get("crew", {}), where)
    problems += more + read_voice(values.get("dispatcher", {}), where)[1]
    problems += read_scale(values.get("grades", {}), where)[1]
    problems += read_table(values.get("alerts", {}), Alerts, f"{where}alerts.")[1]
    if isinstance(command := values.get("alerts", {}).get("command"), str) and " " in command.strip():
        problems.append(
            Problem(
                f"{where}alerts.command",
                tr('it is run with no shell. Write a list, such as ["sh", "-c", "…"].'),
            )
        )
    for name, template in values.get("templates", {}).items():
        problems += read_table(template, Order, f"{where}templates.{name}.")[1]
    for name, host in values.get("hosts", {}).items():
        problems += read_table(host, Host, f"{where}hosts.{name}.")[1]
        if not re.fullmatch(r"\w[\w.@-]*", name):
            problems.append(
                Problem(f"{where}hosts.{name}", tr("it is no host's name. Use the name that you give to ssh."))
            )
    values.setdefault("max_parallel", len(crew))
    settings = Settings(**values)
    try:
        _ = settings.zone
    except (KeyError, ValueError, OSError):
        problems.append(
            Problem(
                where + "timezone",
                tr(
                    "no zone is called {timezone}. Use a name such as Asia/Shanghai.",
                    timezone=settings.timezone,
                ),
            )
        )
    if problems:
        raise BadInput(*problems)
    return settings


def parse_project_settings(table: Mapping[str, Any], source: str) -> ProjectSettings:
    """A project file arrives with a clone, so it may narrow what an agent can do but never widen it."""
    where = f"{source}: "
    own = fields_of(ProjectSettings)
    values, problems = read_table({name: table[name] for name in own if name in table}, ProjectSettings, where)
    personal = {
        "agents": "config.toml",
        "allow": tr("the order"),
        "lift": tr("the order"),
        "target": tr("the order"),
        "chain": tr("the order"),
        "after": tr("the order"),
        "member": tr("the order"),
        "pattern": tr("the order"),
        "packet": tr("the order"),
        "attachments": tr("the order"),
    }
    defaults, more = read_table(
        {n: v for n, v in table.items() if n not in own and n not in personal}, Order, where
    )
    problems += more
    for name in personal.keys() & table.keys():
        problems.append(
            Problem(
                where + name,
                tr("a project file cannot set this. Put it in {personal}.", personal=personal[name]),
            )
        )
    if defaults.get("authority") in ("auto", "bypass"):
        problems.append(
            Problem(where + "authority", tr("a project file cannot raise authority. Raise it in the order."))
        )
    for path in values.get("copy", ()):
        if path.startswith(("/", "~")) or {"..", ".git"} & set(path.split("/")):
            problems.append(
                Problem(
                    where + "copy", tr("{path} is not a file of the project. Give a path within it.", path=path)
                )
            )
    if problems:
        raise BadInput(*problems)
    return ProjectSettings(**values, defaults=defaults)
