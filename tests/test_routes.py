"""Which agent and model take an order, what happens when a call fails, and the one-shot requests."""

import pytest

from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m

from support.console import ENTER, TAB, ctrl

CHECK = {"acceptance": ["VERIFY: test -e done"], "baseline": False}


def planned(world, *arguments, **options):
    return world.json("plan", *arguments, **options)["orders"][0]


def test_the_first_rule_that_matches_chooses_the_route_and_the_tier(world):
    world.agent("pass", name="main", arguments=["--model", "{model}", "{prompt}"], marker="IN_MAIN")
    world.configure("agents.main.models", cheap="small", workhorse="medium", frontier="large")
    world.agent("pass", name="paid", billing="metered")
    world.agent("pass", name="flat", billing="subscription")

    def choice(*arguments, **options):
        order = planned(world, *arguments, **options)
        return (
            order["route"],
            order["executor_type"],
            order["tier"],
            order["model"],
            order["order"]["authority"],
        )

    assert choice("Add a cart") == ("main", "one_shot", "workhorse", "medium", "edit")
    assert choice("Add a cart", "--route", "auto")[:4] == ("flat", "one_shot", "workhorse", None)
    assert choice("Add a cart", "--route", "auto", "--model", "large")[0] == "main"
    assert choice("Add a cart", "--route", "paid", "--model", "large")[::3] == ("paid", "large")
    assert choice("Which port do we use?") == ("flat", "one_shot", "cheap", None, "read-only")
    assert choice("Which port do we use?", "--route", "main")[2:4] == ("cheap", "small")
    assert choice("Review the cart", "--route", "main")[2:4] == ("frontier", "large")
    assert choice("Review the cart", "--authority", "edit")[::4] == ("main", "edit")
    assert "better done directly" in planned(world, "Fix the typo in the title")["route_reason"]

    manager = {"env": {"IN_MAIN": "1"}}
    refused = world.run("dispatch", "Add a cart", **manager)
    assert refused.returncode == 2 and "Use your own subagents" in refused.stderr
    assert choice("Add a cart", "--route-reason", "Mine cannot run for an hour", **manager)[0] == "main"
    assert choice("Add a cart", "--route", "paid", **manager)[0] == "paid"
    world.configure(default_tier="inherit")
    assert "--model" not in planned(world, "Review the cart", "--route", "main")["command"]


def test_auto_falls_back_only_after_a_failed_call_and_says_what_is_lost(world):
    world.agent('write("begun"); say("Overloaded"); sys.exit(7)', name="first", resumable=True)
    world.agent('say("Error: You\'ve hit your usage limit"); sys.exit(1)', name="second")
    world.agent('hear(sys.argv[1]); Path("begun").exists() and write("done")', name="third")
    record = world.finish(route="auto", red_lines=["protect: README.md"], **CHECK)
    assert (record.verdict, record.order.route, record.order.authority) == ("PASS", "third", "edit")
    first, second = (event.summary for event in world.events(record, "fallback"))
    assert (
        first
        == "from first to second, because the agent exited with code 7: Overloaded. Lost: resuming its conversation"
    )
    assert "usage limit" in second and f"Fallback: {first}" in world.run("report", record.id).stdout
    assert "protect: README.md" in world.heard()[0] and "You take this over" in world.heard()[0]

    assert world.finish(**CHECK).order.route == "first", "only auto falls back"
    world.configure(auto_routes=["third", "first"], auto_repair=False)
    unfinished = world.finish(route="auto", **CHECK)
    assert (unfinished.verdict, unfinished.fallbacks) == ("PARTIAL", []), "a failed check is no failed call"


def test_a_failed_login_stops_auto_and_an_empty_list_blocks_with_what_was_tried(world):
    world.agent('say("401 Invalid API key" if "login" in sys.argv[1] else "Gone"); sys.exit(1)', name="first")
    world.agent("sys.exit(2)", name="second")
    record = world.finish("Mend the login", route="auto")
    assert (record.attention.kind, record.order.route, record.fallbacks) == ("login", "first", [])
    record = world.finish(route="auto")
    assert record.verdict == "BLOCKED" and record.attention
    assert (
        "Tried: first: the agent exited with code 1: Gone; second: the agent exited with code 2"
        in record.result.reason
    )

    world.configure("agents.first.authority", **{"read-only": ["--read"]})
    held = world.finish("Look around", route="first, auto", authority="read-only")
    assert held.order.route == "first" and "second: passed over" in held.result.reason


def test_direct_records_the_persons_own_work_and_verifies_it(world):
    record = world.json("dispatch", "Fix the typo VERIFY: grep -q shoppe README.md", "--route", "direct")
    assert (record["member"], record["executor_type"], record["workspace"]) == (
        None,
        "direct",
        str(world.project),
    )
    assert (
        world.json("verify", "s1", code=1)["closes_at"]
        and "your own work" in world.run("send", "s1", "Go").stderr
    )
    world.kill(world.status().pid)
    world.write({"README.md": "A shoppe.\n"})
    assert world.json("verify", "s1")["verdict"] == "PASS"
    assert world.until(world.call(m.Show("s1")), lambda now: now.is_final).saved.files == ("README.md",)
    assert (
        world.json("dispatch", "Done already VERIFY: grep -q shoppe README.md", "--route", "direct", "--wait")[
            "verdict"
        ]
        == "PASS"
    )


