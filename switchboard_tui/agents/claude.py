"""Claude Code. Hooks are added for the one process, and the person's own settings are never written."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from switchboard_tui import hook
from switchboard_tui.agents import transcripts
from switchboard_tui.agents.adapter import Command, Launch
from switchboard_tui.agents.hooks import ClaudeStyleHooks, read_tool_call
from switchboard_tui.agents.signals import Activity, Asked, Signal
from switchboard_tui.core.conversation import Conversation, Usage
from switchboard_tui.core.language import tr
from switchboard_tui.core.outage import Outage
from switchboard_tui.core.picture import Attribute, Row, unpack_look
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.text import one_line

_EVENTS = (
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
    "Stop", "StopFailure",
)  # fmt: skip
_MODES = {"read-only": "dontAsk", "edit": "acceptEdits", "auto": "auto", "bypass": "bypassPermissions"}
_OUTAGES: dict[str, Outage] = {
    "authentication_failed": "login",
    "rate_limit": "quota",
    "billing_error": "quota",
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_PASTE_CHARACTERS = 300  # about 800 UTF-16 units, or four lines, make a paste "pasted content"


class Claude(ClaudeStyleHooks):
    enter_delay = 0.05
    quiet_seconds = 120

    def command(self, launch: Launch) -> Command:
        order = launch.order
        settings = launch.folder / "claude-settings.json"
        if not launch.is_dry:
            settings.write_text(json.dumps(self._settings(launch)))
        argv = [
            *self.profile.command,
            "--settings",
            str(settings),
            "--permission-mode",
            _MODES[order.authority],
        ]
        argv += ["--resume" if launch.resume else "--session-id", launch.conversation.id]
        if launch.fork_of:
            argv += ["--resume", launch.fork_of.id, "--fork-session"]
        if launch.fork_of or launch.resume:  # the recorded system prompt may name another workspace
            argv += ["--system-prompt-snapshot", "off"]
        if not self.profile.interactive:
            argv.append("--print")
        if model := self.profile.model_for(order):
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
        # Headless, it shows nothing while it retries, which by default lasts three minutes.
        variables = {inline: "1"} if self.profile.interactive else {"CLAUDE_CODE_MAX_RETRIES": "3"}
        return Command(
            argv, True, {name: launch.environment.get(name, value) for name, value in variables.items()}
        )

    def headless(self, project: str, environment: Mapping[str, str]) -> Profile | None:
        """Headless, it would run a stranger's hooks without asking for trust. A window asks."""
        folder = Path(environment.get("CLAUDE_CONFIG_DIR") or environment.get("HOME", "/"))
        with suppress(OSError, ValueError, LookupError, TypeError):
            if json.loads((folder / ".claude.json").read_bytes())["projects"][project][
                "hasTrustDialogAccepted"
            ]:
                return replace(self.profile, interactive=False)
        return None

    def _settings(self, launch: Launch) -> dict[str, Any]:
        # Exit 2 blocks whatever the hook was about. That is right for a tool call, and for nothing else.
        def entry(event: str) -> dict[str, Any]:
            line = f"{shlex.join(launch.hook)} || exit {2 if event == 'PreToolUse' else 0}"
            return {"hooks": [{"type": "command", "command": line, "timeout": hook.AGENT_PATIENCE}]}

        allowed = [f"Bash({command}:*)" for command in launch.order.allow] + ["WebSearch"] * launch.may_search
        return {
            "hooks": {event: [entry(event)] for event in _EVENTS},
            "disableAllHooks": False,  # or a project's settings could switch ours off
            "permissions": {"allow": allowed + [f"Bash({command})" for command in launch.order.checks]},
        } | ({"skipDangerousModePermissionPrompt": True} if launch.order.authority == "bypass" else {})

    def why_no_resume(self, conversation: Conversation, environment: Mapping[str, str]) -> str | None:
        folder = _config_folder(environment) / "projects"
        if any(folder.glob(f"*/{conversation.id}.jsonl")):
            return None
        return tr("Claude Code's transcript {id} is not in {folder}", id=conversation.id, folder=folder)

    def own_folders(self, environment: Mapping[str, str], folder: Path) -> list[str]:
        return [str(_config_folder(environment) / name) for name in ("plans", "projects")]

    def read_hook(self, call: dict[str, Any]) -> list[Signal]:
        signals = super().read_hook(call)
        if call["hook_event_name"] == "StopFailure":
            words = one_line(call.get("last_assistant_message") or call["error"], 400)
            signals.append(Activity("error", words, outage=_OUTAGES.get(call["error"])))
        return signals

    def read_request(self, call: dict[str, Any]) -> Asked:
        questions = call["tool_input"]["questions"] if call["tool_name"] == "AskUserQuestion" else []
        options = [option["label"] for option in questions[0].get("options", ())] if len(questions) == 1 else []
        return Asked(
            read_tool_call(call), " ".join(one["question"] for one in questions), tuple(options), by_hook=True
        )

    def decision(self, hook_call: dict[str, Any], *, approve: bool, text: str = "") -> dict[str, Any] | None:
        answer: Any = super().decision(hook_call, approve=approve, text=text)
        if approve and hook_call["tool_name"] == "AskUserQuestion":
            answers = {one["question"]: text for one in hook_call["tool_input"]["questions"]}
            answer["hookSpecificOutput"]["decision"]["updatedInput"] = hook_call["tool_input"] | {
                "answers": answers
            }
        return dict(answer)

    def read_usage(self, conversation: Conversation, source: Conversation | None) -> Usage | None:
        copied = _answers(source) if source else {}
        answers = [answer for name, answer in _answers(conversation).items() if name not in copied]
        taken = [sum(answer["usage"].get(name) or 0 for name in _INPUT_COUNTS) for answer in answers]
        given = sum(answer["usage"]["output_tokens"] for answer in answers)
        cost = _cost(conversation)
        cost = cost and max(0, cost - ((source and _cost(source)) or 0))  # a fork goes on from its source's sum
        return Usage(sum(taken), given, answers[-1]["model"], taken[-1], cost) if answers else None

    def draft(self, rows: list[Row]) -> str | None:
        lines = ["".join(text for text, _ in row) for row in rows]
        rules = [index for index, line in enumerate(lines) if line.startswith("────")]
        if len(rules) == 1 and "shift+tab to cycle" in "".join(lines[rules[0] + 1 :][:2]):
            return "".join(lines[: rules[0]]).strip()  # the box is taller than the screen
        if len(rules) < 2 or not lines[rules[-2] + 1].startswith(("❯", "!")):
            return None
        box = rows[rules[-2] + 1 : rules[-1]]
        typed = "".join(text for row in box for text, look in row if not _is_hint(row, look))
        return typed.removeprefix("❯").strip()

    def pieces(self, text: str) -> list[str]:
        """One long paste reaches the model wrapped as material. Short ones arrive as the person's own words."""
        (whole,) = super().pieces(text)
        return re.findall(rf"[^\n]{{1,{_PASTE_CHARACTERS}}}\n?|\n", whole)


