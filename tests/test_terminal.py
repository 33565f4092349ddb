"""The terminal is a real one, in the pane and attached."""

import re

import pytest
from rich.cells import cell_len

from switchboard_tui.core.picture import Attribute, pack_look
from switchboard_tui.protocol import messages as m

from support.console import ENTER, ctrl

SHOW_BYTES = 'raw(); say("{modes}ready")\nwhile True: say(repr(os.read(0, 4096))[1:])'


def typing_into(world, script, **options):
    world.agent(script)
    record = world.dispatch()
    room = world.room(**options)
    room.expect("working")
    room.send(ENTER)
    room.expect("ready", "Leave")
    return room, record


def test_colours_and_attributes_reach_the_pane(world):
    world.agent(r'say("\x1b[1;31mred\x1b[0m \x1b[38;2;1;2;3;44mrgb\x1b[0m\x1b[42m\x1b[K"); forever()')
    viewer = world.viewer(world.dispatch(), size=(10, 4))
    viewer.expect("rgb")
    assert viewer.rows[0] == [
        ("red", pack_look(1, None, Attribute.BOLD)),
        (" ", 0),
        ("rgb", pack_look((1, 2, 3), 4)),
        ("   ", pack_look(None, 2)),
    ]


@pytest.mark.parametrize("text", ["中文", "😀", "👨‍👩‍👧", "❤️", "🇨🇳", "é"])
def test_a_character_is_as_wide_in_the_emulator_as_in_the_pane(world, text):
    world.agent(f'say("{text}|", ""); forever()')
    viewer = world.viewer(world.dispatch())
    viewer.expect(f"{text}|")
    assert viewer.frame.cursor == (cell_len(text) + 1, 0)


def test_keys_that_the_room_uses_reach_the_agent(world):
    room, _ = typing_into(world, SHOW_BYTES.format(modes=""))
    keys = {
        "\x1b": r"'\x1b'", "\t": r"'\t'", "\x1b[Z": r"'\x1b[Z'", "\x03": r"'\x03'", "\x10": r"'\x10'", "q": "'q'",
        "\x1b\r": r"'\x1b\r'", "\x1bb": r"'\x1bb'", "\x1b[A": r"'\x1b[A'", "\x1b[1;5D": r"'\x1b[1;5D'", "\n": r"'\n'",
        "\x7f": r"'\x7f'", "\x1b[97;5u": r"'\x01'", "\x1b[15~": r"'\x1b[15~'", "\x1f": r"'\x1f'", " ": "' '",
        "\x00": r"'\x00'", "\x1a": r"'\x1a'",
    }  # fmt: skip
    for sent, received in keys.items():
        room.send(sent)
        room.expect(received)


def test_shift_enter_paste_and_ime_text_arrive_intact(world):
    room, _ = typing_into(world, SHOW_BYTES.format(modes=r"\x1b[>1u"))
    room.send("\x1b[13;2u")
    room.expect(r"'\x1b[13;2u'")
    room.send("\x1b[200~one\rtwo\x1b[201~")
    room.expect(r"'\x1b[200~one\ntwo\x1b[201~'")


def test_ime_text_is_intact_and_the_real_cursor_is_at_the_caret(world):
    room, _ = typing_into(world, 'raw(); say("ready"); read_prompt()')
    long_commit = ":".join(str(ord(character)) for character in "我们一起修复这个问题")
    room.send("你好", "\x1b[49;;20320:22909u", f"\x1b[32;;{long_commit}u")
    room.expect("你好你好我们一起修复这个问题")
    x, y = room.find("ready")
    room.expect(lambda: room.screen.cursor == (x + 28, y + 1))


def test_the_agent_follows_the_size_of_the_pane(world):
    script = 'signal.signal(signal.SIGWINCH, lambda *_: say("size %dx%d" % tuple(os.get_terminal_size())))\nsay("ready"); forever()'
    room, _ = typing_into(world, script)
    room.resize(80, 24)
    room.expect("size 78x18")


def test_the_wheel_follows_the_agents_current_modes(world):
    script = r"""
        raw(); say("\x1b[?1049h\x1b[?1007hfull screen")
        hear(os.read(0, 99).decode())
        say("\x1b[?1007l\x1b[?1049l", "")
        for line in range(500): say(f"line {line}")
        hear(os.read(0, 99).decode())
        say("\x1b[?1000;1006hmouse on")
        hear(os.read(0, 99).decode()); say("finished"); forever()
    """
    world.agent(script)
    viewer, wheel_up = world.viewer(world.dispatch()), m.Mouse("press", 4, 4, 2)
    viewer.expect("full screen")
    viewer.send(wheel_up)
    viewer.expect("line 499")
    viewer.send(*[wheel_up] * 100)
    viewer.expect(lambda view: view.text.startswith("line 171\n"))
    viewer.send("k")
    viewer.expect("mouse on")
    viewer.send(wheel_up)
    viewer.expect("finished")
    assert world.heard() == ["\x1b[A" * 3, "k", "\x1b[<64;5;3M"]


