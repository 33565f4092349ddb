"""What a released version stored opens whole, and a store in trouble loses nothing."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import psutil
import pytest

from switchboard_tui import __version__
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m

STORES = Path(__file__).with_name("stores")


def is_within(old, new):
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("version", sorted({__version__, *(path.stem for path in STORES.iterdir())}))
def test_the_store_of_each_version_opens_whole(world, version):
    with closing(sqlite3.connect(world.home.database)) as database:
        database.executescript((STORES / f"{version}.sql").read_text("utf-8"))  # `make store` writes a new one
        records = [json.loads(row[0]) for row in database.execute("SELECT record FROM supervisors")]
        events = database.execute("SELECT seq, at, supervisor, kind, summary FROM events").fetchall()
    for old in records:
        assert is_within(old, json.loads(msgspec.json.encode(msgspec.convert(old, Supervisor))))
        assert old["order"]["target"] in world.run("report", old["id"]).stdout
    now = world.call(m.ReadEvents([], limit=len(events)), list[Event])
    assert [(one.seq, one.at, one.supervisor, one.kind, one.summary) for one in now] == events
    assert [one["id"] for one in world.json("list", "--all")] == [old["id"] for old in records]
    found = world.json("list", "--all", "购物", "s1")
    assert (found[0]["id"], found[0]["verdict"]) == ("s1", "PASS") and len(found) < len(records)


def test_a_newer_store_or_no_store_at_all_is_reported_and_left_as_it_is(cold_world):
    world = cold_world
    with closing(sqlite3.connect(world.home.database)) as database:
        database.execute("PRAGMA user_version = 999")
    assert "written by a newer Switchboard" in world.run("list").stderr
    world.await_no_broker()
    world.home.database.write_bytes(b"not a database" * 100)
    done = world.run("list")
    assert done.returncode == 1 and f"{world.home.database} cannot be read" in done.stderr
    assert world.home.database.read_bytes() == b"not a database" * 100
    world.await_no_broker()


@pytest.mark.parametrize("damage", ["pages", "record"])
def test_a_damaged_store_is_named_and_a_new_one_overwrites_nothing(world, damage):
    world.agent('write("x")')
    first = world.finish("The first order", acceptance=["VERIFY: true"])
    world.tear_down()
    if damage == "pages":
        whole = world.home.database.read_bytes()
        world.home.database.write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096))
    else:
        with closing(sqlite3.connect(world.home.database)) as database, database:
            database.execute("""UPDATE supervisors SET record = '{"id": 1}'""")
    damaged = world.home.database.read_bytes()
    assert "It is damaged, and is left as it is" in world.run("list").stderr
    world.await_no_broker()
    assert world.home.database.read_bytes() == damaged

    world.home.database.rename(world.root / "aside.db")
    assert world.finish("The second order", acceptance=["VERIFY: true"]).id == "s2"
    assert "The first order" in (world.home.supervisor_folder("s1") / "report.md").read_text()
    assert Path(first.workspace.path, "x").exists()


def locked(world):
    database = sqlite3.connect(world.home.database)
    database.execute("BEGIN EXCLUSIVE")
    return "Another program holds it", database.close


def full(world):
    if sys.platform != "linux":
        pytest.skip("only Linux can limit the files of a running process")
    broker = psutil.Process(world.status().pid)
    limits = broker.rlimit(psutil.RLIMIT_FSIZE)
    broker.rlimit(psutil.RLIMIT_FSIZE, (4096, limits[1]))
    return "Free some disk space", lambda: broker.rlimit(psutil.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("trouble", [locked, full])
def test_while_nothing_can_be_stored_the_person_is_told_and_nothing_is_lost(world, trouble):
    world.chat_agent('gate("ask"); report("blocked", "question", "Which?"); gate("go"); write("x")')
    asker, other = (world.dispatch(acceptance=["VERIFY: test -f x"]) for _ in range(2))
    for record in (asker, other):
        world.wait(record, "turn_started")
    room = world.room(size=(200, 50))
    fix, mend = trouble(world)
    world.release("ask")
    room.expect("The agents go on, and this list waits")
    with pytest.raises(Refused, match=fix):
        world.dispatch()
    assert world.show(asker).attention.summary == "Which?"
    with pytest.raises(Refused, match="is stored as soon as it can be"):
        world.call(m.Stop(other.id))

    mend()
    room.expect("1 needs you", absent=["this list waits"])
    world.release("go")
    assert world.call(m.AwaitOutcome(asker.id)).verdict == "PASS"
    assert world.show(other).is_final and len(world.heard()) == 2
    numbers = [event.seq for event in world.call(m.ReadEvents([]), list[Event])]
    assert numbers == [*range(1, len(numbers) + 1)] and len(world.events(asker, "question")) == 1
