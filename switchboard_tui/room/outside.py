"""Hands the terminal to the person's own editor or shell for a while."""

from __future__ import annotations

import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr

_EDITOR = "${VISUAL:-${EDITOR:-vi}}"  # which may hold flags, so a shell reads it
EDITOR_HERE = f'eval "{_EDITOR} ."'


def shell_here() -> str:
    return f'echo {shlex.quote(tr("exit goes back to Switchboard."))}; "${{SHELL:-sh}}"; true'


def edit(text: str) -> str:
    with tempfile.TemporaryDirectory(prefix="switchboard-") as folder:
        (file := Path(folder, "text.md")).write_text(text, "utf-8")
        if code := _run(["sh", "-c", f'eval "{_EDITOR} \\"\\$1\\""', "sh", str(file)]):
            raise Refused(
                tr("The editor ended with code {code}, so the text is as it was. Check $EDITOR.", code=code)
            )
        return file.read_text("utf-8-sig", errors="replace").rstrip()


def run_in(folder: str, script: str, host: str) -> None:
    command = ["sh", "-c", f"cd {shlex.quote(folder)} || exit 99; {script}"]
    code = _run(["ssh", "-t", "--", host, shlex.join(command)] if host else command)
    if code == 99:
        raise Refused(tr("{folder} is gone. Resuming makes it again from its branch.", folder=folder))
    if code:
        raise Refused(tr("It ended with code {code}. Check $EDITOR, and the link to its host.", code=code))


def _run(command: list[str]) -> int:
    """Ctrl+C is for that program alone."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run(command, stdin=0, stdout=1, stderr=1).returncode
    except OSError as error:
        raise Refused(
            tr("{command} cannot be run: {strerror}. Install it.", command=command[0], strerror=error.strerror)
        ) from None
    finally:
        signal.signal(signal.SIGINT, previous)
