"""A failed login and a spent quota."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from switchboard_tui.core.outage import classify, reset_time

NOW = datetime(2027, 3, 13, 22, 0, tzinfo=UTC).timestamp()  # the evening before New York's clocks change


@pytest.mark.parametrize(
    ("notice", "expected"),
    [
        ("You've hit your limit · resets 3pm (America/New_York)", "2027-03-14T19:00:00"),
        ("Usage limit reached, resets 7:30am (Asia/Shanghai)", "2027-03-13T23:30:59"),
        ("Try again in 2 hours 5 minutes.", "2027-03-14T00:05:00"),
        ("try again at Mar 20th, 2027 9:14 AM.", "2027-03-20T00:14:59"),
        ("Quota resets at 2027-03-14T08:00:00+08:00", "2027-03-14T00:00:00"),
        ("resets at 23:00 UTC-5", "2027-03-14T04:00:59"),
        ("resets 3pm (Nowhere/Land)", None),
        ("Quota exceeded", None),
    ],
)
def test_a_reset_time_is_read_in_its_own_zone(notice, expected):
    found = reset_time(notice, NOW, ZoneInfo("Asia/Tokyo"))
    assert found == (expected and datetime.fromisoformat(expected + "Z").timestamp())


def test_errors_are_told_apart():
    errors = ["401 Unauthorized", "API key not valid", "Credit balance is too low", "status 429", "500 oops"]
    assert [*map(classify, errors)] == ["login", "login", "quota", "quota", None]


def test_it_goes_on_once_after_the_reset_and_never_presses_a_key_in_the_menu(world):
    world.configure(timezone="Asia/Shanghai")
    reset = datetime.now(ZoneInfo("America/New_York")).replace(microsecond=0) + timedelta(seconds=2)
    turn = f"""
        if "--resume" not in sys.argv:
            say("You've hit your usage limit, resets {reset:%H:%M:%S} (America/New_York)")
            say("❯ 1. Upgrade your plan"); say("  2. Wait"); report("blocked", "question", "Upgrade?")
            hear(os.read(0, 99).decode())
        write("work.txt", str(time.time()))
    """
    world.chat_agent(turn, resumable=True)
    record = world.dispatch(acceptance=["VERIFY: test -s work.txt"])
    spent = world.wait(record, "quota_spent")
    assert f"until {reset.astimezone(ZoneInfo('Asia/Shanghai')):%H:%M:%S} CST (UTC+08:00)" in spent.summary

    world.wait(record, "closed")
    assert world.show(record).verdict == "PASS"
    assert world.heard()[1:] == ["Go on with the order from where you stopped."]
    assert float(world.git("show", f"{record.workspace.branch}:work.txt")) > reset.timestamp()


def test_tries_back_off_to_a_cap_that_survives_a_restart(world):
    world.configure(quota_backoff=1, quota_retries=2)
    world.agent('hear(time.time()); say("Error: Quota exceeded"); sys.exit(1)')
    record = world.dispatch()
    second = world.wait(record, "quota_spent", after=world.wait(record, "quota_spent"))
    world.kill(world.status().pid)

    last = world.wait(record, "quota_spent", after=second)
    assert last.data["retry_at"] is None and "give the order to another agent" in last.summary
    runs = world.heard()
    assert len(runs) == 3 and runs[1] - runs[0] >= 1 and runs[2] - runs[1] >= 2
    shown = world.json("show", record.id)
    assert (shown["verdict"], shown["continues_at"], shown["attention"]["kind"]) == ("BLOCKED", None, "quota")


def test_a_failed_login_is_never_retried(world):
    world.agent('hear(1); say("Error: Invalid API key"); sys.exit(1)')
    record = world.dispatch()
    world.wait(record, "failed")
    assert (world.show(record).attention.kind, world.heard()) == ("login", [1])


def test_work_that_only_speaks_of_limits_is_no_outage(world):
    world.agent('write("a"); say("I handled the 401 and the case where the usage limit is reached.")')
    assert world.finish(acceptance=["VERIFY: true"]).verdict == "PASS"
