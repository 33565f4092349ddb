"""Orders that wait: for a member, for a predecessor, or for their turn at a path."""

import os
import re
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchboard_tui.core.dispatcher.assignment import Assignment
from switchboard_tui.core.dispatcher.turns import schedule
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.order import Order
from switchboard_tui.core.profile import Profile
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor, Workspace
from switchboard_tui.core.verdict import Result
from switchboard_tui.protocol import messages as m

EXAMPLES = Path(__file__).parent.parent / "examples"
# The target is `NAME FILE`: it waits at the gate NAME, then adds a line to FILE.
WRITER = """
    hear(sys.argv[1]); name, file = re.search("## Target.(.*?)\\n", sys.argv[1], re.S)[1].split()
    name.startswith("gated") and gate(name)
    with open(file, "a") as opened: opened.write(name + "\\n")
    say(f"I wrote {name}.")
"""


def outcome(world, record):
    return world.call(m.AwaitOutcome(record.id))


def order(target, check="test -s {}", **fields):
    return {
        "target": target,
        "acceptance": [f"VERIFY: {check.format(target.split()[1])}"],
        "baseline": False,
        **fields,
    }


def test_twelve_orders_run_in_a_correct_order_on_five_members_across_a_restart(world):
    for name in ("cart.py", "test_cart.py", "example_agent.py", ".switchboard.toml", ".gitignore"):
        shutil.copy(EXAMPLES / "project" / name, world.project)
    world.git("add", ".")
    world.git("commit", "-qm", "Add the shop")
    world.agent(
        'gate("go"); os.execvp("python3", ["python3", "example_agent.py", sys.argv[1]])',
        arguments=["{prompt_file}"],
    )
    ids = [one["id"] for one in world.json("dispatch", "-f", EXAMPLES / "orders/morning.toml")]
    records = [world.call(m.Show(name)) for name in ids]
    assert [one.assignment.member for one in records if one.state != "queued"] == [
        "alpha",
        "bravo",
        "charlie",
        "delta",
        "echo",
    ]
    assert [one.activity for one in records[5:8:2]] == [
        "after s2, s4, s5",
        "behind s7, which changes CHANGELOG.md too",
    ]

    world.release("go")
    world.wait(records[2], "started")
    world.kill(world.status().pid)
    records = [outcome(world, one) for one in records]
    assert [one.result.label for one in records] == ["answered", *["PASS"] * 9, "answered", "PASS"]

    spans = {one.id: [world.wait(one, kind).seq for kind in ("workspace_ready", "verdict")] for one in records}
    earlier = [(name, one.id) for one in records for name in one.order.after] + [("s7", "s8"), ("s9", "s10")]
    assert len(earlier) == 10 and all(spans[first][1] < spans[second][0] for first, second in earlier)
    for member in {one.assignment.member for one in records}:
        own = sorted(spans[one.id] for one in records if one.assignment.member == member)
        assert all(first[1] < second[0] for first, second in pairwise(own))
    assert all(len(world.events(one, "started")) == 1 for one in records)
    assert (
        "no answer to: Analyse the structure" in (world.home.supervisor_folder("s3") / "prompt.md").read_text()
    )

    assert "Land s2, s3, s4, s5 first" in world.run("land", "s6").stderr
    for record in (one for one in records if not one.is_answered):
        world.call(m.Land(record.id))
    assert len((world.project / "CHANGELOG.md").read_text().splitlines()) == 2
    assert world.git("status", "--short") == "" and len(world.git("log", "--oneline").splitlines()) == 12


