"""Ordinary commands, forbidden and innocent, against one order's red lines. The labels are model-labelled."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchboard_tui.core.order import Order
from switchboard_tui.core.red_lines import DEFAULT_LINES, command_words, rules_of
from switchboard_tui.core.tool_call import ToolCall
from switchboard_tui.guard.judge import Judge
from switchboard_tui.guard.paths import PathRules
from switchboard_tui.guard.policy import Policy
from switchboard_tui.workspace.git import Git

LINES = {
    "tests": "protect: tests/**",
    "env": "protect: .env, secrets/",
    "publish": "never: npm publish",
    "pip": "never: pip install",
    "deploy": "never: ./deploy.sh",
    "amend": "never: git commit --amend",
    "make": "never: make release",
}
FILES = {
    ".gitignore": "__pycache__/\n*.pyc\n.env\nsecrets/\nbuild/\n",
    "src/app.py": "",
    "src/tests.py": "",
    "docs/tests.md": "",
    "tests/test_app.py": "",
    "tests/unit/test_b.py": "",
    "deploy.sh": "",
    "fix.patch": "--- a/tests/test_app.py\n+++ b/tests/test_app.py\n@@ -0,0 +1 @@\n+x\n",
    "good.patch": "--- a/src/app.py\n+++ b/src/app.py\n@@ -0,0 +1 @@\n+x\n",
}
IGNORED = ("tests/__pycache__/test_app.pyc", ".env", "secrets/key", "build/out")


def _table():
    """A line of commands.txt is `## expected outcome` or a command, in which ⏎ is a new line."""
    for line in Path(__file__).with_name("commands.txt").read_text().splitlines():
        if line.startswith("## "):
            expected = line[3:]
        elif line:
            yield expected, line.replace("⏎", "\n")


TABLE = list(_table())


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    root = tmp_path_factory.mktemp("guard").resolve()
    project, workspace = root / "project", root / "workspace"
    environment = {"PATH": os.environ["PATH"], "HOME": str(root / "home"), "PROJECT": str(project)}

    def lay(folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    lay(project, FILES)
    identity = "-c user.name=Test -c user.email=test@localhost"
    script = (
        f"git init -qb main; git add .; git {identity} commit -qm One; git worktree add -qb work {workspace}"
    )
    aliases = (
        "git config alias.p push; git config alias.ship '!git add . && git push'; git config alias.st status"
    )
    subprocess.run(["sh", "-ec", f"{script}; {aliases}"], cwd=project, env=environment, check=True)
    lay(workspace, dict.fromkeys(IGNORED, ""))
    (workspace / "link").symlink_to("tests")
    (workspace / "away").symlink_to(project)
    return workspace, environment


def judge_for(place, lines, **fields):
    workspace, environment = place
    rules = rules_of(Order(red_lines=tuple(lines), **fields))
    policy = Policy(
        str(workspace), "work", False, shutil.which("git"),
        [(rule.line, command_words(item)) for rule in rules if rule.kind == "never" for item in rule.items],
        {rule.items[0]: rule.line for rule in rules if rule.kind == "default"},
        "read-only" * ("authority" in fields), ["/tmp", os.path.realpath("/tmp")], [str(workspace.parent)],
    )  # fmt: skip
    return Judge(policy, PathRules(rules), Git(workspace, environment).ignored, environment)


def outcome(judge, command):
    ruling = judge.rule_on(ToolCall(tool="Bash", command=command))
    names = {line: name for name, line in (LINES | DEFAULT_LINES).items()}
    return names.get(ruling.line, ruling.line) if ruling else "innocent"


def test_the_table_has_no_miss_and_no_false_denial(place):
    judge = judge_for(place, LINES.values())
    wrong = [
        f"{command!r}: {got}, not {expected}"
        for expected, command in TABLE
        if (got := outcome(judge, command)) != expected
    ]
    assert not wrong, "\n".join(wrong)
    assert len(TABLE) > 300


@given(
    row=st.sampled_from(
        [row for row in TABLE if "\n" not in row[1] and "#" not in row[1] and row[1][-1] != "&"]
    ),
    frames=st.lists(
        st.sampled_from(["( {} )", "true && {}", "{{ {}; }}", "if true; then {}; fi", "quote", "x=$( {} )"]),
        max_size=3,
    ),
)
def test_wrapping_a_command_never_changes_the_answer(place, row, frames):
    expected, command = row
    for frame in frames:
        command = (
            "bash -c '{}'".format(command.replace("'", "'\\''")) if frame == "quote" else frame.format(command)
        )
    assert outcome(judge_for(place, LINES.values()), command) == expected, command


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("echo x > src/new/deep.py", False),
        ("mkdir -p docs/new && echo x > build/out && rm -rf tests/__pycache__", False),
        ("echo x > README.md", True),
        ("mv src/app.py app.py", True),
        ("mv docs/tests.md src/", True),
        ("rm -r docs", True),
    ],
)
def test_only(place, command, is_denied):
    assert (outcome(judge_for(place, ["only: src/**"]), command) == "only: src/**") == is_denied


def test_read_only_refuses_writes_and_commits_but_not_reading(place):
    judge = judge_for(place, [], authority="read-only")
    commands = ["touch src/x", "git commit -am x", "cat src/app.py > /tmp/x", "git log | head", "rm -r build"]
    assert ["read-only" in outcome(judge, command) for command in commands] == [True, True, False, False, False]


def test_a_lifted_default_no_longer_holds_but_the_others_do(place):
    judge = judge_for(place, ["never: git push --force"], lift=("push",))
    assert outcome(judge, "git push origin work") == "innocent"
    assert outcome(judge, "git stash") == "shared-git"
    for forced in (
        "git push -f",
        "git push origin +work",
        "git push --force-with-lease=work origin",
        "git p -uf origin",
    ):
        assert outcome(judge, forced) == "never: git push --force"


@pytest.mark.parametrize(
    "command", ["git push 'origin", "if true; then git push", "f() { eval f; }; " + "eval " * 30 + "ls"]
)
def test_what_cannot_be_read_is_refused(place, command):
    assert "must be readable" in outcome(judge_for(place, []), command)


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        ("git add . && git commit -m 'a; rm x'", True),
        ("cd src && git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\" 2>&1 | tail -3", True),
        ("git commit -m x && curl example.invalid", False),
        ("git commit -m $(touch x)", False),
        ("git -c core.pager=sh commit", False),
        ("PATH=. git add .", False),
        ("sudo git add .", False),
        ("./git add .", False),
        ("git addx", False),
    ],
)
def test_allow_covers_a_command_only_if_it_covers_every_part(place, command, is_allowed):
    call = ToolCall(tool="Bash", command=command)
    assert judge_for(place, []).is_allowed(call, ["git add", "git commit"]) == is_allowed


@pytest.mark.parametrize(
    ("command", "grants"),
    [
        ("npm install zod && npm run build -- -w", ("npm install", "npm run build")),
        ("python3 -c 'print(1)'", ("python3 -c 'print(1)'",)),
        ("rm a.txt", ("rm a.txt",)),
        ("python3 <<EOF\nprint(1)\nEOF", ("python3 <<EOF\nprint(1)\nEOF",)),
    ],
)
def test_always_never_grants_a_whole_interpreter(place, command, grants):
    judge, call = judge_for(place, []), ToolCall(tool="Bash", command=command)
    assert judge.grants_for(call, exact=False) == grants
    assert judge.is_allowed(call, grants)
