"""An order runs to a verdict that rests on our own checks."""

from pathlib import Path

import pytest

from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m


def test_passing_work_is_checked_closed_and_archived(world):
    world.agent('hear(sys.argv[1]); write("fix.txt"); say("I fixed it")')
    record = world.finish("Fix the crash", acceptance=["VERIFY: test -f fix.txt"], red_lines=["Keep the API"])

    assert (record.state, record.verdict, record.attention) == ("closed", "PASS", None)
    assert all(part in world.heard()[0] for part in ("Fix the crash", "Keep the API", "test -f fix.txt"))
    assert record.result.evidence.tree == world.git("rev-parse", f"{record.workspace.branch}^{{tree}}")
    assert not (world.project / "fix.txt").exists()
    archive = Path(world.wait(record, "closed").data["archive"]).read_text()
    for part in (
        "Verdict: PASS",
        "## Mechanism",
        "## Receipt",
        "## Final state",
        "fix.txt",
        "I fixed it",
        "## Independent evidence",
        "## Deviations and risks",
        "switchboard land s1",
    ):
        assert part in archive


def test_a_claim_of_success_is_no_evidence(world):
    world.configure(auto_repair=False)
    world.agent('write("x"); say("All 4966 tests passed")')
    record = world.finish(acceptance=["VERIFY: echo 7 failed; exit 1"])

    assert (record.state, record.verdict, record.attention.kind) == ("idle", "PARTIAL", "verdict")
    assert record.claim == "All 4966 tests passed"
    assert "exit 1 (7 failed)" in record.result.reason
    with pytest.raises(Refused, match="cannot be accepted while this fails"):
        world.call(m.Accept(record.id))


def test_checks_that_passed_already_do_not_pass_an_agent_that_changed_nothing(world):
    world.agent('say("Done")')
    record = world.finish(acceptance=["VERIFY: mkdir -p cache; date > cache/made-by-the-check"])
    assert (record.verdict, record.result.evidence.changed) == ("PARTIAL", False)
    assert world.call(m.Verify(record.id)).verdict == "PARTIAL"


def test_a_review_may_pass_without_a_change(world):
    world.agent('say("Looks fine")')
    assert world.finish(mode="review", acceptance=["VERIFY: true"]).verdict == "PASS"


def test_a_crash_is_blocked_even_when_the_checks_would_pass(world):
    world.agent('write("half.txt"); say("boom"); sys.exit(3)')
    record = world.finish(acceptance=["VERIFY: true"])

    assert (record.state, record.verdict, record.exit_code) == ("failed", "BLOCKED", 3)
    assert record.attention.summary == "the agent exited with code 3: boom"
    assert world.git("show", f"{record.workspace.branch}:half.txt") == "work"


def test_prose_waits_for_the_person_and_only_for_this_tree(world):
    world.agent('write("x")')
    record = world.finish(acceptance=["VERIFY: true", "The message names the file"])
    assert record.verdict == "PARTIAL"

    Path(record.workspace.path, "x").write_text("changed since")
    with pytest.raises(Refused, match="changed since the checks"):
        world.call(m.Accept(record.id))
    world.call(m.Verify(record.id))
    accepted = world.call(m.Accept(record.id))
    assert (accepted.state, accepted.verdict) == ("closed", "PASS")


def test_an_order_without_criteria_is_done_but_unverified(world):
    world.agent('write("x")')
    record = world.finish()
    assert (record.verdict, record.result.label, record.attention) == (None, "done, unverified", None)


def test_a_missing_deliverable_is_named(world):
    world.configure(auto_repair=False)
    world.agent('write("docs/a.md")')
    record = world.finish(acceptance=["VERIFY: true"], deliverables=["docs/*.md", "REPORT.md"])
    assert (record.verdict, record.result.reason) == ("PARTIAL", "not delivered: REPORT.md")


def test_a_check_that_hangs_times_out_and_leaves_no_process(world):
    from support.world import is_alive

    world.configure(check_timeout=1, auto_repair=False)
    world.agent('write("x")')
    record = world.finish(acceptance=['VERIFY: sleep 600 & echo $! > "$SCRATCH/pid"; wait'], baseline=False)
    assert "timed out" in record.result.reason
    assert not is_alive(int((world.root / "pid").read_text()))


def test_what_the_checks_leave_behind_stays_off_the_branch(world):
    world.agent('write("fix.txt"); write("coverage.dat", "from the agent")')
    record = world.finish(acceptance=["VERIFY: echo $RANDOM$$ > coverage.dat; touch cache.bin"])

    assert record.verdict == "PASS"
    assert record.saved.files == ("fix.txt",)
    assert record.saved.byproducts == ("cache.bin", "coverage.dat")


