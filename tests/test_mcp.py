"""The MCP server, through the SDK's own client."""

import pytest

from switchboard_tui.protocol import messages as m

from support import transcripts
from support.console import PATIENCE
from support.manager import managing

START, SEND, GET = (
    "start_managed_claude_supervisor",
    "send_to_managed_claude_session",
    "get_managed_claude_supervisor",
)
KEY = "sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2"


@pytest.fixture
def boss(world):
    with managing(world) as manager:
        yield manager


def start(boss, name="job", **given):
    return boss(
        START,
        **{"project": "shop", "supervisor_id": name, "objective": "Build the cart", "route": "fake"} | given,
    )


def test_a_supervisor_gets_its_order_in_slices_and_is_closed_with_a_summary(world, boss):
    world.chat_agent('write(text.split()[-1]); say("Written.")', resumable=True)
    order = {
        "policy": "protect: README.md",
        "acceptance": ["VERIFY: test -e one"],
        "allowed_tools": ["Bash(git add:*)", "Read"],
    }
    assert start(boss, dry_run=True, **order)["status"] == "dry_run" and not world.json("list")
    assert start(boss, **order)["id"] == start(boss, **order)["id"] == "s1"
    boss.wait("job", "claude_process_started")
    record = world.until(world.call(m.Show("s1")), lambda now: now.state == "idle")
    assert (world.heard(), record.order.allow, record.order.stall_timeout) == ([], ("git add",), 900)

    sent = boss(SEND, supervisor_id="job", prompt="Write one", confirm_timeout_seconds=30)
    assert (sent["id"], sent["status"]) == ("s1.1", "confirmed")
    assert boss.wait("job")["type"] == "turn_completed"
    verdict = boss.wait("job", "verdict")
    assert verdict["verdict"] == "PASS" and boss(GET, supervisor_id="job")["status"] == "accepted"
    assert "Build the cart" in world.heard()[0] and "protect: README.md" in world.heard()[0]
    boss(SEND, supervisor_id="job", prompt="Write two")
    boss.wait("job", "verdict", since=verdict["seq"])
    assert world.heard()[1] == "Write two"
    assert [event.summary for event in world.events(record, "slice")] == [
        "1, from boss: Write one",
        "2, from boss: Write two",
    ]
    world.room().expect("asked by boss", "from boss: Write two")

    assert "already_running" in boss.refusal(
        START, project="shop", supervisor_id="job", objective="Else", route="fake"
    )
    other = world.make_repository(world.root / "other", {"a": "1"})
    assert "scope_mismatch" in boss.refusal(
        START, project=str(other), supervisor_id="job", objective="x", route="fake"
    )
    stop = "stop_managed_claude_supervisor"
    assert [boss(stop, supervisor_id="job")["status"] for _ in "12"] == ["stopped", "already_stopped"]
    assert start(boss, **order)["id"] == "s1"
    world.wait(record, "resumed")
    closed = boss(
        "close_supervisor", supervisor_id="job", archive_summary="The cart stands", receipt_path="one"
    )
    assert (closed["archived"], closed["receipt_recorded"], closed["verdict"]) == (True, True, "PASS")
    assert "The cart stands" in boss("read_report", supervisor_id="job")["report"]
    assert [one["status"] for one in boss("list_managed_claude_supervisors")["supervisors"]] == ["stopped"]


def test_waits_cover_several_block_nothing_and_outlast_the_broker(world, boss):
    world.chat_agent('gate(text.partition("## Target\\n")[2].split()[2]); write("done")')
    order = {"acceptance": ["VERIFY: test -e done"], "red_lines": ["protect: README.md"]}
    ids = [
        boss("dispatch_order", order={"target": f"Build the {name}", **order})["id"]
        for name in ("cart", "till", "cart")
    ]
    assert ids == ["s1", "s2", "s1"]
    waiting = boss.begin(
        "wait_supervisor_event", supervisor_ids=ids, event_types=["verdict"], wait_seconds=PATIENCE
    )
    boss.wait("s2", "turn_started")
    assert ["polling_notice" in boss(GET, supervisor_id="s1") for _ in "123"] == [False, False, True]
    assert any(
        "boss: it keeps polling" in event["summary"] for event in boss(GET, supervisor_id="s1")["recent_events"]
    )
    assert boss("wait_supervisor_event", supervisor_id="s2")["timeout"] and not waiting.done()

    twins = [boss.begin(SEND, supervisor_id="s1", prompt="And a test", confirm_timeout_seconds=0) for _ in "12"]
    assert sorted(
        (sent["id"], sent["status"], sent["deduped"]) for sent in (one.result() for one in twins)
    ) == [
        ("s1.2", "queued", False),
        ("s1.2", "queued", True),
    ]
    world.kill(world.status().pid)
    world.release("till")
    found = waiting.result(PATIENCE)
    assert (found["supervisor_id"], found["event"]["verdict"]) == ("s2", "PASS")


