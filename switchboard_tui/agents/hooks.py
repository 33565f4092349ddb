"""The hook format that Claude Code and Codex share, and the reading of any agent's tool call."""

from __future__ import annotations

import json
import re
from typing import Any

from switchboard_tui.agents.adapter import Adapter
from switchboard_tui.agents.dialogs import find_dialog
from switchboard_tui.agents.signals import (
    Activity,
    Asked,
    PromptTaken,
    Said,
    Signal,
    ToolEnded,
    ToolStarted,
    waiting,
)
from switchboard_tui.core.conversation import Conversation
from switchboard_tui.core.tool_call import ToolCall

_SHELL_TOOLS = ("Bash", "Monitor", "run_shell_command")
_WRITING_TOOL = re.compile(r"write|edit|replace|delete|remove|move|create", re.IGNORECASE)
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "source", "destination")


def written_paths(tool: str, given: dict[str, Any]) -> tuple[str, ...]:
    keys = _PATH_KEYS if _WRITING_TOOL.search(tool) else ()
    return tuple(given[key] for key in keys if isinstance(given.get(key), str))


def read_tool_call(hook_call: dict[str, Any], quiet_seconds: float = 0) -> ToolCall:
    tool, given = hook_call["tool_name"], hook_call["tool_input"]
    common = {"tool": tool, "id": hook_call.get("tool_use_id", tool), "folder": hook_call.get("cwd", "")}
    if tool == "apply_patch":
        return ToolCall(**common, patch=given["command"].strip())
    if tool in _SHELL_TOOLS and (tool != "Monitor" or "command" in given):
        common["folder"] = given.get("dir_path") or common["folder"]
        return ToolCall(
            **common,
            command=given["command"].strip(),
            timeout=given.get("timeout", quiet_seconds * 1000) / 1000,
        )
    paths = written_paths(tool, given)
    old, new = given.get("old_string"), given.get("new_string", given.get("content"))
    if paths and isinstance(new, str):
        lines = [f"-{line}" for line in (old or "").splitlines()] + [f"+{line}" for line in new.splitlines()]
        return ToolCall(**common, paths=paths, shown="\n".join(lines))
    alone = next(iter(given.values())) if len(given) == 1 else None
    return ToolCall(
        **common, paths=paths, shown=alone if isinstance(alone, str) else json.dumps(given, ensure_ascii=False)
    )


class ClaudeStyleHooks(Adapter):
    shows_input_box = True
    quiet_seconds = 0
    """How long one of its commands may run, unless the call says otherwise."""

    def read_status(self, report: bytes) -> Activity | None:
        activity = super().read_status(report)
        # It reports `done` for a finished turn, so `idle` after work means Esc.
        return Activity("interrupted") if activity and activity.state == "idle" else activity

    def read_hook(self, call: dict[str, Any]) -> list[Signal]:
        signals: list[Signal] = []
        if "agent_id" not in call:
            signals.append(Conversation(call["session_id"], call.get("transcript_path")))
        # Hooks miss Esc and some dialogs, so they set the state only for a version that sends no reports.
        fallback: Activity | None = None
        match call["hook_event_name"]:
            case "SessionStart" if call.get("source") != "compact":
                fallback = Activity("interrupted")
            case "UserPromptSubmit":
                signals.append(PromptTaken(call["prompt"]))
                fallback = Activity("working")
            case "PreToolUse":
                signals.append(ToolStarted(read_tool_call(call, self.quiet_seconds)))
                fallback = Activity("working")
            case "PermissionRequest":
                signals.append(asked := self.read_request(call))
                fallback = waiting("question" if asked.question else "permission", asked.call.summary)
            case "PostToolUse" | "PostToolUseFailure":
                signals.append(ToolEnded(read_tool_call(call)))
                fallback = Activity("working")
            case "Stop":
                signals.append(Said(call.get("last_assistant_message") or ""))
                fallback = None if call.get("background_tasks") else Activity("done")
            case "Interrupt":
                fallback = Activity("interrupted")
        return [*signals, fallback] if fallback and not self.reports_status else signals

    def read_request(self, call: dict[str, Any]) -> Asked:
        return Asked(read_tool_call(call))

    def denial(self, reason: str) -> dict[str, Any]:
        answer = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return {"hookSpecificOutput": answer}

    def decision(self, hook_call: dict[str, Any], *, approve: bool, text: str = "") -> dict[str, Any] | None:
        decision = {"behavior": "allow"} if approve else {"behavior": "deny", "message": text}
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}

    def read_screen(self, screen: str, title: str, *, quiet: bool, has_worked: bool) -> Activity | None:
        dialog = find_dialog(screen, before_any_work=not has_worked) if quiet else None
        return waiting("dialog", dialog) if dialog else None
