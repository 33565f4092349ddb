"""No work is lost, and nothing is ended but what we started."""

import subprocess
from pathlib import Path

import psutil
import pytest

from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m

from support.world import is_alive

BROOD = """
stubborn = "import os, signal, sys, time; signal.signal(15, signal.SIG_IGN); signal.signal(1, signal.SIG_IGN); print(os.getpid(), flush=True); time.sleep(600)"
launcher = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', sys.argv[1]], start_new_session=True, env={} if sys.argv[2:] else None)"
commands = [[stubborn], [launcher, stubborn]] + [[launcher, stubborn, "bare"]] * (sys.platform == "linux")
hear([int(subprocess.Popen([sys.executable, "-c", *command], stdout=-1).stdout.readline()) for command in commands])
say("spawned")
"""


def running(world, script, **fields):
    world.agent(f'{script}\nsay("ready"); forever()')
    record = world.dispatch(**fields)
    world.viewer(record, typing=False).expect("ready")
    return world.show(record)


@pytest.mark.parametrize("request_type", [m.Stop, m.Close])
def test_the_whole_tree_ends_and_nothing_else(world, request_type):
    other = running(world, "pass")
    record = running(world, BROOD)
    with subprocess.Popen(["sleep", "600"], cwd=record.workspace.path) as bystander:
        world.call(request_type(record.id))
        survivors = [pid for pid in (*world.heard()[0], record.pid, other.pid, bystander.pid) if is_alive(pid)]
        bystander.kill()
    assert survivors == [other.pid, bystander.pid]


def test_what_an_agent_leaves_behind_when_it_exits_ends_too(world):
    world.agent(BROOD + 'write("x")')
    assert world.finish(acceptance=["VERIFY: true"]).state == "closed"
    assert not any(map(is_alive, world.heard()[0]))


def test_stopping_saves_every_change_despite_hooks_signing_and_a_stale_lock(world):
    world.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (world.project / ".git/hooks/pre-commit").chmod(0o755)
    world.git("config", "commit.gpgsign", "true")
    record = running(
        world,
        'write("新 file.txt"); os.remove("README.md"); sh("touch $(git rev-parse --git-path index.lock)")',
    )
    stopped = world.call(m.Stop(record.id))

    assert (stopped.state, stopped.saved.files) == ("stopped", ("README.md", "新 file.txt"))
    assert world.git("show", f"{record.workspace.branch}:新 file.txt") == "work"
    assert world.git("status", "--porcelain", cwd=record.workspace.path) == ""


def test_work_that_the_agent_removes_as_it_dies_was_saved_first(world):
    record = running(world, 'write("draft"); signal.signal(15, lambda *_: (os.remove("draft"), os._exit(0)))')
    world.call(m.Stop(record.id))
    assert world.git("show", f"{record.workspace.branch}~1:draft") == "work"


def test_commits_stay_reachable_through_resume_and_dismissal(world):
    before = """
        if sys.argv[1] != "--resume":
            sh("touch a; git add a; git commit -qm one; touch b; git add b; git commit -qm two")
            sys.exit()
    """
    world.chat_agent(before=before, resumable=True)
    record = world.dispatch()
    closed = world.wait(record, "closed")
    world.call(m.Resume(record.id))
    world.wait(record, "resumed")
    world.call(m.Close(record.id))
    world.call(m.Dismiss(record.id))

    assert "2 unmerged commits" in world.wait(record, "closed", after=closed).summary
    assert world.git("log", "--format=%s", f"main..{record.workspace.branch}").split() == ["two", "one"]
    assert world.json("list") == [] and len(world.json("list", "--all")) == 1


def test_commits_made_off_the_branch_are_saved_on_it(world):
    script = 'sh("touch a; git add a; git commit -qm own; git checkout -q --detach HEAD~; touch b; git add b; git commit -qm astray")'
    record = running(world, script)
    world.call(m.Stop(record.id))
    assert {"own", "astray"} <= set(world.git("log", "--format=%s", record.workspace.branch).splitlines())


def test_ending_an_in_place_order_leaves_every_file_and_ref_alone(world):
    world.write({"README.md": "my edit", "mine.txt": "untracked"})
    world.git("add", "README.md")

    def state():
        return world.git("for-each-ref"), world.git("status", "--porcelain"), sorted(world.project.iterdir())

    before = state()
    record = running(world, "pass", workspace="in-place")
    world.call(m.Stop(record.id))
    world.call(m.Dismiss(record.id))
    assert state() == before


def test_in_place_work_is_saved_without_moving_the_persons_branch(world):
    world.write({"mine.txt": "untracked"})
    branches = world.git("branch", "-v")
    saved = world.call(m.Stop(running(world, 'write("theirs.txt")', workspace="in-place").id)).saved

    assert saved.files == ("theirs.txt",)
    assert world.git("show", f"{saved.ref}:theirs.txt") == "work"
    assert world.git("branch", "-v") == branches
    assert world.git("status", "--porcelain").splitlines() == ["?? mine.txt", "?? theirs.txt"]


def test_a_nested_repository_does_not_keep_the_rest_from_being_saved(world):
    record = running(world, 'sh("git init -q inner"); write("inner/a.txt"); write("b.txt")')
    saved = world.call(m.Stop(record.id)).saved
    inner = world.git("rev-parse", f"{saved.ref}:inner")
    assert saved.files == ("b.txt", "inner")
    assert world.git("show", f"{inner}:a.txt", cwd=Path(record.workspace.path, "inner")) == "work"


def test_resume_says_when_it_cannot_and_a_fresh_start_is_never_called_one(world):
    world.chat_agent()
    record = world.finish()
    closed = world.call(m.Close(record.id))
    with pytest.raises(Refused, match="cannot be resumed: its profile has no resume_command"):
        world.call(m.Resume(record.id))

    world.call(m.Send(record.id, "Go on"))
    assert (
        "in a new conversation"
        in world.wait(record, "started", "resumed", after=world.wait(closed, "closed")).summary
    )


def test_a_workspace_deleted_by_hand_is_made_again_from_its_branch(world):
    world.agent('hear(os.path.exists("x")); write("x")')
    record = world.finish(acceptance=["VERIFY: true"])
    subprocess.run(["rm", "-rf", record.workspace.path], check=True)
    assert "+work" in world.call(m.ReadDiff(record.id), str)

    world.call(m.Send(record.id, "Again"))
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"
    assert world.heard() == [False, True]


def test_stop_cuts_short_a_set_up_or_a_check(world):
    world.agent('write("x")')
    checking = world.dispatch(acceptance=["VERIFY: sleep 600"])
    world.until(checking, lambda now: now.activity.startswith("check 1 of 1"))
    world.write({".switchboard.toml": 'setup = "sleep 600"'})
    preparing = world.dispatch()
    world.until(preparing, lambda now: now.activity == "setup: sleep 600")

    assert [world.call(m.Stop(record.id)).state for record in (checking, preparing)] == ["stopped"] * 2
    assert not psutil.Process(world.status().pid).children(recursive=True)
