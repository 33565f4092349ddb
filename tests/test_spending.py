"""The sums. tests/agents/test_budgets.py has the real agents' figures, and the budget."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from switchboard_tui.core.conversation import Usage
from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.spending import Spent, book, total_of


def test_each_day_and_conversation_gets_only_what_was_added():
    spent = []
    for day, conversation, usage in (
        ("2027-01-01", "a", Usage(100, 10)),
        ("2027-01-01", "a", Usage(150, 15)),
        ("2027-01-02", "a", Usage(400, 40, cost=0.5)),
        ("2027-01-02", "b", Usage(7, 1)),
        ("2027-01-03", "b", Usage(7, 1)),
    ):
        book(spent, usage, Spent(day, "alpha", conversation))
    assert [(one.day[-1], one.input_tokens, one.output_tokens, one.cost) for one in spent] == [
        ("1", 150, 15, None),
        ("2", 250, 25, 0.5),
        ("2", 7, 1, None),
    ]
    assert [total_of(some).cost_words for some in (spent, spent[1:2], spent[2:])] == [
        "≥ $0.50",
        "$0.50",
        "not reported",
    ]


def test_tokens_that_an_earlier_version_stored_are_counted(world):
    with closing(sqlite3.connect(world.home.database)) as database, database:
        database.executescript(Path(__file__).with_name("stores").joinpath("0.3.0.sql").read_text("utf-8"))
        usage = """json('{"input_tokens": 1200, "output_tokens": 34}')"""
        database.execute(
            f"UPDATE supervisors SET record = json_set(record, '$.usage', {usage}) WHERE id < 's3'"
        )
    totals = world.json("spending", "--all", "--days", "36500")["totals"]
    assert [(one["input_tokens"], one["output_tokens"], one["cost"]) for one in totals["day"]] == [
        (2400, 68, None)
    ]
    assert [len(totals[name]) for name in ("supervisor", "member")] == [2, 2]
    assert "1,200 in, 34 out" in world.run("show", "s1").stdout
    assert "No agent has reported" in world.run("spending").stdout  # in this project


def test_a_budget_is_refused_where_it_cannot_be_held(world):
    world.agent("pass")
    with pytest.raises(BadInput, match="token_budget: fake reports no tokens"):
        world.dispatch(token_budget=1000)
