"""How checks run: in turn, in view, against the base, and into the report."""

import asyncio
import os
import venv

import pytest

from switchboard_tui.broker.commands import Place, run_command
from switchboard_tui.protocol import messages as m
from switchboard_tui.workspace.test_command import find_checks

from support.console import ENTER, TAB, ctrl
from support.shops import open_shop
from support.world import await_exit

GATED = 'until test -e "$SCRATCH/gate-check"; do sleep 0.02; done'


def test_checks_take_turns_show_their_output_and_can_be_cancelled(world):
    world.configure(max_checks=1)
    world.agent('write("x")')
    check = f'VERIFY: echo $$ > "$SCRATCH/pid"; echo 3 of 40 done; {GATED}'
    first = world.dispatch(acceptance=[check], baseline=False)
    assert world.until(first, lambda now: now.activity.endswith("· 3 of 40 done")).next_check_at
    second = world.dispatch(acceptance=["VERIFY: true"])
    world.until(second, lambda now: "wait their turn: max_checks is 1" in now.activity)

    cancelled = world.json("cancel", first.id)
    assert (cancelled["verdict"], cancelled["repair_rounds"]) == ("PARTIAL", 0)
    await_exit(int((world.root / "pid").read_text()))
    assert world.call(m.AwaitOutcome(second.id)).verdict == "PASS"

    console = world.console("verify", first.id)
    console.expect("check 1 of 1", "· 3 of 40 done")
    world.release("check")
    assert console.exit_code() == 0


def test_the_base_is_checked_once_beside_the_agent_and_the_report_tells_fixed_from_passing(world):
    world.agent('gate("go"); write("fixed"); os.remove("README.md")')
    world.configure(auto_repair=False)
    checks = [
        'VERIFY: pwd >> "$SCRATCH/runs"',
        "VERIFY: test -f fixed",
        "VERIFY: test -f README.md",
        "VERIFY: false",
    ]
    first = world.dispatch(acceptance=checks)
    assert world.until(first, lambda now: len(now.baseline) == 4).state == "working"
    world.release("go")
    for record in (world.call(m.AwaitOutcome(first.id)), world.finish(acceptance=checks)):
        lines = world.json("report", record.id)["evidence"][1:]
        assert [line.split(" s. ")[1].split(";")[0] for line in lines] == [
            "Was already passing",
            "Fixed",
            "Broken",
            "Still failing",
        ]
    assert (world.root / "runs").read_text().count("/trials/") == 1


def test_a_base_that_is_still_being_checked_gives_way_and_goes_with_the_broker(world):
    world.agent('gate("go"); write("fixed")')
    record = world.dispatch(acceptance=[f'VERIFY: test -f fixed || {{ echo $$ > "$SCRATCH/pid"; {GATED}; }}'])
    world.await_file("pid")
    orphan = int((world.root / "pid").read_text())
    world.kill(world.status().pid)
    world.status()
    await_exit(orphan)
    assert world.git("worktree", "list").count("\n") == 1

    world.release("go")
    assert "passed" in world.wait(record, "check").summary
    world.release("check")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert [*world.home.trials.iterdir(), *(world.root / "tmp").iterdir()] == []


def test_a_check_with_side_effects_can_be_kept_off_the_base(world):
    world.agent('write("x")')
    record = world.json(
        "dispatch", "Ship", "--accept", 'VERIFY: mkdir "$SCRATCH/once"', "--no-baseline", "--wait"
    )
    assert (record["verdict"], record["baseline"]) == ("PASS", [])


@pytest.mark.parametrize(
    ("words", "echo"),
    [
        ("Reference use: check only", "repeated"),
        ("Reference use: check and tune", "repeated wrongly, as “check and tune”"),
        ("Hello", "not repeated"),
    ],
)
def test_the_room_shows_whether_the_use_of_a_reference_was_repeated(world, words, echo):
    world.chat_agent(f'say(text); say({words!r}); write("x")')
    record = world.finish(reference="The upstream benchmark")
    assert "Do not tune your work to it" in world.heard()[0]
    assert world.json("show", record.id)["reference_echo"] == echo
    world.room().expect(f"reference use {echo} ·")