def test_a_third_interrupt_is_refused_and_a_stopped_one_goes_on_and_is_checked(world, boss):
    world.agent('hear(sys.argv[1]); report("working"); write("a"); forever()')
    order = {"acceptance": ["VERIFY: test -e a"]}
    start(boss, **order)
    seq = 0
    for words in ("one", "two", "three"):
        boss(SEND, supervisor_id="job", prompt=words, interrupt_current=True, interrupt_mode="hard")
        seq = boss.wait("job", "turn_started", since=seq)["seq"]
    assert "interrupt_budget_exceeded" in boss.refusal(
        SEND, supervisor_id="job", prompt="four", interrupt_current=True
    )
    boss("stop_managed_claude_supervisor", supervisor_id="job")
    assert "A slice" in start(boss, **order)["note"]
    assert boss(SEND, supervisor_id="job", prompt="five", confirm_timeout_seconds=30)["status"] == "confirmed"
    boss("stop_managed_claude_supervisor", supervisor_id="job")
    assert "receipt_path" in boss.refusal(
        "close_supervisor", supervisor_id="job", archive_summary="x", receipt_path="a\0b"
    )
    assert boss("close_supervisor", supervisor_id="job", archive_summary="Enough")["verdict"] == "PASS"


def test_requests_are_answered_cut_and_never_doubled(world, boss):
    answer = 'hear(sys.argv[1]); "slowly" in sys.argv[1] and gate("go"); say("Use Redis. " * 100)'
    world.agent(answer, name="oracle")
    world.configure(auto_routes=["oracle"])
    for route in ("codex", "claude", "gemini"):
        assert f"{route}" in boss.refusal(f"consult_{route}", prompt="Which cache?")  # none is installed
    boss("record_work_memory", agent="me", summary="We dropped memcached", changed_files=["a.py", "b.py"])
    told = boss(
        "route_agent_task",
        prompt="Which cache?",
        task_kind="quick_check",
        max_response_chars=800,
        include_context_pack=True,
    )
    assert (told["status"], told["mode"], len(told["response"])) == ("completed", "read-only", 800)
    assert "about 1200 tokens" in world.heard()[0] and "We dropped memcached" in world.heard()[0]
    assert boss("retrieve_shared_context", ref=told["response_ref"])["content"].count("Redis") == 100
    strict = boss("route_agent_task", prompt="Which cache?", target_model="big", strict_model=True)
    assert strict["status"] == "failed" and "unknown model" in strict["note"]
    for budget in (None, 700):
        given = {"task_kind": "quick_check", "include_task_contract": False, "token_budget": budget}
        boss("route_agent_task", prompt="Which queue?", **given)
    assert "tokens" not in world.heard()[-2] and "about 700 tokens" in world.heard()[-1]

    asked = {"backend": "oracle", "prompt": "Think slowly: which cache?"}
    first, again, other = (boss("queue_cli_request", **asked, **more) for more in ({}, {}, {"effort": "low"}))
    assert (again["id"], again["deduped"], first["deduped"]) == (first["id"], True, False) and other[
        "id"
    ] != first["id"]
    assert not boss("request_status", request_id=first["id"])["terminal"]
    world.release("go")
    assert "Use Redis." in boss("request_result", request_id=first["id"], wait_seconds=PATIENCE)["response"]
    assert boss("queue_cli_request", **asked)["id"] not in (first["id"], other["id"])
    late = boss("queue_cli_request", backend="oracle", prompt="Think slowly again?", autorun=False)
    assert boss("request_status", request_id=late["id"])["state"] == "blocked"
    world.json("deny", late["id"])
    assert boss("request_result", request_id=late["id"], wait_seconds=PATIENCE)["state"] == "cancelled"


def test_each_consult_reaches_its_own_agent_and_a_time_out_expires(world):
    for route in ("codex", "claude", "gemini"):
        world.agent(f'"you hang" in sys.argv[1] and forever(); say("I am {route}.")', name=route)
    with managing(world, "claude-code") as boss:
        assert "route_reason" in boss.refusal("consult_claude", prompt="Who are you?")
        for route in ("codex", "claude", "gemini"):
            told = boss(
                f"consult_{route}", prompt="Who are you?", native_unavailable_reason="no subagent can run here"
            )
            assert told["response"] == f"I am {route}."
        late = boss("queue_codex_request", prompt="Will you hang?", timeout=1)
        assert boss("request_result", request_id=late["id"], wait_seconds=PATIENCE)["state"] == "expired"


