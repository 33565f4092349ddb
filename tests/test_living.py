"""What makes the room a place to stay in: views, alerts, themes, and less typing."""

import json
import re
import shutil
import sys

import pytest

from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.picture import Attribute, unpack_look
from switchboard_tui.core.timeline import Timeline
from switchboard_tui.protocol import messages as m
from switchboard_tui.room.acting.actions import ACTIONS
from switchboard_tui.room.palette import Palette, theme_files
from switchboard_tui.room.panes.lines import wrapped

from support.console import BACKSPACE, ENTER, ESCAPE, LEFT, TAB, ctrl
from support.world import PROGRAM

F2 = "\x1bOQ"
SHELLS = {name: shutil.which(name) for name in ("bash", "fish", "zsh")}


def program(world, name, script):
    (world.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (world.bin / name).chmod(0o755)


def click(room, text, code=0):
    x, y = room.find(text)
    room.mouse(code, x, y)
    room.mouse(code, x, y, release=True)


def test_the_wall_shows_live_terminals_and_zoom_gives_one_the_room(world):
    turn = """
        name = re.search(r"part-\\w", text)[0]
        say(f"screen of {name}"); say(f"{'.' * 78}end {name}"); gate("go"); say(f"{name} goes on")
        if name == "part-b": report("blocked", "question", "Red or blue?"); hear(read_prompt()); report("working")
        signal.signal(signal.SIGWINCH, lambda *_: say(f"{os.get_terminal_size().columns} wide")); forever()
    """
    world.agent('write("x")')
    world.wait(world.dispatch("Done before", acceptance=["VERIFY: test -f x"]), "closed")
    world.chat_agent(turn)
    for name in "abc":
        world.dispatch(f"Write part-{name}")
    room = world.room(size=(160, 50))
    room.send("W")
    room.expect(
        *(f"{place} part-{name}" for place in ("screen of", "end") for name in "abc"), absent=["Supervisors"]
    )
    assert room.text.index("part-c") < room.text.index("Done before")
    world.release("go")
    room.expect(*(f"part-{name} goes on" for name in "abc"), "Red or blue?")
    click(room, "screen of part-b")
    room.expect("R reply")
    room.send("R", "Blue", ENTER)
    room.expect(absent=["R reply", "needs you"])
    assert world.heard()[-1] == "Blue"
    room.send(ENTER)
    room.expect("158 wide", absent=["Supervisors", "part-a goes on"])
    room.send(ctrl("q"))
    room.expect("part-a goes on", absent=["Supervisors"])
    room.send(LEFT, "z")
    room.expect("part-a goes on", "158 wide", absent=["part-b goes on"])
    room.send(ESCAPE)
    room.expect("Supervisors", "Events")


def test_a_reported_yes_or_no_question_takes_one_key(world):
    turn = 'say("Drop the table? [y/n] ", ""); report("blocked", "question", "Drop it?"); hear(os.read(0, 1).decode())'
    world.chat_agent(f"{turn}; forever()")
    world.dispatch()
    room = world.room()
    room.expect("y yes")
    room.send("y")
    room.expect(lambda: world.heard()[1:] == ["y"])


def test_the_events_are_filtered_and_hold_still(world):
    world.agent('write("x")')
    world.finish("Mend the cart", acceptance=["VERIFY: true"])
    world.finish("Mend the importer", acceptance=["VERIFY: test -f x"])
    room = world.room()
    room.send("E", "/", "s2 verdict")
    room.expect(
        re.compile(r"s2 +verdict"), "filter: s2 verdict", absent=["dispatched", re.compile(r"s1 +verdict")]
    )
    room.send(ESCAPE, "/", "importer", ENTER)
    room.expect(re.compile(r"s2 +dispatched"), absent=["Mend the cart"])
    room.send("/", ESCAPE, "s")
    room.expect("only s1", "Mend the cart", absent=["importer"])
    room.send("s", " ")
    room.expect("holding still, 0 newer")
    world.finish("Mend the search")
    room.expect(re.compile(r"holding still, [1-9]"), absent=["Mend the search"])
    room.send("G")
    room.expect("Mend the search", absent=["holding still"])
    lines = world.run("events", "--for", "dispatched", "--matching", "IMPORTER").stdout.splitlines()
    assert len(lines) == 1 and " s2 " in lines[0]


def test_the_timeline_follows_a_supervisor_through_each_phase(world):
    turn = 'gate("a"); report("blocked", "question", "Which?"); gate("b"); report("working"); write("x")'
    world.chat_agent(turn)
    record = world.dispatch(stall_timeout=2, acceptance=["VERIFY: sleep 0.6"])
    for kind, gate in (("stall", "a"), ("question", "b")):
        world.wait(record, kind)
        world.run("list")
        world.release(gate)
    world.wait(record, "closed")
    (found,) = world.json("timeline")
    phases = [phase for phase, seconds in found["stretches"] if seconds >= 0.03]
    assert [phase for phase in phases if phase != "working"] == ["stalled", "waiting", "checking"]
    assert found["seconds"]["working"] >= 2 and found["seconds"]["checking"] >= 0.6
    room = world.room()
    room.send("t")
    room.expect("Timeline", re.compile(r"s1 Do the work +·?▆+.*◆+ +▆ 0:0\d"))


def test_a_long_timeline_keeps_its_sums():
    timeline = Timeline()
    for second in range(1001):
        timeline.enter("working" if second % 2 else "waiting", second)
    assert timeline.totals(1000) == {"working": 500, "waiting": 500} and len(timeline.stretches) <= 100


def test_coming_back_tells_what_happened_and_the_room_shows_one_project_or_all(world):
    world.chat_agent(
        'write("x")\nif "Target\\nPush" in text: sh("git push"); report("blocked", "question", "Why not?"); forever()'
    )
    world.finish("Seen before", acceptance=["VERIFY: true"])
    room = world.room()
    room.send("q")
    assert room.exit_code() == 0
    world.wait(world.dispatch("Mend the cart", acceptance=["VERIFY: true"]), "closed")
    world.wait(world.dispatch("Push the notes"), "question")
    world.finish("Feed the cats", cwd=world.make_repository(world.root / "zoo", {"a": ""}))

    room = world.room()
    room.expect("While you were away: 1 needs you, 1 PASS", absent=["Feed the cats"])
    room.send("u")
    room.expect("Since ", "Why not?", "On the way: 1 denial")
    room.send(ESCAPE)
    room.expect(absent=["On the way", "While you were away"])
    room.send("p")
    room.expect("all projects", re.compile("zoo . Feed the cats"), re.compile(r"s4 +verdict"))
    room.send("jjje")
    room.expect("of another project")
    room.send("p")
    room.expect(absent=["all projects", "Feed the cats"])


def test_a_burst_is_one_alert_with_the_room_closed_and_its_text_stays_text(world):
    program(world, "phone", 'cat >> "$SCRATCH/alerts"; echo unreachable >&2; exit 3')
    program(world, "notify-send", 'printf "%s\\n" "$@" > "$SCRATCH/new"; mv "$SCRATCH/new" "$SCRATCH/desktop"')
    world.configure("alerts", command=["phone"])
    question = "<b>$(id)</b> & sk-ant-api03-" + "x" * 40
    world.chat_agent(f'gate("go"); report("blocked", "question", {question!r}); forever()')
    records = [
        world.dispatch(f"Write part {number}, which needs the key ghp_{'x' * 35}7") for number in range(3)
    ]
    for record in records:
        world.wait(record, "turn_started")
    world.release("go")

    note = world.call(m.ReadEvents([], kinds=["note"], wait=True), list)[0]
    assert "alert command failed: exit 3: unreachable" in note["summary"]
    (alert,) = map(json.loads, (world.root / "alerts").read_text().splitlines())
    assert sorted((one["id"], one["kind"], one["event"]["kind"]) for one in alert["supervisors"]) == [
        (record.id, "question", "question") for record in records
    ]
    assert "need you" in alert["title"] and "<b>$(id)</b>" in alert["text"] and "xxxx" not in str(alert)
    if sys.platform == "linux":
        world.await_file("desktop")
        assert "&lt;b&gt;$(id)&lt;/b&gt; &amp;" in (world.root / "desktop").read_text()


def test_the_bell_rings_once_and_the_title_says_who_and_why(world):
    world.chat_agent('gate("go"); report("blocked", "permission", "npm install zod"); forever()')
    for _ in range(2):
        world.wait(world.dispatch(), "turn_started")
    room = world.room()
    room.expect(lambda: room.screen.title == "Switchboard · shop")
    before = room.raw.count(b"\a")
    world.release("go")
    room.expect(lambda: "s1, s2 need you: npm install zod" in room.screen.title)
    assert room.raw.count(b"\a") == before + 1


def test_themes_keys_and_profiles_reload_and_a_bad_edit_keeps_the_last_good(world):
    world.agent('write("x")')
    room = world.room(size=(200, 50), env={"COLORTERM": "truecolor"})
    world.home.themes.mkdir(exist_ok=True)
    (world.home.themes / "mine.toml").write_text('\ufeffbackground = "#102030"\r\n')
    world.configure("keys", new="N")
    world.agent('write("y")', name="late")
    world.configure(theme="mine")
    room.expect("N New", lambda: b"48;2;16;32;48" in room.raw)

    (world.home.themes / "mine.toml").write_text('backgrund = "#102030"\n')
    room.expect("mine.toml: backgrund", "background?", "The last good settings stay")
    (world.home.themes / "mine.toml").write_text('background = "#302010"\n')
    room.expect(lambda: b"48;2;48;32;16" in room.raw, absent=["last good"])
    world.home.config_file.write_text("max_parallel = 'many'")
    room.expect("config.toml: max_parallel", "The last good settings stay")
    room.send("N", "Go", TAB, TAB, "late", TAB, "VERIFY: test -f y", ctrl("s"))
    room.expect("✓ PASS")


@pytest.mark.parametrize("name", ["dark", "light", "high-contrast"])
def test_a_shipped_theme_can_be_read(world, name):
    def light(colour):
        parts = [part / 255 for part in bytes.fromhex(colour[1:])]
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
        return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    colours = Palette(name, world.home).colours
    for role in ("text", "quiet", "accent", "busy", "good", "warning", "bad", "urgent"):
        darker, lighter = sorted([light(colours[role]), light(colours["background"])])
        assert lighter / darker >= (7 if name == "high-contrast" else 4.5), role  # WCAG's AAA and AA
    assert {name, "terminal"} <= theme_files(world.home).keys()


@pytest.mark.parametrize("how", ["NO_COLOR", "terminal"])
def test_no_colour_and_the_terminals_own_colours(world, how):
    world.configure(theme="terminal" if how == "terminal" else "dark")
    world.agent('say("\\x1b[31mred words\\x1b[0m"); forever()')
    world.dispatch()
    room = world.room(env={"NO_COLOR": "1"} if how == "NO_COLOR" else {})
    room.expect("red words", "working")
    codes = {code for found in re.findall(rb"\x1b\[([\d;]*)m", room.raw) for code in found.split(b";")}
    assert b"7" in codes and not {b"38", b"48"} & codes  # the selected row, in reverse
    assert (b"31" in codes) == (how == "terminal")
    room.send("d")
    room.expect("Nothing has changed", "J Next file")
    bold = "".join(text for text, look in room.screen.rows()[1] if Attribute.BOLD in unpack_look(look)[2])
    assert "Diff" in bold and "Report" not in bold
    room.send(ESCAPE)
    room.expect("n New")
    room.send("b")
    room.expect("Begin from", "s1 Do the work", "Esc closes")
    underlined = (
        text for row in room.screen.rows() for text, look in row if Attribute.UNDERLINE in unpack_look(look)[2]
    )
    assert "s1 Do the work" in "".join(underlined)


def test_an_order_begins_from_a_template_or_an_earlier_one(world):
    world.agent('write("x")')
    template = {"target": "Fix {target}, with a test", "red_lines": ["never: git push"], "stall_timeout": 77}
    world.configure("templates.bug", **template)
    first = world.json("dispatch", "the cart", "--template", "bug", "--red-line", "Be brief")["order"]
    assert (first["target"], first["red_lines"]) == (
        "Fix the cart, with a test",
        ["never: git push", "Be brief"],
    )
    again = world.json("dispatch", "--like", "s1", "--stall-timeout", "88")["order"]
    assert again == first | {"stall_timeout": 88}
    assert "{target} to fill" in world.run("dispatch", "--template", "bug").stderr
    assert "Did you mean bug?" in world.run("dispatch", "x", "--template", "bgu").stderr

    room = world.room()
    room.send("b")
    room.expect("Begin from", "template bug", "s2 Fix the cart")
    room.send("s2 cart")
    room.expect("s2 Fix the cart", absent=["template bug"])
    room.send(BACKSPACE * 7, "BUG", ENTER)
    room.expect("stall after 77", "Ctrl+S Dispatch")
    room.send(ctrl("s"))
    room.expect("the template has a gap")
    room.send("the search")
    room.expect("Fix the search, with a test", absent=["has a gap"])
    assert len(world.json("list")) == 2


def test_paths_complete_and_the_editor_and_a_shell_open(world):
    world.commit({"tests/test_cart.py": "", "tests/test_tax.py": "", "src/cart.py": ""})
    program(
        world,
        "edit",
        'if [ "$2" = . ]; then pwd > "$SCRATCH/edited"; else echo "$(cat "$2") from $1" > "$2"; fi',
    )
    world.chat_agent("forever()")
    room = world.room(env={"EDITOR": "edit afar", "SHELL": str(world.bin / "sh")})
    room.send("n", "Words", F2)
    room.expect("Words from afar")
    room.send(TAB, "protect: src/**, te", ctrl("n"), ctrl("n"))
    room.expect("protect: src/**, tests/test_", "test_cart.py, test_tax.py")
    room.send(ctrl("n"), ctrl("n"), ctrl("s"))
    room.expect("● working")
    record = world.call(m.Show("s1"))
    assert (record.order.target, record.order.red_lines) == (
        "Words from afar",
        ("protect: src/**, tests/test_tax.py",),
    )

    room.send(ctrl("e"))
    room.expect(lambda: (world.root / "edited").exists(), "● working")
    assert (world.root / "edited").read_text().strip() == record.workspace.path
    room.send("!")
    room.expect("exit goes back")
    room.send("touch by-hand; echo d''one", ENTER)
    room.expect("done")
    room.send("exit", ENTER)
    room.expect("Supervisors")
    assert "by-hand" in world.git("status", "--short", cwd=record.workspace.path)


def test_attachments_are_copied_at_dispatch_and_never_land(world):
    world.write({"my shot.png": "picture", "notes.txt": "words"}, cwd=world.root / "home")
    world.agent(
        'gate("go"); write("seen", " ".join(Path(p).read_text() for p in re.findall(r"- (switchboard-att.*)", sys.argv[1])))'
    )
    world.configure(max_parallel=1)
    world.dispatch()
    dropped = [f"{world.root}/home/my\\ shot.png", "~/notes.txt"]
    record = world.dispatch(attachments=dropped, acceptance=["VERIFY: grep -q 'picture words' seen"])
    (world.root / "home/my shot.png").unlink()
    world.release("go")
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    world.call(m.Land(record.id))
    assert world.git("ls-files").split() == ["README.md", "seen"]
    with pytest.raises(BadInput, match=r"attachments: .*shot\.png is no file"):
        world.dispatch(attachments=dropped)
    world.write({".switchboard.toml": 'attachments = ["~/notes.txt"]'})
    with pytest.raises(BadInput, match="a project file cannot set this"):
        world.dispatch()


def test_an_attachment_that_the_agent_commits_stays_out_of_a_merged_history(world):
    world.write({"private.txt": "words"}, cwd=world.root / "home")
    world.agent('write("x"); sh("git add -Af && git commit -qm Work")')
    record = world.finish(attachments=["~/private.txt"], acceptance=["VERIFY: test -f x"])
    assert "private.txt" in world.git("log", "--name-only", record.workspace.branch)
    world.call(m.Land(record.id, method="merge"))
    assert world.git("log", "--name-only", "--format=").split() == ["x", "README.md"]
    assert "It was squashed" in world.show(record).notes[-1]


def test_the_terminal_stays_when_the_room_changes_its_scope(world):
    world.chat_agent('say("its own screen"); forever()')
    world.dispatch()
    elsewhere = world.make_repository(world.root / "zoo", {"a": ""})
    world.dispatch("Feed the owls", cwd=elsewhere)
    room = world.room()
    room.expect("its own screen", "turn started")
    room.send("p", "p", "p")
    room.expect("Feed the owls", "all projects")
    room.send("E")
    room.expect(lambda: room.text.count("dispatched") == 2, absent=["Supervisors"])
    room.send(ESCAPE)
    room.expect("Supervisors", "its own screen")


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_flags_and_supervisors(world, shell):
    assert SHELLS[shell], f"these tests need {shell}"
    (world.bin / "switchboard").symlink_to(PROGRAM)
    world.agent("forever()")
    world.dispatch()
    flags, loading = {
        "bash": (["--norc"], 'eval "$(switchboard completion bash)"'),
        "zsh": (["-f"], 'autoload -U compinit; compinit -u -D; eval "$(switchboard completion zsh)"'),
        "fish": (["--no-config"], "switchboard completion fish | source"),
    }[shell]
    console = world.console_of(SHELLS[shell], *flags)
    console.send(f"{loading}; echo lo''aded", ENTER)
    console.expect("loaded")
    for typed, whole in (
        ("disp", "dispatch"),
        ("dispatch --tier fro", "--tier frontier"),
        ("land s", "land s1"),
    ):
        console.send(ctrl("u"), f"switchboard {typed}", TAB)
        console.expect(whole)


def test_typing_stays_with_its_agent_when_that_leaves_the_inbox(world):
    world.chat_agent(
        'report("blocked", "question", "Which?"); hear(read_prompt()); report("working"); hear([os.environ["SWITCHBOARD_SUPERVISOR"], read_prompt()]); forever()'
    )
    for _ in range(2):
        world.wait(world.dispatch(), "question")
    room = world.room()
    room.send("i", ENTER, "This", ENTER)
    room.expect("1 needs you", "● working")
    room.send("And that", ENTER)
    room.expect(lambda: ["s1", "And that"] in world.heard())


def test_the_mouse_answers_and_the_palette_has_every_action(world):
    world.chat_agent(
        'if "Target" in text: say("1. To cents\\r\\n2. Not at all\\r\\nWhich do you want?")\nelse: forever()'
    )
    world.wait(world.dispatch(), "question")
    room = world.room()
    click(room, "Inbox")
    room.expect("s1 · question", re.compile(r"(?m)^│ 2\. Not"))
    x, y = next(
        (line.index("2. Not"), y) for y, line in enumerate(room.text.splitlines()) if "2. Not" in line[:20]
    )
    room.mouse(0, x, y)
    room.mouse(0, x, y, release=True)
    room.expect("Nothing needs you", "1 working")
    assert world.heard()[-1].endswith("My answer: 2. Not at all")
    click(room, "Nothing needs you", code=2)
    room.expect("Search for commands")
    room.send("Form: More fields")
    room.expect("Form: More fields (Ctrl+O)", absent=["Inbox (i)"])
    room.send(ENTER)
    room.expect("Authority")
    assert len({(action.scope, action.label) for action in ACTIONS}) == len(ACTIONS)


@pytest.mark.parametrize(
    "rows",
    [
        ["- one two three four", "  five"],
        ["  route  one two six", "         seven"],
        ["12. 一二三四五六七八", "    九"],
        ["no lead in this line", "at all"],
    ],
)
def test_a_wrapped_line_goes_on_beneath_its_words(rows):
    assert wrapped(rows[0] + " " * rows[0].isascii() + rows[1].strip(), 20) == rows


def test_a_sheet_scrolls_by_keyboard_and_by_wheel(world):
    room = world.room(size=(80, 24))
    for scroll in ("\x1b[B", "\x1b[6~", "\x1b[<65;40;10M"):  # Down, PageDown, and the wheel
        room.send("?")
        room.expect("In the room")
        room.send(scroll)
        room.expect("Esc closes", absent=["In the room"])
        room.send(ESCAPE)
        room.expect("n New", absent=["Esc closes"])
