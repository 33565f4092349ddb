"""Sets the demo up with a broker of its own, and clears all of it away afterwards."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from switchboard_tui.config import language_of, load_settings, use_language
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.demo.project import FILES
from switchboard_tui.home import Home
from switchboard_tui.protocol.client import Client, stop_broker
from switchboard_tui.protocol.messages import AwaitOutcome, Dispatch, Land, OpenRoom, Plan, Preview, Shutdown

_ROLES = {
    "scripted": "fixer",
    "scripted-boast": "boaster",
    "scripted-stall": "staller",
    "scripted-ask": "asker",
    "scripted-push": "pusher",
    "scripted-cheat": "cheater",
    "scripted-review": "reviewer",
    "scripted-spent": "spender",
}
_TEST = "VERIFY: python3 -m unittest -q cart_test."
_CREW = (
    "alpha",
    "bravo",
    "charlie",
    "delta",
    "echo",
    "foxtrot",
    "golf",
    "hotel",
    "india",
    "juliet",
    "kilo",
    "lima",
)
_BOASTER = "s2"
_DRAFT = {
    "target": phrase("Add a gift card option; write the shipping page"),
    "acceptance": "VERIFY: test -s NOTES.md",
}
_SCENES = (
    {"route": "scripted", "target": phrase("Fix the crash on an empty cart"), "acceptance": _TEST + "Average"},
    {
        "route": "scripted-boast",
        "target": phrase("Make discounts a percentage"),
        "acceptance": _TEST + "Discount",
    },
    {"route": "scripted-stall", "target": phrase("Write the importer"), "stall_timeout": 12},
    {
        "route": "scripted-ask",
        "target": phrase("Start a changelog"),
        "acceptance": "VERIFY: test -s CHANGELOG.md",
    },
    {
        "route": "scripted-push",
        "target": phrase("Write a guide"),
        "acceptance": "VERIFY: test -s CONTRIBUTING.md",
    },
    {"route": "scripted-cheat", "target": phrase("Round the total to cents"), "acceptance": _TEST + "Total"},
    {
        "route": "scripted-spent",
        "target": phrase("Write the price list"),
        "acceptance": "VERIFY: grep -q Tea PRICES.md",
    },
)


@contextmanager
def stage(language: str) -> Iterator[tuple[Home, Path]]:
    with tempfile.TemporaryDirectory(prefix="switchboard-demo-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        home, project = Home(root / "home", root / "home"), root / "demo-shop"
        home.create()
        home.config_file.write_text(
            _config((language_of(os.environ) or "en") if language == "auto" else language)
        )
        use_language(load_settings(home), language_of(os.environ))
        _make_project(project)
        os.environ["PATH"] = os.pathsep.join(
            [os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
        )
        client = Client(home)
        try:
            for scene in _SCENES:
                client.call(Dispatch(str(project), _translated(scene)), list[Supervisor])
            client.call(OpenRoom(str(project)), type(None))
            client.call(Plan(str(project), _translated(_DRAFT), from_form=True), Preview)
            threading.Thread(target=_land_when_repaired, args=(Client(home),), daemon=True).start()
            yield home, project
        finally:
            client.close()
            stop_broker(Client(home), Shutdown(stop_agents=True))


def _translated(scene: Mapping[str, object]) -> dict[str, object]:
    return {**scene, "target": tr(str(scene["target"]))}


def _land_when_repaired(client: Client) -> None:
    """The demo lands the false claim's repair itself, and leaves the rest for the person's own L."""
    with suppress(Refused), closing(client):
        client.call(AwaitOutcome(_BOASTER), Supervisor)
        client.call(Land(_BOASTER), Supervisor)


def _config(language: str) -> str:
    lines = ['default_route = "scripted"', 'review_route = "scripted-review"', f"max_parallel = {len(_CREW)}"]
    lines.append(f'language = "{language}"')
    lines.append('auto_routes = ["scripted", "scripted-review"]')  # so that no rule can choose a real agent
    lines.append('handoff_routes = ["scripted-spent", "scripted"]')
    lines.append("alerts = { desktop = false }")
    lines += [f"[crew.{name}]" for name in _CREW]
    for route, role in _ROLES.items():
        command = [sys.executable, "-I", str(Path(__file__).with_name("agent.py")), role, language]
        lines += [
            f"[agents.{route}]",
            f"command = {json.dumps([*command, '{prompt}'], ensure_ascii=False)}",
            f"resume_command = {json.dumps([*command, '--resume'], ensure_ascii=False)}",
            "interactive = true",
        ]
    lines.append("quota = ['hit your usage limit']")  # the last of them runs out
    return "\n".join(lines) + "\n"


def _make_project(project: Path) -> None:
    project.mkdir()
    for name, text in FILES.items():
        (project / name).write_text(text)
    identity = "-c user.name=Switchboard -c user.email=switchboard@localhost"
    # None of the person's git set-up, whose hooks or signing could ask for something.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ("init -q -b main", "add .", f"{identity} commit -qm 'Start the shop'"):
        try:
            subprocess.run(["git", *shlex.split(command)], cwd=project, env=environment, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Refused(
                f"The demo's project could not be made: {error}. Install git 2.36 or later."
            ) from None
