"""A project's packets on disk: ours, and those that agent-relay wrote, which are only read."""

from __future__ import annotations

import re
import secrets
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import json

from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.packet import Packet
from switchboard_tui.core.packet_text import handoff_file
from switchboard_tui.core.secrets import redact, redact_all, secret_values
from switchboard_tui.core.tables import is_too_deep, too_deep
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home

MAX_PACKET_BYTES = 5_000_000
_LISTS = (
    "done",
    "rejected",
    "open",
    "next_actions",
    "constraints",
    "suggested_skills",
    "primary",
    "touched",
    "do_not_touch",
)
_README = """# .relay

CURRENT.md points to this project's newest handoff packet. Git ignores this folder.

For an agent's instructions: to take a task over, read .relay/CURRENT.md, then the HANDOFF.md that it names.
"""


def slug_of(project: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", project).strip("-")[-80:] or "project"


def new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


class Shelf:
    def __init__(self, home: Home, project: str, environment: Mapping[str, str], slug: str = "") -> None:
        self.project, self.environment, self._secrets = project, dict(environment), secret_values(environment)
        theirs = Path(
            environment.get("AGENT_RELAY_HOME") or Path(environment.get("HOME", "/"), ".agents/relay")
        )
        self._roots, self._slug, self._is_named = (home.packets, theirs), slug_of(slug or project), bool(slug)
        self.folder = home.packets / self._slug

    def find(self, name: str) -> tuple[Packet, Path]:
        if name == "latest":
            if found := self.latest():
                return found
            raise Refused(tr("This project has no packet. Make one with `switchboard pack`."))
        is_plain = re.fullmatch(r"\w[\w.-]{0,80}", name)
        for root in self._roots if is_plain else ():
            for file in (root / self._slug / name / "packet.json", *root.glob(f"*/{name}/packet.json")):
                if file.is_file():
                    return load(file), file.parent
        raise BadInput(
            tr(
                "No packet is called {name}. `switchboard resume latest` opens the newest.",
                name=one_line(name, 80),
            )
        )

    def latest(self) -> tuple[Packet, Path] | None:
        """Two projects can share a slug, as any two with Chinese names do, so the recorded folder decides."""
        files = [file for root in self._roots for file in (root / self._slug).glob("*/packet.json")]
        for file in sorted(
            files, key=lambda file: (file.parent.name[:15], file.stat().st_mtime_ns), reverse=True
        ):
            packet = load(file)
            if self._is_named or self.owns(packet):
                return packet, file.parent
        return None

    def owns(self, packet: Packet) -> bool:
        recorded = packet.switchboard.project or packet.workspace.cwd
        return not recorded or Path(recorded).resolve().is_relative_to(self.project)

    def save(
        self, packet: Packet, sources: dict[str, Any] | None = None, diff: str = ""
    ) -> tuple[Packet, Path]:
        """Returns the packet as it was written, which is without secrets."""
        packet.switchboard.project = self.project
        packet, folder = (
            msgspec.convert(redact_all(msgspec.to_builtins(packet), self._secrets), Packet),
            self.folder / packet.id,
        )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _replace(folder / "HANDOFF.md", handoff_file(packet, str(folder)))
        if sources is not None:
            self.write(folder / "sources.json", sources)
        if diff:
            _replace(folder / "work.diff", redact(diff, self._secrets) + "\n")
        self.write(folder / "packet.json", packet)
        return packet, folder

    def write(self, path: Path, data: Any) -> None:
        _replace(
            path, json.format(json.encode(redact_all(msgspec.to_builtins(data), self._secrets))).decode() + "\n"
        )

    def point_to(self, packet: Packet, folder: Path) -> None:
        routing = packet.routing
        lines = [
            "# CURRENT relay\n",
            f"- packet_id: `{packet.id}`",
            f"- path: `{folder}`",
            f"- goal: {one_line(packet.goal).replace('`', '')}",
            f"- from → to: {routing.from_peer} → {routing.to_peer}",
            f"- handoff: `{folder}/HANDOFF.md`\n",
            f"Resume: `switchboard resume {packet.id}`\n",
        ]
        _replace(self.init() / "CURRENT.md", "\n".join(lines))

    def init(self) -> Path:
        folder = Path(self.project, ".relay")
        ignore = folder / ".gitignore"
        if folder.is_symlink() or ignore.is_symlink() or folder.is_file():
            raise Refused(
                tr(
                    "{folder} is no plain folder, so nothing was written there. Remove it, and try again.",
                    folder=folder,
                )
            )
        folder.mkdir(exist_ok=True)
        rules = ignore.read_text("utf-8", "replace") if ignore.exists() else ""
        if "*" not in rules.split("\n"):
            _replace(ignore, f"{rules.rstrip()}\n*\n".lstrip())
        if not (folder / "README.md").exists():
            _replace(folder / "README.md", _README)
        return folder


def load(file: Path) -> Packet:
    return as_packet(read_json(file, MAX_PACKET_BYTES), file)


def read_json(file: Path, most_bytes: int) -> Any:
    try:
        if file.stat().st_size <= most_bytes:
            if is_too_deep(data := json.decode(file.read_bytes().decode("utf-8-sig"))):
                raise RecursionError
            return data
        cause = tr("is larger than {most:,} bytes", most=most_bytes)
    except OSError as error:
        cause = tr("cannot be read: {error}", error=error.strerror)
    except RecursionError:
        cause = too_deep()
    except ValueError as error:
        cause = tr("is not JSON in UTF-8: {error}", error=error)
    raise BadInput(tr("{file} {cause}. Pack or copy it again.", file=file, cause=cause))


def as_packet(data: Any, source: Path) -> Packet:
    try:
        return msgspec.convert(_as_meant(data), Packet, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadInput(
            tr("{source} is no agent-relay/v1 packet: {error}. Pack it again.", source=source, error=error)
        ) from None


def _as_meant(data: Any) -> Any:
    """Agents write these files too. A null is a missing value, and one text where a list belongs is one item."""
    if isinstance(data, list):
        return [_as_meant(item) for item in data]
    if not isinstance(data, dict):
        return data
    return {
        name: [value] if name in _LISTS and isinstance(value, str) else _as_meant(value)
        for name, value in data.items()
        if value is not None
    }


def _replace(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, and a link in its place is not followed."""
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", errors="replace", dir=path.parent, delete=False
    ) as fresh:
        fresh.write(text)
    Path(fresh.name).replace(path)