def _cost(conversation: Conversation) -> float | None:
    """It writes this as it exits."""
    rows = [
        row
        for row in transcripts.rows(conversation.transcript, b'"cost-state"')
        if row.get("type") == "cost-state"
    ]
    return float(rows[-1]["totalCostUSD"]) if rows and not rows[-1].get("hasUnknownModelCost") else None


def _answers(conversation: Conversation) -> dict[str, Any]:
    """By id, since each block of an answer has a row of its own, which repeats the whole usage."""
    path = Path(conversation.transcript or "/none")
    return {
        row["message"]["id"]: row["message"]
        for file in [*path.with_suffix("").glob("subagents/*.jsonl"), path]
        for row in transcripts.rows(str(file), b'"usage"')
        if row.get("type") == "assistant" and not row.get("isApiErrorMessage")
    }


def _is_hint(row: Row, look: int) -> bool:
    """A suggestion in the empty box is faint, but for its first letter, which the cursor covers."""
    attributes = unpack_look(look)[2]
    has_hint = any(Attribute.FAINT in unpack_look(other)[2] and text.strip("❯ \xa0") for text, other in row)
    return Attribute.FAINT in attributes or (has_hint and Attribute.INVERSE in attributes)


def _config_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CLAUDE_CONFIG_DIR") or Path(environment.get("HOME", "/"), ".claude"))
