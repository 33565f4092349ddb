"""The agent's terminal, raw and full screen: bytes pass straight through, both ways."""

from __future__ import annotations

import os
import re
import select
import signal
import sys
import termios
import tty
from collections.abc import Callable

from switchboard_tui.core.errors import BadInput, Disconnected, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.client import Client, lost_broker
from switchboard_tui.protocol.messages import Goodbye, Output, RawInput, Show, View, WindowClosed
from switchboard_tui.room.acting.keymap import Keymap, split_key
from switchboard_tui.room.tty import write_all

_MODES_OFF = (
    b"\x1b[<99u\x1b[?1049l\x1b[<99u\x1b[>4m\x1b[?1;66;1000;1002;1003;1004;1006;1016;2004;2026;2031;2048l"
    b"\x1b[r\x1b[0m\x1b[0 q\x1b[?7;25h\x1b[999H\r\n"
)
_ATTEMPTS = 20  # restarts of the broker that one attachment outlasts
_MODIFIER_BITS = {"shift": 1, "alt": 2, "ctrl": 4, "super": 8}
_FUNCTION_KEYS = dict(
    enumerate(["OP", "OQ", "OR", "OS", *(f"[{n}~" for n in (15, 17, 18, 19, 20, 21, 23, 24))], 1)
)


def leave_pattern(keys: list[str]) -> re.Pattern[bytes]:
    """The keys in each encoding that the agent may have switched the terminal to."""
    spellings = [] if keys else ["\x11"]
    for modifiers, last in map(split_key, keys):
        last = {"space": " ", "escape": "\x1b", "tab": "\t", "enter": "\r"}.get(last, last)
        bits = 1 + sum(_MODIFIER_BITS[modifier] for modifier in modifiers)
        if len(last) == 1:
            plain = chr(ord(last.upper()) & 31) if "ctrl" in modifiers else last
            with_locks = "|".join(str(bits + locks) for locks in (0, 64, 128, 192))
            spellings += [
                re.escape("\x1b" * ("alt" in modifiers) + plain),
                rf"\x1b\[{ord(last)}(?::\d*)*;(?:{with_locks})(?::1)?u",
                rf"\x1b\[27;{bits};{ord(last)}~",
            ]
        elif not modifiers and last[1:].isdigit():
            spellings.append(re.escape("\x1b" + _FUNCTION_KEYS[int(last[1:])]))
        else:
            spellings.append("\x11")  # never leave the person with no way out
    return re.compile("|".join(spellings).encode())


def attach(connect: Callable[[], Client], supervisor_id: str, keymap: Keymap) -> str:
    """Returns why it ended."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(
            tr(
                "attach needs a terminal. For the text alone, use `switchboard output {supervisor_id}`.",
                supervisor_id=supervisor_id,
            )
        )
    client = connect()
    record = client.call(Show(supervisor_id), Supervisor)
    if record.is_final:
        raise Refused(
            tr(
                "{id} is {state}. Read it with `switchboard output {id}`, or resume it.",
                id=record.id,
                state=tr(record.state),
            )
        )
    before = termios.tcgetattr(0)
    resized, resize_writer = os.pipe()
    previous_handler = signal.signal(signal.SIGWINCH, lambda *_: os.write(resize_writer, b"."))
    try:
        tty.setraw(0, termios.TCSADRAIN)
        write_all(b"\x1b[?25h\x1b[?7h")
        for attempts_left in range(_ATTEMPTS, -1, -1):
            try:
                return _relay(client, record.id, leave_pattern(keymap.keys["leave"]), resized)
            except Disconnected:
                if attempts_left:
                    client.close()
                    client = connect()
        raise lost_broker(client.home)
    finally:
        client.close()
        signal.signal(signal.SIGWINCH, previous_handler)
        os.close(resized)
        os.close(resize_writer)
        write_all(_MODES_OFF)
        termios.tcsetattr(0, termios.TCSADRAIN, before)


def _relay(client: Client, supervisor_id: str, leave: re.Pattern[bytes], resized: int) -> str:
    def view() -> None:
        client.tell(View(supervisor_id, *os.get_terminal_size(1), raw=True, typing=True))

    client.call(Show(supervisor_id), Supervisor)  # a new broker may not have loaded it yet
    view()
    while True:
        ready = select.select([0, client.socket.fileno(), resized], [], [])[0]
        if 0 in ready:
            keys = os.read(0, 1 << 16)
            found = leave.search(keys)
            if typed := keys[: found.start()] if found else keys:
                client.tell(RawInput(typed))
            if found or not keys:
                return tr("left {supervisor_id}, which goes on", supervisor_id=supervisor_id)
        if resized in ready:
            os.read(resized, 64)
            view()
        if client.socket.fileno() in ready:
            client.receive()
            while client.pushed:
                match client.pushed.popleft():
                    case Output(data):
                        write_all(data)
                    case WindowClosed():
                        return tr("{supervisor_id} has closed", supervisor_id=supervisor_id)
                    case Goodbye():
                        return tr("the broker was stopped")
