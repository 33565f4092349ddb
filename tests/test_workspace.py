"""Any title and any state of a repository gets a working workspace or a clear refusal."""

import socket
from pathlib import Path

import pytest

from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.snapshot import differences, settle_index, snapshot


def assert_nothing_was_made(world, project=None):
    assert world.json("list", "--all") == []
    assert not any(world.home.workspaces.iterdir())
    assert "switchboard" not in world.git("branch", cwd=project, check=False)


def test_copies_and_set_up_come_first_and_are_never_committed(world):
    world.write(
        {
            ".env": "KEY=dummy\n",
            "CLAUDE.local.md": "Be brief.",
            ".claude/settings.local.json": "{}",
            "config/a.local": "a",
        }
    )
    world.write(
        {".switchboard.toml": 'copy = [".env", "config/*.local"]\nsetup = "cat .env > built; echo set up"'}
    )
    script = """
        hear([Path(name).read_text() for name in ("built", "CLAUDE.local.md", ".claude/settings.local.json", "config/a.local")])
        write("fix.txt"); write(".env", "KEY=changed"); sh("git add .env")
    """
    world.agent(script)
    record = world.finish(acceptance=["VERIFY: test -f .env -a -f built"])

    assert world.heard() == [["KEY=dummy\n", "Be brief.", "{}", "a"]]
    assert (record.verdict, record.saved.files, record.notes) == ("PASS", ("fix.txt",), [])
    assert "set up" in world.output(record)


def test_an_ignored_file_on_the_copy_list_is_copied_and_does_not_upset_saving(world):
    world.commit({".gitignore": ".env\n.claude/\n"})
    world.write(
        {".env": "KEY=dummy", ".claude/settings.local.json": "{}", ".switchboard.toml": 'copy = [".env"]'}
    )
    world.agent('write("fix.txt")')
    record = world.finish(acceptance=["VERIFY: test -f .env -a -f .claude/settings.local.json"])
    assert (record.verdict, record.saved.files) == ("PASS", ("fix.txt",))


def test_a_failed_set_up_is_shown_as_such_and_can_be_mended(world):
    world.write({".switchboard.toml": 'setup = "echo no such package; exit 7"'})
    world.agent('hear("ran"); write("x")')
    record = world.finish(acceptance=["VERIFY: true"])
    assert (record.state, record.verdict, world.heard()) == ("failed", None, [])
    assert (
        "Set-up failed" in record.attention.summary and "exit 7 (no such package)" in record.attention.summary
    )

    world.write({".switchboard.toml": 'setup = "true"'})
    world.call(m.Resume(record.id))
    assert world.call(m.AwaitOutcome(record.id)).verdict == "PASS"


def test_each_workspace_gets_a_port_of_its_own(world):
    world.agent('say("port " + os.environ["PORT"]); forever()')
    first = world.until(world.dispatch(), lambda now: now.pid)
    world.call(m.Stop(first.id))
    with socket.socket() as held:
        held.bind(("127.0.0.1", first.workspace.port))
        records = [world.until(world.dispatch(), lambda now: now.pid) for _ in range(3)]
    assert len({first.workspace.port, *(record.workspace.port for record in records)}) == 4
    for record in records:
        world.viewer(record).expect(f"port {record.workspace.port}")
    world.room().expect(*(f":{record.workspace.port}" for record in records))


def test_a_submodule_is_populated_and_its_changes_are_saved(world):
    library = world.make_repository(world.root / "library", {"lib.py": "old"})
    world.git("submodule", "add", library, "vendor/lib")
    world.git("commit", "-qm", "Add the library")
    world.agent('write("vendor/lib/lib.py", Path("vendor/lib/lib.py").read_text() + " and new")')
    record = world.finish(acceptance=["VERIFY: grep -q 'old and new' vendor/lib/lib.py"])

    assert record.verdict == "PASS"
    commit = world.git("rev-parse", f"{record.workspace.branch}:vendor/lib")
    inner = Path(record.workspace.path, "vendor/lib")
    assert world.git("show", f"{commit}:lib.py", cwd=inner) == "old and new"
    assert world.git("for-each-ref", "--contains", commit, cwd=inner)
    assert (world.project / "vendor/lib/lib.py").read_text() == "old"


def test_a_repository_without_a_commit_is_refused_with_the_fix(world):
    project = world.make_repository(world.root / "empty", {}, branch="master")
    world.agent('write("x")')
    with pytest.raises(Refused, match="workspace: a worktree needs a first commit"):
        world.dispatch(cwd=project)
    assert_nothing_was_made(world, project)
    assert world.finish(cwd=project, workspace="in-place", acceptance=["VERIFY: true"]).verdict == "PASS"


def test_outside_git_only_in_place_runs(world):
    (folder := world.root / "plain").mkdir()
    world.agent('write("x")')
    with pytest.raises(Refused, match="no git repository"):
        world.dispatch(cwd=folder)
    assert not (folder / "x").exists()
    assert world.finish(cwd=folder, workspace="in-place", acceptance=["VERIFY: test -f x"]).verdict == "PASS"
    assert [path.name for path in folder.iterdir()] == ["x"]


