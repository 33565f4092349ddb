"""Answers the relay's requests: finding conversations, packing, and opening packets."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from switchboard_tui.broker.broker import Broker
from switchboard_tui.broker.relay import packing, results
from switchboard_tui.core.errors import BadInput, Problem, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import check_command, without_checks
from switchboard_tui.core.packet import Packet, Source, peer_of, route_of
from switchboard_tui.core.packet_text import handoff_file
from switchboard_tui.core.secrets import redact, secret_values
from switchboard_tui.core.text import listed
from switchboard_tui.protocol import relay as r
from switchboard_tui.relay import conversations, export
from switchboard_tui.relay.composing import compose, inherit
from switchboard_tui.relay.digest import Digest
from switchboard_tui.relay.fingerprints import what_has_moved
from switchboard_tui.relay.shelf import Shelf
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.project import Project, find_project, uncommitted
from switchboard_tui.workspace.snapshot import snapshot
from switchboard_tui.workspace.worktree import files_to_copy


async def handle(broker: Broker, request: r.RelayRequest, environment: dict[str, str]) -> Any:
    try:
        if isinstance(request, r.Pack) and request.id:
            return await _pack_supervisor(broker, request, environment)
        project = await asyncio.to_thread(find_project, Git(request.folder, environment))
        git, shelf = (
            Git(project.root, environment),
            Shelf(broker.home, project.root, environment, getattr(request, "slug", "")),
        )
        match request:
            case r.FindConversations():
                return await asyncio.to_thread(conversations.storages, project, environment)
            case r.InitRelay():
                return str(await asyncio.to_thread(shelf.init))
            case r.Pack():
                return await asyncio.to_thread(_pack_outside, request, project, git, shelf)
            case r.OpenPacket():
                return await asyncio.to_thread(_open, request, git, shelf)
            case r.GetJob():
                return await results.digest(broker, shelf, request.name, request.supervisor)
    except OSError as error:
        raise Refused(
            tr(
                "{path} cannot be used: {error}. Check its permissions, and the free space.",
                path=error.filename,
                error=error.strerror,
            )
        ) from None


async def _pack_supervisor(broker: Broker, request: r.Pack, environment: dict[str, str]) -> r.Packed:
    job = broker.job(await broker.ledger.find(request.id), environment)
    if request.goal or request.verify_cmd or request.session or request.source != "auto":
        raise BadInput(
            tr(
                "A supervisor is packed with its own order and conversation. Leave out --goal, --verify-cmd, --from and --session."
            )
        )
    if job.record.order.is_plain_window:
        raise Refused(tr("{id} is a plain window, and has no order to hand over.", id=job.record.id))
    packet, tree, _ = await packing.pack(
        job, None, route_of(request.to), "medium" if request.deep else request.budget
    )
    notes = await asyncio.to_thread(
        _export, request, packet, Git(job.record.project, environment), tree, job.secrets
    )
    return r.Packed(packet, job.record.packet, notes=notes)


def _pack_outside(request: r.Pack, project: Project, git: Git, shelf: Shelf) -> r.Packed:
    began, secrets = time.monotonic(), secret_values(git.environment)
    found = [] if request.source == "none" else conversations.find(project, git.environment, request.source)
    hits = (
        conversations.search(found, request.keyword, git.environment, request.limit) if request.keyword else []
    )
    if request.keyword and not hits:
        raise Refused(tr("No conversation of this project mentions that. `switchboard workspace` lists them."))
    outside = hits[0].conversation if hits else conversations.choose(found, request.session)
    if not (outside or request.goal.strip()):
        fix = tr("Give --goal to pack from the files alone, or a supervisor's id. See `switchboard workspace`.")
        raise Refused(tr("No conversation was found for {project}. {fix}", project=project.root, fix=fix))
    digest = Digest(
        conversations.steps_of(outside) if outside else (), secrets, turns=20 if request.deep else 8
    )
    goal, checks = without_checks(request.goal.strip()) if request.goal.strip() else (digest.goal, ())
    changed = [*map(printable, uncommitted(git, every_file=True))] if project.in_git else []
    source = outside.peer if outside else "unknown"
    budget = "medium" if request.deep else request.budget
    packet = compose(
        goal,
        digest,
        git,
        changed,
        source=source,
        target=route_of(request.to),
        budget=budget,
        folder=outside.folder if outside else "",
    )
    # Only a command that was given to us is ever run, never one out of a transcript.
    packet.verify_cmd = request.verify_cmd.strip() or " && ".join(filter(None, map(check_command, checks)))
    packet.status, packet.switchboard.base = request.status, project.head or ""
    packet.switchboard.conversation = outside.id if outside else ""
    packet.provenance.sources = [Source(peer_of(source), outside.path)] if outside else []
    packet.provenance.sources += [
        Source(peer_of(hit.conversation.peer), hit.conversation.path, "related") for hit in hits[1:]
    ]
    packet.provenance.env_detected = sorted({peer_of(one.peer) for one in found})
    if (earlier := _earlier(shelf)) and (earlier.goal == packet.goal or earlier.id in digest.goal):
        inherit(packet, earlier)
    sources = {
        "session": outside.path if outside else "",
        "peer": peer_of(source),
        "cwd": project.root,
        "files_count": len(packet.fingerprints),
    }
    if request.keyword:
        sources |= {"bridge_keyword": request.keyword, "search_excerpt": "\n".join(hit.excerpt for hit in hits)}
    elif request.status == "delegated":
        sources |= {"delegate_to": packet.routing.to_peer, "task": request.goal}
    else:
        sources |= {
            "budget": budget,
            "deep": request.deep,
            "knowledge_count": len(packet.decisions),
            "delta": packet.delta,
            "verify_cmd": packet.verify_cmd,
        }
        sources |= {"fingerprints": len(packet.fingerprints), "pack_sec": round(time.monotonic() - began, 3)}
    packet, folder = shelf.save(packet, sources)
    shelf.point_to(packet, folder)
    tree = snapshot(git, files_to_copy(git, (".env", ".env.*"))) if request.export and project.head else None
    return r.Packed(packet, str(folder), notes=_export(request, packet, git, tree, secrets), hits=hits)


def _earlier(shelf: Shelf) -> Packet | None:
    with suppress(BadInput):  # a damaged one must not stop the next
        return found[0] if (found := shelf.latest()) else None
    return None


def _export(request: r.Pack, packet: Packet, git: Git, tree: str | None, secrets: list[str]) -> list[str]:
    if not request.export:
        return []
    if tree is None:
        raise BadInput(
            Problem(
                "--export", tr("it needs a git repository with a commit. The packet was written without it.")
            )
        )
    return export.write_export(Path(request.folder, request.export), packet, git, tree, secrets)


def _open(request: r.OpenPacket, git: Git, shelf: Shelf) -> r.Packed:
    notes = []
    if (path := Path(request.folder, request.name)).is_file():
        packet, folder = shelf.save(export.open_export(path, git), {"export": str(path)})
        shelf.point_to(packet, folder)
    else:
        packet, folder = shelf.find(request.name)
    if packet.switchboard.work:
        notes.append(tr("Its work is on the branch {branch}.", branch=export.branch_of(packet)))
    if packet.switchboard.redacted:
        notes.append(
            tr(
                "Secrets were taken out of {files}. Put them back before it lands.",
                files=listed(packet.switchboard.redacted),
            )
        )
    if not shelf.owns(packet):
        notes.append(
            tr(
                "It was packed for {project}, which is not this project.",
                project=packet.switchboard.project or packet.workspace.cwd,
            )
        )
    text = redact(handoff_file(packet, str(folder)), secret_values(git.environment))
    return r.Packed(packet, str(folder), text, what_has_moved(packet, git, time.time()), notes)
