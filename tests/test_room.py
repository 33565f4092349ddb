"""The room, driven through a real pty as a person drives it."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from rich.cells import cell_len

from switchboard_tui.protocol import messages as m

from support.console import BACKSPACE, ENTER, ESCAPE, TAB, ctrl


def test_an_order_typed_in_one_burst_runs_to_its_archive(world):
    world.agent('write("fix.txt"); say("All mended")')
    room = world.room()
    room.send(
        "n", "Mend the cartt", BACKSPACE, TAB, "Keep the API", TAB, TAB, "VERIFY: test -f fix.txt", ctrl("s")
    )
    room.expect("✓ PASS", "All mended", "c Dismiss", "What is to be done?")
    order = world.json("show", "s1")["order"]
    assert (order["target"], order["red_lines"]) == ("Mend the cart", ["Keep the API"])

    room.send("d")
    room.expect("▸ fix.txt", "1 +work")
    room.send(TAB)
    room.expect("Verdict: PASS", "switchboard land s1")
    room.send("c")
    room.expect("Nothing is running")


def test_a_hung_agent_is_flagged_at_the_time_shown_and_stopped_with_x(world):
    world.configure(timezone="Asia/Shanghai")
    world.chat_agent('write("half.txt"); spin()')
    record = world.dispatch(stall_timeout=4)
    room = world.room()
    shown = []
    clock = re.compile(r"check (\d\d:\d\d:\d\d) CST \(UTC\+08:00\), in 0:0")
    room.expect(lambda: "stalled" in room.text or shown.extend(clock.findall(room.text)[:1]))
    assert (
        f"{datetime.fromtimestamp(world.wait(record, 'stall').at + 0.01, ZoneInfo('Asia/Shanghai')):%T}"
        >= shown[-2]
    )

    room.send("x", "n")
    room.send("x")
    room.expect("Stop s1?")
    assert world.show(record).state == "working"
    room.send("y")
    room.expect("■ stopped")
    assert world.show(record).saved.files == ("half.txt",)


def test_bad_input_is_named_beside_its_field_and_the_text_stays(world):
    world.agent("pass")
    room = world.room()
    room.send("n", TAB, "Keep this line", ctrl("s"))
    room.expect("it is empty. Say what", "Keep this line")
    room.send("A target", TAB, TAB, "fakke")
    room.expect("no agent is called fakke. Did you mean fake?", absent=["it is empty"])
    room.send(ctrl("o"), "root", ctrl("s"))
    room.expect("Give one of read-only, edit", "A target")
    assert world.json("list", "--all") == []


def test_quitting_and_reopening_changes_nothing(world):
    world.chat_agent('say("a screen to come back to"); forever()')
    record = world.dispatch()
    room = world.room()
    room.send("n", "修复 a draft", ESCAPE, "q")
    assert room.exit_code() == 0

    world.room().expect("修复 a draft", "a screen to come back to", "● working", "dispatched")
    assert len(world.events(record, "started")) == 1


def test_two_rooms_see_the_same_and_only_their_own_project(world):
    world.chat_agent('say("got " + text[-5:])')
    world.dispatch("Another project's order", cwd=world.make_repository(world.root / "other", {"a": "1"}))
    first, second = world.room(), world.room()
    first.send("w")
    first.expect("Leave", "> ")
    first.send("hello", ENTER)
    second.expect("Plain window", "got hello", absent=["Another project"])


def test_the_room_reconnects_by_itself_but_leaves_a_stopped_broker_stopped(world):
    world.chat_agent('gate("go"); say("spoken later"); forever()')
    world.dispatch()
    room = world.room()
    room.expect("● working")
    world.kill(world.status().pid)
    world.release("go")
    room.expect("spoken later")
    assert room.text.count("dispatched") == 1

    world.run("broker", "stop")
    room.expect("The broker was stopped. Press r")
    room.send("r")
    room.expect("Next watchdog check", absent=["was stopped"])


def test_a_request_that_arrives_mid_typing_takes_neither_focus_nor_keys(world):
    world.chat_agent(
        'gate("go"); report("blocked", "permission", "rm -rf build"); hear(os.read(0, 9).decode())'
    )
    record = world.dispatch()
    room = world.room()
    room.send("m", "yes ")
    room.expect("Message to s1")
    world.release("go")
    room.expect("▲ needs you", "rm -rf build")
    room.send("please")
    room.expect("yes please")
    assert (world.show(record).attention.kind, len(world.heard())) == ("permission", 1)


def test_enter_resumes_a_closed_conversation(world):
    world.chat_agent(before='say("resumed " + sys.argv[2]) if sys.argv[2:] else None', resumable=True)
    record = world.finish(acceptance=["VERIFY: true"])
    room = world.room()
    room.send(ENTER)
    room.expect(f"resumed {record.conversation.id}", "Leave")


def test_r_keeps_a_passed_conversation_open(world):
    world.chat_agent(resumable=True)
    record = world.finish(acceptance=["VERIFY: true"])
    world.call(m.Resume(record.id))
    resumed = world.until(record, lambda now: now.state == "idle")
    world.viewer(record, typing=False).expect(lambda view: view.text.rstrip().endswith(">"))
    assert (world.show(record).state, bool(resumed.closes_at)) == ("idle", True)


def test_wide_characters_align_and_are_erased_whole_at_80_columns(world):
    world.agent("forever()")
    world.dispatch("修复🎉登录页面" * 12)
    room = world.room(size=(80, 24))
    room.send("n", "购物车🛒", BACKSPACE, BACKSPACE, "!")
    room.expect("购物!", "修复🎉登录", "Events", "UTC (UTC+00:00)")
    assert {cell_len(line) for line in room.text.splitlines() if line.startswith("│")} == {80}


def test_text_from_anyone_stays_text(world):
    hostile = "[bold red]x[/] [@click=app.quit]y [/unclosed $(id) \x1b]0;title\x07z"
    world.chat_agent(f'report("blocked", "question", {hostile!r}); forever()')
    world.dispatch(hostile, red_lines=[hostile])
    room = world.room(size=(200, 50))
    room.expect("needs you", "[bold red]x[/] [@click=app.quit]y [/unclosed $(id) z")
    room.send("n", TAB, f"\x1b[200~{hostile}\x1b[201~", TAB, "[/x]")
    room.expect("no agent is called [/x]")
    room.send(ESCAPE, "/", "[/", ENTER, TAB, TAB)
    room.expect("filter: [/", "Next step")
    assert b"\x1b]0;title" not in room.raw


def test_the_filter_help_palette_and_mouse(world):
    world.agent('say(re.search("Target.(.*)", sys.argv[1], re.S)[1][:6] + " screen"); forever()')
    world.dispatch("Apples")
    world.dispatch("Orange")
    room = world.room()
    room.expect("Apples screen")
    x, y = room.find("s2 B Orange")
    room.mouse(0, x, y)
    room.mouse(0, x, y, release=True)
    room.expect("Orange screen")
    room.send("/", "nothing like it", ENTER)
    room.expect("Nothing matches the filter")
    room.send(ESCAPE, "?")
    room.expect("Write a dispatch order")
    room.send(ESCAPE)
    room.expect("s1 B Apples", absent=["Write a dispatch order"])
    room.send(ctrl("p"))
    room.expect("Search for commands")
    room.send("stop")
    room.expect("Save the work and end it now", absent=["Write a dispatch order"])
    room.send(ENTER)
    room.expect("Stop s1?")


def test_uncommitted_changes_are_offered_in_the_form(world):
    world.write({"README.md": "edited"})
    world.agent('say(Path("README.md").read_text() + " here"); forever()')
    room = world.room()
    room.send("n", "Go on")
    room.expect("1 uncommitted change")
    room.send(ctrl("r"), ctrl("s"))
    room.expect("edited here")


def test_a_room_with_no_agent_offers_the_demo_which_tells_its_story_and_cleans_up(world):
    room = world.room(size=(160, 60))
    room.expect("No coding agent is installed")
    room.send("D")
    room.expect("demo-shop", "1/6", "this reads as 2 tasks")
    room.send("n", ctrl("g"), ctrl("s"))
    room.expect("2/6", "s9 ")
    room.send("kkk")
    room.expect("Switchboard refused `git push", "Shell: git reset --hard")
    room.send("y", "j")
    room.expect("3/6", "it passes only with its edits to cart_test.py")
    room.send("f", "kkk")
    room.expect("▲ stalled", "✓ landed")
    room.send("x", "y")
    room.expect("4/6")
    room.send("k", TAB, TAB)
    room.expect("5/6", "Member: bravo", "Repair rounds: 1 of 2")
    room.send(ESCAPE, "jjjjj")
    room.expect("6/6", "I took this over")
    room.send("kkkkkk", "L")
    room.expect("That is the story", re.compile(r"✓ PASS +s6 "))
    room.send("q")
    assert room.exit_code() == 0
    assert list((world.root / "tmp").iterdir()) == []
