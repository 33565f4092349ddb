"""Types at an agent, and times each key's echo."""

import random
import string
import time

from benchmarks.sampling import pause, shown_at
from support.console import ctrl

# A full, coloured screen, since an empty one is cheaper to draw.
ECHO = r"""
    raw()
    report("idle")
    for line in range(60):
        say(f"\x1b[3{line % 6 + 1}m{line:>3}\x1b[0m " + "an earlier line of the \x1b[1mconversation\x1b[0m " * 2)
    say("type> ", "")
    while key := os.read(0, 1):
        os.write(1, b"\r\x1b[Ktype> " if key == b"\x15" else key)
"""
_LINE_LENGTH = 60
_KEY_INTERVAL = 0.02


class Typist:
    def __init__(self, console):
        self.console = console
        self._typed = ""
        console.expect("type>")
        pause(console, 0.5)

    def __call__(self):
        console = self.console
        if len(self._typed) == _LINE_LENGTH:
            console.send(ctrl("u"))
            console.expect(absent=[self._typed[:10]])
            self._typed = ""
        pause(console, _KEY_INTERVAL)
        key = random.choice(string.ascii_lowercase)
        self._typed += key
        began = time.perf_counter()
        console.send(key)
        return shown_at(console, lambda text: f"type> {self._typed}" in text) - began


def add_echo_agent(world):
    world.agent(ECHO, name="echo", arguments=(), interactive=True)
