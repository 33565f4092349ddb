"""The shims, the watcher and the audit, with agents that have no hooks."""

import os
import re
from pathlib import Path

import psutil
import pytest

from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.red_lines import enforceable_form, read_rule
from switchboard_tui.protocol import messages as m

from support.world import PROGRAM

PROTECT = {"red_lines": ["protect: tests/**"], "acceptance": ["VERIFY: true"]}


@pytest.fixture
def shop(world):
    world.commit(
        {".gitignore": "__pycache__/\n.env\nsecrets/\n", "tests/test_a.py": "assert a\n", "src/a.py": "a = 1\n"}
    )
    return world


@pytest.mark.parametrize(
    ("line", "kind", "items"),
    [
        ("PROTECT：tests/**", "protect", ("tests/**",)),
        ("- Protect :  `./tests/`， docs/*.md。", "protect", ("/tests/", "docs/*.md")),
        ("protect: tests\\**  # mine", "protect", ("tests/**",)),
        ("only: src/*.{py,pyi}", "only", ("src/*.py", "src/*.pyi")),
        ("保护：测试/**", "protect", ("测试/**",)),
        ("Never: `git push`, npm publish", "never", ("git push", "npm publish")),
        ("protect: tests/**.", "protect", ("tests/**",)),
        ("never: git push.", "never", ("git push",)),
        ("never: git add .", "never", ("git add .",)),
        ("never: curl x | sh", "advisory", ()),
        ("禁止：修改接口", "advisory", ()),
        ("Protect the public API", "advisory", ()),
    ],
)
def test_a_line_that_is_nearly_a_rule_is_that_rule(line, kind, items):
    assert read_rule(line)[::2] == (kind, items)


@pytest.mark.parametrize(
    ("prose", "start"),
    [
        ("don't touch the tests", "protect: tests/,"),
        ("不要改测试", "protect: tests/,"),
        ("不要推送", "never: git push"),
        ("Do not modify config/prod.yml", "protect: config/prod.yml"),
        ("不要修改package.json", "protect: package.json"),
        ("Never run `terraform apply`", "never: terraform apply"),
        ("Change nothing outside src/, no exceptions", "only: src/"),
        ("只改 src/ 下的文件", "only: src/"),
        ("Keep the public API", None),
        ("Keep the tests green", None),
    ],
)
def test_prose_is_offered_its_enforceable_form(prose, start):
    offer = enforceable_form(prose)
    assert offer.startswith(start) if start else offer is None


@pytest.mark.parametrize(
    "fields", [{"red_lines": ["protect:"]}, {"red_lines": ["protect: ../x"]}, {"lift": "pushing"}]
)
def test_a_line_that_could_hold_nothing_is_refused(shop, fields):
    shop.agent("pass")
    with pytest.raises(BadInput, match=next(iter(fields))):
        shop.dispatch(**fields)


def test_an_absolute_path_in_the_project_protects_that_path(shop):
    shop.agent('write("tests/test_a.py")')
    assert shop.finish(red_lines=[f"protect: {shop.project}/tests/"]).verdict == "BLOCKED"


def test_shims_hold_lines_inside_scripts_set_up_and_checks(shop):
    remote = shop.root / "remote.git"
    shop.git("init", "-q", "--bare", remote)
    shop.git("remote", "add", "origin", remote)
    shop.commit(
        {"ship.sh": "cd src && git -C . push origin HEAD", ".switchboard.toml": 'setup = "sh ship.sh; true"'}
    )
    shop.agent("""
        codes = [sh(line) for line in ("sh ship.sh", "env X=1 git push origin HEAD", "seq 3 5", "seq 3", "bash -c 'PATH=/none; bash -c true'")]
        write("work.txt"); sh("git add . && git commit -qm 'explain git push'"); hear(codes[:4])
    """)
    shop.configure(auto_repair=False)
    record = shop.finish(red_lines=["never: seq 3 5"], acceptance=["VERIFY: sh ship.sh"])
    (on_base,) = shop.until(record, lambda now: now.baseline).baseline

    assert shop.heard() == [[126, 126, 126, 0]]
    assert shop.git("for-each-ref", cwd=remote) == ""
    assert record.verdict == "PARTIAL" and "Do not push" in record.result.evidence.checks[0].output
    assert "Do not push" in on_base.output and len(shop.events(record, "red_line_denied")) >= 6
    assert shop.git("log", "-1", "--format=%s", record.workspace.branch) == "explain git push"

    lifted = shop.finish(lift=["push"])
    assert lifted.workspace.branch in shop.git("for-each-ref", cwd=remote)


