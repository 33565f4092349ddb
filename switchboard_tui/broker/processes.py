"""Finds and ends the processes that one supervisor started, and no others. These calls block."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import psutil

SUPERVISOR_MARKER = "SWITCHBOARD_TOKEN"
CHECK_MARKER = "SWITCHBOARD_CHECK"
_GRACE = 2.0


def minder(pid: int) -> psutil.Process | None:
    """The shell that the keeper put over an agent. The object stays safe when the pid is reused."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if "switchboard-minder" in process.cmdline():
            return process
    return None


def is_alive(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def family(
    marker: str, token: str, root: psutil.Process | None, spared: Collection[int | None]
) -> list[psutil.Process]:
    """Every process with the marker or in `root`'s session, and all their descendants."""
    session = root.pid if root and root.is_running() else None
    children: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    pending = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            with process.oneshot():
                if pid in spared or process.status() == psutil.STATUS_ZOMBIE:
                    continue
                children[process.ppid()].append(process)
            if os.getsid(pid) == session or process.environ().get(marker) == token:
                pending.append(process)
    found: dict[int, psutil.Process] = {}
    while pending:
        process = pending.pop()
        if process.pid not in found:
            found[process.pid] = process
            pending += children[process.pid]
    return list(found.values())


def end(marker: str, token: str, root: psutil.Process | None, spared: Collection[int | None]) -> list[int]:
    """Asks, waits, then kills. `root` goes last, since orphans gather under it. Returns any that survived."""

    def members() -> list[psutil.Process]:
        return [process for process in family(marker, token, root, spared) if process != root]

    remaining = members()
    for number, patience in ((signal.SIGTERM, _GRACE), *[(signal.SIGKILL, 0.5)] * 10):
        if not remaining:
            break
        _signal(remaining, number)
        _signal(remaining, signal.SIGCONT)
        _wait(remaining, patience)
        remaining = members()
    if root:
        _signal([root], signal.SIGKILL)
        _wait([root], 1)
    return [process.pid for process in remaining]


def signal_all(token: str, root: psutil.Process | None, spared: Collection[int | None], number: int) -> None:
    """Until no new process turns up, since one may fork before the signal reaches it."""
    done = {root}
    for _ in range(10):
        if not (
            fresh := [
                process for process in family(SUPERVISOR_MARKER, token, root, spared) if process not in done
            ]
        ):
            return
        _signal(fresh, number)
        done.update(fresh)


def is_supervised(pid: int, tokens: Collection[str], roots: Collection[int]) -> bool:
    """Whether the process or an ancestor carries one of the markers, or descends from one of the roots."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in (process, *process.parents()):
            if member.pid in roots:
                return True
            with suppress(psutil.Error):
                if member.environ().get(SUPERVISOR_MARKER) in tokens:
                    return True
    return False


def cpu_seconds(
    members: list[psutil.Process], *, apart_from: Collection[int], session: int | None
) -> dict[int, float]:
    """By pid, with the time of each one's finished children. Those in `session` are left out."""
    times = {}
    for process in members:
        with suppress(psutil.Error, OSError):
            if process.pid not in apart_from and os.getsid(process.pid) != session:
                times[process.pid] = sum(process.cpu_times()[:4])
    return times


def working_in(folder: str) -> list[str]:
    real = os.path.realpath(folder)
    return [
        f"{process.info['name']} ({process.pid})"
        for process in psutil.process_iter(["name", "cwd"])
        if f"{process.info['cwd']}/".startswith(f"{real}/")
    ]


def begun_by_agent(pids: Collection[int], since: float) -> dict[int, str]:
    """The command lines of those that began after that wall time, and that neither set-up nor a check started."""
    lag = 0.0
    if sys.platform == "linux":  # where psutil counts from a boot time that is cut to the second
        lag = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    found = {}
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.create_time() + lag > since and "SWITCHBOARD_PROMPT_FILE" in process.environ():
                found[pid] = " ".join(process.cmdline())
    return found


def _signal(members: list[psutil.Process], number: int) -> None:
    for process in members:
        with suppress(psutil.Error):
            process.send_signal(number)


def _wait(members: list[psutil.Process], patience: float) -> None:
    deadline = time.monotonic() + patience
    for process in members:
        while is_alive(process.pid) and time.monotonic() < deadline:
            time.sleep(0.005)  # they are not our children, and no portable event tells of their end
