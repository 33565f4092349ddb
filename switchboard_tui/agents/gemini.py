"""Gemini CLI. It sends no state reports, so its hooks and its window title tell what it is doing."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from switchboard_tui import hook
from switchboard_tui.agents import gemini_home, transcripts
from switchboard_tui.agents.adapter import Adapter, Command, Launch
from switchboard_tui.agents.dialogs import find_dialog
from switchboard_tui.agents.hooks import read_tool_call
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
from switchboard_tui.core.conversation import Conversation, Usage
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.outage import classify
from switchboard_tui.core.picture import Row
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.text import one_line, squeezed
from switchboard_tui.core.tool_call import ToolCall

_EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent")
_INPUT_BOX = re.compile(r"^─{20,}\n(?:.*\n){0,3}? [>*!] (.*(?:\n {3}.*)*)", re.MULTILINE)
_PLACEHOLDER = "Type your message or @path/to/file"
_SHELL_SILENCE = 300  # it ends a command that has been quiet for this long


class Gemini(Adapter):
    shows_input_box = True
    forgets_interrupted_turn = True

    _in_turn: bool | None = None  # None until a hook has told us
    _last_call: ToolCall | None = None

    def command(self, launch: Launch) -> Command:
        """In a window the prompt is pasted. As an argument it would run behind a trust dialog, and lose its history."""
        order, home = launch.order, launch.folder / "gemini-home"
        if not launch.is_dry:
            gemini_home.build(home, launch.environment, self._settings(launch))
        argv = [*self.profile.command, *self.profile.authority.get(order.authority, [])]
        if launch.fork_of:  # --resume finds only the conversations of this folder
            argv += ["--session-file", launch.fork_of.transcript or ""]
        else:
            argv += ["--resume" if launch.resume else "--session-id", launch.conversation.id]
        if not self.profile.interactive:
            argv.append(f"--prompt={''.join(self.pieces(launch.prompt or ''))}")
        if model := self.profile.model_for(order):
            argv.append(f"--model={model}")
        if order.mcp == "none":
            argv.append("--allowed-mcp-server-names=none")
        environment = {"GEMINI_CLI_HOME": str(home)}
        if "GEMINI_CLI_TRUST_WORKSPACE" not in launch.environment and gemini_home.trusts(
            launch.project, launch.environment
        ):
            environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        return Command(argv, not self.profile.interactive, environment)

    def headless(self, project: str, environment: Mapping[str, str]) -> Profile | None:
        """Headless, it exits in a folder that it does not trust. A window asks."""
        is_trusted = environment.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or gemini_home.trusts(
            project, environment
        )
        return replace(self.profile, interactive=False) if is_trusted else None

    def _settings(self, launch: Launch) -> dict[str, Any]:
        def entry(event: str) -> dict[str, Any]:
            # Only exit 2 with words on stderr stops a tool.
            failure = "{ echo 'The guard did not answer.' >&2; exit 2; }" if event == "BeforeTool" else "exit 0"
            line = f"{shlex.join(launch.hook)} || {failure}"
            return {
                "hooks": [
                    {
                        "name": "switchboard",
                        "type": "command",
                        "command": line,
                        "timeout": hook.AGENT_PATIENCE * 1000,
                    }
                ]
            }

        theirs = gemini_home.read_json(gemini_home.real_home(launch.environment) / ".gemini/settings.json")
        if theirs.get("hooksConfig", {}).get("enabled") is False:
            raise Refused(
                tr(
                    "Gemini CLI's settings switch hooks off, so it could not be guarded. Set hooksConfig.enabled to true."
                )
            )
        settings: dict[str, Any] = {
            "hooks": {event: [entry(event)] for event in _EVENTS},
            "ui": {"dynamicWindowTitle": True, "hideWindowTitle": False, "showStatusInTitle": False},
        }
        if effort := launch.order.effort:
            config = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": effort.upper()}}}
            settings["modelConfigs"] = {
                "customOverrides": [{"match": {"model": "chat-base-3"}, "modelConfig": config}]
            }
        return settings

    def why_no_resume(self, conversation: Conversation, environment: Mapping[str, str]) -> str | None:
        if conversation.transcript and os.path.exists(conversation.transcript):
            return None
        return tr("Gemini CLI has deleted its transcript, as it does when the only turn was cut short")

    def own_folders(self, environment: Mapping[str, str], folder: Path) -> list[str]:
        return [str(gemini_home.real_home(environment) / ".gemini/tmp")]

    def is_same_prompt(self, sent: str, taken: str) -> bool:
        """It rewrites an @mention, and appends the file."""
        before, mention, _ = "".join(self.pieces(sent)).partition("@")
        return squeezed(taken).startswith(squeezed(before)) if mention else super().is_same_prompt(sent, taken)

    def read_hook(self, call: dict[str, Any]) -> list[Signal]:
        conversation = Conversation(call["session_id"], call["transcript_path"])
        match call["hook_event_name"]:
            case "SessionStart":  # whose transcript path is wrong after a resume
                self._in_turn = False
                return [Activity("interrupted")]
            case "BeforeAgent":
                self._in_turn = True
                return [conversation, PromptTaken(call["prompt"]), Activity("working")]
            case "BeforeTool":
                self._in_turn, self._last_call = True, read_tool_call(call, _SHELL_SILENCE)
                return [Activity("working"), ToolStarted(self._last_call)]
            case "Notification" if call["notification_type"] == "ToolPermission":
                return self._read_request(call["details"])
            case "AfterTool":
                return [ToolEnded(read_tool_call(call)), Activity("working")]
            case "AfterAgent":
                self._in_turn = False
                return [Said(call["prompt_response"]), _outcome(conversation)]
        return []

    def _read_request(self, details: dict[str, Any]) -> list[Signal]:
        last = self._last_call
        if (
            last is None
            or details.get("type") == "ask_user"
            or details.get("command", last.command).strip() != last.command
        ):
            return []  # the dialog is then read from the screen
        return [Asked(last)]

    def denial(self, reason: str) -> dict[str, Any]:
        return {"decision": "deny", "reason": reason}

    def read_screen(self, screen: str, title: str, *, quiet: bool, has_worked: bool) -> Activity | None:
        has_box = _INPUT_BOX.search(screen) is not None
        if "Action Required" in title:
            return waiting("permission", find_dialog(screen, before_any_work=True) or "")
        if (
            not has_box
            and (quiet or "Working" in title)
            and (dialog := find_dialog(screen, before_any_work=not has_worked))
        ):
            return waiting("dialog", dialog)
        if "Working" in title:
            return None if self._in_turn is False else Activity("working")
        if (
            "Ready" in title and quiet and has_box and self._in_turn is not False and has_worked
        ):  # Esc fires no hook
            self._in_turn = False
            return Activity("interrupted")
        is_silent = quiet and self._in_turn and "Ready" not in title
        return Activity("unknown") if is_silent else None

    def read_usage(self, conversation: Conversation, source: Conversation | None) -> Usage | None:
        copied = _token_counts(source) if source else {}
        counts = [count for name, count in _token_counts(conversation).items() if name not in copied]
        given = sum(count["output"] + count.get("thoughts", 0) for count in counts)
        # It names the model that was called, which need not be the one that answered.
        return (
            Usage(sum(count["input"] for count in counts), given, context=counts[-1]["input"])
            if counts
            else None
        )

    def draft(self, rows: list[Row]) -> str | None:
        screen = "\n".join("".join(text for text, _ in row).rstrip() for row in rows)
        boxes = _INPUT_BOX.findall(re.sub(r"(?m)^[▀▄]+\n", "", screen))
        return boxes[-1].replace(_PLACEHOLDER, "").strip() if boxes else None


def _token_counts(conversation: Conversation) -> dict[str, Any]:
    rows = transcripts.rows(conversation.transcript, b'"tokens":{')
    return {row["id"]: row["tokens"] for row in rows if "id" in row}


def _outcome(conversation: Conversation) -> Activity:
    """The hook fires after an error too. The transcript tells which it was."""
    rows = transcripts.rows(conversation.transcript, only_tail=True)
    last = [{}, *(row for row in rows if row.get("type") in ("user", "gemini", "error"))][-1]
    if last.get("type") != "error":
        return Activity("done")
    return Activity("error", words := one_line(str(last["content"]), 400), outage=classify(words))
