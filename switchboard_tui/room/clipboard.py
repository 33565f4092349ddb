"""Copies text, and says truthfully how far it got."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from switchboard_tui.core.language import tr

_TOOLS = (
    ("", ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
)


def copy_with_tool(text: str) -> bool:
    if "SSH_CONNECTION" in os.environ:  # the tool would fill the wrong machine's clipboard
        return False
    for display, command in _TOOLS:
        if (not display or os.environ.get(display)) and shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=3, check=True)
                return True
    return False


def keep_in_file(text: str, path: Path) -> str:
    """A terminal never says whether it honoured a clipboard request, so the text is also kept here."""
    path.touch(0o600)
    path.write_text(text, "utf-8")
    return tr(
        "Asked your terminal to copy it, which some ignore. It is also in {path}. Or hold Shift (Option in iTerm2) to use the terminal's own selection.",
        path=path,
    )
