"""What a fake agent's script is written with. It runs in the agent's own process."""

import base64
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
import tty
from pathlib import Path

__all__ = [
    "SCRATCH", "Path", "append", "base64", "edit", "forever", "gate", "hear", "json", "os", "raw", "re", "read_prompt", "report",
    "say", "select", "sh", "signal", "spin", "subprocess", "sys", "time", "turns", "write",
]  # fmt: skip

SCRATCH = Path(os.environ["SCRATCH"])
_unread = b""


def say(text, end="\r\n"):
    data = (text + end).encode()
    while data:
        data = data[os.write(1, data) :]


def report(state, kind="", message=""):
    extra = f":kind={kind}:msg={base64.b64encode(message.encode()).decode()}" if kind else ""
    say(f"\x1b]7501;state={state}:app=fake{extra}\x07", "")


def write(name, text="work\n"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text, f"{old!r} is not in {name}"
    write(name, text.replace(old, new))


def append(name, text):
    write(name, Path(name).read_text() + text)


def sh(command):
    identity = {f"GIT_{role}_{part}": "agent" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return subprocess.run(command, shell=True, env=os.environ | identity).returncode


def hear(text):
    with (SCRATCH / "heard").open("a") as file:
        file.write(json.dumps(text) + "\n")


def gate(name):
    while not (SCRATCH / f"gate-{name}").exists():
        time.sleep(0.01)


def forever():
    while True:
        time.sleep(60)


def spin(label="Thinking…"):
    began = time.time()
    while True:
        for glyph in "⠋⠙⠹⠸⠼⠴":
            say(f"\r{glyph} {label} ({time.time() - began:.0f}s) {time.strftime('%H:%M:%S')}", "")
            time.sleep(0.05)


def raw():
    tty.setraw(0, 0)
    say("\x1b[?2004h", "")


def read_prompt(echo=True, paste_guard=0.0):
    """An input box. Within `paste_guard` seconds of a paste, Enter is only a new line."""
    global _unread
    text, pasted_at = b"", 0.0
    while True:
        token = re.match(
            rb"\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[200~)\x1b\[[0-?]*[@-~]|[^\x1b]", _unread, re.DOTALL
        )
        if not token:
            _unread += os.read(0, 65536) or sys.exit()
            continue
        _unread, key = _unread[token.end() :], token[0]
        if token[1] is not None:
            key, pasted_at = token[1], time.time()
        elif key == b"\r" and time.time() - pasted_at >= paste_guard:
            say("")
            return text.decode()
        elif key == b"\x15":
            text = key = b""
        elif key.startswith(b"\x1b"):
            continue
        text += key.replace(b"\r", b"\n")
        if echo:
            os.write(1, key.replace(b"\n", b"\r\n"))


def turns(**box):
    """Yields each prompt, with the agent reported as working meanwhile."""
    raw()
    report("idle")
    text = sys.argv[1] if sys.argv[1:] and sys.argv[1] != "--resume" else None
    while True:
        if text is None:
            say("> ", "")
            text = read_prompt(**box)
        hear(text)
        report("working")
        yield text
        report("done")
        text = None