def test_a_failed_predecessor_holds_its_successors_until_one_key_sends_it_elsewhere(world):
    world.agent("sys.exit(3)", name="broken")
    world.agent(WRITER, name="sound")
    first, second, third = world.dispatch_all(
        orders=[
            order("one a"),
            order("two b", "test -s a", after=[1], route="sound"),
            order("three c", after=[2], route="sound"),
        ]
    )
    assert outcome(world, third).assignment.is_held and world.show(third).attention is None
    assert "after s1, which is BLOCKED: the agent exited with code 3" in world.show(second).attention.summary
    world.wait(first, "failed")
    room = world.room()
    room.expect("▲ held", "○ held", "o resend")
    room.send("o")
    room.expect("s1 goes again as s4: grade B, to bravo on sound")
    assert world.wait(third, "verdict").data["verdict"] == "PASS"
    assert world.json("inbox") == [] and world.show(second).assignment.stands_on == ("s4",)
    assert "An earlier attempt at this order failed" in world.heard()[0]
    assert "has taken the place of s1" in world.run("resend", "s1").stderr


def test_an_unverified_predecessor_holds_until_it_is_accepted_and_wait_does_not_hang(world):
    world.agent(WRITER)
    first = world.finish("one a")
    second = world.json("dispatch", "two b VERIFY: test -s a", "--after", "S1", "--wait", code=1)
    assert (second["state"], second["attention"]["kind"]) == ("queued", "held")
    world.call(m.Accept(first.id))
    assert world.wait(world.call(m.Show("s2")), "verdict").data["verdict"] == "PASS"
    assert "I wrote one." in world.heard()[1]


def test_a_stopped_order_is_resumed_after_its_predecessor_has_left_the_list(world):
    world.agent('gate("go"); write("x", os.getcwd())')
    first = world.dispatch(acceptance=["VERIFY: test -f x"])
    second = world.dispatch(after=[first.id], acceptance=["VERIFY: test -f x"])
    world.call(m.Stop(second.id))
    world.release("go")
    world.wait(first, "closed")
    world.call(m.Dismiss(first.id))
    world.disconnect()
    world.run("broker", "stop")
    world.call(m.Resume(second.id))
    assert world.call(m.AwaitOutcome(second.id)).verdict == "PASS"


def test_a_predecessor_that_is_resumed_and_left_idle_still_holds_its_successor_aloud(world):
    world.chat_agent('gate("go"); write("x", os.getcwd())', resumable=True)
    first = world.dispatch(acceptance=["VERIFY: test -f x"])
    second = world.dispatch(after=[first.id], acceptance=["VERIFY: test -f x"])
    world.wait(first, "turn_started")
    world.call(m.Stop(first.id))
    world.call(m.Resume(first.id))
    world.until(second, lambda now: now.attention and "Send it a message" in now.attention.summary)
    world.release("go")
    world.call(m.Send(first.id, "Go on"))
    assert world.wait(second, "verdict").data["verdict"] == "PASS"


@pytest.mark.parametrize(("resolved", "verdict"), [("two\n", "PASS"), ("one\ntwo\n", "PARTIAL")])
def test_the_lines_of_a_dismissed_foundation_do_not_pass_through_a_conflict(world, resolved, verdict):
    resolver = f"""
    if "Keep none" in sys.argv[1]: hear(sys.argv[1]); write("a", {resolved!r}); sys.exit()"""
    world.agent(resolver + WRITER)
    first = world.finish(**order("one a"))
    second = world.finish(**order("two a", after=[first.id]))
    world.wait(first, "closed")
    world.call(m.Dismiss(first.id))
    world.commit({"b": ""})
    assert "built on s1, which you dismissed" in world.run("land", second.id).stderr
    world.call(m.Repair(second.id))
    result = outcome(world, second).result
    assert result.verdict == verdict
    assert ("keeps lines of dismissed work in a" in result.reason) == (verdict == "PARTIAL")
    told = next(prompt for prompt in world.heard() if "Keep none of its lines" in prompt)
    assert "+one" in world.git(*re.search("`git (diff .*)`", told)[1].split(), cwd=second.workspace.path)