def test_a_consultation_runs_headless_closes_when_answered_and_has_a_deadline(world):
    world.commit({".switchboard.toml": 'acceptance = ["VERIFY: false"]\nsetup = "false"'})
    world.chat_agent('say("\\r\\nUse a window.\\r\\n\\r\\nIt is slower.")', name="windowed")
    world.agent(
        '"slowly" in sys.argv[1] and forever(); "mute" in sys.argv[1] or say("Again." if "Why?" in sys.argv[1] else "Use Redis.\\n\\nIt is quick.")',
        name="script",
    )
    world.configure(
        "agents.both",
        command=["cat"],
        interactive=True,
        one_shot_command=["python3", "-S", str(world.root / "script.py"), "{prompt}"],
    )
    assert world.run("ask", "Which cache?", "--route", "both").stdout == "Use Redis.\n\nIt is quick.\n"
    record = world.until(world.call(m.Show("s1")), lambda now: now.is_final)
    assert (record.state, record.verdict, record.order.run_timeout, record.attention) == (
        "closed",
        None,
        300,
        None,
    )
    world.call(m.Send(record.id, "Why?"))
    assert world.until(record, lambda now: now.is_final and now.claim == "Again.").is_answered
    assert world.json("dispatch", "Which cache?", "--route", "windowed", "--wait")["answer"].endswith(
        "Use a window.\n\nIt is slower."
    )

    assert "gave no answer" in world.finish("What, mute?", route="script").result.reason
    late = world.json(
        "dispatch", "Explain it slowly", "--route", "script", "--run-timeout", "1", "--wait", code=1
    )
    assert (late["verdict"], late["attention"]["kind"]) == ("BLOCKED", "failure")


def test_several_answers_stand_side_by_side_and_only_the_differences_go_back(world):
    for name, ttl in (("one", 60), ("two", 600)):
        world.agent(
            f'hear(sys.argv[1]); say("- Use Redis.\\n- Keep [b]keys[/b] for %d s." % (60 if "differ" in sys.argv[1] else {ttl}))',
            name=name,
        )
    room = world.room()
    room.send("n", "Which cache should we use?", TAB, TAB, "one, two", ctrl("s"))
    room.expect(
        "Agreed: 1 point",
        "2/2 Use Redis.",
        lambda: any("for 60 s" in line and "for 600 s" in line for line in room.text.splitlines()),
    )
    assert world.json("compare", "s2")["differences"] == {
        "s1": ["Keep [b]keys[/b] for 60 s."],
        "s2": ["Keep [b]keys[/b] for 600 s."],
    }
    room.send("F", ENTER)
    room.expect("Agreed: 2 points", absent=["Where they differ"])
    assert (
        all(
            "600 s" in prompt and "Use Redis" not in prompt.partition("My newest")[2]
            for prompt in world.heard()[2:]
        )
        and len(world.heard()) == 4
    )
    assert "nothing to follow up" in world.run("follow-up", "s1").stderr


def test_the_first_pass_wins_a_race_and_the_others_work_is_kept(world):
    world.agent('write("half"); write(SCRATCH / "gate-go"); forever()', name="slow")
    world.agent('gate("go"); write("done")', name="quick")
    with pytest.raises(Refused, match="the first PASS wins a race, so it needs a check"):
        world.dispatch(route="slow, quick")
    slow, quick, after = world.dispatch_all(
        orders=[
            {"target": "Do the work", "route": ["slow", "quick"], "deliverables": ["done"]},
            {"target": "Go on", "after": [1], "route": "quick"},
        ],
        **CHECK,
    )
    assert world.wait(slow, "stopped").summary.startswith("s2 won the race")
    assert world.git("show", f"{slow.workspace.branch}:half") == "work" and world.show(quick).verdict == "PASS"
    assert world.call(m.AwaitOutcome(after.id)).assignment.stands_on == ("s2",)
    assert (
        world.run(
            "dispatch", "Race again VERIFY: test -e done", "--pattern", "hedged-race", "--wait"
        ).returncode
        == 0
    )


def test_the_persons_last_message_goes_to_the_next_route_and_their_own_refusal_is_no_failed_call(world):
    world.chat_agent('"Also" in text and sys.exit(5)', name="first")
    world.agent('hear(sys.argv[1]); say("Done.")', name="second")
    record = world.finish(route="auto")
    world.call(m.Send(record.id, "Also add a till"))
    world.wait(record, "verdict", after=world.wait(record, "fallback"))
    assert "Do the work" in world.heard()[-1] and world.heard()[-1].endswith(
        "My newest message:\nAlso add a till"
    )

    world.agent(
        'raw(); report("blocked", "question", "Trust this folder?"); gate("no"); sys.exit(1)',
        name="first",
        interactive=True,
    )
    record = world.dispatch(route="auto")
    world.wait(record, "question")
    world.release("no")
    assert world.wait(record, "fallback", "failed").kind == "failed"
