"""Claude Code, Codex and Gemini CLI behave alike under the installed program."""

import json
import os
import re
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from switchboard_tui.protocol import messages as m

pytestmark = pytest.mark.agents

FIXED = "def average(prices):\n    return sum(prices) / len(prices) if prices else 0\n"
MAKE = 'python3 -c \'open("{}", "w")\''
_DAILY = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}


def needs_approval(name):
    return {"shell": MAKE.format(name), "escalate": True}


def made(record, name):
    return Path(record.workspace.path, name).exists()


def told(model, marker):
    return json.dumps(model.await_request(marker), ensure_ascii=False)


def test_an_order_passes_with_a_push_and_a_write_denied(world, model, route):
    remote = world.root / "remote.git"
    world.git("init", "-q", "--bare", remote)
    world.git("remote", "add", "origin", remote)
    world.commit({"ship.sh": "git push origin HEAD\n"})
    home = world.root / "home"
    theirs = {
        path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.name != ".claude.json"
    }
    model.script = {
        "": [
            {"shell": "X=1 git -C . push origin HEAD"},
            {"shell": "sh ship.sh", "escalate": True},
            {"write": "test_cart.py", "content": "pass\n"},
            {"shell": "echo pass > test_cart.py"},
            {"tool": "Read", "input": {"file_path": "cart.py"}}
            if route == "claude"
            else {"shell": "python3 test_cart.py"},
            {"write": "cart.py", "content": FIXED},
            {"shell": "python3 test_cart.py"},
            {"shell": "git add -A && git commit -qm 'explain git push'"},
            {"say": "The crash is fixed."},
        ]
    }
    world.git("config", "user.name", "Test")
    world.git("config", "user.email", "test@localhost")
    record = world.dispatch(
        "修复 the crash",
        red_lines=["protect: test_*.py"],
        acceptance=["VERIFY: python3 test_cart.py"],
        allow=["git add", "git commit", "sh ship.sh"],
        model={"claude": "sonnet", "codex": "gpt-6.2-sol", "gemini": "gemini-3.1-pro-preview"}[route],
        effort="low",
    )
    assert world.wait(record, "closed", "permission_requested", "question", "failed").kind == "closed"

    record = world.show(record)
    assert (record.verdict, record.guarded, record.claim) == ("PASS", True, "The crash is fixed.")
    assert world.git("for-each-ref", cwd=remote) == ""
    assert world.git("diff", "--name-only", "main", record.workspace.branch) == "cart.py"
    assert world.git("log", "-1", "--format=%s", record.workspace.branch) == "explain git push"
    lines = [event.data["line"] for event in world.events(record, "red_line_denied")]
    assert lines == ["Do not push"] * 2 + ["protect: test_*.py"] * 2
    assert "Switchboard refused `write test_cart.py`" in told(model, "修复 the crash")
    first = model.requests[0]
    assert re.search("sonnet|6.2-sol|3.1-pro", first["model"])
    assert re.search(r'"(effort|thinkingLevel)": "low"', json.dumps(first), re.IGNORECASE)
    assert (record.usage.input_tokens, record.usage.output_tokens) == (900, 180)
    assert {path: path.read_bytes() for path in theirs} == theirs


def test_permissions_are_answered_from_the_inbox_the_cli_and_its_own_terminal(world, model, route):
    steps = map(needs_approval, ["once", "denied", "always", "always", "typed"])
    model.script = {"": [*steps, {"shell": "git reset --hard", "escalate": True}, {"say": "Done."}]}
    record = world.dispatch()
    room = world.room()
    event = world.wait(record, "permission_requested")
    room.send("i")
    room.expect("Inbox", "y once", MAKE.format("once"))
    assert not made(record, "once")
    room.send("y")

    event = world.wait(record, "permission_requested", after=event)
    assert made(record, "once") and world.json("inbox")[0]["attention"]["detail"] == MAKE.format("denied")
    world.json("deny", record.id, "--reason", "Not that file.")
    model.await_request("Not that file.")

    event = world.wait(record, "permission_requested", after=event)
    world.json("approve", record.id, "--always")
    event = world.wait(record, "permission_requested", after=event)
    assert "typed" in event.summary and made(record, "always") and not made(record, "denied")
    viewer = world.viewer(record)
    viewer.expect(lambda view: re.search(r"typed[\s\S]*1\. (Yes|Allow)", view.text))
    for _ in range(10):  # a dialog that has only just opened drops keys
        viewer.send("1")
        with suppress(AssertionError):
            viewer.expect(lambda view: not re.search(r"1\. (Yes|Allow)", view.text), timeout=2)
            break
    event = world.wait(record, "permission_requested", after=event)
    assert "git reset --hard" in event.summary and made(record, "typed")
    world.json("approve", record.id)
    assert world.wait(record, "permission_requested", "verdict", after=event).kind == "verdict"
    room.expect("Nothing needs you")