def test_a_bad_batch_is_refused_whole(world):
    world.agent("pass")
    cases = {
        "this is a cycle, so none could start: order 1 after order 2 after order 1": [
            {"name": "a", "after": "b"},
            {"name": "B", "after": "A"},
        ],
        "order 2: after: No supervisor is called nobody": [{}, {"after": ["nobody"]}],
        "order 2: name: a stands for order 1 already": [{"name": "a"}, {"name": "a"}],
        "order 1: member: no member is called alfa. Did you mean alpha": [{"member": "alfa"}, {}],
        "200 is the most": [{}] * 201,
    }
    for message, orders in cases.items():
        with pytest.raises(Refused, match=message):
            world.dispatch_all(orders=[{"target": "Do the work"} | one for one in orders])
    assert world.json("list") == []


def test_predecessors_that_conflict_fail_the_successor_aloud_and_a_landed_one_is_not_merged_twice(world):
    world.agent(WRITER)
    first, second, both = world.dispatch_all(
        orders=[order("one a"), order("two a"), order("three c", after=[1, 2])]
    )
    assert "whose work conflicts with s1 in a. Land s1, s2" in world.wait(both, "failed").summary
    later = world.finish(**order("four a", after=[first.id]))
    world.call(m.Land(first.id))
    last = world.finish(**order("five a", after=[later.id]))
    assert world.git("show", f"{last.workspace.branch}:a").split() == ["one", "four", "five"]
    assert last.assignment.stands_on == (later.id,) and second.id not in last.overlaps.get(later.id, [])


def test_the_queue_is_reordered_started_by_one_key_and_outlives_a_reboot(world):
    world.configure(max_parallel=1)
    world.agent(WRITER + '    hear(os.environ.get("LENT"))')
    first, second, third, fourth = world.dispatch_all(
        orders=[order("gated a"), order("two b"), order("three c"), order("four d")]
    )
    assert [one["id"] for one in world.json("queue", fourth.id)] == ["s4", "s2", "s3"]
    room = world.room()
    room.expect("max_parallel is 1")
    room.send("jjj+")
    room.expect("moved to place 2 of 3")
    room.send("j", "r")
    assert outcome(world, second).assignment.member == "bravo"
    room.send("q")
    room.exit_code()

    status = world.status()
    world.kill(status.pid, status.keeper_pid, world.show(first).pid)
    world.disconnect()
    elsewhere = world.json("queue", cwd=world.root, env={"LENT": "by a stranger"})
    assert [one["id"] for one in elsewhere] == ["s4", "s3"] and "restart lost its environment" in elsewhere[0][
        "activity"
    ]
    world.run("list", env={"LENT": "by the project"})
    assert outcome(world, third).verdict == "PASS"
    assert world.wait(fourth, "verdict").seq < world.wait(third, "started").seq
    assert world.heard()[-1] == "by the project"


def test_orders_in_one_checkout_take_turns_and_keep_their_own_diffs(world):
    world.agent(WRITER)
    first = world.dispatch("gated a", workspace="in-place")
    second = world.dispatch("gated2 b", workspace="in-place")
    assert second.activity == "behind s1, which works in your checkout too"
    assert "could not be told apart" in world.run("resume", second.id).stderr
    world.release("gated")
    world.wait(second, "started")
    assert "could not be told apart" in world.run("send", first.id, "More").stderr
    world.release("gated2")
    outcome(world, second)
    assert [world.call(m.Close(one.id)).saved.files for one in (first, second)] == [("a",), ("b",)]

    third = world.finish(**order("three c"))
    fourth = world.dispatch(**order("four d", "test -s c", workspace="in-place", after=[third.id]))
    assert "land s3 first" in fourth.attention.summary
    world.call(m.Land(third.id))
    assert world.wait(fourth, "verdict").data["verdict"] == "PASS" and os.path.exists(world.project / "d")


def test_an_order_stands_on_an_overlapping_one_that_passed_while_it_waited_for_something_else(world):
    world.agent(WRITER)
    shared = {"deliverables": ["c"]}
    _, second, third = world.dispatch_all(
        orders=[order("gated a"), order("two c", **shared), order("three c", after=[1], **shared)]
    )
    world.wait(second, "closed")
    world.release("gated")
    assert outcome(world, third).assignment.stands_on == ("s1", "s2")
    assert world.finish(**order("four c", **shared)).assignment.stands_on == (), "sent after they had passed"


