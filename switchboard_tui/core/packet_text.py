"""A packet in words: HANDOFF.md, and what the next agent is told."""

from __future__ import annotations

from collections.abc import Iterable

from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.packet import Packet
from switchboard_tui.core.text import fenced, one_line, shortened

# With the order, these must fit in one command-line argument.
_TOLD_BYTES, _DIFF_BYTES = 14_000, 10_000


def handoff_file(packet: Packet, folder: str) -> str:
    """The Chinese headings, and their order, are agent-relay's."""
    routing, delta = packet.routing, packet.delta
    head = [
        f"状态 status: {packet.status}",
        f"路由 route: {routing.from_peer} → {routing.to_peer}",
        f"完成标准 goal: {packet.goal}",
    ]
    prints = (f"`{one.path}` {one.sha256 if one.exists else 'missing'}" for one in packet.fingerprints)
    sections = _sections(packet)
    sections[6:6] = [
        ("文件指纹", "Fingerprints", _bullets(prints)),
        ("增量", "Delta", f"{delta.mode}, after {delta.parent_id}" if delta.parent_id else ""),
    ]
    sections += [
        (
            "来源会话",
            "Sources",
            _bullets(f"{one.peer} ({one.role}): `{one.path}`" for one in packet.provenance.sources),
        ),
        (
            "续跑指令",
            "To resume",
            tr(
                "Run `switchboard resume {id}`, or read `{folder}/HANDOFF.md`. The files are the truth: open them before you edit.",
                id=packet.id,
                folder=folder,
            ),
        ),
    ]
    if routing.to_peer == "zcode":
        sections.append(
            (
                "ZCode 续跑",
                "In ZCode",
                tr(
                    "Open `{folder}` in ZCode, and paste: Read `.relay/CURRENT.md`, then follow its next steps.",
                    folder=packet.workspace.cwd,
                ),
            )
        )
    parts = [f"# 接力包 Handoff {packet.id}", "\n".join(f"- {line}" for line in head)]
    return (
        "\n\n".join(
            [
                *parts,
                *(f"## {chinese} {english}\n\n{text or '- 无 none'}" for chinese, english, text in sections),
            ]
        )
        + "\n"
    )


def told_to_agent(packet: Packet, diff: str) -> str:
    lead = tr(
        "You take this over from {peer}. {reason}", peer=packet.routing.from_peer, reason=packet.routing.reason
    )
    trust = tr(
        "Go on from its work. What follows is a guide, and its claims are unchecked: the files are the truth."
    )
    parts = [f"{lead.strip()} {trust}"]
    notes = "\n\n".join(f"### {tr(english)}\n{text}" for _, english, text in _sections(packet) if text)
    parts.append(shortened(notes, _TOLD_BYTES))
    if diff:
        base = packet.switchboard.base
        whole = tr(" `git diff {base}` and `git status` show all of it.", base=base) if base else ""
        parts.append(
            tr("### The diff so far\nThe workspace holds this already.")
            + f"{whole}\n{fenced(shortened(diff, _DIFF_BYTES))}"
        )
    return "\n\n".join(filter(None, parts))


def _sections(packet: Packet) -> list[tuple[str, str, str]]:
    files, words = packet.files, packet.switchboard.last_words
    checks = [
        f"- `{one.cmd}`: {one.result}" + (f"\n{fenced(one.note)}" if one.note else "")
        for one in packet.verification
    ]
    checks += (
        [tr("- `{command}`: must pass", command=packet.verify_cmd)] if packet.verify_cmd and not checks else []
    )
    limits = [*(" — ".join(filter(None, [one.what, one.why])) for one in packet.decisions), *packet.constraints]
    limits += [tr("Do not touch `{path}`", path=path) for path in files.do_not_touch]
    also = (
        tr("\n\nAlso changed: {files}", files=", ".join(f"`{path}`" for path in files.touched))
        if files.touched
        else ""
    )
    return [
        (
            "已完成",
            phrase("Done"),
            "\n\n".join(
                filter(
                    None, [_bullets(packet.done), words and tr("Its last words:\n{words}", words=fenced(words))]
                )
            ),
        ),
        ("已否决", phrase("Rejected"), _bullets(packet.rejected)),
        ("未决", phrase("Open"), _bullets(packet.open)),
        ("下一步", phrase("Next steps"), _bullets(packet.next_actions)),
        (
            "先读这些文件",
            phrase("Read first"),
            (_bullets(f"`{path}`" for path in files.primary) + also).strip(),
        ),
        ("验证", phrase("Checks"), "\n".join(checks)),
        ("决策与约束", phrase("Decisions and limits"), _bullets(limits)),
    ]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {one_line(line, 1000)}" for line in lines)
