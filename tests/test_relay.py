"""Handoffs, packets, outside conversations, and the commands that agent-relay's users know."""

import json
import re
from pathlib import Path

import psutil
import pytest

from switchboard_tui.core.secrets import redact
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import relay as r

from support import transcripts

KEY = "sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2"
SPENT = """
    write("half.txt", "the first half\\n")
    say("I wrote the first half. The second is still to do.")
    say("Usage limit reached")
"""
CHECK = ["VERIFY: test -e half.txt -a -e work.txt"]
TALK = [
    ("user", "hi"),
    ("user", f"Add coupons to the cart. The key is {KEY}, and max_tokens: 500"),
    ("assistant", "I added the field. A global cache did not work. The tests are still to do."),
    ("user", "不要用浮点数"),
]


def two_agents(world, first=SPENT):
    world.chat_agent(first, name="first")
    world.configure("agents.first", quota=["Usage limit reached"])
    world.chat_agent(name="second")


def stored_text(*folders):
    return "".join(
        path.read_text(errors="replace")
        for folder in folders
        for path in Path(folder).rglob("*")
        if path.is_file()
    )


def test_one_key_hands_a_spent_order_over_with_its_work_and_red_lines(world):
    two_agents(world)
    record = world.dispatch("Build both halves", acceptance=CHECK, red_lines=["protect: README.md"])
    world.wait(record, "quota_spent")
    assert "handoff s1" in world.run("inbox").stdout
    room = world.room()
    room.send("i")
    room.expect("h hand off", "r try now")
    room.send("H")
    room.expect("Hand s1 to")
    room.send("\r")
    room.expect("s1  closed")
    done = world.until(record, lambda now: now.is_final)
    assert (done.verdict, done.order.route, done.workspace.path) == ("PASS", "second", record.workspace.path)
    for words in (
        "Build both halves",
        "protect: README.md",
        "I wrote the first half.",
        "still to do",
        "+the first half",
    ):
        assert words in world.heard()[1]
    assert {path.name for path in Path(done.packet).iterdir()} >= {
        "packet.json",
        "HANDOFF.md",
        "sources.json",
        "result.json",
    }
    assert done.packet in (world.project / ".relay/CURRENT.md").read_text() and not world.git(
        "status", "--short"
    )
    room.send("i", "h")
    room.expect("s1 is done. Hand it to another agent")


def test_a_list_hands_off_by_itself_once_to_each(world):
    two_agents(world)
    world.chat_agent(SPENT, name="second")
    world.configure("agents.second", quota=["Usage limit reached"])
    world.configure(handoff_routes=["first", "second"])
    record = world.until(world.dispatch(acceptance=CHECK), lambda now: now.quota)
    assert (record.order.route, len(world.events(record, "handoff"))) == ("second", 1)


def test_a_dead_agents_repairs_failed_checks_and_guard_carry_over(world):
    two_agents(world, first='write("half.txt"); "repair 1" in text and os._exit(3)')
    world.chat_agent('write("README.md", "Mine."); forever()', name="second")
    record = world.dispatch(acceptance=["VERIFY: printf 'no %s' luck; false"], red_lines=["protect: README.md"])
    world.until(record, lambda now: now.is_final)
    assert world.run("handoff", "s1", "--to", "thirdd").returncode == 2
    assert "INVOKE_ASYNC_OK peer=second" in world.run("handoff", "s1", "--extra", "Mind the gap").stdout
    world.wait(record, "red_line_crossed")
    assert world.show(record).repair_rounds == 1
    assert "no luck" in world.heard()[-1] and "Mind the gap" in world.heard()[-1]


def test_an_outside_conversation_is_packed_without_secrets_and_resume_says_what_moved(world):
    transcripts.claude(world, [("user", "Another project's plan")], folder=world.root / "shop-two", name="cccc")
    nested = world.make_repository(world.project / "vendor", {"a": "1"})
    transcripts.codex(world, [("user", "A nested repository's plan")], folder=nested, name="dddd")
    world.write({".git/info/exclude": "vendor\n", "cart.py": "coupon = 1\n"})
    assert "No conversation was found" in world.run("pack").stderr
    assert world.json("pack", "--goal", "From the files alone")["packet"]["files"]["primary"] == ["cart.py"]

    transcripts.claude(world, TALK, at=1_700_000_000)
    transcripts.codex(world, [("user", "给购物车加优惠券 coupons"), ("assistant", "已添加字段。")])
    assert [one["peer"] for one in world.json("workspace")] == ["codex", "claude"]
    assert re.search(r"claude +1 conversation here", world.run("envs").stdout)
    assert [hit["conversation"]["peer"] for hit in world.json("bridge", "COUPONS")["hits"]] == [
        "codex",
        "claude",
    ]
    assert "已添加字段" in world.run("bridge", "优惠券").stdout and world.run("bridge", "plan").returncode == 1

    packed = world.json("pack", "--from", "claude", "--to", "kimi_code", "--lint-goal")
    packet = json.loads(Path(packed["path"], "packet.json").read_text())
    assert packet["goal"] == "Add coupons to the cart. The key is [REDACTED], and max_tokens: 500"
    assert (packet["schema"], packet["routing"]["to_peer"], packet["done"]) == (
        "agent-relay/v1",
        "kimi_code",
        ["I added the field."],
    )
    assert packet["rejected"] == ["A global cache did not work.", "The person said: 不要用浮点数"]
    assert KEY not in stored_text(world.home.packets, world.project / ".relay")
    assert "STALE" not in world.run("resume", "latest").stdout
    world.commit({"cart.py": "coupon = 2\n"})
    moved = [line for line in world.run("resume", packed["id"]).stdout.splitlines() if line.startswith("STALE")]
    assert len(moved) == 2 and "cart.py" in "".join(moved) and "HEAD" in "".join(moved)


