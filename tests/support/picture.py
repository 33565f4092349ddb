"""Takes the README's pictures from the demo, through a real pty."""

import io
import os
import re
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.terminal_theme import MONOKAI

from switchboard_tui.room.panes.terminal_pane import strip_of

from support.world import World


def svg_of(console, title=""):
    width = console.screen.size[0]
    page = Console(record=True, width=width, file=io.StringIO(), color_system="truecolor")
    for row in console.screen.rows():
        page.print(Segments([*strip_of(row, Style(), width), Segment.line()]), end="")
    svg = page.export_svg(title=title, theme=MONOKAI, unique_id="room")
    # A picture in a README may load no font.
    return (
        re.sub(r"(?s)@font-face \{.*?\}", "", svg)
        .replace("Fira Code", "DejaVu Sans Mono, Menlo")
        .replace("<svg ", '<svg xml:space="preserve" ')
    )


def take(language):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        world = World(Path(folder).resolve())
        world.configure(language=language)
        with patch.dict(os.environ, world.environment, clear=True):
            room = world.console("demo", size=(150, 40), env={"COLORTERM": "truecolor"})
            room.expect(re.compile("stalled|停滞 +s3"), re.compile("✓ landed|✓ 已合入"))
            room.send("jjjj")
            room.expect("git reset --hard", "pusher")
            while room.read(0.3):
                pass
            picture = svg_of(room, "switchboard demo")
            room.send("q")
            room.exit_code()
    return picture


if __name__ == "__main__":
    for name, language in (("room.svg", "en"), ("room.zh-CN.svg", "zh-CN")):
        Path(sys.argv[1], name).write_text(take(language), "utf-8")
