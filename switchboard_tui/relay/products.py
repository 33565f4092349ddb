"""Where each product keeps its conversations, and how to read one. Nothing here writes."""

from __future__ import annotations

import os
import re
import shlex
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from msgspec import json

from switchboard_tui.agents.hooks import written_paths
from switchboard_tui.agents.transcripts import rows

Environment = Mapping[str, str]


class Step(NamedTuple):
    kind: Literal["user", "agent", "wrote", "ran", "failed"]
    text: str


class Stored(NamedTuple):
    id: str
    folder: str  # where it ran, as the product recorded that
    path: Path
    updated_at: float = 0  # where the file's time does not tell


class Product(NamedTuple):
    title: str
    root: Callable[[Environment], Path]
    find: Callable[[Path, str], Iterator[Stored]]  # those that may be the project's
    read: Callable[[Stored], Iterator[Step]]
    is_verified: bool = True  # on transcripts that the product itself wrote


def _under(variable: str, within: str, usual: str) -> Callable[[Environment], Path]:
    return lambda given: (
        Path(given[variable], within) if given.get(variable) else Path(given.get("HOME", "/"), usual)
    )


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    return "\n".join(
        part if isinstance(part, str) else part.get("text") or "" for part in parts if part
    ).strip()


def _call(name: str, given: Any, *, has_failed: bool | None = None) -> Iterator[Step]:
    if isinstance(given, dict):
        yield from (Step("wrote", path) for path in written_paths(name, given))
        if has_failed is not None and isinstance(given.get("command"), str):
            yield Step("failed" if has_failed else "ran", given["command"])


def _each(path: Path, marks: tuple[bytes, ...], read: Callable[[Any], Iterator[Step]]) -> Iterator[Step]:
    for row in rows(str(path), marks):
        with suppress(LookupError, TypeError, AttributeError):  # a row of another version's form
            yield from read(row)


def _find_claude(root: Path, project: str) -> Iterator[Stored]:
    """A folder's name is only a hint: /a/b-c and /a/b/c share one."""
    for path in root.glob(re.sub("[^A-Za-z0-9]", "-", project)[:200] + "*/*.jsonl"):
        first = next((row for row in islice(rows(str(path), b'"cwd"'), 20) if "cwd" in row), {})
        if not first.get("isSidechain"):
            yield Stored(path.stem, first.get("cwd", ""), path)


def _read_claude(stored: Stored) -> Iterator[Step]:
    commands: dict[str, str] = {}

    def read(row: Any) -> Iterator[Step]:
        if row["type"] == "attachment" and row["attachment"]["type"] == "queued_command":
            yield Step("user", _text(row["attachment"]["prompt"]))
        is_aside = any(map(row.get, ("isSidechain", "isMeta", "isApiErrorMessage", "isCompactSummary")))
        if is_aside or row["type"] not in ("user", "assistant"):
            return
        content = row["message"]["content"]
        blocks: Any = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            if block["type"] == "text":
                yield Step("user" if row["type"] == "user" else "agent", block["text"])
            elif block["type"] == "tool_use":
                yield from _call(block["name"], block["input"])
                commands.update(
                    {block["id"]: block["input"]["command"][:300]} if block["name"] == "Bash" else {}
                )
            elif block["type"] == "tool_result" and (command := commands.pop(block["tool_use_id"], None)):
                yield Step("failed" if block.get("is_error") else "ran", command)

    return _each(stored.path, (b'"message"', b'"queued_command"'), read)


def _find_codex(root: Path, project: str) -> Iterator[Stored]:
    for path in root.glob("*/*/*/rollout-*.jsonl"):
        meta = next(rows(str(path)), {}).get("payload") or {}
        if isinstance(meta, dict) and isinstance(meta.get("source", ""), str):  # a subagent's is a table
            yield Stored(meta.get("id") or meta.get("session_id") or path.stem, meta.get("cwd", ""), path)


def _read_codex(stored: Stored) -> Iterator[Step]:
    def read(row: Any) -> Iterator[Step]:
        match (item := row["payload"]["item"])["type"]:
            case "UserMessage" | "AgentMessage":
                yield Step("user" if item["type"] == "UserMessage" else "agent", _text(item["content"]))
            case "FileChange":
                yield from (Step("wrote", path) for path in item["changes"])
            case "CommandExecution":
                words = item["command"]
                yield Step(
                    "failed" if item.get("exit_code") else "ran",
                    words[-1] if words[1:2] in (["-lc"], ["-c"]) else shlex.join(words),
                )

    return _each(stored.path, (b'"item_completed"',), read)


def _find_gemini(root: Path, project: str) -> Iterator[Stored]:
    for marker in root.glob("*/.project_root"):
        folder = marker.read_text("utf-8", "replace").strip()
        for path in marker.parent.glob("chats/session-*.jsonl") if folder.startswith(project) else ():
            if (head := next(rows(str(path)), {})).get("kind", "main") == "main":
                yield Stored(head.get("sessionId", path.stem), folder, path)


