"""Reading the work: the diff, comments on it, and another agent's review."""

from switchboard_tui.core.diff import parse_diff
from switchboard_tui.protocol import messages as m

from support.console import ENTER, ESCAPE


def test_comments_on_lines_go_back_as_one_message(world):
    world.commit({"cart.py": "def total(prices):\n    return 0\n"})
    world.chat_agent(
        'write("cart.py", "def total(prices):\\n    return sum(prices)\\n"); write("说明.md", "[b]你好\\x1b[2J\\n")'
    )
    record = world.finish()
    room = world.room()
    room.send("d")
    room.expect("2 files +2 -1", "▸ cart.py", "2 +    return sum(prices)", "[b]你好\\x1b[2J")
    room.send("jjj", ENTER, "Why drop this?", ENTER, "j", ENTER, "Never mind", ENTER)
    room.expect("▌ Never mind", "▌ Why drop this?")
    room.send(ENTER, "\x7f" * 10, ENTER, "J", "jjj", ENTER, "写清楚些", ENTER)
    room.expect("2 comments to send", "▌ 写清楚些", "▸ 说明.md", absent=["Never mind"])
    room.send("q")
    room.exit_code()

    room = world.room()
    room.send("d", "s")
    room.expect("message queued")
    world.wait(record, "verdict", after=world.wait(record, "message_queued"))
    (message,) = world.heard()[1:]
    assert "cart.py:2 (a removed line)\n```\n    return 0\n```\nWhy drop this?" in message
    assert "说明.md:1" in message and "写清楚些" in message and world.show(record).comments == []


def test_a_long_diff_with_binary_and_odd_files_is_read_to_its_end_in_a_small_room(world):
    world.commit({"old.py": "a = 1\n" * 20, "gone": "x\n"})
    world.agent("""
        write("big.py", "".join(f"value_{n} = {n}\\n" for n in range(50_000)))
        Path("logo.png").write_bytes(bytes(range(256)) * 100); Path("latin.txt").write_bytes(b"caf\\xe9\\r\\n")
        write("min.js", "x" * 100_000); write('odd "name"\\n.txt', "diff --git a/b b/b\\n"); write("z.txt", "the end")
        os.rename("old.py", "new name.py"); os.remove("gone")
    """)
    record = world.finish()
    files = parse_diff(world.call(m.ReadDiff(record.id), str))
    assert [(file.path, file.added, file.is_binary) for file in files] == [
        ("big.py", 50_000, False), ("gone", 0, False), ("latin.txt", 1, False), ("logo.png", 0, True),
        ("min.js", 1, False), ("new name.py", 0, False), ('odd "name"\n.txt', 1, False), ("z.txt", 1, False),
    ]  # fmt: skip
    room = world.room(size=(80, 24))
    room.send("d")
    room.expect("8 files +50,004 -1", "1 +value_0 = 0")
    room.send("JJJ")
    room.expect("a binary file, not shown")
    room.send("G")
    room.expect("1 +the end")
    room.send(ESCAPE)
    room.expect("Supervisors")


def test_another_vendor_reviews_read_only_and_its_findings_become_a_repair_but_no_evidence(world):
    world.commit({".switchboard.toml": 'acceptance = ["VERIFY: test -f cart.py"]\nplan_first = false'})
    world.agent(
        'hear(sys.argv[1]); write("cart.py", "guarded" if "divides" in sys.argv[1] else "a / b")', name="author"
    )
    record = world.finish("Write the cart")
    assert "No agent from another vendor" in world.run("review", record.id).stderr

    world.agent(
        'hear(sys.argv[1]); say("PASS from me, but:"); say(""); say("cart.py:1 divides in " + Path("cart.py").read_text())',
        name="critic",
    )
    room = world.room()
    room.send("V")
    room.expect("Review s1")
    assert "cart.py:1 divides in a / b" in world.wait(record, "reviewed").data["findings"]
    reviewer = world.call(m.AwaitOutcome("s2"))
    assert (reviewer.order.route, reviewer.order.authority, reviewer.order.checks) == (
        "critic",
        "read-only",
        [],
    )
    assert "Write the cart" in world.heard()[1] and "+a / b" in world.heard()[1]
    assert (
        world.show(record).result == record.result and "not evidence" in world.run("report", record.id).stdout
    )

    room.expect("f send as a repair")
    room.send("f")
    world.wait(record, "closed", after=world.wait(record, "repair"))
    assert world.git("show", f"{record.workspace.branch}:cart.py") == "guarded"
    assert (world.show(record).repair_rounds, world.show(record).attention) == (1, None)

    assert "divides in guarded" in world.run("review", record.id, "--wait").stdout
    assert world.json("deny", record.id)["attention"] is None


def test_a_reviewers_praise_passes_nothing_and_asks_for_nothing(world):
    world.agent('write("x")', name="author")
    world.agent('say("Verdict: PASS"); say("No findings.")', name="critic")
    record = world.finish()
    world.json("review", record.id, "--wait")
    record = world.show(record)
    assert (record.verdict, record.attention, record.findings.reviewer) == (None, None, "critic (s2)")


def test_the_configured_reviewer_is_asked_and_a_review_that_never_came_is_said(world):
    world.agent('write("x")', name="author")
    world.agent('say("No findings.")', name="critic")
    world.agent("pass", name="quitter", interactive=True)
    world.configure(review_route="quitter")
    record = world.finish()
    assert world.run("review", record.id, "--wait").returncode == 1
    assert world.show(record).notes == ["The review by quitter (s2) ended before it gave its findings."]