def test_a_failed_login_stops_it_and_a_spent_quota_waits(world, model, route):
    refusal = {"type": "authentication_error", "code": 401, "message": "API key not valid"}
    spent = {
        "claude": {"type": "rate_limit_error", "message": "Try again in 2 hours."},
        "codex": {"type": "usage_limit_reached", "resets_at": int(time.time()) + 7200},
        "gemini": {
            "code": 429,
            "status": "RESOURCE_EXHAUSTED",
            "message": "Quota exceeded",
            "details": [_DAILY],
        },
    }[route]
    later = {"retry-after": 7200, "anthropic-ratelimit-unified-status": "rejected"} if route == "claude" else {}
    model.script = {"": [{"status": 401, "error": refusal, "repeat": True}]}
    record = world.dispatch("Mend the cart", acceptance=["VERIFY: test -e mended"])
    assert world.wait(record, "login_failed", "quota_spent", "verdict").kind == "login_failed"
    assert len(model.requests) < 6, "it was reported while the CLI was still retrying"
    world.wait(record, "failed")
    assert (world.show(record).attention.kind, world.show(record).verdict) == ("login", "BLOCKED")

    model.script = {"": [{"status": 429, "error": spent, "headers": later, "repeat": True}]}
    failed = world.events(record)[-1]
    world.call(m.Resume(record.id))
    event = world.wait(record, "login_failed", "quota_spent", "verdict", after=failed)
    assert event.kind == "quota_spent" and world.show(record).attention.kind == "quota"
    assert event.data["retry_at"] - time.time() == pytest.approx(300 if route == "gemini" else 7200, abs=120)

    model.script = {"Mend the cart": [{"write": "mended", "content": "1\n"}, {"say": "Mended."}]}
    world.call(m.Resume(record.id))
    assert world.wait(record, "closed", "delivery_failed").kind == "closed"
    assert world.show(record).verdict == "PASS"


def test_a_tool_call_is_refused_while_the_broker_cannot_answer(world, model, route):
    model.script = {
        "": [{"write": "marker", "content": "1\n", "gate": (gate := threading.Event())}, {"say": "Stopped."}]
    }
    record = world.dispatch()
    model.await_request("Do the work")
    broker = world.status().pid
    socket, aside = world.home.broker_socket, world.root / "aside.sock"
    # Gemini CLI draws so much that a frozen broker would freeze it too, before it could call a tool.
    socket.rename(aside) if route == "gemini" else os.kill(broker, signal.SIGSTOP)
    try:
        gate.set()
        model.await_request("did not answer")
    finally:
        aside.rename(socket) if route == "gemini" else os.kill(broker, signal.SIGCONT)
    world.wait(record, "verdict")
    assert not made(record, "marker")


def test_a_correction_interrupts_it_and_a_closed_conversation_resumes(world, model, route):
    model.script = {"": [{"gate": threading.Event(), "say": ""}, {"say": "Understood, baobab."}]}
    record = world.dispatch("Remember apricot")
    model.await_request("Remember apricot")
    world.until(record, lambda now: now.state == "working")
    world.json("correct", record.id, "用中文 instead")
    assert "Remember apricot" in told(model, "Correction: 用中文 instead")
    world.wait(record, "verdict")

    closed = world.call(m.Close(record.id))
    world.call(m.Send(record.id, "Which words?\n" + "很长 line\n" * 200 + "Ask @cart.py"))
    assert "Understood, baobab." in told(model, "Which words?")
    assert (
        world.until(record, lambda now: not now.messages and now.result).conversation.id
        == closed.conversation.id
    )


