"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from switchboard_tui.cli.grammar import build_parser
from switchboard_tui.config import load_settings
from switchboard_tui.core.events import Kind
from switchboard_tui.core.order import Order
from switchboard_tui.core.settings import Settings
from switchboard_tui.room.acting.keymap import Keymap
from switchboard_tui.room.palette import Palette

from support.generated_docs import PAGES as GENERATED

CHECKOUT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(CHECKOUT)): path.read_text("utf-8")
    for path in sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[page])


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("switchboard ")]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) or blocks(page, "toml")])
def test_the_examples_run(world, page):
    for program in ("pytest", "npm"):
        (world.bin / program).symlink_to(world.bin / "true")
    world.commit({"tests/test_cart.py": "", "migrations/1.sql": ""})
    script = 'say("Use Redis.") if "This is a question" in sys.argv[1] else write(f"{time.time_ns()}.txt")'
    for name in ("claude", "codex", "gemini"):
        world.agent(
            script,
            name=name,
            one_shot_command=[str(world.bin / "python3"), "-S", str(world.root / f"{name}.py"), "{prompt}"],
        )
    usual = world.home.config_file.read_text()

    for text in blocks(page, "toml"):
        names = tomllib.loads(text).keys()
        if "background" in names:
            world.write({"mine.toml": text}, cwd=world.home.themes)
            assert Palette("mine", world.home).colours["background"] in text
        elif names <= set(Settings.__struct_fields__):
            world.home.config_file.write_text(
                f"{usual}\n{text}" if text.startswith("[") else f"{text}\n{usual}"
            )
            Keymap(load_settings(world.home).keys)
        elif names & {"target", "orders"}:
            world.write({"order.toml": text}, cwd=world.root)
            assert world.json("plan", "-f", world.root / "order.toml")["orders"]
        else:
            world.write({".switchboard.toml": text})
            assert world.json("plan", "Fix the cart")["orders"][0]["order"]["red_lines"]

    for _ in range(3 if any("s3" in arguments for arguments in commands(page)) else 0):
        world.finish(acceptance=["VERIFY: pytest -q"])
    for arguments in commands(page):
        if {"demo", "--host", "--token-budget"} & {*arguments}:  # run in test_room, test_hosts and test_budgets
            assert build_parser(arguments).parse_args(arguments).command
        else:
            done = world.run(*arguments)
            assert done.returncode == 0, f"{arguments}: {done.stdout}{done.stderr}"


def test_every_link_leads_to_a_page_and_a_heading():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text):
            path = (CHECKOUT / page).parent / file if file else CHECKOUT / page
            assert path.exists() and (not anchor or anchor in anchors(path)), f"{page}: {file}#{anchor}"


def test_the_generated_pages_are_current_and_nothing_public_is_left_out():
    assert [name for name, make in GENERATED.items() if PAGES[f"docs/{name}"] != make()] == [], (
        "run `make docs`"
    )
    for page, names in (
        ("orders", Order.__struct_fields__),
        ("configuration", Settings.__struct_fields__),
        ("cli", Kind),
    ):
        assert [name for name in names if not re.search(rf"`\[?{name}\b", PAGES[f"docs/{page}.md"])] == []
    folders = {path.parent for path in (CHECKOUT / "switchboard_tui").glob("*/**/__init__.py")}
    named = {str(folder.relative_to(CHECKOUT / "switchboard_tui")) for folder in folders}
    assert [name for name in named if f"`{name}`" not in PAGES["docs/architecture.md"]] == []
