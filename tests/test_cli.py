"""The command line: its JSON, its exit codes and its errors."""

import json
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from switchboard_tui.config import read_toml
from switchboard_tui.core.errors import BadInput

from support.world import PROGRAM

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_public_fields_and_exit_codes(world):
    world.configure(timezone="Asia/Shanghai")
    world.agent('gate("go"); write("x")')
    made = world.json("dispatch", "Fix it 验收：test -f x", "--red-line", "Keep the API")
    fields = (
        "id target state attention verdict route member grade pid workspace branch repair_rounds next_check_at"
    )
    assert set(fields.split()) <= made.keys()
    assert (made["target"], made["verdict"]) == ("Fix it", None)

    started = world.json("wait", made["id"], "--for", "turn_started")
    assert started.keys() == {"seq", "at", "supervisor", "executor_type", "kind", "summary", "data"}
    assert (
        datetime.fromisoformat(world.json("show", made["id"])["next_check_at"]).utcoffset().seconds == 8 * 3600
    )
    assert world.run("wait", made["id"], "--timeout", "0.2").returncode == 124

    world.release("go")
    assert world.json("wait", made["id"])["kind"] == "turn_completed"
    world.json("wait", made["id"], "--for", "closed,failed")
    assert world.json("report", made["id"])["verdict"] == "PASS"
    lines = world.run("events", made["id"], "--since", started["seq"], "--json").stdout.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == [
        "exited",
        "turn_completed",
        "check",
        "verdict",
        "closed",
    ]


def test_wait_exits_by_the_verdict_and_shows_progress(world):
    world.agent('write("x")')
    passed = world.run("dispatch", "Go", "--accept", "VERIFY: true", "--wait")
    assert (passed.returncode, "turn_completed" in passed.stderr, "PASS" in passed.stdout) == (0, True, True)
    failed = world.json("dispatch", "Go", "--accept", "VERIFY: false", "--wait", code=1)
    assert world.json("verify", failed["id"], code=1)["verdict"] == "PARTIAL"
    assert world.json("close", failed["id"])["state"] == "closed"


def test_a_follower_outlasts_the_broker_and_misses_nothing(world):
    world.agent('gate("go"); write("x")')
    record = world.until(world.dispatch(acceptance=["VERIFY: true"]), lambda now: now.state == "working")
    with subprocess.Popen(
        [PROGRAM, "events", "--follow", "--json"], env=world.environment, stdout=-1
    ) as follower:
        seen = [json.loads(follower.stdout.readline())]
        world.kill(world.status().pid)
        world.release("go")
        while seen[-1]["kind"] != "closed":
            seen.append(json.loads(follower.stdout.readline()))
        follower.kill()
    assert [event["seq"] for event in seen] == [event.seq for event in world.events(record)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dispatch", "  "], "target: it is empty. Say what"),
        (["dispatch", "Go", "--route", "fak"], "route: no agent is called fak. Did you mean fake?"),
        (["dispatch", "Go", "--route", "claude"], "route: the program claude is not on PATH. Install it"),
        (["dispatch", "Go", "--stall-timeout", "1"], "stall_timeout: '1' will not do. Give the seconds"),
        (["dispatch", "Go", "--accept", "VERIFY:"], "acceptance: VERIFY: has no command"),
        (["dispatch", "x" * 100_001], "target: the order is longer than 100,000 bytes"),
        (["dispatch", "-f", "missing.toml"], "missing.toml: cannot be read"),
        (["dispatch", "-f", "../broken.toml"], "broken.toml: is not valid TOML: Invalid value (at line 1"),
        (["dispatch", "-f", "../typo.toml"], "acceptence: no such field. Did you mean acceptance?"),
        (["dispatch", "-f", "../number.toml"], "target: 5 will not do. Give text"),
        (["show", "s9"], "No supervisor is called s9"),
        (["wait", "s9"], "No supervisor is called s9"),
        ([], "The room needs a terminal"),
    ],
)
def test_bad_input_names_the_field_and_the_fix_and_makes_nothing(world, arguments, message):
    world.agent("pass")
    files = {
        "broken.toml": "target = Fix",
        "typo.toml": 'target = "Go"\nacceptence = []',
        "number.toml": "target = 5",
    }
    world.write(files, cwd=world.root)
    done = world.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert world.json("list", "--all") == [] and not any(world.home.workspaces.iterdir())


def test_a_broken_config_refuses_a_dispatch_but_not_a_stop(world):
    world.agent("forever()")
    record = world.dispatch()
    world.home.config_file.write_text('[agents.fake]\ncommand = "fake --task"\n')
    refused = world.run("dispatch", "Go", "--json")
    assert refused.returncode == 2
    assert json.loads(refused.stderr)["problems"][0]["field"].endswith("config.toml: agents.fake.command")
    assert world.json("doctor", code=1)["ok"] is False
    assert world.json("stop", record.id)["state"] == "stopped"


def test_doctor_says_what_is_installed(world):
    world.agent("pass")
    levels = {finding["name"]: finding["level"] for finding in world.json("doctor")["findings"]}
    assert {
        "broker": "ok",
        "git": "ok",
        "project": "ok",
        "fake": "ok",
        "claude": "absent",
    }.items() <= levels.items()


def test_a_piped_diff_applies(world):
    world.agent('write("README.md", "One\\r\\nTwo\\r\\n")')
    diff = subprocess.run(
        [PROGRAM, "diff", world.finish().id], env=world.environment, capture_output=True
    ).stdout
    subprocess.run(["git", "apply"], input=diff, cwd=world.project, check=True, capture_output=True)
    assert (world.project / "README.md").read_bytes() == b"One\r\nTwo\r\n"


@pytest.mark.parametrize("order", ["fix-crash.toml", "write-notes.zh.toml"])
@pytest.mark.parametrize("saved_on_windows", [False, True])
def test_each_example_order_passes_with_the_example_agent(world, order, saved_on_windows):
    shutil.copytree(
        EXAMPLES / "project", world.project, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
    )
    world.git("add", ".")
    world.git("commit", "-qm", "Add the example")
    for source, copy in (
        (EXAMPLES / "config.toml", world.home.config_file),
        (EXAMPLES / "orders" / order, world.root / order),
    ):
        data = source.read_bytes()
        copy.write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") if saved_on_windows else data)
    assert world.json("dispatch", "-f", world.root / order, "--route", "example", "--wait")["verdict"] == "PASS"


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("target = “Go”", "straight quotes"),
        ('target = "Go"\rroute = "fake"\r', "end in CR alone"),
        ('```toml\ntarget = "Go"\n```', "Remove the ``` lines"),
        ('route = "fake"\r\ntarget =\xa0"Go"\r\n', "no-break or full-width space"),
        ('target："Go"', "full-width sign"),
        ('red_lines = ["a"，"b"]', "full-width sign"),
        (r"""acceptance = ["VERIFY: grep '\d' a"]""", "single quotes"),
    ],
)
def test_broken_toml_is_told_its_own_fix(tmp_path, text, fix):
    (tmp_path / "order.toml").write_text(text, "utf-8")
    with pytest.raises(BadInput, match=fix):
        read_toml(tmp_path / "order.toml")


def test_a_locale_without_chinese_breaks_no_command(world):
    world.agent("pass")
    world.finish("修复")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert r"\u4fee\u590d" in world.run("show", "s1", env=ascii_only).stdout
    assert world.json("show", "s1", env=ascii_only)["target"] == "修复"
