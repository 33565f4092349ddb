"""Finds each workspace a port of its own."""

from __future__ import annotations

import socket
from collections.abc import Iterable
from typing import TYPE_CHECKING

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor

if TYPE_CHECKING:
    from switchboard_tui.broker.broker import Broker

_PORTS = range(4100, 30000)


def free_port(broker: Broker, record: Supervisor | None = None, taken: Iterable[int | None] = ()) -> int:
    """The record keeps its own where it can."""
    others = (other for other in broker.ledger.records.values() if not other.is_final and other is not record)
    taken = {*taken, *(other.workspace.port for other in others), *(trial.port for trial in broker.trials)}
    for port in (*filter(None, [record.workspace.port if record else None]), *_PORTS):
        if port not in taken and all(_can_bind(host, port) for host in ("127.0.0.1", "")):
            return port
    raise Refused(tr("No port is free for $PORT. Close some of the programs that listen on this machine."))


def _can_bind(host: str, port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((host, port))
        except OSError:
            return False
    return True
