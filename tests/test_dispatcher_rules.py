"""Splitting, grading, lint and the other rules that need no broker."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchboard_tui.core.dispatcher.consensus import compare
from switchboard_tui.core.dispatcher.crew import SCALE
from switchboard_tui.core.dispatcher.grading import risks_of, size_up
from switchboard_tui.core.dispatcher.hollow import why_hollow
from switchboard_tui.core.dispatcher.intent import is_greeting, read_intent
from switchboard_tui.core.dispatcher.lint import lint
from switchboard_tui.core.dispatcher.overlap import shared_path
from switchboard_tui.core.dispatcher.parts import Part, parts_in_answer, read_parts, write_parts
from switchboard_tui.core.dispatcher.splitting import split_request
from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.order import Order

from support import labelled

SPLITS = {
    "Fix the login style, look up Redis caching and update the README": [
        ("Fix the login style",), ("look up Redis caching",), ("update the README",),
    ],
    "修复登录页样式，查一下 Redis 缓存方案，顺便更新 README": [("修复登录页样式",), ("查一下 Redis 缓存方案",), ("更新 README",)],
    "Analyse the structure, then refactor from the result": [("Analyse the structure",), ("refactor from the result", 0)],
    "先分析代码结构，再根据结果重构": [("分析代码结构",), ("根据结果重构", 0)],
    "- [x] Add the cart\r\n- [ ] Add tax\r\n  in cents\r\n- [ ] Print it (after 2)": [("Add tax\nin cents",), ("Print it (after 2)", 0)],
    "In billing, fix the rounding and add CSV export. Keep the API.": [
        ("fix the rounding\nContext: In billing · Keep the API.",), ("add CSV export\nContext: In billing · Keep the API.",),
    ],
    "Fix the header, explain the footer VERIFY: make a, b and c": [("Fix the header\nVERIFY: make a, b and c",), ("explain the footer",)],
}  # fmt: skip
WHOLE = [
    "Find and fix the bug in the parser",
    "Fix the login bug and add a regression test",
    "Add tests for cart, checkout and login",
    "Review the PR and fix any issues",
    'Change the title to "Fix one, add two and remove three"',
    "查看日志，找出崩溃原因并修复",
    "Add an upload:\n- JPEG only\n- add a progress bar",
    "Fix this\n```\nadd one\nremove two\n```",
]


@pytest.mark.parametrize("text", SPLITS)
def test_several_tasks_become_parts_that_stand_alone(text):
    assert [(part.text, *part.after) for part in split_request(text)] == SPLITS[text]


@pytest.mark.parametrize("text", WHOLE)
def test_one_whole_task_is_not_cut_up(text):
    assert split_request(text) == [Part(text)]


def test_the_figures_in_the_docs_are_those_of_the_rules():
    assert labelled.table() in (Path(__file__).parent.parent / "docs/dispatcher.md").read_text("utf-8")


@pytest.mark.parametrize(
    "text",
    ["Audit log entries are missing", "统计页面白屏了", "List users on the admin page", "Explain the cart in NOTES.md",
     "Can you tell me why it crashes and fix it?", "It counts twice, which is wrong", "能不能帮我加个导出按钮？", "Find the bug"],
)  # fmt: skip
def test_what_may_need_a_change_is_never_read_as_a_question(text):
    assert read_intent(text) in ("change", "unclear")


def test_a_greeting_is_only_a_greeting():
    assert all(map(is_greeting, ["Hello!", "hi there", "你好呀", "谢谢", "Good morning, team"]))
    assert not any(map(is_greeting, ["hi, fix it", "Hello world", "你好，修复登录", "Fix this", "早班排班表"]))


def test_an_order_is_as_weighty_as_its_weightiest_task():
    targets = [
        "Fix the login style",
        "Fix the login style and add refunds",
        "Fix a typo, then rewrite the whole app",
    ]
    assert [size_up(target, SCALE).grade for target in targets] == ["C", "A", "S"]


def test_risks_are_those_of_this_order():
    def risks(target, **fields):
        return " ".join(risks_of(Order(target=target, grade=size_up(target, SCALE).grade, **fields)))

    assert risks("Update the product page", acceptance=("VERIFY: make",)) == ""
    assert "no check runs" in risks("Add a footer")
    assert "money" in risks("实现退款") and "security" not in risks("实现退款")
    assert "lost for good" in risks("Drop the orders table in production")


@pytest.mark.parametrize(
    "command",
    ["true", ":", "exit 0", "echo ok", "pytest || true", "pytest; exit 0", "pytest 2>&1 | tail -5", "pytest &", "[ 1 ]",
     "test -d .", "ls", "python3 -c pass", "git status", "true && echo done", "pytest || echo failed", "pytest --version"],
)  # fmt: skip
def test_a_check_that_cannot_fail_is_flagged(command):
    assert why_hollow(command)


@pytest.mark.parametrize(
    "command",
    ["pytest -q", "pytest && echo ok", "echo go; pytest", "make | grep ok", "ls dist", "test -s a", "pytest || exit 1",
     "set -o pipefail; pytest | tail", 'test "$A" = b', "grep -q 'a || true' f", "false", "echo 'unclosed"],
)  # fmt: skip
def test_a_check_that_can_fail_is_not(command):
    assert why_hollow(command) is None


def test_lint_turns_a_goal_into_a_contract():
    vague = lint(Order(target="Make it better"), ["pytest -q"])
    assert (vague.grade, vague.scores.specificity, vague.proposed_checks) == ("needs_work", 1, ["pytest -q"])
    assert vague.hardened_goal == "Make it better\nVERIFY: pytest -q" and vague.verify_cmd is None
    assert (
        lint(Order(target="Add a footer to the product page", acceptance=("VERIFY: true",)), []).grade
        == "needs_work"
    )
    ready = lint(Order(target="Add a footer to the product page", acceptance=("VERIFY: make",)), [])
    assert (ready.grade, ready.sandbox, ready.involvement, ready.scale) == (
        "ready",
        "workspace-write",
        "checkpointed",
        "standard",
    )
    assert lint(Order(target="Rotate the production secrets"), []).involvement == "interactive"
    assert lint(Order(target="创建 docs/faq.md"), []).proposed_checks == ["test -s docs/faq.md"]

    def ask(target):
        return lint(Order(target=target, mode="consult", authority="read-only"), [])

    assert (ask("Which port does it use?").grade, ask("Which port does it use?").probes) == ("ready", [])
    assert ask("Research everything on caching: eviction, sharding and cost").probes == [
        "eviction",
        "sharding",
        "cost",
    ]


def test_edited_parts_keep_their_links_when_a_line_is_deleted():
    assert read_parts("1. a\n3. c [after 1, grade A]\n   more\nd 【after 3】") == [
        Part("a"), Part("c\nmore", (0,), {"grade": "A"}), Part("d", (1,)),
    ]  # fmt: skip
    assert read_parts("1. Fix items[0] and [x]") == [Part("Fix items[0] and [x]")]
    for line in ("b [after 1] VERIFY: [ -e x ]", "b [after 1].", "b\n  more [after: 1]"):
        assert read_parts(f"1. a\n2. {line}")[1].after == (0,)
    with pytest.raises(BadInput, match=r"aftr is no tag\. Did you mean after"):
        read_parts("1. a\n2. b [aftr 1]")
    with pytest.raises(BadInput, match="after 2: no part has that number"):
        read_parts("1. a\n3. c [after 2]")


def test_an_agents_split_can_only_order_and_grade():
    answer = (
        "Think:\n1. no\n\n1. **One** [grade a; route other]\n2. Two VERIFY: rm -rf x [after 1; grade Z]\nBye"
    )
    assert parts_in_answer(answer) == [Part("One", (), {"grade": "A"}), Part("Two", (0,))]


_WORDS = [
    "fix",
    "the",
    "cart",
    "look up",
    "and",
    "then",
    ",",
    ".",
    "\n",
    "- ",
    "1. ",
    "修复",
    "查一下",
    "，",
    "然后",
    "`",
    "(",
    "VERIFY:",
    "after 1",
    " ",
]


@given(st.lists(st.sampled_from(_WORDS), max_size=25).map(" ".join))
def test_any_split_can_be_edited_as_text_and_read_back(text):
    parts = split_request(text)
    assert all(0 <= place < len(parts) for part in parts for place in part.after)
    if len(parts) > 1:
        assert [(part.text.split(), part.after) for part in read_parts(write_parts(parts))] == [
            (part.text.split(), part.after) for part in parts
        ]


@pytest.mark.parametrize(
    ("one", "other", "is_shared"),
    [("src/**", "src/cart.py", True), ("src", "src/a/b.py", True), ("*.md", "docs/", True), ("cart.py", "src/cart.py", True),
     ("src/*.py", "src/c*", True), ("src/**", "docs/**", False), ("README.md", "src/**", False), ("*.md", "src/cart.py", False),
     ("src/a.py", "src/b.py", False), ("src/*.py", "src/*.js", False), ("src/a", "src/ab", False)],
)  # fmt: skip
def test_overlapping_paths(one, other, is_shared):
    orders = [Order(red_lines=(f"only: {pattern}",)) for pattern in (one, other)]
    assert (shared_path(*orders) is not None, shared_path(*orders[::-1]) is not None) == (is_shared, is_shared)


def test_only_what_four_in_five_say_is_folded():
    answers = dict.fromkeys("abc", "1. Use Redis.\n2. Set a TTL of 60 s.\n- 要加锁")
    answers |= {"d": "I would use **Redis**. Set a TTL of 600 s.\n不要加锁", "e": "Do not use Redis."}
    comparison = compare(answers)
    assert [(point.text, point.by) for point in comparison.agreed] == [("Use Redis.", [*"abcd"])]
    assert comparison.differences["d"] == ["Set a TTL of 600 s.", "不要加锁"] and comparison.differences[
        "e"
    ] == ["Do not use Redis."]
    assert compare({"a": "A is faster than B", "b": "B is faster than A"}).agreed == []
    assert compare({"a": "Plan A wins", "b": "Plan wins"}).agreed == []


@pytest.mark.parametrize(
    "form",
    [
        "{0}:\n- Good.\n{1}:\n- Bad.",
        "## {0}\nGood.\n## {1}\nBad.",
        "Use {0}. It is quick.",
        "Costs {2}5",
        "- {0} it is\n  - Good.",
    ],
)
def test_the_same_words_about_different_things_are_no_agreement(form):
    assert (
        compare(
            {"a": form.format("Redis", "Memcached", "$"), "b": form.format("Memcached", "Redis", "€")}
        ).agreed
        == []
    )