def test_a_click_reaches_an_agent_that_asked_for_the_mouse(world):
    room, _ = typing_into(world, SHOW_BYTES.format(modes=r"\x1b[?1000;1006h"))
    x, y = room.find("ready")
    room.mouse(0, x + 4, y + 2)
    room.expect(r"\x1b[<0;5;3M")


def select_greeting(room):
    room.expect("and more")
    x, y = room.find("hello")
    room.mouse(0, x, y)
    room.mouse(32, x + 9, y)
    room.mouse(0, x + 9, y, release=True)


def test_a_copy_is_claimed_only_when_a_tool_took_it(world):
    room, _ = typing_into(world, 'say("ready\\r\\nhello 世界 and more"); forever()')
    select_greeting(room)
    room.expect("Asked your terminal", absent=["Copied"])
    assert (world.home.state / "selection.txt").read_text() == "hello 世界"
    assert b"\x1b]52;c;aGVsbG8g5LiW55WM" in room.raw

    (world.bin / "pbcopy").write_text('#!/bin/sh\ncat > "$SCRATCH/clipboard"\n')
    (world.bin / "pbcopy").chmod(0o755)
    select_greeting(room)
    room.expect("Copied.")
    assert (world.root / "clipboard").read_text() == "hello 世界"


def test_a_rebound_leave_key_works_and_is_shown(world):
    world.configure("keys", leave="ctrl+g")
    room, _ = typing_into(world, SHOW_BYTES.format(modes=""))
    room.expect("Ctrl+G Leave")
    room.send(ctrl("q"))
    room.expect(r"'\x11'")
    room.send(ctrl("g"), "a")
    room.expect(r"'\x11'", absent=["Supervisors"])
    room.send(ctrl("]"))
    room.expect(r"'\x1d'")
    room.send("\x1b[103;5u")
    room.expect("Supervisors", "n New")


def test_attach_is_raw_and_leaves_the_terminal_as_it_was(world):
    world.agent(
        'for line in range(100): say(f"old {line}")\n' + SHOW_BYTES.format(modes=r"\x1b[?1003h\x1b[>1u")
    )
    record = world.dispatch()
    world.viewer(record, typing=False).expect("ready")
    console = world.console("attach", record.id, size=(90, 20))
    console.expect("ready", lambda: console.screen.keyboard_flags == 1)
    assert re.findall(r"old (\d+)", console.screen.contents()) == [str(line) for line in range(100)]
    console.send("\x1bb")
    console.expect(r"'\x1bb'")

    world.kill(world.status().pid)
    console.send("\x1b[113;5u")
    assert console.exit_code() == 0
    assert not (console.screen.wants_mouse or console.screen.keyboard_flags or console.screen.mode(2004))
    assert world.show(record).state == "working"


def test_a_closed_full_screen_agent_can_still_be_read_by_a_new_broker(world):
    world.agent(
        r'say("first words"); say("\x1b[?1049h\x1b[32mthe full picture"); write("x"); say("\x1b[?1049l", "")'
    )
    record = world.finish(acceptance=["VERIFY: true"])
    world.run("broker", "stop")
    world.disconnect()

    assert world.run("output", record.id).stdout.split("\n") == ["first words", "", "the full picture", ""]
    world.room().expect("first words", "the full picture")


@pytest.mark.parametrize(("keys", "cover"), [("?", "just to talk to it"), ("rrrr", "nothing to resume")])
def test_output_is_not_painted_over_what_covers_the_pane(world, keys, cover):
    world.chat_agent(r"""
        gate("go")
        for mark in "ab":
            say("\x1b[2J\x1b[H" + "\r\n".join([mark * 90] * 37), "")
            gate(mark)
    """)
    world.dispatch()
    room = world.room()
    room.expect("● working")
    room.send(keys)  # it takes four notices to reach up into the pane
    room.expect(lambda: room.text.count(cover) == len(keys))
    world.release("go")
    room.expect("aaaaa")
    world.release("a")
    room.expect("bbbbb", absent=["aaaaa"])
    assert room.text.count(cover) == len(keys)


def test_agents_that_flood_together_each_get_to_their_last_line(world):
    world.agent('gate("go"); say("filler\\r\\n" * 300_000 + "the last line")')
    records = [world.dispatch() for _ in range(3)]
    world.release("go")
    for record in records:
        world.wait(record, "exited")
        assert world.output(record).rstrip().endswith("the last line")
