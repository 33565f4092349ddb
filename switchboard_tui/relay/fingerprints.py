"""Git and the files are the truth. A packet's fingerprints tell how far they have moved since."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from switchboard_tui.core.language import tr
from switchboard_tui.core.packet import Fingerprint, Packet
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import differences


def fingerprint(folder: Path, name: str) -> Fingerprint:
    path = folder / name
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return Fingerprint(
                    name,
                    True,
                    hashlib.file_digest(file, "sha256").hexdigest()[:16],
                    path.stat().st_size,
                    path.stat().st_mtime,
                )
    return Fingerprint(name, exists=False)


def what_has_moved(packet: Packet, project: Git, now: float) -> list[str]:
    ours, moved = packet.switchboard, []
    with suppress(ValueError):
        if (
            hours := (now - datetime.fromisoformat(packet.created_at).timestamp()) / 3600
        ) > packet.expires_hint_hours:
            moved.append(tr("the packet is {hours:.0f} hours old", hours=hours))
    if ours.work:  # an export's work is on a branch, and only what it stands on can move
        if (head := project.commit_of("HEAD")) and head != ours.base:
            theirs = {file.path for file in differences(project, ours.base, head)}
            both = [
                printable(file.path)
                for file in differences(project, ours.base, ours.work)
                if file.path in theirs
            ]
            moved += [
                tr("git HEAD moved (packet={then} now={now})", then=ours.base[:8], now=head[:8]),
                *(tr("{path} changed here too", path=path) for path in both),
            ]
        return moved
    git = (
        project.at(packet.workspace.cwd)
        if Path(packet.workspace.cwd or ".").is_dir() and packet.workspace.cwd
        else project
    )
    if git is project and ours.supervisor:
        return [*moved, tr("the workspace of {id} is gone", id=ours.supervisor)]
    if (old := packet.workspace.git_head) and (head := git.commit_of("HEAD")) and not head.startswith(old):
        moved.append(tr("git HEAD moved (packet={then} now={now})", then=old[:8], now=head[:8]))
    for then in packet.fingerprints:
        name = then.path.removeprefix(f"{packet.workspace.cwd}/") if packet.workspace.cwd else then.path
        found = fingerprint(git.folder, name)
        if found.exists != then.exists:
            moved.append(tr("{name} has appeared" if found.exists else "{name} is gone", name=name))
        elif then.sha256 and found.sha256 != then.sha256[:16]:
            moved.append(tr("{name} has changed", name=name))
    return moved