def test_a_check_that_rewrites_the_work_runs_again_on_the_result(world):
    world.configure(auto_repair=False)
    world.agent('write("README.md", "untidy")')
    record = world.finish(acceptance=["VERIFY: grep -q untidy README.md && echo tidy > README.md"])
    assert record.verdict == "PARTIAL"


def test_a_message_runs_a_one_shot_agent_again_with_the_whole_order(world):
    world.agent('hear(sys.argv[1]); write("fixed" if "Try harder" in sys.argv[1] else "wrong")')
    record = world.finish("Mend the cart", acceptance=["VERIFY: test -f fixed"])
    world.call(m.Send(record.id, "Try harder"))

    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert "Mend the cart" in world.heard()[1]


def test_a_verdict_goes_stale_when_the_files_change_and_is_never_closed_as_it_was(world):
    world.chat_agent('gate("go"); write("x")')
    record = world.dispatch(acceptance=["VERIFY: test -f x"])
    viewer = world.viewer(record)
    world.release("go")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"

    Path(record.workspace.path, "x").unlink()
    assert world.until(record, lambda now: now.result.stale).verdict is None
    assert "◇ stale" in world.run("list").stdout
    viewer.close()
    assert world.call(m.Close(record.id)).verdict == "PARTIAL"


def test_a_closed_verdict_is_stale_only_while_the_files_differ(world):
    world.agent('write("x")')
    record = world.finish(acceptance=["VERIFY: test -f x"])
    (extra := Path(record.workspace.path, "y")).touch()
    assert world.json("show", record.id)["verdict"] is None
    assert "PASS (stale)" in world.run("report", record.id).stdout
    extra.unlink()
    assert world.json("show", record.id)["verdict"] == "PASS"
    extra.touch()
    world.room().expect("◇ stale")


def test_orders_beyond_max_parallel_take_their_turn(world):
    world.configure(max_parallel=1)
    world.agent('gate("go"); write("x")')
    first, second, third = (world.dispatch(acceptance=["VERIFY: true"]) for _ in range(3))
    assert (second.state, third.state) == ("queued", "queued")
    world.call(m.Resume(third.id))
    world.wait(third, "started")
    assert world.show(second).state == "queued"

    world.release("go")
    assert [world.call(m.AwaitOutcome(record.id)).verdict for record in (first, second, third)] == ["PASS"] * 3


@pytest.mark.parametrize(
    ("script", "deliverables", "missing"),
    [
        ('write("lib/m.py")', ["lib/m.py"], "lib/m.py (git ignores it)"),
        ('write("lib/m.py")', ["*/m.py"], "*/m.py (git ignores it)"),
        ('write("app/m.py"); sh("git init -q app")', [], "app (a repository of its own)"),
    ],
)
def test_work_that_a_merge_would_not_bring_waits_for_the_person(world, script, deliverables, missing):
    world.commit({".gitignore": "lib/\n"})
    world.agent(f'write("main.py"); {script}')
    record = world.finish(deliverables=deliverables, acceptance=["VERIFY: ls */m.py"])
    assert record.verdict == "PARTIAL" and f"a merge would not bring {missing}" in record.result.reason
    assert world.call(m.Accept(record.id)).verdict == "PASS"
    assert f"Only in the workspace: {missing}" in world.run("report", record.id).stdout


def test_a_new_submodule_is_ordinary_work(world):
    library = world.make_repository(world.root / "library", {"m.py": ""})
    world.chat_agent("pass")
    record = world.finish(acceptance=["VERIFY: ls lib/m.py"])
    world.git("submodule", "add", library, "lib", cwd=record.workspace.path)
    assert world.json("verify", record.id)["verdict"] == "PASS"


def test_the_projects_checks_outlast_a_sentence_and_never_go_unsaid(world):
    world.commit({".switchboard.toml": 'acceptance = ["VERIFY: false"]'})
    world.agent('write("x")')
    added = world.finish(acceptance=["The page looks right"])
    assert (added.order.checks, added.notes) == (["false"], [])
    assert "accept" not in world.run("inbox").stdout
    room = world.room()
    room.expect("m message", absent=["A accept"])

    replaced = world.finish(acceptance=["VERIFY: true"])
    assert (replaced.verdict, replaced.notes) == (
        "PASS",
        ["acceptance: its checks replace the project's: false"],
    )


def test_the_claim_is_not_split_where_the_terminal_wrapped_it(world):
    world.agent('say("word " * 70 + "end")')
    assert world.finish().claim == "word " * 70 + "end"


def test_outside_git_too_an_order_that_changed_nothing_does_not_pass(world):
    (folder := world.root / "plain").mkdir()
    (folder / "old").touch()
    for script, verdict in (("pass", "PARTIAL"), ('write("new")', "PASS")):
        world.agent(script)
        assert world.finish(cwd=folder, workspace="in-place", acceptance=["VERIFY: true"]).verdict == verdict
