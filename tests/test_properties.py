"""What holds for any input. The queue's own property is in test_queue.py, and the shell reader's in test_guard_table.py."""

import subprocess
from itertools import pairwise
from typing import get_args

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from switchboard_tui.core.lifecycle import FINAL, OPEN, TRANSITIONS, IllegalTransition, State, advance
from switchboard_tui.core.order import Order, as_given, as_typed, parse_order
from switchboard_tui.core.red_lines import read_rule
from switchboard_tui.core.text import plain
from switchboard_tui.guard.paths import PathRules
from switchboard_tui.protocol import messages as m
from switchboard_tui.protocol import wire


@given(st.lists(st.sampled_from(State), max_size=60))
def test_any_life_ends_through_closing_and_starts_only_with_a_workspace(wishes):
    life = [State.QUEUED]
    for wanted in wishes:
        try:
            life.append(advance(life[-1], wanted))
        except IllegalTransition:
            assert wanted not in TRANSITIONS[life[-1]]
    for before, after in pairwise(life):
        if before != after:
            assert (after in FINAL) == (before == State.CLOSING)
            assert after not in OPEN or before in OPEN | {State.PREPARING}
    assert life[-1] in FINAL or advance(life[-1], State.CLOSING)


VALUES = st.recursive(st.text() | st.integers() | st.booleans() | st.floats(), st.lists, max_leaves=4)


@given(st.dictionaries(st.sampled_from(Order.__struct_fields__) | st.text(max_size=5), VALUES, max_size=5))
def test_any_table_gives_an_order_with_a_target_or_a_problem(table):
    order, problems = parse_order(table, {})
    assert problems or (order.target and order.target == plain(order.target).strip())


PHRASES = st.lists(
    st.sampled_from(["Fix", "café", "购物车", "`x`", "[b]", "a,b", "🎉"]), min_size=1, max_size=4
).map(" ".join)
LINES = st.tuples(
    st.sampled_from(["", "protect: ", "only: ", "never: "]), st.sampled_from(["src/**", "résumé.md", "文档/"])
)


@given(
    st.fixed_dictionaries(
        {
            "target": st.lists(PHRASES, min_size=1, max_size=3).map("\n".join),
            "red_lines": st.lists(LINES.map("".join), max_size=3),
            "acceptance": st.lists(PHRASES | st.just("VERIFY: make test"), max_size=3),
            "stall_timeout": st.integers(2, 86400),
            "carry": st.booleans(),
        }
    )
)
def test_an_order_is_the_same_from_a_file_a_form_and_a_form_filled_on_windows(table):
    order, problems = parse_order(table, {})
    typed = {name: as_typed(value) for name, value in as_given(order, ()).items()}
    windows = {name: text.replace("\n", "\r\n") + "\r\n" for name, text in typed.items()}
    windows["target"] = "\ufeff" + windows["target"]
    assert not problems and parse_order(typed, {}) == parse_order(windows, {}) == (order, [])


NAMES = st.sampled_from(["src", "tests", "a.py", "b.txt", "文档", "é"])
PARTS = NAMES | st.sampled_from(["*", "**", "*.py", "t*"])
PATTERNS = st.tuples(
    st.sampled_from(["", "/"]),
    st.lists(PARTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
).map("".join)


@given(
    st.sampled_from(["protect", "only", "never"]),
    st.lists(PATTERNS.filter(str.isascii), min_size=1, max_size=3),
    st.sampled_from([":", "：", " ： ", ":\u3000"]),
    st.sampled_from([",", "，", "、", "； "]),
    st.sampled_from([str, str.upper, "- {}".format]),
)
def test_a_rule_means_the_same_however_it_is_punctuated(kind, items, colon, comma, spelled):
    clean, typed = (
        read_rule(f"{kind}: {', '.join(items)}"),
        read_rule(spelled(kind) + colon + comma.join(items)),
    )
    assert (typed.kind, typed.items) == (clean.kind, clean.items) == (kind, tuple(items))


@pytest.fixture(scope="module")
def ignored_by_git(shared_world):
    def ask(patterns, paths):
        shared_world.write({".gitignore": "\n".join(patterns)})
        command = ["git", "check-ignore", "-z", "--stdin", "--no-index"]
        done = subprocess.run(
            command, cwd=shared_world.project, input="\0".join(paths).encode(), capture_output=True
        )
        return set(done.stdout.decode().split("\0")[:-1])

    return ask


@settings(max_examples=200)
@given(
    st.lists(PATTERNS, min_size=1, max_size=2),
    st.sets(st.lists(NAMES, min_size=1, max_size=4).map("/".join), min_size=5),
)
def test_a_path_is_guarded_just_as_git_would_ignore_it(ignored_by_git, patterns, paths):
    protect, only = (PathRules([read_rule(f"{kind}: {', '.join(patterns)}")]) for kind in ("protect", "only"))
    named = ignored_by_git(patterns, sorted(paths))
    assert {path for path in paths if protect.line_for(path)} == named
    assert {path for path in paths if only.line_for(path)} == paths - named


def values_of(kind):
    """Any value of a type, as msgspec describes it."""
    types = msgspec.inspect
    match kind:
        case types.StructType():
            return st.builds(kind.cls, **{field.name: values_of(field.type) for field in kind.fields})
        case types.UnionType():
            return st.one_of(*map(values_of, kind.types))
        case types.LiteralType():
            return st.sampled_from(kind.values)
        case types.ListType() | types.VarTupleType():
            return st.lists(values_of(kind.item_type), max_size=2).map(
                list if isinstance(kind, types.ListType) else tuple
            )
        case types.TupleType():
            return st.tuples(*map(values_of, kind.item_types))
        case types.DictType():
            return st.dictionaries(values_of(kind.key_type), values_of(kind.value_type), max_size=2)
    simple = {
        types.IntType: st.integers(0, 2**63),
        types.FloatType: st.floats(allow_nan=False),
        types.BoolType: st.booleans(),
        types.BytesType: st.binary(max_size=8),
        types.NoneType: st.none(),
    }
    return simple.get(type(kind), st.text(max_size=8))


REQUESTS = st.one_of(*(values_of(msgspec.inspect.type_info(kind)) for kind in get_args(m.Request)))


@given(st.lists(st.tuples(st.integers(0, 2**32), REQUESTS), max_size=5), st.integers(1, 40))
def test_any_requests_arrive_as_they_were_sent_however_the_stream_is_cut(sent, size):
    stream, splitter = b"".join(wire.encode_request(*call) for call in sent), wire.Splitter()
    frames = [frame for at in range(0, len(stream), size) for frame in splitter.feed(stream[at : at + size])]
    assert [msgspec.msgpack.decode(frame, type=tuple[int, m.Request]) for frame in frames] == sent
    assert not any(frame.startswith(wire.HOOK_MARK) for frame in frames)
