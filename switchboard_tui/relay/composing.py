"""Makes a packet from a conversation's digest and the state of the files."""

from __future__ import annotations

import os
from datetime import datetime

from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.packet import (
    Budget,
    Checkout,
    Decision,
    Delta,
    Files,
    Packet,
    Routing,
    Verification,
    peer_of,
)
from switchboard_tui.core.text import one_line, shortened
from switchboard_tui.relay.digest import Digest
from switchboard_tui.relay.fingerprints import fingerprint
from switchboard_tui.relay.shelf import new_id
from switchboard_tui.workspace.git import Git

UNANSWERED = phrase("Not answered yet: ")
_LIMITS = {"short": (3, 5, 3), "medium": (5, 12, 12)}  # files to read first, other files, and decisions
_INHERITED, _FINGERPRINTS = 20, 200


def compose(
    goal: str,
    digest: Digest,
    git: Git,
    changed: list[str],
    *,
    source: str,
    target: str,
    budget: Budget,
    folder: str = "",
) -> Packet:
    """`changed` is what git knows to differ. `folder` is where the conversation's relative paths start."""
    first, others, decisions = _LIMITS[budget]
    root = os.path.realpath(git.folder)
    written = (
        os.path.relpath(os.path.realpath(os.path.join(folder or root, path)), root)
        for path in reversed(digest.latest("files"))
    )
    files = [*dict.fromkeys([*(path for path in written if not path.startswith("..")), *changed])]
    still_open = digest.latest("open")
    if digest.count > 1 and (last := digest.turns[-1]).kind == "user":
        still_open.append(tr(UNANSWERED) + one_line(last.text, 300))
    packet = Packet(
        schema="agent-relay/v1",
        id=new_id(),
        goal=goal,
        created_at=datetime.now().astimezone().isoformat(timespec="seconds"),
        done=digest.latest("done"),
        rejected=digest.latest("rejected"),
        open=still_open,
        next_actions=[
            *[tr("Read the files below, and compare them with what is said to be done.")] * bool(files),
            *[tr("Finish what is open.")] * bool(still_open),
            tr("Reach the goal, and check it."),
        ],
        constraints=digest.latest("asked")[-decisions:],
        files=Files(files[:first], files[first : first + others]),
        verification=[Verification(command, "fail") for command in digest.latest("failed")[-3:]],
        decisions=[
            Decision(line, evidence=tr("the agent's own words"))
            for line in digest.latest("decisions")[-decisions:]
        ],
        fingerprints=[fingerprint(git.folder, name) for name in files[:_FINGERPRINTS]],
        workspace=Checkout(str(git.folder), git.commit_of("HEAD") or "", bool(changed)),
        routing=Routing(
            peer_of(source),
            peer_of(target) or "any",
            peer_of(target),
            handoff_phrase=f"Take over: {one_line(goal, 120)}",
        ),
    )
    packet.switchboard.last_words = shortened(digest.last_words, 2000)
    return packet


def inherit(packet: Packet, earlier: Packet) -> None:
    """A task that has gone through several hands keeps what each of them settled."""
    packet.done = [*dict.fromkeys([*earlier.done, *packet.done])][-_INHERITED:]
    packet.rejected = [*dict.fromkeys([*earlier.rejected, *packet.rejected])][-_INHERITED:]
    packet.delta = Delta(earlier.id, "delta")