def test_the_archive_is_searched_in_chinese_and_by_what_the_report_holds(world):
    world.agent('write("结算.py"); say("修好了折扣")')
    for target in ("修复购物车的计算", "Mend the importer"):
        record = world.finish(target, acceptance=["VERIFY: true"])
    world.call(m.Dismiss("s1"))
    world.run("broker", "stop")
    found = lambda *words: [one["id"] for one in world.json("list", *words)]  # noqa: E731
    assert (found("购物车"), found("--all", "购物车"), found("--all", "折扣", "结算")) == (
        [],
        ["s1"],
        ["s1", record.id],
    )

    room = world.room()
    room.send("/", "购物车", ENTER)
    room.expect("修复购物车的计算", "archive", "s1 · Terminal", absent=["PASS       s2"])
    room.send(TAB, TAB)
    room.expect("# s1: 修复购物车的计算", "Verdict: PASS")


def test_the_form_fills_in_the_projects_test_command_once(world):
    open_shop(world, "unittest")
    world.agent("forever()")
    room = world.room()
    room.expect("VERIFY: python3 -m unittest")
    room.send("n", "First", TAB, TAB, TAB, "It reads well", ctrl("s"))
    room.expect("● working", "What is to be done?", "VERIFY: python3 -m unittest", absent=["It reads well"])
    room.send("n", TAB, TAB, TAB, "\x7f" * 40)
    room.expect("None. Such as")
    room.send(TAB, "Second", ctrl("s"))
    room.expect("s2 B Second")
    assert [one["order"]["acceptance"] for one in world.json("list")] == [
        ["VERIFY: python3 -m unittest", "It reads well"],
        [],
    ]


@pytest.mark.parametrize("kind", ["pytest", "unittest", "npm", "make"])
def test_a_projects_test_command_is_found(world, kind):
    shop = open_shop(world, kind)
    assert find_checks(world.project, str(world.bin)) == (shop.check,)


def test_an_editable_install_of_the_persons_checkout_never_stands_in_for_the_work(world):
    world.commit({"pyproject.toml": "", "src/calc/__init__.py": "RIGHT = True\n", ".gitignore": ".venv\n"})
    venv.create(world.project / ".venv", symlinks=True)
    site = next(world.project.glob(".venv/lib/*/site-packages"))
    (site / "__editable__.calc.pth").write_text(f"{world.project}/src\n")
    os.environ["PATH"] = f"{world.project}/.venv/bin:{world.bin}"
    world.configure(auto_repair=False)
    check = ["VERIFY: python -B -c 'import calc; assert calc.RIGHT'"]

    world.agent('write("src/calc/__init__.py", "RIGHT = False")')
    assert world.finish(acceptance=check).verdict == "PARTIAL"
    world.agent('append("src/calc/__init__.py", "MORE = 1")')
    record = world.finish(acceptance=["VERIFY: python -B -c 'from calc import MORE'"])
    assert (record.verdict, record.baseline[0].passed) == ("PASS", False)
    assert world.call(m.Land(record.id)).landed.checks[0].passed


def test_what_a_background_task_writes_during_the_checks_is_work(world):
    task = 'until test -e "$SCRATCH/checking"; do sleep 0.02; done; touch built'
    world.chat_agent(f"subprocess.Popen({task + '; sleep 600'!r}, shell=True)")
    check = 'VERIFY: touch "$SCRATCH/checking"; until test -e built; do sleep 0.02; done'
    record = world.finish(acceptance=[check], baseline=False)
    assert (record.verdict, record.saved.files) == ("PASS", ("built",))


@pytest.mark.parametrize("steps", range(8))
def test_a_cancellation_is_not_lost_when_the_check_ends_at_that_moment(world, steps):
    async def cancel_as_it_exits():
        said = asyncio.get_running_loop().create_future()
        place = Place(str(world.root), world.environment | {"SWITCHBOARD_TOKEN": str(world.root)})
        os.mkfifo(world.root / "cue")
        task = asyncio.create_task(run_command("echo $$; read < cue", place, 60, on_output=said.set_result))
        pid = int(await said)
        await asyncio.to_thread(int)  # by which time it is being waited for
        (world.root / "cue").write_text("\n")
        await_exit(pid)  # with the loop held, so that the exit and the cancellation meet
        for _ in range(steps):
            await asyncio.sleep(0)
        was_running = task.cancel()
        await asyncio.wait([task])
        return task.cancelled() == was_running

    assert asyncio.run(cancel_as_it_exits())
