"""A packet with its unlanded work as one file, for another clone. The file holds no secret, old or new."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, json

from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.packet import Packet
from switchboard_tui.core.secrets import redact
from switchboard_tui.core.text import listed
from switchboard_tui.relay.shelf import as_packet, read_json
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import GITLINK, Difference, commit_tree, differences, with_files

MAX_EXPORT_BYTES = 200_000_000


class File(Struct, omit_defaults=True):
    path: bytes
    mode: Literal["000000", "100644", "100755", "120000"]
    text: str | None = None
    data: bytes = b""  # where it is no text
    # A line that holds a secret and is in the root commit too goes as its number there, so that it is not lost.
    kept_lines: dict[int, int] = {}


class Export(Struct):
    format: Literal["switchboard/export/1"]
    packet: dict[str, Any]
    root: str  # a commit that another clone should have
    files: list[File]


def write_export(path: Path, packet: Packet, git: Git, tree: str, secrets: Collection[str]) -> list[str]:
    """Returns what the person should know of it."""
    root, files, redacted = _shared_commit(git, packet.switchboard.base), [], []
    changes = differences(git, root, tree)
    if nested := [printable(change.path) for change in changes if change.mode == GITLINK]:
        raise Refused(
            tr(
                "An export cannot hold the new state of {paths}. Push its branch and that submodule instead.",
                paths=listed(nested),
            )
        )
    size = 0
    for change in changes:
        data = b"" if change.status == "D" else _blob(git, change.blob)
        if (size := size + len(data)) > MAX_EXPORT_BYTES / 2:
            raise Refused(
                tr(
                    "The work is larger than {most:,} bytes. Push its branch instead.",
                    most=MAX_EXPORT_BYTES // 2,
                )
            )
        file = File(os.fsencode(change.path), change.mode)  # type: ignore[arg-type]
        if _fill(file, data, git, f"{root}:{change.path}", secrets):
            redacted.append(printable(change.path))
        files.append(file)
    packet.switchboard.redacted = redacted
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as out:
            out.write(json.encode(Export("switchboard/export/1", msgspec.to_builtins(packet), root, files)))
    except OSError as error:
        raise BadInput(
            tr(
                "--export: {path} cannot be made: {error}. Give a new file's path.",
                path=path,
                error=error.strerror,
            )
        ) from None
    return [
        tr(
            "Secrets were taken out of {files}. Put them back by hand on the other machine.",
            files=listed(redacted),
        )
    ] * bool(redacted)


def open_export(path: Path, git: Git) -> Packet:
    """Puts its work on a branch. No file of the checkout changes."""
    try:
        export = msgspec.convert(read_json(path, MAX_EXPORT_BYTES), Export, str_keys=True)
    except msgspec.ValidationError as error:
        raise BadInput(
            tr(
                "{path} is no export: {error}. Make it with `switchboard pack --export`.",
                path=path,
                error=error,
            )
        ) from None
    packet = as_packet(export.packet, path)
    ours = packet.switchboard
    if (root := git.commit_of(export.root)) is None:
        raise Refused(
            tr(
                "This repository lacks the commit {commit}, on which that work stands. Fetch it, then try again.",
                commit=export.root[:12],
            )
        )
    changes = []
    for file in export.files:
        name = os.fsdecode(file.path)
        if name.startswith("/") or {"..", ".git", ""} & set(name.lower().split("/")):
            raise BadInput(
                tr(
                    "{path} names the file {name}, which is outside the project. Export it again.",
                    path=path,
                    name=printable(name),
                )
            )
        blob = git.run(
            "hash-object",
            "-w",
            "--no-filters",
            "--stdin",
            input=os.fsdecode(_content(file, git, f"{root}:{name}")),
        )
        changes.append(Difference("M", file.mode, blob, name))
    tree = with_files(git, git.tree_of(root), changes)
    assert tree
    ours.base, branch = git.commit_of(ours.base or root) or root, f"refs/heads/{branch_of(packet)}"
    if (known := git.commit_of(branch)) is None:
        git.run(
            "update-ref",
            branch,
            known := commit_tree(git, tree, [ours.base], f"The work of the packet {packet.id}\n"),
            "",
        )
    ours.work, ours.supervisor, ours.conversation, packet.workspace.cwd = known, "", "", str(git.folder)
    return packet


def branch_of(packet: Packet) -> str:
    return f"switchboard-packet-{packet.id}"


def _shared_commit(git: Git, base: str) -> str:
    """The newest one under the work that has been pushed or, with no remote, that is on your own branch."""
    for others in (["--remotes"], ["--exclude=switchboard/*", "--exclude=switchboard-*", "--branches"]):
        lines = git.run("rev-list", "--boundary", base, "--not", *others).split()
        if found := next((line[1:] for line in lines if line.startswith("-")), None if lines else base):
            return found
    return base


def _blob(git: Git, name: str) -> bytes:
    return git.attempt("cat-file", "blob", name).stdout


def _fill(file: File, data: bytes, git: Git, original: str, secrets: Collection[str]) -> bool:
    """Returns whether a new secret was taken out."""
    if b"\0" in data[:8000]:
        file.data = data
        return False
    text = data.decode(errors="surrogateescape")
    lines, clean, has_new = text.split("\n"), redact(text, secrets).split("\n"), False
    if lines != clean:
        known = {
            line: number
            for number, line in enumerate(_blob(git, original).decode(errors="surrogateescape").split("\n"))
        }
        hidden = [number for number, line in enumerate(lines) if line != clean[number]]
        file.kept_lines = {number: known[lines[number]] for number in hidden if lines[number] in known}
        has_new = len(file.kept_lines) < len(hidden)
    file.data = "\n".join(clean).encode(errors="surrogateescape")
    if printable(text) == text:
        file.text, file.data = "\n".join(clean), b""
    return has_new


def _content(file: File, git: Git, original: str) -> bytes:
    lines = (file.data if file.text is None else file.text.encode()).split(b"\n")
    known = dict(enumerate(_blob(git, original).split(b"\n"))) if file.kept_lines else {}
    return b"\n".join(known.get(file.kept_lines.get(number, -1), line) for number, line in enumerate(lines))