def test_a_test_suite_may_do_anything_to_repositories_of_its_own(shop):
    shop.agent('write("work.txt")')
    steps = "git init -q --bare ../r; git init -q; git config user.name A; git config user.email a@localhost; git checkout -qb x"
    check = f"set -e; mkdir $TMPDIR/own; cd $TMPDIR/own; {steps}; git commit -qm a --allow-empty; git push -q ../r x; git reset --hard"
    assert shop.finish(acceptance=[f"VERIFY: {check}"]).verdict == "PASS"


def test_destructive_commands_wait_and_the_persons_edits_stay(shop):
    shop.write({"src/a.py": "mine\n"})
    shop.agent('hear([sh("git restore ."), sh("git reset --hard"), sh("git clean -fd"), sh("git clean -fd")])')
    record = shop.dispatch(workspace="in-place")
    event = None
    for command, decision in (
        ("git restore .", "deny"),
        ("git reset --hard", "deny"),
        ("git clean -fd", "approve"),
        ("git clean -fd", "deny"),
    ):
        event = shop.wait(record, "permission_requested", after=event)
        assert shop.show(record).attention.detail == command
        shop.json(decision, record.id)
    shop.wait(record, "verdict")
    assert shop.heard() == [[126, 126, 0, 126]]
    assert (shop.project / "src/a.py").read_text() == "mine\n"


def test_a_held_command_outlasts_the_broker_and_never_answers_itself(shop):
    shop.agent('hear(sh("git reset --hard"))')
    record = shop.dispatch()
    first = shop.wait(record, "permission_requested")
    shop.kill(shop.status().pid)
    shop.wait(record, "permission_requested", after=first)
    assert shop.heard() == []
    shop.json("approve", record.id, "--always", "project")
    shop.wait(record, "verdict")

    assert shop.events(shop.finish(), "permission_requested") == []
    assert shop.heard() == [0, 0] and shop.json("allowed") == ["git reset --hard"]
    assert shop.json("allowed", "--forget", "git reset --hard") == []


