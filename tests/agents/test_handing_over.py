"""A handoff, a manager and the transcript readers, with the real CLIs."""

import json
import re
from pathlib import Path

import pytest

from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import relay as r

from support.manager import managing
from support.world import PROGRAM

pytestmark = pytest.mark.agents


def test_codex_takes_over_when_claude_code_runs_out_of_quota_in_mid_task(world, model, claude, codex):
    spent = {"type": "rate_limit_error", "message": "Try again in 2 hours."}
    headers = {"retry-after": 7200, "anthropic-ratelimit-unified-status": "rejected"}
    model.script = {
        "You take this over": [
            {"shell": "touch test_cart.py.bak"},
            {"write": "second", "content": "2\n"},
            {"say": "Done."},
        ],
        "": [
            {"write": "first", "content": "the first half\n"},
            {"status": 429, "error": spent, "headers": headers, "repeat": True},
        ],
    }
    checks, lines = ["VERIFY: test -e first -a -e second"], ["protect: test_cart.py*"]
    record = world.dispatch("Write both halves", route=claude, acceptance=checks, red_lines=lines)
    world.wait(record, "quota_spent")
    asked = len(model.requests)
    assert world.json("handoff", record.id, "--wait")["verify"] == "pass"
    request = json.dumps(model.requests[asked])  # so the old agent was asked nothing
    for words in (
        "You take this over from claude",
        "Write both halves",
        "protect: test_cart.py",
        "+the first half",
    ):
        assert words in request
    done = world.show(record)
    assert (done.verdict, done.order.route, done.guarded, done.workspace.path) == (
        "PASS",
        codex,
        True,
        record.workspace.path,
    )
    assert world.events(record, "red_line_denied")


def test_claude_code_as_a_manager_dispatches_waits_and_closes(world, model, claude):
    world.chat_agent(name="worker")
    registered = world.console_of(
        "claude", "mcp", "add", "--scope", "user", "switchboard", "--", PROGRAM, "mcp"
    )
    assert registered.exit_code() == 0
    order = {"target": "Write the work", "route": "worker", "acceptance": ["VERIFY: test -e work.txt"]}
    calls = {
        "dispatch_order": {"order": order},
        "wait_supervisor_event": {"supervisor_id": "s1", "event_types": ["verdict"], "wait_seconds": 60},
        "close_supervisor": {"supervisor_id": "s1", "archive_summary": "It passed."},
    }
    model.script = {
        "": [
            *({"tool": f"mcp__switchboard__{name}", "input": given} for name, given in calls.items()),
            {"say": "Closed."},
        ]
    }
    world.status()
    manager = world.console_of("claude", "--allowedTools", "mcp__switchboard", "-p", "Manage it")
    manager.expect("Closed.")
    record = world.call(m.Show("s1"))
    assert (record.state, record.verdict, record.managed.by) == ("closed", "PASS", "claude-code")
    told = json.dumps(model.requests[-1]["messages"]).replace("\\", "")
    assert '"type":"verdict"' in told and '"archived":true' in told and "It passed." in record.notes[-1]


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_the_documented_line_registers_the_server(world, model, install, name):
    install(name)
    (world.bin / "switchboard").symlink_to(PROGRAM)
    line = re.search(rf"`({name} mcp add .*?)`", Path(__file__).parents[2].joinpath("docs/mcp.md").read_text())
    assert world.console_of(*line[1].split()).exit_code() == 0
    tool = {"codex": "mcp__switchboard__", "gemini": "mcp_switchboard_"}[name] + "wait_supervisor_event"
    model.script = {"": [{"tool": tool, "input": {"event_types": ["tea"]}}, {"say": "Done."}]}
    flags = {"codex": ["exec", "--dangerously-bypass-approvals-and-sandbox"], "gemini": ["--yolo", "--prompt"]}
    assert world.console_of(name, *flags[name], "Look around").exit_code() == 0
    told = json.dumps(model.requests[-1])
    assert "no event is called tea" in told, told[-2500:]


HEADLESS = {
    "claude": ["--permission-mode", "acceptEdits", "-p"],
    "codex": ["exec", "--sandbox", "danger-full-access"],
    "gemini": ["--approval-mode", "auto_edit", "--prompt"],
    "kimi": ["-p"],
    "grok": ["--always-approve", "-p"],
    "opencode": ["run"],
    "mimo": ["run", "--dangerously-skip-permissions"],
}


@pytest.mark.parametrize("name", HEADLESS)
def test_a_conversation_that_the_real_cli_stored_is_found_and_packed(world, model, install, name):
    install(name)
    model.script = {
        "": [{"write": "coupon.py", "content": "zebra = 1\n"}, {"say": "I added the field. 测试还没写。"}]
    }
    outside = world.console_of(name, *HEADLESS[name], "Add coupons")
    assert outside.exit_code() == 0, outside.text
    Path(world.project, "coupon.py").rename(world.root / "moved")  # so that only the transcript can tell of it
    packet = world.call(r.Pack(str(world.project), source=name), r.Packed).packet
    assert (packet.goal.strip('"'), packet.done, packet.open) == (
        "Add coupons",
        ["I added the field."],
        ["测试还没写。"],
    )
    assert packet.files.primary == ["coupon.py"]
    assert not world.json("workspace", cwd=world.make_repository(world.root / "shop-two", {"a": "1"}))

    if name in ("claude", "codex", "gemini"):  # which go on from the conversation itself
        stored = Path(packet.provenance.sources[0].path)
        model.script = {"": [{"write": "tested", "content": "1\n"}, {"say": "Done."}]}
        adopted = world.finish("", packet=packet.id, route=name, acceptance=["VERIFY: test -e tested"])
        assert adopted.verdict == "PASS" and "zebra" in json.dumps(model.requests[-1])
        assert "You take this over" not in stored.read_text()


def test_a_managers_supervisor_opens_empty_and_takes_slices(world, model, route):
    model.script = {
        "": [
            {"write": "one", "content": "1\n"},
            {"say": "One."},
            {"write": "two", "content": "2\n"},
            {"say": "Two."},
        ]
    }
    order = {
        "project": "shop",
        "objective": "Count to two",
        "route": route,
        "acceptance": ["VERIFY: test -e one"],
    }
    with managing(world) as boss:
        boss("start_managed_claude_supervisor", supervisor_id="job", **order)
        seq = boss.wait("job", "started")["seq"]
        assert not model.requests
        for words in ("Write one", "Write two"):
            sent = boss(
                "send_to_managed_claude_session", supervisor_id="job", prompt=words, confirm_timeout_seconds=40
            )
            assert sent["status"] == "confirmed"
            seq = boss.wait("job", "verdict", since=seq)["seq"]
        closed = boss("close_supervisor", supervisor_id="job", archive_summary="Counted")
    assert (closed["verdict"], closed["last_result_summary"]) == ("PASS", "Two.")
    assert "Count to two" in json.dumps(model.requests[0]) and "Write one" in json.dumps(model.requests[-1])
