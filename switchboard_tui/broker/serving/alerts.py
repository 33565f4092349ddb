"""Calls the person over by a desktop notification and by their own command, whether or not a room is open."""

from __future__ import annotations

import asyncio
import html
import shutil
import subprocess
import sys
import time
from typing import TYPE_CHECKING, Any

from msgspec import json

from switchboard_tui.core import alert
from switchboard_tui.core.clock import iso
from switchboard_tui.core.events import Event
from switchboard_tui.core.language import tr
from switchboard_tui.core.secrets import redact, redact_all
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import from_home, one_line

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker

_GATHERING, _LEAST_GAP, _PATIENCE = 2, 10, 30  # seconds
_NOTIFYING_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Alerts:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._calls = alert.Calls()
        self._pending: dict[str, Event | None] = {}
        self._sent_at = float(-_LEAST_GAP)
        self._calls.new_among(broker.ledger.records.values())  # the last broker has told of these
        broker.ledger.listeners.add(self._on_change)

    def _on_change(self, records: list[Supervisor], events: list[tuple[str, Event]]) -> None:
        if (fresh := self._calls.new_among(records)) and not self._pending:
            self._broker.in_background(self._send_after_the_burst())
        latest = {event.supervisor: event for _, event in events}
        self._pending |= {record.id: latest.get(record.id) for record in fresh}

    async def _send_after_the_burst(self) -> None:
        await asyncio.sleep(max(_GATHERING, self._sent_at + _LEAST_GAP - time.monotonic()))
        broker, pending, self._pending = self._broker, self._pending, {}
        jobs = [job for name in pending if (job := broker.jobs.get(name)) and alert.is_calling(job.record)]
        if not (jobs := [job for job in jobs if not job.has_typist]):
            return
        self._sent_at = time.monotonic()
        broker.reload_settings()
        settings, environment = broker.settings.alerting, jobs[-1].environment
        secrets = [secret for job in jobs for secret in job.secrets]
        message = redact_all(self._message([job.record for job in jobs], pending, secrets), secrets)
        if settings.desktop and (command := _desktop_command(message["title"], message["text"], environment)):
            broker.in_background(asyncio.to_thread(_notify, command, environment))
        if settings.command and (
            cause := await asyncio.to_thread(
                _run, [*settings.command], json.encode(message) + b"\n", environment
            )
        ):
            jobs[-1].note(tr("Your alert command failed: {cause}. See [alerts] in config.toml.", cause=cause))

    def _message(
        self, records: list[Supervisor], events: dict[str, Event | None], secrets: list[str]
    ) -> dict[str, Any]:
        def cut(text: str, length: int) -> str:
            return one_line(
                redact(text, secrets), length
            )  # in this order, since half a secret is not recognised

        zone = self._broker.settings.zone
        lines = [
            f"{alert.name_of(one)} {cut(one.full_title, 50)}: {cut(alert.reason_of(one), 200)}"
            for one in records
        ]
        supervisors = [
            {
                "id": one.id,
                "project": one.project,
                "target": cut(one.full_title, 200),
                "member": one.assignment.member or None,
                "route": one.order.route,
                "kind": one.attention.kind if one.attention else "to_land",
                "summary": alert.reason_of(one),
                "event": event.public(zone) if (event := events[one.id]) else None,
            }
            for one in records
        ]
        title, at = alert.headline(records), iso(time.time(), zone)
        return {"at": at, "title": title, "text": "\n".join(lines), "supervisors": supervisors}


def _desktop_command(title: str, text: str, environment: dict[str, str]) -> list[str] | None:
    text = "\n".join(text.splitlines()[:5])
    if sys.platform == "darwin":
        command = ["osascript", "-e", _NOTIFYING_SCRIPT, "--", title, text]
    else:  # its body is read as markup, after its backslashes are
        body = html.escape(text, quote=False).replace("\\", "\\\\")
        command = ["notify-send", "--app-name=Switchboard", "--", title, body]
    return command if shutil.which(command[0], path=environment.get("PATH")) else None


def _notify(command: list[str], environment: dict[str, str]) -> None:
    _run(command, b"", environment)  # it fails wherever there is no desktop


def _run(command: list[str], given: bytes, environment: dict[str, str]) -> str:
    """Why it failed, if it did."""
    try:
        done = subprocess.run(
            [from_home(command[0], environment), *command[1:]],
            input=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=environment.get("HOME", "/"),
            timeout=_PATIENCE,
        )
    except (OSError, ValueError) as error:
        return one_line(str(error))
    except subprocess.TimeoutExpired:
        return tr("it took longer than {patience} s", patience=_PATIENCE)
    return (
        tr(
            "exit {returncode}: {said}",
            returncode=done.returncode,
            said=one_line(done.stderr.decode(errors="replace")),
        )
        if done.returncode
        else ""
    )