def _read_gemini(stored: Stored) -> Iterator[Step]:
    def read(row: Any) -> Iterator[Step]:
        """A message is written again as its tool calls end. The digest drops a repeat."""
        yield Step({"user": "user", "gemini": "agent"}[row["type"]], _text(row["content"]))  # type: ignore[arg-type]
        for call in row.get("toolCalls", ()):
            if call["status"] in ("success", "error"):
                has_failed = call["status"] == "error" or re.search(
                    r"Exit Code: [1-9]", str(call.get("result"))
                )
                yield from _call(call["name"], call["args"], has_failed=bool(has_failed))

    return _each(stored.path, (b'"content"',), read)


def _find_kimi(root: Path, project: str) -> Iterator[Stored]:
    for state in root.glob("*/session_*/state.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            yield Stored(
                state.parent.name,
                json.decode(state.read_bytes())["cwd"],
                state.parent / "agents/main/wire.jsonl",
            )


def _read_kimi(stored: Stored) -> Iterator[Step]:
    def read(row: Any) -> Iterator[Step]:
        if row["type"] == "turn.prompt" and row["origin"]["kind"] == "user":
            yield Step("user", _text(row["input"]))
        elif (event := row["event"])["type"] == "tool.call":
            yield from _call(event["name"], event["args"])
        elif event["part"]["type"] == "text":
            yield Step("agent", event["part"]["text"])

    return _each(stored.path, (b'"turn.prompt"', b'"tool.call"', b'"content.part"'), read)


def _find_grok(root: Path, project: str) -> Iterator[Stored]:
    for path in root.glob("*/*/updates.jsonl"):
        folder = unquote(path.parent.parent.name)
        with suppress(OSError, ValueError, LookupError, TypeError):  # a long name is cut, so this one counts
            folder = json.decode(path.with_name("summary.json").read_bytes())["info"]["cwd"]
        yield Stored(path.parent.name, folder, path)


def _read_grok(stored: Stored) -> Iterator[Step]:
    def read(row: Any) -> Iterator[Step]:
        match (update := row["params"]["update"])["sessionUpdate"]:
            case "user_message_chunk" | "agent_message_chunk" as kind:
                yield Step("user" if kind.startswith("user") else "agent", _text(update["content"]))
            case "tool_call":
                yield from _call(update["title"], update["rawInput"])

    return _each(stored.path, (b'_message_chunk"', b'"tool_call"'), read)


def _query(path: Path, query: str, *values: Any) -> Iterator[Any]:
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database,
    ):
        yield from database.execute(query, values)


def _find_in_database(path: Path, project: str) -> Iterator[Stored]:
    """OpenCode's tables, which MiMo Code and ZCode have too."""
    query = "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL AND substr(directory, 1, ?) = ?"
    return (
        Stored(name, folder, path, at / 1000) for name, folder, at in _query(path, query, len(project), project)
    )


def _read_database(stored: Stored) -> Iterator[Step]:
    query = (
        "SELECT json_extract(message.data, '$.role'), part.data FROM message JOIN part ON part.message_id = message.id "
        "WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id"
    )
    for role, data in _query(stored.path, query, stored.id):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            if (part := json.decode(data))["type"] == "text" and not part.get("synthetic"):
                yield Step("user" if role == "user" else "agent", part["text"])
            elif part["type"] == "tool":
                state = part["state"]
                has_failed = state["status"] == "error" or state.get("metadata", {}).get("exit")
                yield from _call(part["tool"], state["input"], has_failed=bool(has_failed))


def _database(name: str) -> Callable[[Environment], Path]:
    file = os.path.join(name, f"{name}.db")
    return _under("XDG_DATA_HOME", file, f".local/share/{file}")


PRODUCTS = {
    "claude": Product(
        "Claude Code", _under("CLAUDE_CONFIG_DIR", "projects", ".claude/projects"), _find_claude, _read_claude
    ),
    "codex": Product("Codex", _under("CODEX_HOME", "sessions", ".codex/sessions"), _find_codex, _read_codex),
    "gemini": Product(
        "Gemini CLI", _under("GEMINI_CLI_HOME", ".gemini/tmp", ".gemini/tmp"), _find_gemini, _read_gemini
    ),
    "kimi": Product(
        "Kimi Code", _under("KIMI_CODE_HOME", "sessions", ".kimi-code/sessions"), _find_kimi, _read_kimi
    ),
    "grok": Product("Grok Build", _under("GROK_HOME", "sessions", ".grok/sessions"), _find_grok, _read_grok),
    "mimo": Product("MiMo Code", _database("mimocode"), _find_in_database, _read_database),
    "opencode": Product("OpenCode", _database("opencode"), _find_in_database, _read_database),
    "zcode": Product(
        "ZCode",
        _under("ZCODE_DATA_BASE_DIR", ".zcode/cli/db/db.sqlite", ".zcode/cli/db/db.sqlite"),
        _find_in_database,
        _read_database,
        is_verified=False,
    ),
}
