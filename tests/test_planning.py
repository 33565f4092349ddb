"""The dry runs, and the split as the person sees and edits it."""

import re
import shlex

from switchboard_tui.protocol import messages as m

from support.console import ESCAPE, ctrl

MORNING = "Fix the login style, look up Redis caching and update the README"


def without_port(text):
    """Another program may take it at any time."""
    return re.sub(r"\$PORT \(\d+\)", "$PORT", text)


def test_a_plan_makes_nothing_and_shows_the_very_prompt_and_command_that_then_go(world):
    world.agent('hear(sys.orig_argv); say("Done.")')
    plan = world.json("plan", MORNING)["orders"]
    assert [(one["grade"], one["member"], one["after"]) for one in plan] == [
        ("C", "alpha", []),
        ("D", "bravo", []),
        ("C", "charlie", []),
    ]
    assert (
        world.json("list") == []
        and world.git("branch", "--list", "switchboard/*") == ""
        and world.heard() == []
    )
    assert world.json("plan", "Hello!")["orders"] == []
    assert world.json("plan", "先分析结构，再根据结果重构")["orders"][1]["after"] == [0]

    only = world.json("plan", "Add a cart", "--red-line", "protect: README.md")["orders"][0]
    shown = world.run("plan", "Add a cart", "--red-line", "protect: README.md").stdout
    assert f"── Order 1: its PROMPT ──\n{without_port(only['prompt'])}" in without_port(shown)
    world.finish("Add a cart", red_lines=["protect: README.md"])
    assert [[*map(without_port, words)] for words in world.heard()] == [[*map(without_port, only["command"])]]


def test_a_split_goes_through_a_file_or_at_once(world):
    world.agent(
        'hear(sys.argv[1]); "question" in sys.argv[1] or write("NOTES.md"); say("It has three layers.")'
    )
    world.write(
        {
            "orders.toml": world.run(
                "plan", 'Analyse the "结构", then write NOTES.md', "--deliverable", "NOTES.md", "--toml"
            ).stdout
        },
        cwd=world.root,
    )
    first, second = world.json(
        "dispatch",
        "-f",
        world.root / "orders.toml",
        "--accept",
        "VERIFY: test -e NOTES.md",
        "--wait",
    )
    assert (first["target"], second["after"], second["order"]["deliverables"]) == (
        'Analyse the "结构"',
        ["s1"],
        ["NOTES.md"],
    )
    assert "It has three layers." in world.heard()[1]
    assert [one["order"]["mode"] for one in world.json("dispatch", MORNING, "--split")] == [
        "implement",
        "consult",
        "implement",
    ]
    assert (
        len(world.json("dispatch", "Add a cart", "--split")) == 1
        and world.json("dispatch", MORNING)["target"] == MORNING
    )


def test_lint_needs_no_agent_and_strict_goal_refuses_a_weak_order(world):
    world.commit({"Makefile": "test:\n\ttrue\nlint:\n\ttrue\n"})
    weak = world.json("goal-lint", "Make it better VERIFY: make test || true", code=1)
    assert weak["proposed_checks"] == ["make test", "make lint"] and "cannot fail" in weak["warnings"][0]
    assert world.json("goal-lint", "Add a footer to the page VERIFY: make test")["grade"] == "ready"
    assert world.json("goal-lint", " ", code=2)["grade"] == "blocked"
    world.agent("pass")
    refused = world.run("dispatch", "Add a footer to the page VERIFY: true", "--strict-goal")
    assert refused.returncode == 2 and "`true` cannot fail" in refused.stderr and world.json("list") == []


def test_each_pattern_is_suggested_and_starts_from_its_own_command(world):
    world.provide("make")
    world.commit({"Makefile": "test:\n\ttest -e done\n"})
    world.agent(
        '"question" in sys.argv[1] or "Plan first" in sys.argv[1] or write("done"); say("Said.")', name="one"
    )
    world.agent('say("No findings.")', name="two")

    def start(target, name, *flags):
        card = world.json("suggest", target, *flags)["patterns"][0]
        assert card["id"] == name
        return world.json(*shlex.split(card["commands"][0])[1:], "--no-baseline")

    world.configure(max_parallel=10)
    assert start("Fix the crash in the cart", "trust_loop")["order"]["acceptance"] == ["VERIFY: make test"]
    assert [one["route"] for one in start("Urgent: the cart is empty", "hedged_race")] == ["one", "two"]
    assert [one["order"]["mode"] for one in start("Should we use Redis?", "cross_peer_align")] == [
        "consult"
    ] * 2
    assert start("Refactor the cart step by step", "supervisor_checkpoint")["order"]["plan_first"]
    assert "smallest change" in start("Just add a minimal flag", "anti_overbuild")["order"]["red_lines"][0]
    assert world.call(
        m.Show(start("Add a cart, my quota is low", "quota_handoff")["id"])
    ).assignment.spare_routes == ("two",)
    reviewed = world.call(
        m.Show(
            start(
                "Add OAuth, with a second pair of eyes", "fresh_context_review", "--accept", "VERIFY: make test"
            )["id"]
        )
    )
    assert world.wait(reviewed, "reviewed").summary.startswith("by two")


def test_the_form_grades_as_one_types_and_the_split_is_edited_before_it_goes(world):
    world.agent('hear(sys.argv[1]); say("Done.")')
    world.configure("agents.fake.models", workhorse="medium", cheap="small")
    room = world.room()
    room.expect("next: alpha · medium")
    room.send("n", "Add refunds")
    room.expect("Grade A · alpha · medium · needs work", "Risk: money", "No check can show")
    room.send(ctrl("f"))
    room.expect("fresh_context_review: after its PASS")
    room.send(ctrl("f") * 3, ctrl("u"), MORNING)
    room.expect("this reads as 3 tasks", absent=["pattern "])
    room.send(ctrl("g"))
    room.expect("2. look up Redis caching", "2. D · bravo · fake · small · read-only")
    room.send(" [after 7]", ctrl("s"))
    room.expect("no part has that number")
    room.send("\x7f\x7f2; grade B]", ctrl("g"), ctrl("g"), ctrl("p"))
    room.expect("3 orders. Nothing has been sent", "after       order 2")
    room.send(ESCAPE)
    room.expect("3. B · after 2", absent=["Nothing has been sent"])
    room.send(ctrl("s"))
    room.expect("✓ answered", "s3 B update the README", absent=["Only the split"])
    assert world.json("show", "s3")["after"] == ["s2"]


def test_one_key_asks_a_cheap_read_only_agent_for_a_split(world):
    world.agent(
        'hear(sys.argv[1:]); gate("go"); say("1. Build the cart [grade A]\\n2. Build the till [after 1; grade C]")',
        arguments=["{model}", "{prompt}"],
    )
    world.configure("agents.fake.models", cheap="small")
    room = world.room()
    room.send("n", "A cart with a till", ctrl("l"))
    room.expect("asking a cheap agent")
    world.release("go")
    room.expect("2. Build the till [after 1; grade C]", "1. A · alpha")
    room.send(ctrl("z"))
    room.expect("Grade B", absent=["1. A · alpha"])
    ((model, prompt),) = world.heard()
    assert (
        model == "small"
        and "A cart with a till" in prompt
        and "Read only" in prompt
        and world.json("list") == []
    )
    assert [one["grade"] for one in world.json("plan", "A cart with a till", "--second-opinion")["orders"]] == [
        "A",
        "C",
    ]
