"""Work lands only when the merged result passes, and the person's own work is never touched."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from switchboard_tui.core.errors import Refused
from switchboard_tui.protocol import messages as m

GATED = 'VERIFY: case $PWD in */trials/*) until test -e "$SCRATCH/gate-go"; do sleep 0.02; done;; esac'


@pytest.fixture
def shop(world):
    """Its agent runs the order's target as Python, or a repair's script from SCRATCH."""
    world.agent("""
        hear(text := sys.argv[1])
        exec((SCRATCH / "mend.py").read_text() if "Follow-up" in text else text.split("## Target\\n")[1].split("\\n\\n")[0])
    """)
    world.commit({"cart.py": "def total(prices):\n    return sum(prices)\n", "NAME": "shop\n"})
    return world


def passed(world, script='write("new.txt")', check="VERIFY: true", **fields):
    record = world.finish(script, acceptance=[check], **fields)
    assert record.verdict == "PASS", record.detail
    return record


def state(world):
    files = {path.name: path.read_bytes() for path in world.project.iterdir() if path.is_file()}
    return (
        world.git("rev-parse", "main"),
        world.git("status", "--porcelain"),
        world.git("ls-files", "-s"),
        files,
    )


def mend(world, record, script):
    (world.root / "mend.py").write_text(script)
    world.json("repair", record.id)
    return world.call(m.AwaitOutcome(record.id))


@pytest.mark.parametrize("rename_first", [True, False])
def test_five_orders_land_or_are_held_back_and_then_resolved(shop, rename_first):
    alone = passed(shop)
    red, blue = (
        passed(shop, f'write("NAME", "{name}\\n")', f"VERIFY: grep {name} NAME") for name in ("red", "blue")
    )
    rename = passed(
        shop, 'edit("cart.py", "total", "sum_of")', "VERIFY: python3 -B -c 'from cart import sum_of'"
    )
    use = passed(shop, 'write("bill.py", "from cart import total\\n")', "VERIFY: python3 -B bill.py")
    assert [event.data["paths"] for event in shop.events(blue, "overlap")] == [["NAME"]]
    first, second = (rename, use) if rename_first else (use, rename)

    with ThreadPoolExecutor() as pool:
        assert [
            done.returncode for done in pool.map(lambda one: shop.run("land", one.id), (alone, red, first))
        ] == [0] * 3
    before = state(shop)
    conflict, failure = shop.run("land", blue.id), shop.run("land", second.id)
    assert conflict.returncode == 1 and "conflicts with main in NAME" in conflict.stderr
    assert failure.returncode == 1 and all(
        name in failure.stderr for name in ("ImportError", "bill.py", "cart.py")
    )
    assert state(shop) == before and before[1] == ""
    assert [one["attention"]["kind"] for one in shop.json("inbox")] == ["landing", "landing"]

    shop.configure(auto_repair=False)
    assert "conflict markers remain in NAME" in mend(shop, blue, "pass").result.reason
    assert mend(shop, blue, 'write("NAME", "red and blue\\n")').verdict == "PASS"
    mended = mend(shop, second, 'edit("bill.py", "total", "sum_of")')
    assert (mended.verdict, mended.repair_rounds, mended.workspace.base) == ("PASS", 0, before[0])
    assert "ImportError" in shop.heard()[-1]
    shop.json("land", blue.id, "--merge")
    shop.json("land", second.id)
    assert (shop.project / "NAME").read_text() == "red and blue\n" and shop.git("status", "--porcelain") == ""
    assert shop.git("rev-list", "--first-parent", "--count", "main") == "7"
    assert [one["removed"] for one in shop.json("clean")] == [True] * 5
    assert shop.json("list") == [] and shop.git("worktree", "list").count("\n") == 0


def test_the_checkout_moves_around_uncommitted_work_and_only_an_overlap_refuses(shop):
    record = passed(shop, 'write("new.txt"); write("NAME", "theirs")')
    shop.write({"README.md": "staged", "cart.py": "edited", "notes": "untracked"})
    shop.git("add", "README.md")
    shop.git("config", "merge.autoStash", "true")
    for name, ignored in (("NAME", ""), ("new.txt", ""), ("new.txt", "new.txt")):
        shop.write({name: "mine", ".git/info/exclude": ignored})
        before = state(shop)
        refused = shop.run("land", record.id)
        assert refused.returncode == 1 and f"touches {name} too" in refused.stderr and state(shop) == before
        shop.git("checkout", "NAME") if name == "NAME" else (shop.project / name).unlink()

    status = shop.git("status", "--porcelain")
    assert shop.json("land", record.id)["landed"]["commit"] == shop.git("rev-parse", "main")
    assert shop.git("status", "--porcelain") == status and shop.git("stash", "list") == ""
    assert [(shop.project / name).read_text() for name in ("NAME", "cart.py")] == ["theirs", "edited"]
    assert "has landed already" in shop.run("land", record.id).stderr


def test_it_lands_on_the_branch_it_started_from_wherever_the_person_is_now(shop):
    record = passed(shop, 'write("a"); sh("git add a; git commit -qm One"); write("b")')
    shop.git("switch", "-qc", "elsewhere")
    shop.json("land", record.id, "--merge")
    assert "One" in shop.git("log", "--format=%s", "main") and shop.git("rev-parse", "main^2")
    assert not (shop.project / "a").exists() and shop.git("branch", "--show-current") == "elsewhere"

    shop.commit({"unrelated": "1"})
    other = passed(shop)
    assert shop.run("land", other.id, "--onto", "mian").returncode == 2
    assert shop.json("land", other.id, "--onto", "main", "--merge")["landed"]["method"] == "squash"
    assert shop.git("ls-tree", "--name-only", "main").split() == [
        "NAME",
        "README.md",
        "a",
        "b",
        "cart.py",
        "new.txt",
    ]


def test_carried_changes_stay_the_persons_own(shop):
    shop.write({"README.md": "edited\n", "NAME": "mine\n"})
    apart, on_top = passed(shop, carry=True), passed(shop, 'append("README.md", "more\\n")', carry=True)
    shop.json("land", apart.id, "--merge")
    assert shop.git("show", "--name-only", "--format=", "main") == "new.txt"
    assert "touches README.md too. Commit" in shop.run("land", on_top.id).stderr
    shop.git("commit", "-qm", "Mine", "README.md")
    shop.json("land", on_top.id)
    assert (shop.project / "README.md").read_text() == "edited\nmore\n" and shop.git("status", "-s") == "M NAME"


@pytest.mark.parametrize(
    ("script", "ours", "name", "kind"),
    [
        ('write("logo", "\\0theirs")', "printf '\\0mine' > logo", "logo", "add/add"),
        ('write("NAME", "theirs")', "rm NAME", "NAME", "modify/delete"),
        ('write("thing")', "mkdir thing; touch thing/x", "thing", "file/directory"),
    ],
)
def test_a_conflict_without_markers_is_not_resolved_by_doing_nothing(shop, script, ours, name, kind):
    record = passed(shop, script)
    subprocess.run(f"{ours}; git add -A", shell=True, cwd=shop.project, check=True)
    shop.git("commit", "-qm", "Mine")
    assert f"conflicts with main in {name}." in shop.run("land", record.id).stderr
    record = mend(shop, record, "pass")
    assert record.verdict == "PARTIAL" and f"left the conflict in {name}" in record.result.reason
    assert kind in shop.heard()[-1] and shop.run("land", record.id).returncode == 1


def test_a_landing_that_was_undone_lands_again(shop):
    record = passed(shop)
    shop.json("land", record.id)
    shop.git("reset", "--hard", "HEAD~")
    shop.write({"new.txt/mine": "1"})
    assert "new.txt" in shop.run("land", record.id).stderr and (shop.project / "new.txt/mine").exists()
    shop.git("clean", "-fd")
    shop.json("land", record.id)
    assert (shop.project / "new.txt").read_text() == "work\n"


def test_more_work_after_a_landing_lands_too(shop):
    record = passed(shop, 'write("NAME", "one\\n")')
    shop.json("land", record.id)
    (shop.root / "mend.py").write_text('write("NAME", "two\\n")')
    shop.call(m.Send(record.id, "Again"))
    assert shop.call(m.AwaitOutcome(record.id)).is_to_land
    shop.json("land", record.id)
    assert (shop.project / "NAME").read_text() == "two\n"


def test_landing_without_a_pass_is_confirmed_and_recorded_but_no_criteria_take_one_key(shop):
    shop.configure(auto_repair=False)
    failing = shop.finish('write("a")', acceptance=["VERIFY: false"])
    refused = shop.run("land", failing.id)
    assert refused.returncode == 1 and "--without-pass" in refused.stderr and shop.show(failing).state == "idle"
    shop.finish('write("b")')

    room = shop.room()
    room.send("L")
    room.expect("Land s1 without a PASS?")
    room.send("y")
    room.expect("✓ landed")
    assert shop.wait(failing, "landed").data["without_pass"]
    assert (
        "without a PASS" in shop.git("log", "-1", "--format=%b")
        and "as you confirmed" in shop.run("report", "s1").stdout
    )
    room.send("j", "L")
    room.expect("s2  landed")
    assert (shop.project / "b").exists()


def test_what_changed_after_the_verdict_is_checked_before_it_lands(shop):
    record = passed(shop, check="VERIFY: grep work new.txt")
    Path(record.workspace.path, "new.txt").write_text("spoilt")
    assert "PARTIAL" in shop.run("land", record.id).stderr and not (shop.project / "new.txt").exists()


def test_work_that_leans_on_an_ignored_file_does_not_land(shop):
    shop.commit({".gitignore": "data.csv\nnode_modules/\n"})
    record = passed(
        shop, 'write("a"); write("data.csv"); write("node_modules/lib")', "VERIFY: ls node_modules/lib data.csv"
    )
    assert "in a clean checkout" in shop.run("land", record.id).stderr
    assert mend(shop, record, 'edit(".gitignore", "data.csv", "")').verdict == "PASS"
    shop.json("land", record.id)


def test_a_branch_that_moves_during_the_checks_is_merged_again(shop):
    record = passed(shop, check=GATED, baseline=False)
    console = shop.console("land", record.id)
    console.expect("on the merged result")
    shop.commit({"meanwhile": "1"})
    shop.release("go")
    assert console.exit_code() == 0
    assert shop.git("show", "main:meanwhile", "main:new.txt") == "1work"


@pytest.mark.parametrize("how", ["cancel", "crash"])
def test_an_interrupted_landing_changes_nothing(shop, how):
    record, before = passed(shop, check=GATED, baseline=False), state(shop)
    console = shop.console("land", record.id)
    console.expect("on the merged result")
    shop.json("cancel", record.id) if how == "cancel" else shop.kill(shop.status().pid)
    assert console.exit_code() == 1 and not shop.show(record).is_landing
    assert state(shop) == before and not [*shop.home.trials.iterdir()]
    shop.release("go")
    assert shop.json("land", record.id)["attention"] is None


def test_a_check_that_the_branch_fails_by_itself_holds_nobody_else(shop):
    earlier, later = passed(shop, 'write("a")', "VERIFY: ls a"), passed(shop)
    shop.json("land", earlier.id)
    shop.git("rm", "a")
    shop.git("commit", "-qm", "Drop it")
    assert [run["exit_code"] != 0 for run in shop.json("land", later.id)["landed"]["checks"]] == [False, True]


def test_a_pull_request_pushes_the_branch_and_moves_nothing_here(shop):
    record, before = passed(shop), state(shop)
    assert "needs GitHub's `gh`" in shop.run("land", record.id, "--pr").stderr
    (gh := shop.bin / "gh").write_text(
        f"#!{shop.bin}/python3\nimport json, sys\n"
        f"json.dump([sys.argv[1:], sys.stdin.read()], open('{shop.root}/gh.json', 'w'))\n"
        "print('https://example.test/shop/pull/7')"
    )
    gh.chmod(0o755)
    assert "needs a remote" in shop.run("land", record.id, "--pr").stderr
    shop.git("init", "-q", "--bare", remote := shop.root / "remote.git")
    shop.git("remote", "add", "origin", remote)

    assert shop.json("land", record.id, "--pr")["landed"]["url"] == "https://example.test/shop/pull/7"
    arguments, body = json.loads((shop.root / "gh.json").read_text())
    assert (
        arguments[:4] == ["pr", "create", "--base=main", f"--head={record.workspace.branch}"]
        and "true: passed" in body
    )
    assert (
        shop.git("show", f"{record.workspace.branch}:new.txt", cwd=remote) == "work" and state(shop) == before
    )
    assert not shop.json("clean")[0]["removed"]


def test_commits_that_only_the_workspaces_submodule_has_neither_land_nor_go(shop):
    library = shop.make_repository(shop.root / "library", {"m.py": ""})
    shop.git("submodule", "add", library, "lib")
    shop.git("commit", "-qm", "Add the library")
    inside, outside = passed(shop, 'write("lib/m.py")'), passed(shop, check="VERIFY: ls lib/m.py")
    with pytest.raises(Refused, match="has the new state of lib"):
        shop.call(m.Land(inside.id))
    shop.json("land", outside.id)
    assert [one["removed"] for one in shop.json("clean")] == [False, True]


def test_clean_knows_a_squash_and_keeps_whatever_is_not_safe_elsewhere(shop):
    shop.commit({".gitignore": "out/\nnode_modules/\n"})
    record = passed(
        shop,
        'write("a"); sh("git add a; git commit -qm One"); write("b"); write("out/results"); write("node_modules/x")',
        "VERIFY: touch made",
    )
    workspace = Path(record.workspace.path)
    reason = lambda *flags: shop.json("clean", *flags)[0]["reason"]  # noqa: E731
    assert reason().startswith("2 unmerged commits")
    shop.git("merge", "--squash", record.workspace.branch)
    shop.git("commit", "-qm", "Squashed by hand")
    shop.commit({"a": "changed later"})

    (workspace / "late.py").touch()
    assert reason().startswith("late.py changed after")
    (workspace / "late.py").unlink()
    with subprocess.Popen(["cat"], cwd=workspace, stdin=subprocess.PIPE) as user:
        assert reason() == f"it is in use by cat ({user.pid})"
    assert reason("--dry-run") == "its work is merged; out, made would be moved aside" and workspace.exists()
    aside = Path(reason().partition("out, made moved to ")[2])
    assert not workspace.exists() and sorted(path.name for path in aside.rglob("*")) == [
        "made",
        "out",
        "results",
    ]
    assert "+work" in shop.run("diff", record.id).stdout


def test_two_agents_at_work_on_one_file_are_told_of_early(shop):
    first = shop.dispatch('write("NAME", "a"); write("own"); forever()')
    second = shop.dispatch('gate("go"); write("NAME", "b"); forever()')
    shop.wait(second, "started")
    shop.release("go")
    for record, other in ((first, second), (second, first)):
        warned = shop.until(record, lambda now: now.overlaps)
        assert (warned.state, warned.detail) == ("working", f"{other.id} also changes NAME")
