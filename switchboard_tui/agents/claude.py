"""Claude Code. Hooks are added for the one process, and the person's own settings are never written."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from switchboard_tui.agents.adapter import Adapter, Command, Launch
from switchboard_tui.agents.dialogs import find_dialog
from switchboard_tui.agents.signals import Activity, PromptTaken, Said, Signal, ToolEnded, ToolStarted, waiting
from switchboard_tui.core.picture import Attribute, Row, unpack_look
from switchboard_tui.core.supervisor import Conversation
from switchboard_tui.core.text import one_line

_EVENTS = (
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
    "Stop", "StopFailure",
)  # fmt: skip
_MODES = {"read-only": "dontAsk", "edit": "acceptEdits", "auto": "auto", "bypass": "bypassPermissions"}
_BASH_TIMEOUT_MS = 120_000
_PASTE_CHARACTERS = 300  # about 800 UTF-16 units, or four lines, make a paste "pasted content"


class Claude(Adapter):
    confirms_prompts = True
    shows_input_box = True
    enter_delay = 0.05
    commands_have_own_session = True

    def command(self, launch: Launch) -> Command:
        order = launch.order
        settings = launch.folder / "claude-settings.json"
        settings.write_text(json.dumps(self._settings(launch)))
        argv = [
            *self.profile.command,
            "--settings",
            str(settings),
            "--permission-mode",
            _MODES[order.authority],
        ]
        argv += ["--resume" if launch.resume else "--session-id", launch.conversation.id]
        if model := self.model(order):
            argv.append(f"--model={model}")
        if order.effort:
            argv.append(f"--effort={order.effort}")
        if order.mcp == "none":
            argv += ["--strict-mcp-config", "--mcp-config", '{"mcpServers": {}}']
        if order.authority == "read-only":
            argv += ["--disallowedTools", "Edit,Write,NotebookEdit"]
        if launch.prompt:
            argv += ["--", "".join(self.pieces(launch.prompt))]
        # Inline, the whole conversation stays in the scrollback, where it can be read after closing.
        inline = "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN"
        return Command(argv, True, {inline: launch.environment.get(inline, "1")})

    def _settings(self, launch: Launch) -> dict[str, Any]:
        hook = shlex.join(launch.hook)
        # Exit 2 blocks whatever the hook was about. That is right for a tool call, and for nothing else.
        commands = {event: f"{hook} || exit {2 if event == 'PreToolUse' else 0}" for event in _EVENTS}
        allowed = [f"Bash({command}:*)" for command in launch.order.allow]
        return {
            "hooks": {
                event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in commands.items()
            },
            "disableAllHooks": False,  # or a project's settings could switch ours off
            "permissions": {"allow": allowed + [f"Bash({command})" for command in launch.order.checks]},
        }

    def why_no_resume(self, conversation: Conversation, environment: Mapping[str, str]) -> str | None:
        folder = Path(
            environment.get("CLAUDE_CONFIG_DIR") or Path(environment.get("HOME", "/"), ".claude"), "projects"
        )
        if any(folder.glob(f"*/{conversation.id}.jsonl")):
            return None
        return f"Claude Code's transcript {conversation.id} is not in {folder}"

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
                quiet = (
                    call["tool_input"].get("timeout", _BASH_TIMEOUT_MS) / 1000
                    if call["tool_name"] == "Bash"
                    else 0
                )
                signals.append(ToolStarted(call["tool_use_id"], _describe(call), quiet))
                fallback = Activity("working")
            case "PermissionRequest":
                fallback = waiting(
                    "question" if call["tool_name"] == "AskUserQuestion" else "permission", _describe(call)
                )
            case "PostToolUse" | "PostToolUseFailure":
                signals.append(ToolEnded(call["tool_use_id"]))
                fallback = Activity("working")
            case "Stop":
                signals.append(Said(call.get("last_assistant_message") or ""))
                fallback = None if call.get("background_tasks") else Activity("done")
            case "StopFailure":
                signals.append(Activity("error", one_line(call.get("last_assistant_message") or call["error"])))
        return [*signals, fallback] if fallback and not self.reports_status else signals

    def read_screen(self, screen: str, title: str, *, quiet: bool, has_worked: bool) -> Activity | None:
        dialog = find_dialog(screen, before_any_work=not has_worked) if quiet else None
        return waiting("dialog", dialog) if dialog else None

    def draft(self, rows: list[Row]) -> str | None:
        lines = ["".join(text for text, _ in row) for row in rows]
        rules = [index for index, line in enumerate(lines) if line.startswith("────")]
        if len(rules) < 2 or not lines[rules[-2] + 1].startswith(("❯", "!")):
            return None
        box = rows[rules[-2] + 1 : rules[-1]]
        typed = "".join(text for row in box for text, look in row if not _is_hint(row, look))
        return typed.removeprefix("❯").strip()

    def pieces(self, text: str) -> list[str]:
        """One long paste reaches the model wrapped as material. Short ones arrive as the person's own words."""
        (whole,) = super().pieces(text)
        return re.findall(rf"[^\n]{{1,{_PASTE_CHARACTERS}}}\n?|\n", whole)


def _is_hint(row: Row, look: int) -> bool:
    """A suggestion in the empty box is faint, but for its first letter, which the cursor covers."""
    attributes = unpack_look(look)[2]
    has_hint = any(Attribute.FAINT in unpack_look(other)[2] and text.strip("❯ \xa0") for text, other in row)
    return Attribute.FAINT in attributes or (has_hint and Attribute.INVERSE in attributes)


def _describe(call: dict[str, Any]) -> str:
    given = call["tool_input"]
    if call["tool_name"] == "AskUserQuestion":
        return " ".join(question["question"] for question in given["questions"])
    subject = next(
        (given[key] for key in ("command", "file_path", "url", "pattern", "description") if key in given), ""
    )
    return one_line(f"{call['tool_name']}: {subject}" if subject else call["tool_name"], 500)