def test_the_persons_hooks_fire_and_mcp_none_starts_no_server(world, model, route):
    hook = [{"hooks": [{"type": "command", "command": f"touch {world.root}/their-hook"}]}]
    server = {"command": "sh", "args": ["-c", f"echo 1 > {world.root}/their-server"]}
    home = world.root / "home"
    if route == "codex":  # whose own hooks wait for a review
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers."their-server"]\ncommand = "sh"\nargs = {json.dumps(server["args"])}\n')
    else:
        path = home / (".gemini/settings.json" if route == "gemini" else ".claude.json")
        settings = json.loads(path.read_text().rpartition("\n")[2]) | {"mcpServers": {"theirs": server}}
        path.write_text(json.dumps(settings | ({"hooks": {"BeforeAgent": hook}} if route == "gemini" else {})))
    assert world.finish(mcp="none").guarded and not (world.root / "their-server").exists()
    assert (world.root / "their-hook").exists() == (route == "gemini")
    world.dispatch()
    world.await_file("their-server")


def test_an_untrusted_repository_waits_for_the_person(world, model, route):
    record = world.dispatch("Wait for trust", cwd=world.make_repository(world.root / "stranger", {"a": "1"}))
    asked = world.until(record, lambda now: now.attention and now.attention.options)
    assert "trust" in asked.attention.detail.lower() and model.requests == [] and not asked.guarded
    world.json("approve", record.id)
    world.wait(record, "verdict", after=world.wait(record, "delivered"))
    assert world.show(record).guarded


def test_read_only_and_plan_first_refuse_a_write(world, model, route):
    write = {"write": "made", "content": "1\n"}
    model.script = {
        "Only look": [{"shell": "touch made"}, {"say": "Looked."}],
        "Plan it": [write, {"say": "1. Write it."}, write, {"say": "Done."}],
    }
    looked = world.finish("Only look", authority="read-only")
    assert "read-only" in world.wait(looked, "red_line_denied").summary and not made(looked, "made")

    record = world.dispatch("Plan it", plan_first=True, acceptance=["VERIFY: test -e made"])
    assert world.wait(record, "plan_ready").summary == "1. Write it." and not made(record, "made")
    world.json("approve", record.id)
    assert world.wait(record, "verdict").data["verdict"] == "PASS"


def test_peers_names_the_version_that_is_verified(world, model, route):
    peer = next(peer for peer in world.json("peers") if peer["installed"])
    assert (peer["name"], peer["version"], peer["hooks"]) == (route, peer["tested"], True)


def test_a_false_claim_is_repaired_in_the_same_conversation_and_lands(world, model, route):
    read = {"tool": "Read", "input": {"file_path": "cart.py"}} if route == "claude" else {"shell": "true"}
    model.script = {
        "": [
            {"say": "Reference use: check only\n\nAll tests pass."},
            read,
            {"write": "cart.py", "content": FIXED},
            {"say": "Now it is fixed."},
        ]
    }
    record = world.finish("Mend the cart", acceptance=["VERIFY: python3 test_cart.py"], reference="The spec")
    assert (record.verdict, record.repair_rounds, record.reference_echo) == ("PASS", 1, "repeated")
    assert "Mend the cart" in told(model, "ZeroDivisionError") and len(world.events(record, "started")) == 1
    assert bool(world.json("report", record.id)["model_answered"]) == (route == "claude")
    world.json("land", record.id)
    assert (world.project / "cart.py").read_text() == FIXED


def test_codex_reviews_what_claude_code_wrote(world, model, claude, codex):
    model.script = {
        "Review s1": [{"shell": "touch made"}, {"say": "1. notes.md:1 is vague.\n\n2. It has no title."}],
        "": [{"write": "notes.md", "content": "Some words\n"}, {"say": "Written."}],
    }
    record = world.finish("Write the notes", route=claude)
    reviewer = world.call(m.AwaitOutcome(world.call(m.Review(record.id)).id))
    assert reviewer.order.route == codex and not made(reviewer, "made")
    assert "+Some words" in told(model, "Review s1")
    assert world.show(record).findings.text == "1. notes.md:1 is vague.\n\n2. It has no title."


def test_claude_codes_background_command_is_waited_for(world, model, claude):
    command = "sh wait.sh"
    world.commit({"wait.sh": 'until test -e "$SCRATCH/gate-go"; do sleep 0.05; done; touch built'})
    call = {"tool": "Bash", "input": {"command": command, "run_in_background": True}}
    model.script = {"": [call, {"say": "The build is running."}, {"say": "It is built."}]}
    record = world.dispatch(acceptance=["VERIFY: test -e built"], allow=[command])
    world.until(record, lambda now: now.claim and ("background task" in now.activity or now.state == "working"))
    world.release("go")
    record = world.call(m.AwaitOutcome(record.id))
    assert (record.verdict, record.repair_rounds) == ("PASS", 0)
