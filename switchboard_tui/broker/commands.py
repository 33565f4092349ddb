"""Runs a check or a set-up command, with a time limit and bounded output."""

from __future__ import annotations

import asyncio
import os
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from switchboard_tui.broker import processes
from switchboard_tui.core.secrets import redact, secret_values
from switchboard_tui.core.summaries import read_tally
from switchboard_tui.core.text import plain
from switchboard_tui.core.verdict import CheckRun

_KEPT_BYTES = 16_000
_TALLIED_BYTES = 1_000_000  # a coverage table may follow the runner's summary


class Place(NamedTuple):
    folder: str
    environment: dict[str, str]


async def run_command(
    command: str,
    place: Place,
    time_limit: float,
    *,
    on_output: Callable[[bytes], None] = lambda data: None,
    may_leave_processes: bool = False,
    gives_way: bool = False,
) -> CheckRun:
    loop, (folder, environment) = asyncio.get_running_loop(), place
    token = environment[processes.SUPERVISOR_MARKER]
    if not may_leave_processes:
        environment = environment | {processes.CHECK_MARKER: token}
    shell = shutil.which("bash", path=environment.get("PATH")) or "/bin/sh"  # people write `source` and `[[`
    tail = bytearray()
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    is_open = True

    def read() -> bool:
        nonlocal is_open
        try:
            data = os.read(reader, 1 << 16)
        except BlockingIOError:
            return False
        if data:
            tail.extend(data)
            del tail[:-_TALLIED_BYTES]
            on_output(data)
        else:
            is_open = False
            loop.remove_reader(reader)
            os.close(reader)
        return is_open

    # Our own pipe, since asyncio's would make `wait` last as long as any background child keeps it open.
    loop.add_reader(reader, read)
    at, began = time.time(), time.monotonic()
    try:
        process = await asyncio.create_subprocess_exec(
            shell, "-c", command,
            cwd=folder, env=environment,
            stdin=asyncio.subprocess.DEVNULL, stdout=writer, stderr=writer, start_new_session=True,
        )  # fmt: skip
    finally:
        os.close(writer)
    if gives_way:
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, process.pid, 10)
    exit_code = None
    try:
        with suppress(TimeoutError):
            # Not wait_for, which in Python 3.11 drops a cancellation that comes just as the process exits.
            async with asyncio.timeout(time_limit):
                exit_code = await process.wait()
    finally:
        seconds = time.monotonic() - began
        if exit_code is None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        if not may_leave_processes:
            await asyncio.to_thread(processes.end, processes.CHECK_MARKER, token, None, ())
    for _ in range(16):
        if not (is_open and read()):
            break
    tally = await asyncio.to_thread(lambda output: read_tally(_text(output)), bytes(tail))
    output = redact(_text(tail[-_KEPT_BYTES:]), secret_values(environment))
    return CheckRun(command, exit_code, output, seconds, tally, at)


def _text(output: bytes | bytearray) -> str:
    return plain(output.decode(errors="replace"))
