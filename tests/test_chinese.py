"""Simplified Chinese, by the locale or by the setting."""

import re
from string import Formatter

import pytest

from switchboard_tui.config import language_of, use_language
from switchboard_tui.core.claim import obstacle
from switchboard_tui.core.events import Event, Kind, event_filter
from switchboard_tui.core.language import tr
from switchboard_tui.core.prompt import ORDER_OPENING, is_order_prompt
from switchboard_tui.core.red_lines import worded
from switchboard_tui.core.settings import Settings
from switchboard_tui.protocol import messages as m

from support import catalogue
from support.console import TAB, ctrl

# Names that a person types or a program reads, which are the same in every language.
_KEPT = r"""\S*[…/]\S*|Switchboard|switchboard\S*(\ [a-z]+)?|TEXT|PASS|PARTIAL|BLOCKED|UTC|Ctrl|Enter|Esc|Tab|Pg..|Shift|Alt|Home|End|Space|[Ss]hell
    |alpha|bravo|charlie|delta|echo|main|shop|fake|git|stash|[Tt]oken|protect|tests|pytest|VERIFY|test|PORT|EDITOR|diff|land
    |push|branch|shared|destructive|outside|trust_loop|anti_overbuild|[0-9a-f]{10,}"""


def english_in(text):
    return set(re.findall("[A-Za-z]{3,}", re.sub(_KEPT, "", text, flags=re.VERBOSE)))


def test_every_phrase_is_translated_and_compiled():
    known = catalogue.read()
    translated = {message.id for message in known if message.id and message.string}
    assert sorted(translated ^ catalogue.phrases().keys()) == [], "run `make translations`, and translate them"
    assert catalogue.SOURCE.with_suffix(".mo").read_bytes() == catalogue.compiled(known), (
        "run `make translations`"
    )


def test_a_translation_keeps_every_value_command_and_setting():
    def parts(text):
        values = {name for _, name, _, _ in Formatter().parse(text) if name and name != "verb"}
        return values, {
            *re.findall(
                r"(?<!`)`[^`]+`(?!`)|\b[a-z]+_[a-z_]+\b", text.replace(": 命令`", ": command`"), re.ASCII
            )
        }

    assert [one.id for one in catalogue.read() if one.id and parts(one.id) != parts(one.string)] == []


@pytest.mark.parametrize(
    ("environment", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh-CN"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "en_US.UTF-8"}, "en"),
        ({"LANG": "en_GB.UTF-8", "LANGUAGE": "zh_CN:en"}, "zh-CN"),
        ({"LANG": "zh-Hans_CN.UTF-8"}, "zh-CN"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
        ({"LANG": "C.UTF-8"}, ""),
    ],
)
def test_the_locale_chooses(environment, language):
    assert language_of(environment) == language


@pytest.mark.parametrize("chosen_by", ["locale", "setting"])
def test_the_room_the_prompts_and_the_report_are_in_chinese(world, chosen_by):
    environment = {"LANGUAGE": "zh_CN"} if chosen_by == "locale" else {"LANGUAGE": "en_US"}
    world.configure(language="auto" if chosen_by == "locale" else "zh_CN")
    world.chat_agent('write("乙" if "返修" in text else "甲"); say("完成了")')
    room = world.console(size=(200, 55), env=environment)
    room.expect("没有任务在运行", "300 秒算停滞")
    room.send("n", "修复购物车的折扣", TAB * 3, "验收：test -f 乙")
    room.expect("我们运行 1 条")
    screens = [room.text]
    room.send(ctrl("s"))
    room.expect("✓ PASS", "待合入")
    for keys, words in ((TAB * 2, "独立证据"), ("t", "时间线"), ("E", "工作区就绪")):
        room.send(keys)
        room.expect(words)
        screens.append(room.text)
    room.send("?")
    room.expect("在控制室里", "写一张派工单")

    first, repair = world.heard()
    assert "## 红线" in first and "第 1 次返修" in repair
    report = world.run("report", "s1", env=environment).stdout
    assert english_in("\n".join([first, repair, report, *screens])) == set()
    assert world.json("show", "s1", env=environment)["state"] == world.call(m.Show("s1")).state == "closed"


def test_our_own_words_are_known_in_either_language_and_the_persons_are_kept():
    try:
        use_language(Settings(language="zh-CN"), "")
        opening = tr(ORDER_OPENING)
        events = [Event(1, 0, "s1", "window", kind, "", {}) for kind in (Kind.HELD, Kind.LANDING_HELD)]
        for text in (f"s1 {tr('landing held')}", "Landing held", "landing_held s1"):
            assert [*filter(event_filter(text), events)] == events[1:]
        assert (worded("Do not push") != "Do not push", worded("Stop")) == (True, "Stop")
    finally:
        use_language(Settings(language="en"), "")
    assert opening != ORDER_OPENING and is_order_prompt(opening)
    assert obstacle("最后一行以 `\nBLOCKED:` 开头，写明你需要什么。") == ""


def test_no_sentence_goes_round_the_catalogue():
    english = (
        "cli/", "mcp/", "broker/relay/managed.py", "broker/relay/managing.py", "broker/serving/doctor.py",  # for those
        "keeper/", "store/", "protocol/", "home.py", "guard/shim.py",  # for the log, or below the catalogue
        "demo/", "guard/policy.py", "core/dispatcher/intent.py", "core/order.py",  # code, words to match, and flags
    )  # fmt: skip
    commits = r"\s*(The (work|files)|Merge the work|Uncommitted changes|Work from|(Landed|Saved) by)"
    theirs = r"Type your message|not a git repo|.*(in a work tree|commit checked out)"
    for_programs = rf"{commits}|{theirs}|SELECT|{{ echo|# \.relay|import os"
    loose = [
        (name, text)
        for name, text in catalogue.unmarked_sentences()
        if not (name.startswith(english) or re.match(for_programs, text))
    ]
    assert loose == []


def test_the_guard_refuses_in_chinese(world):
    world.configure(language="zh-CN")
    world.agent('hear(subprocess.run(["git", "push"], capture_output=True, text=True).stderr); write("a")')
    world.finish()
    assert "拒绝了 `git push`：它触及红线“不要推送”" in world.heard()[0]
