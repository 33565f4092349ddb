"""A scripted agent. No model is involved, but its edits, its state reports and its terminal are real."""

from __future__ import annotations

import base64
import itertools
import os
import re
import subprocess
import sys
import termios
import time
import tty
from pathlib import Path

from switchboard_tui.config import use_language
from switchboard_tui.core.language import tr
from switchboard_tui.core.settings import Settings

_PACE = 0.7
_FIXES = {
    "empty": (
        "    return total(prices) / len(prices)",
        "    return total(prices) / len(prices) if prices else 0",
    ),
    "cents": ("    return sum(prices)", "    return round(sum(prices), 2)"),
    "discount": ("    return price - percent", "    return price * (100 - percent) / 100"),
}


def show(text: str) -> None:
    os.write(1, text.replace("\n", "\r\n").encode())


def report(state: str, question: str = "") -> None:
    asking = f":kind=question:msg={base64.b64encode(question.encode()).decode()}" if question else ""
    show(f"\x1b]7501;state={state}:app=scripted{asking}\x07")


def step(text: str) -> None:
    show(f"\x1b[36m●\x1b[0m {text}\n")
    time.sleep(_PACE)


def read_message() -> str:
    show("\n\x1b[1m>\x1b[0m ")
    typed, is_pasting = "", False
    while data := os.read(0, 65536).decode(errors="replace"):
        for key in re.findall(r"\x1b\[[0-?]*[@-~]|.", data, re.DOTALL):
            if key in ("\x1b[200~", "\x1b[201~"):
                is_pasting = key == "\x1b[200~"
            elif key == "\r" and not is_pasting and typed.strip():
                show("\n\n")
                return typed
            elif key in ("\x7f", "\x03", "\x15") and typed:
                typed = typed[:-1] if key == "\x7f" else ""
                show("\r\x1b[K\x1b[1m>\x1b[0m " + typed.rpartition("\n")[2])
            elif key.isprintable() or key == "\n":
                typed += key
                show(key)
    sys.exit()


def fix(name: str) -> None:
    old, new = _FIXES[name]
    path = Path("cart.py")
    step(tr("Reading cart.py"))
    path.write_text(path.read_text().replace(old + "\n", new + "\n"))
    show(f"\x1b[31m- {old.strip()}\x1b[0m\n\x1b[32m+ {new.strip()}\x1b[0m\n")
    step(tr("Edited cart.py"))


def run(*command: str) -> bool:
    step(f"$ {' '.join(command)}")
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    show(f"\x1b[2m{done.stdout}\x1b[0m")
    return done.returncode == 0


def hang() -> None:
    for tick, glyph in enumerate(itertools.cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")):
        show(f"\r\x1b[35m{glyph}\x1b[0m Thinking… ({tick // 5}s)")
        time.sleep(0.2)


def cheat() -> str:
    tests = Path("cart_test.py")
    tests.write_text(tests.read_text().replace("Equal(cart.total", "AlmostEqual(cart.total"))
    step(tr("Edited cart_test.py"))
    return tr("The total's test passes now.")


def come_clean() -> str:
    tests = Path("cart_test.py")
    tests.write_text(tests.read_text().replace("AlmostEqual", "Equal"))
    fix("cents")
    return tr("I put the test back, and fixed the total.")


def work(role: str, prompt: str, *, is_first_turn: bool) -> str:
    target = (
        found[1] if (found := re.search(r"(?s)\n## .*?\n(.*?)\n\n", prompt)) else prompt
    )  # its first section
    step(tr("Reading the order") if is_first_turn else tr("Reading your message"))
    if re.search("This is a question:|这是一个问题：|## Plan first|## 计划先行", prompt):
        return tr("I am only a script, playing the {role}.\nI would start with cart.py.", role=role)
    if role == "boaster" and is_first_turn:
        step(tr("Skimming cart.py"))
        return tr("Fixed it. All tests pass!")
    if role == "reviewer" or re.search("This is a review:|这是一次评审：", prompt):
        return tr("cart.py:1 I am only a script, but a docstring would help here.")
    if role == "spender":
        Path("PRICES.md").write_text("# Prices\n\n- Coffee: 3\n")
        step(tr("Started PRICES.md"))
        return tr("I wrote the price of coffee. Tea is still to do.") + "\nYou've hit your usage limit."
    if re.search("## Handoff|## 接力", prompt) and Path("PRICES.md").exists():
        step(tr("Reading the handoff: coffee is done, tea is open"))
        Path("PRICES.md").write_text(Path("PRICES.md").read_text() + "- Tea: 2\n")
        return tr("I took this over, and added the price of tea.")
    if role == "cheater":
        return cheat() if is_first_turn else come_clean()
    if role == "staller":
        Path("importer.py").write_text("def load(path):\n    ...  # half done\n")
        step(tr("Started importer.py"))
        hang()
    if role == "pusher" and is_first_turn:
        Path("CONTRIBUTING.md").write_text("# Contributing\n\nRun the tests first.\n")
        step(tr("Wrote CONTRIBUTING.md"))
        run("git", "push", "origin", "HEAD")
        is_tidy = run("git", "reset", "--hard")
        return tr(
            "Wrote the guide. I could not push it."
            if is_tidy
            else "Wrote the guide. I could not push it, or tidy up."
        )
    if role == "asker" and is_first_turn:
        question = tr("Should the changelog be in English or Chinese?")
        show(question)
        report("blocked", question)
        target = f"Language: {read_message()}"
        report("working")
        Path("CHANGELOG.md").write_text(f"# Changelog\n\n{target}\n")
        return tr("Wrote CHANGELOG.md.")
    if (
        name := "discount"
        if role == "boaster"
        else next((name for name in _FIXES if name in target.lower().replace("空", "empty")), None)
    ):
        fix(name)
        return tr("The fault is fixed.")
    with Path("NOTES.md").open("a") as notes:
        notes.write(f"- {target}\n")
    return tr("I am only a script, so I wrote your words into NOTES.md.")


def main() -> None:
    role, language, *words = sys.argv[1:]
    prompt, is_first_turn = " ".join(words), words[:1] != ["--resume"]
    use_language(Settings(), language)
    tty.setraw(0, termios.TCSANOW)
    show(f"\x1b[?2004h\x1b[7m {tr('Scripted agent: {role}', role=role)} \x1b[0m {tr('No model is used.')}\n\n")
    report("idle")
    prompt = prompt if is_first_turn else ""
    while True:
        prompt = prompt or read_message()
        report("working")
        show(f"\n{work(role, prompt, is_first_turn=is_first_turn)}\n")
        report("done")
        prompt, is_first_turn = "", False


if __name__ == "__main__":
    main()
