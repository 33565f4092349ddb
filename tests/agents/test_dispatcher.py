"""Conversations that go on from order to order, and one-shot requests, with the real CLIs."""

import json
import os
from pathlib import Path

import pytest

from switchboard_tui.protocol import messages as m

pytestmark = pytest.mark.agents

WORKHORSES = {"claude": "sonnet", "codex": "gpt-6.2-sol", "gemini": "flash"}
CHEAP = {"claude": "haiku", "codex": "luna", "gemini": "flash-lite"}


def told(model, marker):
    return json.dumps(model.await_request(marker), ensure_ascii=False)


def test_a_member_is_sent_its_first_conversation_with_its_second_order(world, model, route):
    model.script = {"": [{"write": "one", "content": "1\n"}, {"say": "I chose baobab."}]}
    first = world.finish("Remember apricot", member="alpha", acceptance=["VERIFY: test -e one"])
    assert first.verdict == "PASS" and WORKHORSES[route] in model.requests[0]["model"]

    stale = {"shell": f"cat {first.workspace.path}/one"}
    model.script = {"": [stale, {"write": "two", "content": "2\n"}, {"say": "I chose cedar."}]}
    second = world.finish("Remember damson", member="alpha", acceptance=["VERIFY: test -e two"])
    assert (second.verdict, second.assignment.memory.continues, second.notes) == ("PASS", first.id, [])
    request = told(model, "Remember damson")
    assert "Remember apricot" in request and "I chose baobab." in request and "## Earlier orders" not in request
    assert "was the workspace of an earlier order" in request and not Path(first.workspace.path, "two").exists()
    latest = model.requests[-1]
    assert first.workspace.path not in json.dumps(
        [latest.get(name) for name in ("system", "systemInstruction", "instructions")]
    )
    assert (second.usage.input_tokens, second.usage.output_tokens, second.usage.context) == (300, 60, 100)

    world.call(m.Send(first.id, "Which fruit?"))
    assert "baobab" in told(model, "Which fruit?") and "damson" not in told(model, "Which fruit?")
    world.until(first, lambda now: now.is_final)
    model.script = {"": [{"write": "three", "content": "3\n"}, {"say": "Written."}, {"say": "Damson."}]}
    world.call(m.Send(second.id, "Write one more"))
    world.until(second, lambda now: now.is_final and now.claim == "Written.")
    assert Path(second.workspace.path, "three").exists()
    assert world.finish("What did I ask last?", member="alpha").claim == "Damson."
    assert "I chose cedar." in told(model, "What did I ask last?")


def test_a_consultation_is_headless_read_only_cheap_and_may_search(world, model, route):
    answer = "Use Redis.\n\n- 它很快。"
    model.script = {
        "": [
            {"shell": "touch made"},
            {"write": "made", "content": "1\n"},
            {"say": answer},
            {"say": "For its TTLs."},
        ]
    }
    command = world.json("plan", "Which cache should we use?")["orders"][0]["command"]
    assert {"claude": "--print", "codex": "exec", "gemini": "--prompt"}[route] in [
        word.partition("=")[0] for word in command
    ]
    assert world.run("ask", "Which cache should we use?").stdout == answer + "\n"
    record = world.until(world.call(m.Show("s1")), lambda now: now.is_final)
    assert (record.state, record.guarded, record.profile.interactive) == ("closed", True, False)
    assert not Path(record.workspace.path, "made").exists() and CHEAP[route] in model.requests[0]["model"]
    assert {"claude": "WebSearch", "codex": "web__run", "gemini": "google_web_search"}[route] in json.dumps(
        model.requests[0]
    )

    world.call(m.Send(record.id, "And why so?"))
    assert "Use Redis." in told(model, "And why so?")
    assert world.until(record, lambda now: now.is_final and now.claim == "For its TTLs.").is_answered


def test_a_headless_login_failure_stops_even_auto(world, model, route):
    world.agent('say("I stood in.")', name="spare")
    refusal = {"type": "authentication_error", "code": 401, "message": "API key not valid"}
    model.script = {"": [{"status": 401, "error": refusal, "repeat": True}]}
    record = world.finish("Which cache?", route=f"{route}, auto")
    assert (record.attention.kind, record.order.route) == ("login", route)


def test_codex_takes_over_when_claude_codes_call_fails(world, model, claude, codex):
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "1"
    overloaded = {"status": 529, "error": {"type": "overloaded_error", "message": "Overloaded"}, "repeat": True}
    model.script = {
        "You take this over": [{"write": "done", "content": "1\n"}, {"say": "Done."}],
        "": [overloaded],
    }
    record = world.finish(route="auto", acceptance=["VERIFY: test -e done"])
    assert (record.verdict, record.order.route, record.guarded) == ("PASS", codex, True)
    assert record.fallbacks[0].startswith("from claude to codex, because") and "529" in record.fallbacks[0]


def test_an_agent_is_known_by_its_marker(world, model, route):
    marker = (
        world.call(m.Plan(str(world.project), {"target": "Do it"}), m.Preview).orders[0].record.profile.marker
    )
    model.script = {"": [{"shell": f"env | grep -c ^{marker}= | sed s/^/found/"}, {"say": "Done."}]}
    world.finish(allow=["env", "grep", "sed"])
    assert "found1" in json.dumps(model.requests[-1])


def test_a_request_in_an_untrusted_repository_asks_in_a_window(world, model, claude):
    record = world.dispatch("Which cache?", cwd=world.make_repository(world.root / "stranger", {"a": "1"}))
    assert (
        "trust"
        in world.until(record, lambda now: now.attention and now.attention.options).attention.detail.lower()
    )