def test_a_bare_repository_and_an_unknown_base_are_refused(world):
    world.agent("pass")
    world.git("clone", "-q", "--bare", ".", world.root / "bare.git")
    with pytest.raises(Refused, match="no files checked out"):
        world.dispatch(cwd=world.root / "bare.git")
    with pytest.raises(Refused, match="base: this repository has no branch or commit called --all"):
        world.dispatch(base="--all")
    assert_nothing_was_made(world)


def test_a_local_repository_on_trunk_needs_no_remote(world):
    project = world.make_repository(world.root / "我的 project", {"src/a": "1"}, branch="trunk")
    world.agent('write("b")')
    record = world.finish(cwd=project / "src", acceptance=["VERIFY: test -f src/a"])
    world.git("merge", record.workspace.branch, cwd=project)
    assert (record.verdict, (project / "b").exists()) == ("PASS", True)


def test_a_chosen_base_a_detached_head_and_a_merge_in_progress_all_work(world):
    world.git("checkout", "-qb", "feature")
    world.commit({"README.md": "feature"})
    world.git("checkout", "-q", "--detach", "main")
    world.commit({"README.md": "detached"})
    world.git("merge", "feature", check=False)
    world.agent('hear(Path("README.md").read_text())')
    world.finish(base="feature")
    world.finish()
    assert world.heard() == ["feature", "detached"]
    assert (world.project / ".git/MERGE_HEAD").exists()


def test_any_title_gives_a_valid_branch_of_its_own(world):
    world.git("branch", "switchboard")
    world.git("branch", "switchboard-s1")
    world.agent("pass")
    titles = ["修复登录 🎉", "--force ../../x.lock @{u} ~^:?*[\\", "é" * 500, "same", "same"]
    records = [world.dispatch(title) for title in titles]
    for record in records:
        world.wait(record, "verdict")
    assert len({record.workspace.branch for record in records}) == len(titles)


def test_a_worktree_that_cannot_be_made_leaves_nothing_and_runs_nothing(world):
    world.write({".git/hooks/post-checkout": "#!/bin/sh\necho git-lfs is missing >&2\nexit 2\n"})
    (world.project / ".git/hooks/post-checkout").chmod(0o755)
    world.agent('hear("ran")')
    record = world.finish()
    assert (record.state, world.heard()) == ("failed", [])
    assert "git-lfs is missing" in record.attention.summary
    assert not Path(record.workspace.path).exists()
    assert world.git("branch", "--format=%(refname:short)") == "main"


def test_uncommitted_changes_are_named_or_carried_and_never_touched(world):
    world.write({"README.md": "edited", "new.txt": "new"})
    status = world.git("status", "--porcelain")
    world.agent('hear([Path("README.md").read_text(), os.path.exists("new.txt")]); write("x")')
    left, carried = world.finish(), world.finish(carry=True, acceptance=["VERIFY: true"])

    assert world.heard() == [["A shop.\n", False], ["edited", True]]
    assert "2 uncommitted changes (README.md, new.txt) are not in the workspace" in left.notes[0]
    assert (carried.notes, carried.saved.files) == ([], ("x",))
    assert world.git("status", "--porcelain") == status


@pytest.mark.parametrize(
    "line", ['authority = "bypass"', 'allow = ["curl"]', '[agents.x]\ncommand = ["x"]', 'copy = ["../.ssh"]']
)
def test_a_project_file_cannot_widen_what_runs(world, line):
    world.agent("pass")
    world.write({".switchboard.toml": line})
    with pytest.raises(Refused, match=r"\.switchboard\.toml: "):
        world.dispatch()


def test_project_defaults_come_from_the_persons_checkout(world):
    world.commit({".switchboard.toml": 'acceptance = ["VERIFY: false"]'})
    world.write({".switchboard.toml": 'acceptance = ["VERIFY: test -f x"]\nred_lines = ["Keep the API"]'})
    world.agent('write("x")')
    record = world.finish(red_lines=["No new dependency"])
    assert (record.verdict, record.order.red_lines) == ("PASS", ("Keep the API", "No new dependency"))


def test_a_snapshot_from_the_settled_index_misses_no_edit(world):
    world.commit({f"many/{'long-name-' * 20}{n}": "same size" for n in range(1200)})
    git = Git(world.project, world.environment)
    settle_index(git)
    assert [*(world.project / ".git").glob("switchboard-index-*")]
    assert snapshot(git) == world.git("rev-parse", "HEAD^{tree}")
    next((world.project / "many").iterdir()).write_text("SAME SIZE")
    world.write({".gitignore": "forced", "forced": "1"})
    assert len(differences(git, "HEAD", snapshot(git))) == 2
    world.git("add", "-f", "forced")
    assert len(differences(git, "HEAD", snapshot(git))) == 3
