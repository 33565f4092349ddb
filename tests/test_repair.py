"""Failed checks go back to the agent, twice at most, and only when it claims to be finished."""

import pytest

from switchboard_tui.core import claim
from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m

CHECK = ["VERIFY: test -f fixed || { echo no such fix; exit 3; }"]


def kinds(world, record, *wanted):
    return [event.kind for event in world.events(record, *wanted)]


def test_a_false_claim_goes_back_into_the_same_conversation_with_the_output(world):
    world.chat_agent('write("fixed" if "repair 1" in text else "wrong"); say(""); say("All tests pass.")')
    done = world.run("dispatch", "Mend it", "--accept", CHECK[0], "--wait")
    assert done.returncode == 0 and "it said “All tests pass.”" in done.stderr and "PASS" in done.stderr

    record = world.call(m.Show("s1"))
    assert (record.verdict, record.repair_rounds) == ("PASS", 1)
    assert "exit 3" in world.heard()[1] and "no such fix" in world.heard()[1]
    assert kinds(world, record, "started", "verdict", "repair") == ["started", "verdict", "repair", "verdict"]


def test_the_third_repair_is_refused_across_a_restart_but_the_persons_words_are_not(world):
    world.chat_agent('"repair 2" in text and gate("go"); write("fixed" if "please" in text else "wrong")')
    record = world.dispatch(acceptance=CHECK)
    world.until(record, lambda now: now.repair_rounds == 2 and now.state == "working")
    assert "● repair 2" in world.run("list").stdout
    world.kill(world.status().pid)
    world.release("go")

    blocked = world.call(m.AwaitOutcome(record.id))
    assert (blocked.verdict, blocked.repair_rounds, len(world.heard())) == ("BLOCKED", 2, 3)
    assert kinds(world, record, "repair", "chain_budget_exceeded") == [
        "repair",
        "repair",
        "chain_budget_exceeded",
    ]
    refused = world.run("repair", record.id)
    assert refused.returncode == 1 and "chain_budget_exceeded" in refused.stderr
    world.room().expect("⊘ BLOCKED", "e rewrite the order")

    world.call(m.Send(record.id, "Try again, please"))
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"


def test_a_chain_is_counted_across_orders_and_agents_and_outlives_its_rows(world):
    world.configure(auto_repair=False)
    world.agent('hear("one"); write("wrong")', name="one")
    world.agent('hear("two"); write("wrong")', name="two")
    first = world.finish(acceptance=CHECK, chain="Cart", route="one")
    assert world.json("repair", first.id)["repair_rounds"] == 1
    world.call(m.AwaitOutcome(first.id))
    world.call(m.Close(first.id))
    world.call(m.Dismiss(first.id))
    world.run("broker", "stop")

    world.configure(auto_repair=True)
    second = world.finish(acceptance=CHECK, chain="cart", route="two")
    assert (second.repair_rounds, second.verdict) == (2, "BLOCKED")
    third = world.finish(acceptance=CHECK, chain="cart")
    assert (third.verdict, third.started_at, world.heard()) == ("BLOCKED", None, ["one", "one", "two"])
    assert kinds(world, third, "chain_budget_exceeded")
    with pytest.raises(Refused, match="no repair round left"):
        world.call(m.Resume(third.id))
    assert world.finish(acceptance=CHECK).started_at  # with no chain named, it is another artifact


def test_a_closing_question_goes_to_the_inbox_and_its_answer_goes_on_with_the_order(world):
    world.chat_agent(
        'write("fixed" if "repair 1" in text else "wrong"); say("")\n'
        'say("Done." if "SQLite" in text else "Which database should I use?")'
    )
    record = world.finish(acceptance=CHECK)
    assert (record.attention.kind, record.attention.summary) == ("question", "Which database should I use?")
    assert record.repair_rounds == 0 and "answer s1 TEXT" in world.run("inbox").stdout
    assert world.json("answer", record.id, "SQLite")["attention"] is None
    record = world.call(m.AwaitOutcome(record.id))
    assert (record.verdict, record.repair_rounds) == ("PASS", 1)


def test_an_agent_that_says_it_is_blocked_is_believed_and_not_sent_back(world):
    world.agent('hear(sys.argv[1]); write("wrong"); say("BLOCKED: I need the API key")')
    record = world.finish(acceptance=CHECK)
    assert (record.verdict, record.repair_rounds) == ("BLOCKED", 0)
    assert "I need the API key" in record.attention.summary and "`BLOCKED:`" in world.heard()[0]


@pytest.mark.parametrize("how", ["message", "typing"])
def test_a_turn_that_the_person_led_is_checked_but_not_sent_back(world, how):
    world.chat_agent('write("wrong" if "mine" in text else "fixed"); "mine" in text and os.remove("fixed")')
    record = world.finish(acceptance=[*CHECK, "It looks right"])
    first = world.wait(record, "verdict")
    if how == "message":
        world.call(m.Send(record.id, "mine"))
    else:
        world.viewer(record).send(m.RawInput(b"mine\r"))
    assert "no such fix" in world.wait(record, "verdict", after=first).summary
    record = world.call(m.Verify(record.id))
    assert (record.verdict, record.repair_rounds, len(world.heard())) == ("PARTIAL", 0, 2)


def test_a_background_task_is_waited_for_before_a_repair_is_spent(world):
    task = 'until test -e "$SCRATCH/gate-go"; do sleep 0.02; done; touch fixed'
    world.chat_agent(f"subprocess.Popen({task!r}, shell=True)")
    record = world.dispatch(acceptance=CHECK)
    assert world.until(record, lambda now: "background task" in now.activity).next_check_at
    world.release("go")
    record = world.call(m.AwaitOutcome(record.id))
    assert (record.verdict, record.repair_rounds) == ("PASS", 0)


def test_a_server_that_never_ends_delays_a_repair_only_until_the_deadline(world):
    world.commit({".switchboard.toml": 'setup = "sleep 600 &"'})
    world.chat_agent('write("fixed") if "repair" in text else subprocess.Popen(["sleep", "600"])')
    record = world.finish(acceptance=CHECK, stall_timeout=2)
    assert (record.verdict, record.repair_rounds) == ("PASS", 1)


@pytest.mark.parametrize(
    ("words", "question", "obstacle"),
    [
        ("Shall I use tabs or spaces?\n1. Tabs\n2. Spaces", "Shall I use tabs or spaces?", ""),
        ("用哪个数据库？", "用哪个数据库？", ""),
        ("Fixed, and all tests pass. Would you like me to add more?", "", ""),
        (
            "It is not fixed yet. Would you like me to drop the table?",
            "It is not fixed yet. Would you like me to drop the table?",
            "",
        ),
        ("Why did it fail? A typo.\nIt works now.", "", ""),
        ("I tried.\n\n**BLOCKED:** no network", "", "no network"),
        ("受阻：缺少密钥", "", "缺少密钥"),
        ("Done.\nBLOCKED: None. All good.", "", ""),
        ("BLOCKED: no access to the database", "", "no access to the database"),
    ],
)
def test_an_agents_last_words_are_read_for_what_they_ask(words, question, obstacle):
    assert (claim.closing_question(words), claim.obstacle(words)) == (question, obstacle)