def test_shared_lines_add_to_an_orders_own_and_spare_a_question(world):
    world.agent("pass")
    orders = [order("one a", deliverables=["a"]), {"target": "Which port is it?"}]
    work, question = world.dispatch_all(orders=orders, acceptance=["VERIFY: make"], deliverables=["must"])
    assert (work.order.checks, work.order.deliverables) == (["make", "test -s a"], ("must", "a"))
    assert question.assignment.is_request and question.order.checks == []


def test_whichever_try_gets_through_releases_the_successor(world):
    world.configure(auto_repair=False)
    for name in ("one", "two", "three"):
        world.agent('write("done" if "Try harder" in sys.argv[1] else "other")', name=name)
    racing = {
        "target": "Do the work",
        "route": "one, two",
        "acceptance": ["VERIFY: test -e done"],
        "baseline": False,
    }
    first, second, last = world.dispatch_all(orders=[racing, {"target": "Go on", "after": [1]}])
    outcome(world, last)
    again = outcome(world, world.call(m.Resend(first.id)))
    assert (
        again.order.route == "three"
        and world.until(first, lambda now: now.is_final).detail == "sent again as s4"
    )
    world.call(m.Send(second.id, "Try harder"))
    assert world.wait(again, "stopped").summary.startswith("s2 won")
    assert "on top of s2" in world.wait(last, "workspace_ready").summary

    failed, held = world.dispatch_all(orders=[racing | {"route": "one"}, {"target": "Go on", "after": [1]}])
    assert outcome(world, held).assignment.is_held
    world.call(m.Land(failed.id, without_pass=True))
    world.wait(held, "started")


def test_work_lands_only_where_its_foundation_is(world):
    world.agent(WRITER)
    world.git("checkout", "-qb", "feature")
    first = world.finish(**order("one a"))
    world.git("checkout", "-q", "main")
    second = world.finish(**order("two b", workspace="in-place"))
    third = world.finish(**order("three c", after=[first.id, second.id]))
    world.call(m.Land(first.id))
    said = world.run("land", third.id).stderr
    assert "Bring s1 into main first" in said and "Commit the changes of s2 first" in said
    world.commit({"b": "two\n"})
    world.call(m.Dismiss(first.id))
    world.call(m.Land(third.id))
    assert world.git("ls-files").split() == ["README.md", "b", "c"]


@given(st.data())
def test_any_queue_drains_without_two_orders_on_one_member_or_path(data):
    count, records = data.draw(st.integers(1, 10)), {}
    for number, place in enumerate(data.draw(st.permutations(range(1, count + 1)))):
        fields = {
            "after": tuple(data.draw(st.sets(st.sampled_from([*records]), max_size=2))) if records else (),
            "deliverables": tuple(data.draw(st.sets(st.sampled_from("abc"), max_size=2))),
            "member": data.draw(st.sampled_from(["", "", "alpha", "echo"])),
        }
        records[f"s{number}"] = Supervisor(
            id=f"s{number}", project="p", order=Order(target="t", **fields), profile=Profile(), token="", created_at=0,
            workspace=Workspace(path="w", branch="b"), assignment=Assignment(place=place),
        )  # fmt: skip
    settings = Settings(max_parallel=data.draw(st.integers(1, 6)))
    for _ in records:
        for turn in schedule(records, settings, ""):
            if not turn.wait:
                assert all(records[name].verdict for name in turn.record.order.after)
                turn.record.state, turn.record.assignment.member = State.WORKING, turn.member
        at_work = [one for one in records.values() if one.state == State.WORKING]
        paths = [path for one in at_work for path in one.order.deliverables]
        assert 0 < len(at_work) == len({one.assignment.member for one in at_work}) <= settings.max_parallel
        assert len(paths) == len(set(paths))
        done = at_work[data.draw(st.integers(0, len(at_work) - 1))]
        done.state, done.result = State.CLOSED, Result("PASS", "")
