"""Codex. Hooks, and the trust in them, are flags of the one process, so nothing is saved in its home."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from switchboard_tui import __version__, hook
from switchboard_tui.agents import transcripts
from switchboard_tui.agents.adapter import Command, Launch
from switchboard_tui.agents.hooks import ClaudeStyleHooks
from switchboard_tui.agents.signals import Activity
from switchboard_tui.core.conversation import Allowance, Conversation, Usage
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.outage import classify
from switchboard_tui.core.picture import Attribute, Row, unpack_look
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.text import one_line

_EVENTS = ("UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop", "Interrupt")
_QUERY_SECONDS = 30


class Codex(ClaudeStyleHooks):
    enter_delay = 0.15

    def command(self, launch: Launch) -> Command:
        order = launch.order
        settings = {f"hooks.{event}": _hook_entry(event, launch.hook) for event in _EVENTS}
        hooks, servers = ([], []) if launch.is_dry else self._look_up(launch, settings)
        trusted = (f"{_toml(one['key'])}={{trusted_hash={_toml(one['currentHash'])}}}" for one in hooks)
        settings["hooks.state"] = f"{{{','.join(trusted)}}}"
        settings["tui.show_tooltips"] = "false"  # it counts each showing of a tip in the person's config.toml
        if order.effort:
            settings["model_reasoning_effort"] = _toml(order.effort)
        if order.mcp == "none" and servers:
            settings["mcp_servers"] = (
                "{" + ",".join(f"{_toml(name)}={{enabled=false}}" for name in servers) + "}"
            )
        if launch.may_search:
            settings["web_search"] = '"live"'
        earlier = launch.conversation if launch.resume else launch.fork_of
        verb = ["resume" if launch.resume else "fork"] if earlier else []
        authority = self.profile.authority.get(order.authority, [])
        if self.profile.interactive:
            # Its shared server would keep working after we had stopped it.
            argv = [
                *self.profile.command,
                *verb,
                *_flags(settings),
                "--no-daemon",
                "--no-alt-screen",
                *authority,
            ]
            argv += ["--cd", launch.workspace] if launch.fork_of else []  # or it asks which folder to use
        else:  # which never asks for approval, and has no flag for that
            settings["sandbox_mode"] = '"read-only"' if order.authority == "read-only" else '"workspace-write"'
            argv = [*self.profile.command, "exec", *verb, *_flags(settings), "--skip-git-repo-check"]
        if model := self.profile.model_for(order):
            argv.append(f"--model={model}")
        if order.authority in ("edit", "auto") and any(command.split()[0] == "git" for command in order.allow):
            argv += [
                f"--add-dir={folder}" for folder in launch.git_folders
            ]  # read-only in its sandbox otherwise
        operands = [earlier.id] if earlier else []
        operands += self.pieces(launch.prompt) if launch.prompt else []
        return Command([*argv, "--", *operands], True)

    def headless(self, project: str, environment: Mapping[str, str]) -> Profile | None:
        return replace(self.profile, interactive=False)

    def why_no_resume(self, conversation: Conversation, environment: Mapping[str, str]) -> str | None:
        if conversation.transcript and os.path.exists(conversation.transcript):
            return None
        return tr("Codex's transcript {name} is not there", name=conversation.transcript or conversation.id)

    def explain(self, error: Activity, conversation: Conversation | None) -> Activity:
        """No hook fires for an error. The transcript has it."""
        rows = transcripts.rows(
            conversation.transcript if conversation else None, b'"task_complete"', only_tail=True
        )
        last: dict[str, Any] = [{}, *(row.get("payload", {}).get("error") or {} for row in rows)][-1]
        words = one_line(str(last.get("message", error.summary)), 400)
        is_spent = last.get("codex_error_info") == "usage_limit_exceeded"
        return Activity("error", words, outage="quota" if is_spent else classify(words.partition(", url:")[0]))

    def read_usage(self, conversation: Conversation, source: Conversation | None) -> Usage | None:
        """Its transcript names only the model that was asked for, so none is given."""
        counts, copied = _token_counts(conversation), _token_counts(source)[-1:] if source else []
        taken, given = (
            sum(
                sign * count["total_token_usage"][name]
                for sign, some in ((1, counts[-1:]), (-1, copied))
                for count in some
            )
            for name in ("input_tokens", "output_tokens")
        )
        if not counts:
            return None
        context = counts[-1]["last_token_usage"]["input_tokens"]
        return Usage(taken, given, context=context, allowances=_allowances(conversation))

    def draft(self, rows: list[Row]) -> str | None:
        lines = ["".join(text for text, _ in row) for row in rows]
        start = max((index for index, line in enumerate(lines) if line.startswith("›")), default=None)
        if start is None or (
            lines[start][2:4].rstrip(".").isdigit() and lines[start][3] == "."
        ):  # a menu's pointer
            return None
        end = next((index for index in range(start + 1, len(lines)) if not lines[index].strip()), len(lines))
        runs = (run for row in rows[start:end] for run in row)
        return (
            "".join(text for text, look in runs if Attribute.FAINT not in unpack_look(look)[2])
            .removeprefix("›")
            .strip()
        )

    def _look_up(self, launch: Launch, settings: dict[str, str]) -> tuple[list[dict[str, Any]], list[str]]:
        """Asks Codex for the hashes of our hooks, since it skips untrusted ones, and for its MCP servers."""
        requests = [
            {
                "id": 0,
                "method": "initialize",
                "params": {"clientInfo": {"name": "switchboard", "version": __version__}},
            },
            {"method": "initialized"},
            {"id": 1, "method": "hooks/list", "params": {"cwds": [launch.workspace]}},
            {"id": 2, "method": "config/read", "params": {"cwd": launch.workspace}},
        ]
        answers: dict[Any, Any] = {}
        with subprocess.Popen(
            [launch.program, *self.profile.command[1:], *_flags(settings), "app-server"],
            cwd=launch.workspace, env=launch.environment, text=True, errors="replace",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as server:  # fmt: skip
            assert server.stdin and server.stdout
            (limit := threading.Timer(_QUERY_SECONDS, server.terminate)).start()
            with suppress(OSError):
                server.stdin.write("".join(json.dumps(request) + "\n" for request in requests))
                server.stdin.flush()
            said = ""
            while not {1, 2} <= answers.keys() and (line := server.stdout.readline()):
                said = line
                with suppress(ValueError, AttributeError):
                    answer = json.loads(line)
                    answers[answer.get("id")] = answer.get("result")
            limit.cancel()
            server.terminate()
        try:
            hooks = [one for one in answers[1]["data"][0]["hooks"] if one["source"] == "sessionFlags"]
            return hooks, [*(answers[2]["config"].get("mcp_servers") or {})]
        except (LookupError, TypeError):
            fix = tr(
                "Check that it starts by itself, or install version {version}.", version=self.profile.tested
            )
            raise Refused(
                tr(
                    "Codex did not list its hooks, so it could not be guarded ({said}). {fix}",
                    said=one_line(said),
                    fix=fix,
                )
            ) from None


def _token_counts(conversation: Conversation) -> list[dict[str, Any]]:
    payloads = (row["payload"] for row in transcripts.rows(conversation.transcript, b'"total_token_usage"'))
    return [payload["info"] for payload in payloads if payload.get("type") == "token_count"]


def _allowances(conversation: Conversation) -> tuple[Allowance, ...]:
    rows = transcripts.rows(conversation.transcript, b'"used_percent"', only_tail=True)
    limits: dict[str, Any] = [{}, *filter(None, (row["payload"].get("rate_limits") for row in rows))][-1]
    return tuple(convert(limits[name], Allowance) for name in ("primary", "secondary") if limits.get(name))


def _hook_entry(event: str, command: list[str]) -> str:
    line = _toml(shlex.join(command) + ("" if event == "PreToolUse" else " || exit 0"))
    strict = f',timeout={hook.AGENT_PATIENCE},onFailure="block"' if event == "PreToolUse" else ""
    return f'[{{hooks=[{{type="command",command={line}{strict}}}]}}]'


def _flags(settings: dict[str, str]) -> list[str]:
    return [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
