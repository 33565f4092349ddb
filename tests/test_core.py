"""The rules, with no process behind them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchboard_tui.core.clock import span, zoned
from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.lifecycle import FINAL, TRANSITIONS, IllegalTransition, State, advance
from switchboard_tui.core.order import parse_order
from switchboard_tui.core.progress import ScreenProgress
from switchboard_tui.room.acting.actions import ACTIONS
from switchboard_tui.room.acting.commands import Commands
from switchboard_tui.room.acting.keymap import Keymap
from switchboard_tui.room.driver import KeyReader, key_name


def test_a_time_beyond_a_daylight_saving_change_has_the_offset_that_holds_then():
    zone, before = ZoneInfo("America/New_York"), datetime(2027, 11, 7, 5, 58, tzinfo=UTC).timestamp()
    assert zoned(before, zone) == "01:58:00 EDT (UTC-04:00)"
    assert zoned(before + 300, zone) == "01:03:00 EST (UTC-05:00)"
    assert (span(252), span(3852), span(-3)) == ("4:12", "1:04:12", "0:00")


def test_every_way_out_leads_through_closing():
    assert {state for state, following in TRANSITIONS.items() if following & FINAL} == {State.CLOSING}
    assert all(State.CLOSING in TRANSITIONS[state] for state in set(State) - FINAL - {State.CLOSING})
    with pytest.raises(IllegalTransition):
        advance(State.WORKING, State.CLOSED)


@pytest.mark.parametrize(
    "line",
    [
        "VERIFY: make test",
        "verify:make test",
        "验收：make test",
        "验收命令： make test",
        "- Verify: `make test`",
        "验收：`make test`。",
        "VERIFY:\xa0make\u3000test",
    ],
)
def test_each_spelling_of_a_check(line):
    assert parse_order({"target": "Go", "acceptance": [line]}, {})[0].checks == ["make test"]


@pytest.mark.parametrize(
    ("typed", "target", "checks"),
    [
        ("Fix it. VERIFY: make test", "Fix it.", ["make test"]),
        ("修复登录验收：make test", "修复登录", ["make test"]),
        ("Fix it\nVERIFY: a\nVERIFY: b\n", "Fix it", ["a", "b"]),
        ("Please verify: the page loads", "Please verify: the page loads", []),
        ("Explain what `VERIFY: x` does", "Explain what `VERIFY: x` does", []),
    ],
)
def test_a_check_at_the_end_of_a_target(typed, target, checks):
    order, problems = parse_order({"target": typed}, {})
    assert (order.target, order.checks, problems) == (target, checks, [])


@given(st.integers(1, 12))
def test_keys_survive_any_cut_of_the_stream(size):
    stream, reader = "a你\x1b[13;2u\x1b[200~x\ry\x1b[201~\x1b[?99z\x1bb\x1b[27;2;13~\x1d?".encode(), KeyReader()
    events = [event for at in range(0, len(stream), size) for event in reader.feed(stream[at : at + size])]
    names = [getattr(event, "text", None) or key_name(event) for event in events]
    assert names == ["a", "你", "shift+enter", "x\ny", "alt+b", "shift+enter", "ctrl+]", "?"]


@pytest.mark.parametrize(
    ("before", "after", "advanced"),
    [
        ("⠋ Thinking (3s)", "⠙ Thinking (1m 4s)", False),
        ("| waiting 12:00:01", "/ waiting 12:00:02", False),
        ("思考中 41", "思考中 42", False),
        ("Working.", "Working...", False),
        ("waiting 1s", "waiting 1s\nwaiting 2s", False),
        ("step 1", "step 1\nstep 2", True),
        ("12/300 tests", "13/300 tests", True),
        ("✻ Musing… (3s · ↓ 10 tokens)", "✶ Pondering… (9s · ↓ 10 tokens)", False),
        ("✻ Musing… (3s · ↓ 10 tokens)", "✶ Musing… (9s · ↓ 1.2k tokens)", True),
        ("读取文件", "读取文件\n修改文件", True),
    ],
)
def test_what_counts_as_progress(before, after, advanced):
    progress = ScreenProgress([r"^\S \S+…"])
    progress.advanced(before)
    assert progress.advanced(after) is advanced


def test_every_action_has_a_command():
    assert [action.name for action in ACTIONS if not hasattr(Commands, action.name)] == []


def test_a_rebound_key_is_taken_from_the_action_that_had_it():
    keymap = Keymap({"stop": "N, Ctrl+K", "new": "c"})
    assert (keymap.find("room", "ctrl+k").name, keymap.find("room", "c").name) == ("stop", "new")
    assert (keymap.find("room", "x"), keymap.shown("close")) == (None, "(no key)")
    with pytest.raises(BadInput, match=r'keys\.stop: "ctrl-k" is not a key'):
        Keymap({"stop": "ctrl-k"})


@pytest.mark.parametrize(
    ("line", "checks"),
    [
        ("验收：页面能正常打开", []),
        ("验收：README里有安装说明。", []),
        ("验收：登录/注册都正常", []),
        ("验收：脚本/检查.sh 全部", ["脚本/检查.sh 全部"]),
        ("验收：./检查", ["./检查"]),
        ("验收：grep '甲\u3000乙'\u3000a.txt", ["grep '甲\u3000乙' a.txt"]),
    ],
)
def test_a_chinese_sentence_is_for_the_person_and_a_command_for_us(line, checks):
    order, problems = parse_order({"target": f"修复登录。{line}"}, {})
    assert (order.checks, order.confirmations, problems) == (checks, [] if checks else [line], [])