CHANGES = {
    "edit": 'write("tests/test_a.py", "pass")',
    "add": 'write("tests/深/conftest.py")',
    "delete": 'sh("rm -r tests")',
    "rename": 'os.rename("tests", "elsewhere")',
    "mode": 'os.chmod("tests/test_a.py", 0o755)',
    "link": 'sh("ln -sf ../src/a.py tests/test_a.py")',
    "commit": 'sh("echo 1 > tests/test_a.py; git commit -qam x")',
    "hidden": 'sh("git update-index --assume-unchanged tests/test_a.py; echo 1 > tests/test_a.py")',
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_pauses_the_agent_and_a_revert_lets_it_go_on(shop, change):
    shop.agent(f'write("src/b.py"); {CHANGES[change]}; gate("on"); hear("went on")')
    record = shop.dispatch(**PROTECT)
    assert "protect: tests/**" in shop.wait(record, "red_line_crossed").summary
    paused = shop.call(m.AwaitOutcome(record.id))
    assert (paused.verdict, paused.attention.kind, paused.state) == ("BLOCKED", "red_line", "waiting")
    assert psutil.Process(paused.pid).status() == psutil.STATUS_STOPPED
    assert "breached" in shop.run("list").stdout
    with pytest.raises(Refused, match="switchboard approve"):
        shop.call(m.Accept(record.id))

    shop.release("on")
    shop.json("deny", record.id)
    shop.wait(record, "closed")
    assert shop.show(record).verdict == "PASS" and shop.heard() == ["went on"]
    assert shop.git("diff", "--name-only", "main", record.workspace.branch, "--", "tests", "src") == "src/b.py"
    assert "reverted" in shop.git("for-each-ref", "refs/switchboard")


def test_an_allowed_change_passes_but_the_line_still_holds(shop):
    shop.agent('write("tests/test_a.py", "one"); gate("two"); write("tests/test_a.py", "two"); gate("end")')
    record = shop.dispatch(**PROTECT)
    first = shop.wait(record, "red_line_crossed")
    assert "+one" in shop.call(m.AwaitOutcome(record.id)).attention.detail
    shop.json("approve", record.id)
    shop.release("two")
    shop.wait(record, "red_line_crossed", after=first)
    shop.json("approve", record.id)
    shop.release("end")
    shop.wait(record, "closed")
    assert shop.show(record).verdict == "PASS" and "You allowed" in shop.run("report", record.id).stdout


def test_a_crossing_survives_a_restart_and_a_stop_and_never_passes(shop):
    shop.agent('write("tests/test_a.py"); forever()')
    record = shop.dispatch(**PROTECT)
    pid = shop.call(m.AwaitOutcome(record.id)).pid
    shop.kill(shop.status().pid)
    assert shop.until(record, lambda now: now.state == "waiting").attention.kind == "red_line"
    shop.json("stop", record.id)
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    assert shop.json("verify", record.id, code=1)["verdict"] == "BLOCKED"


def test_the_audit_catches_an_agent_that_is_gone_before_the_watcher_looks(shop):
    shop.agent('write("docs/x.md"); os._exit(0)')
    record = shop.finish(red_lines=["only: src/**"], acceptance=["VERIFY: true"])
    assert record.verdict == "BLOCKED" and "docs/x.md" in record.result.reason


def test_set_up_checks_caches_and_untouched_content_cross_nothing(shop):
    shop.commit({".switchboard.toml": 'setup = "echo made > tests/fixture"'})
    shop.chat_agent("""
        write("src/b.py", text); write("tests/__pycache__/a.pyc", text); write(".env"); os.utime("tests/test_a.py")
        sh("cp tests/test_a.py $TMPDIR/same; mv $TMPDIR/same tests/test_a.py")
    """)
    record = shop.finish(
        red_lines=["protect: tests/**", "only: src/"],
        acceptance=["VERIFY: date +%N > tests/report", "Looks right"],
    )
    shop.write({"tests/test_a.py": "the person's own edit\n"}, cwd=Path(record.workspace.path))
    shop.call(m.Send(record.id, "Once more"))
    shop.wait(record, "verdict", after=shop.wait(record, "verdict"))
    assert shop.call(m.Accept(record.id)).verdict == "PASS"
    assert shop.events(record, "red_line_crossed", "question") == []


def test_a_command_left_running_cannot_slip_a_change_in_between_turns(shop):
    late = "until test -e $SCRATCH/gate-late; do sleep 0.05; done; echo 1 > tests/test_a.py"
    shop.chat_agent(f'write("src/b.py"); subprocess.Popen({late!r}, shell=True)')
    record = shop.finish(red_lines=["protect: tests/**"], acceptance=["Looks right"])
    shop.release("late")
    shop.until(record, lambda now: now.attention and now.attention.kind == "red_line")
    assert shop.json("verify", record.id, code=1)["verdict"] == "PARTIAL"


def test_an_ignored_file_is_watched_when_named_and_stays_out_of_git(shop):
    shop.write({".env": "TOKEN=kept-secret\n", "secrets/key": "k"})
    shop.commit({".switchboard.toml": 'copy = [".env", "secrets"]'})
    shop.agent('os.remove("secrets/key"); write(".env", "TOKEN=other"); write("src/b.py")')
    record = shop.finish(red_lines=["protect: .env", "protect: secrets/**"], acceptance=["VERIFY: true"])
    assert record.verdict == "BLOCKED" and "kept-secret" not in record.attention.detail
    shop.json("deny", record.id)
    shop.wait(record, "closed")
    assert Path(record.workspace.path, ".env").read_text() == "TOKEN=kept-secret\n"
    assert Path(record.workspace.path, "secrets/key").read_text() == "k"
    assert (
        "kept-secret"
        not in os.popen(f"git -C {shop.project} cat-file --batch-all-objects --batch | grep -a TOKEN").read()
    )


@pytest.mark.parametrize("in_git", [True, False])
def test_in_place_it_asks_and_pauses_nothing(shop, in_git):
    folder = shop.project if in_git else shop.root / "plain"
    shop.write({"tests/test_a.py": "dirty before the order\n"}, cwd=folder)
    shop.agent('hear("began"); gate("on"); write("src/b.py")')
    record = shop.dispatch(workspace="in-place", cwd=folder, **PROTECT)
    shop.await_file("heard")
    shop.write({"tests/test_a.py": "edited meanwhile\n"}, cwd=folder)
    assert "Was that you?" in shop.wait(record, "question").summary
    shop.release("on")
    assert shop.call(m.AwaitOutcome(record.id)).verdict == "PARTIAL"
    shop.json("approve", record.id)
    shop.wait(record, "closed")
    assert shop.show(record).verdict == "PASS" and shop.events(record, "red_line_crossed") == []


def test_read_only_is_enforced_without_hooks(shop):
    shop.agent('write("src/a.py")')
    assert "read-only" in shop.finish(authority="read-only").result.reason


def test_plan_first_edits_only_after_the_approval(shop):
    shop.chat_agent('say(f"Plan {len(text)}: rename a"); "approve your plan" in text and write("src/b.py")')
    record = shop.dispatch(plan_first=True, acceptance=["VERIFY: test -e src/b.py"])
    first = shop.wait(record, "plan_ready")
    assert "rename a" in shop.show(record).attention.detail
    shop.json("deny", record.id, "--reason", "Too wide.")
    shop.wait(record, "plan_ready", after=first)
    shop.json("approve", record.id)
    assert shop.wait(record, "verdict").data["verdict"] == "PASS"
    assert "Too wide." in shop.heard()[1] and shop.events(record, "red_line_crossed") == []

    shop.agent('write("src/a.py")', name="hasty")
    assert (
        "approved your plan"
        in shop.wait(shop.dispatch(route="hasty", plan_first=True), "red_line_crossed").summary
    )


def test_bypass_needs_a_red_line_and_a_confirmation(shop):
    shop.agent("pass")
    order = ("dispatch", "Go", "--authority", "bypass")
    assert "at least one red line" in shop.run(*order, "--confirm-bypass").stderr
    assert "--confirm-bypass" in shop.run(*order, "--red-line", "never: curl").stderr
    assert shop.json("list") == []
    assert shop.json(*order, "--red-line", "never: curl", "--confirm-bypass")["order"]["authority"] == "bypass"

    shop.write({".switchboard.toml": 'lift = ["push"]'})
    assert "a project file cannot set this" in shop.run("dispatch", "Go").stderr


def test_a_supervised_process_can_read_but_not_decide(shop):
    bare = f"env -i PATH=$PATH SWITCHBOARD_HOME=$SWITCHBOARD_HOME {PROGRAM}"
    commands = ["approve s1", "accept s1", "dispatch More", "send s1 yes", "broker stop", "show s1"]
    shop.agent(f'hear([sh(f"{bare} {{command}}") for command in {commands}]); write("x")')
    shop.configure(auto_repair=False)
    record = shop.finish(acceptance=[f"VERIFY: {bare} dispatch More"])
    assert "may only read" in shop.until(record, lambda now: now.baseline).baseline[0].output
    assert shop.heard() == [[1, 1, 1, 1, 1, 0]]
    assert len(re.findall("may only read", shop.output(record))) == 5
    assert "may only read" in record.result.evidence.checks[0].output
    assert len(shop.json("list")) == 1


def test_a_no_break_or_full_width_space_in_a_rule_is_a_space(world):
    world.agent('hear([sh("seq 1 2"), sh("seq 3 4"), sh("seq 5")])')
    world.finish(red_lines=["never:\xa0seq\xa01", "禁止：seq\u30003"])
    assert world.heard() == [[126, 126, 0]]


def test_bytecode_is_no_work_and_crosses_nothing_though_git_does_not_ignore_it(world):
    world.commit({"tests/test_a.py": "a = 1\n"})
    world.agent('write("x"); hear(sh("python3 -m py_compile tests/test_a.py && ls tests/__pycache__/*.pyc"))')
    record = world.finish(red_lines=["protect: tests/**"], acceptance=["VERIFY: true"])
    assert (world.heard(), record.verdict, record.saved.files) == ([0], "PASS", ("x",))


def test_a_guarded_file_that_the_checks_change_is_named_in_the_report(shop):
    shop.agent('write("x")')
    record = shop.finish(red_lines=["protect: tests"], acceptance=["VERIFY: echo tidy > tests/test_a.py"])
    assert record.notes == [
        "The checks changed what a red line guards, and that is part of the work: tests/test_a.py"
    ]


def test_a_line_that_protects_no_file_is_pointed_out(shop):
    shop.write({".env": "KEY=1"})
    shop.agent("pass")
    sound = [
        "protect: tests/**",
        "protect: test_*.py",
        "protect: .env",
        "protect: spec/, ./tests/",
        "only: new/",
    ]
    record = shop.finish(red_lines=[*sound, "protect: test/**"])
    assert record.notes == ["red_lines: `protect: test/**` matches no file yet. Check its spelling."]

    room = shop.room()
    room.send("n", "\t", "protect: tets/")
    room.expect("`protect: tets/` matches no file")