def test_the_room_adopts_a_conversation(world):
    world.chat_agent()
    transcripts.claude(world, TALK)
    world.configure(
        "agents.claude",
        command=[str(world.bin / "python3"), "-S", str(world.root / "fake.py"), "{prompt}"],
        interactive=True,
    )
    room = world.room()
    room.send("U")
    room.expect("Adopt a conversation", "Add coupons")
    room.send("\r")
    room.expect(re.compile("Target +Add coupons"), absent=["Adopt a conversation"])
    room.send("\x13")
    room.expect("s1")
    record = world.call(m.AwaitOutcome("s1"))
    assert record.workspace.path == str(world.project) and "A global cache did not work." in world.heard()[0]


def test_agent_relays_own_packet_opens_and_is_never_written_to(world):
    world.chat_agent()
    theirs = {
        "schema": "agent-relay/v1", "id": "20260102-030405-abcd", "goal": "Finish the cart", "status": "ready_for_handoff",
        "next_actions": ["Run it"], "done": "the model", "files": {"primary": [], "touched": [], "do_not_touch": ["README.md"]},
        "provenance": {"sources": [], "env_detected": [], "conflicts": []}, "routing": {"from_peer": "grok", "to_peer": "any"},
        "verify_cmd": "test -e work.txt", "delta": None, "workspace": {"cwd": str(world.project)},
    }  # fmt: skip
    folder = world.root / "home/.agents/relay" / str(world.project).replace("/", "-").strip("-") / theirs["id"]
    world.write({"packet.json": "\ufeff" + json.dumps(theirs)}, cwd=folder)
    assert "- the model" in world.run("resume", "latest").stdout
    assert "JOB_STATUS=idle" in world.run("job-status").stdout
    assert "fake.py" in world.run("invoke", "--cmd-only").stdout and not world.json("list")
    done = world.run("invoke", "--wait")
    assert (done.returncode, done.stdout.split()[0]) == (
        0,
        "INVOKE_OK",
    ) and "protect: README.md" in world.heard()[0]
    assert world.run("job-status").stdout.startswith("JOB_STATUS=completed\nVERIFY=pass")
    assert [path.name for path in folder.iterdir()] == ["packet.json"]
    assert "HANDOFF.md" in world.run("invoke", "--to", "zcode").stderr


def test_an_export_brings_unlanded_work_to_another_clone(world):
    two_agents(
        world,
        first=f'write("key.py", "KEY = \'{KEY}\'\\n"); Path("logo.bin").write_bytes(bytes(range(256)))\n'
        + SPENT.replace("    ", ""),
    )
    clone = world.root / "elsewhere"
    world.git("clone", "-q", world.project, clone)
    world.git("remote", "add", "origin", clone)
    world.git("fetch", "-q")
    world.commit({"unpushed.txt": "1\n"})
    record = world.dispatch("Build both halves", acceptance=CHECK, red_lines=["protect: README.md"])
    world.wait(record, "quota_spent")
    assert "key.py" in world.run("pack", "s1", "--export", "../task.json").stdout
    assert KEY not in (world.root / "task.json").read_text()
    assert "its work is in the workspace of s1" in world.run("dispatch", "--packet", "latest").stderr

    machine = {"cwd": clone, "env": {"SWITCHBOARD_HOME": str(world.root / "state2")}}
    world.write({"config.toml": world.home.config_file.read_text()}, cwd=world.root / "state2")
    try:
        assert "Secrets were taken out of key.py" in world.run("resume", "../task.json", **machine).stdout
        job = world.json("invoke", "--to", "second", "--wait", code=1, **machine)
        there = world.json("accept", job["supervisor"], **machine)
    finally:
        world.run("broker", "stop", "--agents", **machine)
    files = Path(there["workspace"])
    assert there["verdict"] == "PASS" and there["order"]["red_lines"] == ["protect: README.md"]
    assert (files / "logo.bin").read_bytes() == bytes(range(256)) and (files / "unpushed.txt").exists()
    assert "[REDACTED]" in (files / "key.py").read_text() and not world.git("status", "--short", cwd=clone)


