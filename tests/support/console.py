"""A person's terminal: a program on a real pty, and the screen that it draws."""

import os
import re
import select
import time

import pexpect

from switchboard_tui.terminal.emulator import Emulator

PATIENCE = float(os.environ.get("PATIENCE", 60))
ENTER, ESCAPE, TAB, BACKSPACE, LEFT = "\r", "\x1b[27u", "\t", "\x7f", "\x1b[D"


def ctrl(letter):
    return chr(ord(letter.upper()) & 31)


class Console:
    def __init__(self, argv, cwd, environment, size):
        self.screen = Emulator(*size)
        self.raw = b""
        self.child = pexpect.spawn(argv[0], argv[1:], cwd=str(cwd), env=environment, dimensions=size[::-1])
        self.child.delaybeforesend = None
        self.screen.listen(self.send, lambda content: None)

    @property
    def text(self):
        return self.screen.text()

    def send(self, *pieces):
        data = b"".join(piece if isinstance(piece, bytes) else piece.encode() for piece in pieces)
        while data:
            data = data[os.write(self.child.child_fd, data) :]

    def resize(self, columns, rows):
        self.screen.resize(columns, rows)
        self.child.setwinsize(rows, columns)

    def read(self, timeout):
        """Takes in one piece of output. False at the end, or when none came in time."""
        if not select.select([self.child.child_fd], [], [], max(0, timeout))[0]:
            return False
        try:
            data = os.read(self.child.child_fd, 1 << 16)
        except OSError:
            return False
        self.raw = self.raw[-200_000:] + data
        self.screen.feed(data)
        return bool(data)

    def expect(self, *wanted, absent=(), timeout=PATIENCE):
        """Reads until the screen holds every text, pattern or condition in `wanted`."""

        def holds(one):
            if callable(one):
                return one()
            return one.search(self.text) if isinstance(one, re.Pattern) else one in self.text

        deadline = time.monotonic() + timeout
        while not (all(map(holds, wanted)) and not any(map(holds, absent))):
            assert self.read(deadline - time.monotonic()), (
                f"expected {wanted} without {absent} in:\n{self.text}"
            )
        return holds(wanted[0]) if wanted else None

    def find(self, text):
        """The column and row at which `text` stands, for narrow characters."""
        return next((line.index(text), y) for y, line in enumerate(self.text.splitlines()) if text in line)

    def mouse(self, code, x, y, *, release=False):
        self.send(f"\x1b[<{code};{x + 1};{y + 1}{'m' if release else 'M'}")

    def exit_code(self):
        while self.read(PATIENCE):
            pass
        return self.child.wait()

    def close(self):
        self.child.close(force=True)