def test_bypass_and_snapshots_wait_for_the_person(world, boss):
    world.chat_agent()
    transcripts.claude(world, [("user", f"Deploy with {KEY}"), ("assistant", "I deployed it.")])
    started = start(boss, permission_mode="bypassPermissions", policy="never: git push")
    asked = boss("request_context_snapshot", project="shop", target_agent="claude", question="How far is it?")
    inbox = world.run("inbox").stdout
    assert "boss asks for bypass" in inbox and "boss asks to read" in inbox and "How far is it?" in inbox
    assert "approval" in world.run("resume", started["id"]).stderr and world.call(m.Show("s1")).pid is None
    assert boss("request_result", request_id=asked["request_id"])["response"] is None
    for name in ("s1", "s2"):
        world.json("approve", name)
    boss.wait("job", "started")
    told = boss("request_result", request_id="s2", wait_seconds=PATIENCE)["response"]
    assert told == "user: Deploy with [REDACTED]\n\nagent: I deployed it."
    cached = boss("request_context_snapshot", project="shop", target_agent="claude", prefer_cached_age=600)
    assert (cached["status"], cached["snapshot"]) == ("cached", told)


def test_a_judge_acts_a_capped_number_of_times_and_passes_nothing(world, boss):
    world.chat_agent('write("work.txt", text); say("Done.")')
    decide = """
        action = "ACCEPT" if (SCRATCH / "gate-accept").exists() else "SEND"
        say(json.dumps({"action": action, "message": "Polish it"}))
    """
    world.agent(decide, name="codex")
    start(boss, decision_mode="codex", max_autonomous_actions=1)
    boss(SEND, supervisor_id="job", prompt="Begin")
    limit = boss.wait("job", "autonomous_action_limit_reached")
    assert world.heard()[1:] == ["Polish it"]
    world.release("accept")
    boss(SEND, supervisor_id="job", prompt="Finish")
    assert boss.wait("job", "codex_decision", since=limit["seq"])["action"] == "ACCEPT"
    status = boss(GET, supervisor_id="job")
    assert (status["verdict"], status["decision_invocations"]) == (None, 3)


def test_context_is_kept_without_secrets_and_bad_parameters_are_named(world, boss):
    world.chat_agent()
    text = f"max_tokens: 500\nkey {KEY}\n缓存的过期时间是一小时\n" + "filler\n" * 500
    stored = boss("store_shared_context", content=text, max_chars=300)
    assert len(stored["compressed"]) <= 300 and "max_tokens: 500\nkey [REDACTED]" in stored["compressed"]
    assert (
        boss("retrieve_shared_context", ref=stored["ref"], query="缓存过期")["content"]
        == "3: 缓存的过期时间是一小时"
    )
    assert (
        boss("record_agent_event", agent="me", event_type="plan", summary=f"[b]Use[/b] {KEY}")["status"]
        == "recorded"
    )
    boss(
        "record_agent_event",
        agent="me",
        event_type="login",
        summary="In",
        details={"password": "hunter2abc9", "max_tokens": 500},
    )
    assert '{"password":"[REDACTED]","max_tokens":500}' in world.run("events", "--json").stdout
    assert "me, plan: [b]Use[/b] [REDACTED]" in world.run("events").stdout

    job = {"project": "shop", "supervisor_id": "job", "objective": "Build it", "route": "fake"}
    for tool, given, words in [
        (START, job | {"project": "shoop"}, "is no folder"),
        (START, job | {"colour": "red"}, "unknown field `colour`"),
        (START, job | {"permission_mode": "dontAsk"}, "no authority like dontAsk"),
        (START, job | {"allowed_tools": ["Bash"]}, "Bash cannot be allowed"),
        (START, job | {"decision_mode": "codex"}, "cannot judge"),
        (START, job | {"supervisor_id": "s4"}, "own ids"),
        (GET, {"supervisor_id": "nobody"}, "unknown_supervisor"),
        ("wait_supervisor_event", {"supervisor_id": "job", "event_types": ["tea"]}, "no event is called tea"),
        ("route_agent_task", {"prompt": "Why?", "surface": "ide"}, "cannot reach the ide"),
        ("retrieve_shared_context", {"ref": "../config.toml"}, "nothing is stored"),
        ("dispatch_order", {"order": {"targit": "x"}}, "target"),
    ]:
        assert words in boss.refusal(tool, **given)
    assert not world.json("list")
    tools = boss.portal.call(boss.client.list_tools).tools
    assert len(tools) == 22 and not any(
        "$ref" in str(tool.input_schema) or not tool.description for tool in tools
    )
