"""The members, their conversations, and what the dispatcher says."""

from pathlib import Path

from switchboard_tui.protocol import messages as m

from support.console import ctrl

# It logs how it was started: with which conversation, and where.
TALKER = """
    hear([*sys.argv[1:4], os.getcwd()])
    if sys.argv[1] == "fork" and (SCRATCH / "forget").exists(): say("No such session"); sys.exit(1)
    write("work.txt"); say("I did it in " + os.path.basename(os.getcwd()))
"""


def talker(world, name="fake"):
    world.agent(TALKER, name=name, arguments=["new", "{session}", "{prompt}"])
    command = [str(world.bin / "python3"), "-S", "-B", str(world.root / f"{name}.py")]
    world.configure(f"agents.{name}", fork_command=[*command, "fork", "{source}", "{prompt}", "{session}"])


def test_orders_go_round_robin_past_busy_members_and_queue_when_all_are(world):
    world.agent('"Quick" in sys.argv[1].partition("## Earlier")[0] or forever()')
    assert world.finish("Quick work").assignment.member == "alpha"
    assert world.dispatch(member="Charlie").assignment.member == "charlie"
    assert [world.dispatch().assignment.member for _ in range(4)] == ["bravo", "delta", "echo", "alpha"]

    said = world.run("dispatch", "Fix the typo in the title").stdout
    assert (
        "Dispatcher: grade C, queued for the next free member on fake" in said
        and "every member is busy" in said
    )
    assert world.dispatch(member="delta").activity == "delta is busy"
    assert world.json("resume", "s7")["member"] == "member6"
    world.call(m.Stop("s7"))
    world.call(m.Stop("s4"))
    assert world.wait(world.call(m.Show("s8")), "assigned").data["member"] == "delta"
    world.configure(max_parallel=7)
    assert [(post["name"], post["busy_with"]) for post in world.json("crew")][3:] == [
        ("delta", ["s8"]), ("echo", ["s5"]), ("member6", []), ("member7", []),
    ]  # fmt: skip


def test_a_member_goes_on_in_its_conversation_or_is_given_summaries_aloud(world):
    talker(world)
    talker(world, "other")

    def run(target, **fields):
        record = world.finish(target, member="alpha", **fields)
        return (record, *world.heard()[-1])

    first, _, session, _, _ = run("Do the first thing")
    run("Review the cart")
    third, how, continued, prompt, folder = run("Do the third thing")
    assert (how, continued, folder) == ("fork", session, third.workspace.path) and world.heard()[1][0] == "new"
    assert f"Never use {first.workspace.path}" in prompt and "You are alpha" in prompt and third.notes == []

    fourth, how, _, prompt, _ = run("Do the fourth thing", route="other")
    assert how == "new" and "Do the third thing" in prompt and "I did it in s3" in prompt
    assert (
        "because its last order ran on another agent, fake. It gets summaries of its last orders"
        in fourth.notes[0]
    )
    _, _, continued, prompt, _ = run("Do the fifth thing")
    assert (
        continued == third.conversation.id
        and "Do the fourth thing" in prompt
        and "Do the third thing" not in prompt
    )

    world.write({"forget": ""}, cwd=world.root)
    sixth, how, _, prompt, _ = run("Do the sixth thing")
    assert how == "new" and "Do the fifth thing" in prompt and "would not go on" in sixth.notes[0]
    _, how, _, prompt, _ = run("Do the seventh thing", fresh=True)
    assert how == "new" and "Earlier orders" not in prompt
    world.configure(max_context=0)
    assert "too large" in run("Do the eighth thing")[0].notes[0] and "sixth" not in world.heard()[-1][2]
    elsewhere = world.finish(member="alpha", cwd=world.make_repository(world.root / "other", {"a": "1"}))
    assert elsewhere.notes == [] and "Earlier orders" not in world.heard()[-1][2]


def test_the_themed_crew_speaks_grades_and_routes_in_its_own_way(world):
    for name in ("claude", "codex"):
        world.agent('hear(sys.argv[1]); say("1. A plan")', name=name)
    theme = (Path(__file__).parent.parent / "examples/ship-crew.toml").read_text()
    world.home.config_file.write_text(world.home.config_file.read_text() + theme)
    assert (
        "Bosun: Breeze ahead! Captain takes the watch, on claude"
        in world.run("dispatch", "Update the README").stdout
    )
    second = world.json("dispatch", "Add a cart", "--grade", "calm")
    assert (second["member"], second["route"], second["grade"]) == ("Lookout", "codex", "D")
    greeted = world.run("dispatch", "Hello there!")
    assert (greeted.returncode, len(world.json("list"))) == (2, 2) and "Bosun: Ahoy" in greeted.stderr

    room = world.room()
    room.send("n", "All hands: mend the pump")
    room.expect("Grade Hurricane · Carpenter", "plan first yes")
    room.send(ctrl("s"))
    room.expect("approve its plan")
    assert (world.json("show", "s3")["tier"], len(world.json("crew"))) == ("frontier", 4)


def test_a_mistake_in_the_crew_names_its_key(world):
    world.configure("crew.alpha", specialty="x")
    world.configure("dispatcher", started="{name} goes")
    world.configure("grades.E", label="x")
    said = world.run("dispatch", "Do the work").stderr
    assert "crew.alpha.specialty: no such field. Did you mean speciality?" in said
    assert "dispatcher.started: {name} stands for nothing" in said and "grades.E: no such grade" in said


def test_an_s_order_changes_nothing_until_its_plan_is_approved(world):
    world.agent('write("done") if "I approve" in sys.argv[1] else say("1. Cut it in two")')
    record = world.dispatch("Break the monolith into microservices VERIFY: test -e done")
    assert (record.order.grade, world.wait(record, "plan_ready").data["plan"]) == ("S", "1. Cut it in two")
    assert world.json("crew")[0]["busy_with"] == ["s1"]
    world.json("approve", record.id)
    assert world.wait(record, "verdict").data["verdict"] == "PASS"
    assert not world.dispatch("Break the monolith into microservices", grade="B").planning