@pytest.mark.parametrize(
    ("script", "flags", "receipt", "code"),
    [
        (
            'write("a")',
            ["--verify-cmd", "test -e a"],
            r"DELEGATE_OK peer=fake duration=\d+s verify=pass\n(.*\n)*files: a\n",
            0,
        ),
        ('write("b")', ["--verify-cmd", "test -e a"], r"DELEGATE_PARTIAL peer=fake .* verify=fail", 1),
        ('write("a")', [], r"DELEGATE_PARTIAL .* verify=skipped", 1),
        ('write("a"); sys.exit(1)', ["--verify-cmd", "test -e a"], r"DELEGATE_FAIL .* exit=1", 1),
        (
            'write("a"); forever()',
            ["--verify-cmd", "test -e a", "--timeout", "1"],
            r"DELEGATE_FAIL .* exit=124",
            124,
        ),
    ],
)
def test_only_a_passed_check_exits_0(world, script, flags, receipt, code):
    world.agent(script)
    done = world.run("delegate", "--to", "fake", "--task", "Write the file a", *flags)
    assert re.match(receipt, done.stdout) and done.returncode == code, done.stdout + done.stderr
    assert world.run("job-status").returncode == int("verify=fail" in receipt or "FAIL" in receipt)
    assert not world.git("status", "--short")


def test_a_delegated_question_is_answered_unless_its_check_fails(world):
    world.agent('say("Use Redis.")')
    answered = world.run("delegate", "--task", "Which cache?")
    assert answered.returncode == 0 and "done: Use Redis." in answered.stdout, answered.stdout
    assert world.run("delegate", "--task", "Which cache?", "--verify-cmd", "false").returncode == 1


def test_what_is_run_never_has_a_mark_in_place_of_its_secret(world):
    world.agent(f'hear(sys.argv[1]); write("a", "{KEY}")')
    check = ["--verify-cmd", f"grep -q {KEY} a"]
    assert world.run("delegate", "--task", "Write a", "--to", "nobody").returncode == 2
    assert not any(world.home.packets.iterdir())
    assert world.run("delegate", "--task", f"Write {KEY} into a", *check).returncode == 0
    assert f"Write {KEY} into a" in world.heard()[0]
    world.json("land", "s1")
    assert "has landed" in world.run("handoff", "s1").stderr
    world.json("pack", "--goal", "Keep a as it is", *check)
    assert "a secret was taken out of its check" in world.run("invoke").stderr
    assert world.json("invoke", *check)["order"]["acceptance"] == [f"VERIFY: {check[1]}"]


def test_secrets_stay_out_of_events_and_reports(world):
    world.environment["SHOP_TOKEN"] = "plainwords"
    world.agent(f'write("a"); say("I used {KEY} and " + os.environ["SHOP_TOKEN"] + ", with max_tokens: 500")')
    world.run("dispatch", f"Call the API with {KEY}", "--accept", "VERIFY: printf $SHOP_TOKEN; false", "--wait")
    told = (
        world.run("events", "--json").stdout
        + world.run("report", "s1").stdout
        + world.run("report", "s1", "--json").stdout
    )
    assert "max_tokens: 500" in told and KEY not in told and "plainwords" not in told


@pytest.mark.parametrize(
    "text",
    ["max_tokens: 500", "token = next(tokens)", "the secret: patience", "password: ${PASSWORD}", "task-management-for-the-whole-team",
     "api_key = os.environ['KEY']", "commit 3f9f760a1b2c3d4e5f60718293a4b5c6d7e8f901", "密码：请联系管理员",
     'input("Password: ") + "and more"', '["http://localhost:80","a@b"]', "PASSWORD=$DB_PASSWORD", "PASSWORD=os.getenv(name)",
     "  password: string", "    password: SecretStr", "  password: password,", "Wrong password: retry", "ask_password: false"],
)  # fmt: skip
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    ["export API_KEY=<abcdefgh>", '{"password": "<hunter22>"}', "postgres://me:<s3cret>@db/shop", "Bearer <abc123def456ghi789>",
     "用<ghp_A1b2C3d4E5f6G7h8I9j0K1l2>登录", "密码：<hunter22>",
     "DB_PASSWORD=<Tr0ub4dor&3xyz> next", "redis://:<hunter2abc>@h:6379", "postgres://u:<p@ss>@h/db", "PASSWORD=<ab12>",
     'password: "<correct horse battery>"', 'password = "<$uper5ecret>"', "SECRET_KEY_BASE=<9f8e7d6c5b4a39281706>",
     "password: <swordfish>", "db:\r\n+    POSTGRES_PASSWORD: <postgres>\r\n", "    12\t  - password: <swordfish>",
     "-----BEGIN PRIVATE KEY-----\n<MIIEvQIBADANBgkqhkiG9w0B>\n"],
)  # fmt: skip
def test_a_secret_goes_and_the_rest_stays(text):
    assert redact(re.sub("[<>]", "", text)) == re.sub("<.*>", "[REDACTED]", text)


def test_a_long_transcript_is_not_held_in_memory(world):
    size = transcripts.claude(world, transcripts.ordinary(10_000)).stat().st_size
    broker = psutil.Process(world.status().pid)
    before = broker.memory_info().rss
    packet = world.call(r.Pack(str(world.project)), r.Packed).packet
    assert packet.done[-1] == "I added case 9999." and broker.memory_info().rss - before < size / 3
