"""What a supervisor's process can be doing, and what may follow what."""

from __future__ import annotations

from enum import StrEnum


class State(StrEnum):
    QUEUED = "queued"
    PREPARING = "preparing"
    STARTING = "starting"
    WORKING = "working"
    WAITING = "waiting"  # at a dialog
    IDLE = "idle"
    UNKNOWN = "unknown"  # running, but it does not say what it is doing
    CHECKING = "checking"
    CLOSING = "closing"
    CLOSED = "closed"
    STOPPED = "stopped"
    FAILED = "failed"


FINAL = frozenset({State.CLOSED, State.STOPPED, State.FAILED})
REPORTED = frozenset({State.WORKING, State.WAITING, State.IDLE, State.UNKNOWN})
"""The states that follow from what the agent says or shows."""
OPEN = REPORTED | {State.STARTING, State.CHECKING}
"""The states in which the agent has a window."""

# Every way out leads through CLOSING, where the work is saved and the processes are ended.
TRANSITIONS: dict[State, frozenset[State]] = {
    State.QUEUED: frozenset({State.PREPARING, State.CLOSING}),
    State.PREPARING: frozenset({State.STARTING, State.IDLE, State.CLOSING}),  # direct work starts no agent
    # Back to PREPARING when a new broker starts it over, or another route takes it.
    **dict.fromkeys(OPEN, REPORTED | {State.PREPARING, State.CHECKING, State.CLOSING}),
    State.IDLE: OPEN | {State.PREPARING, State.CLOSING},  # a one-shot agent starts again for each message
    State.CLOSING: FINAL,
    **dict.fromkeys(FINAL, frozenset({State.PREPARING, State.QUEUED})),
}


class IllegalTransition(Exception):
    pass


def advance(current: State, wanted: State) -> State:
    if wanted != current and wanted not in TRANSITIONS[current]:
        raise IllegalTransition(f"{current} cannot become {wanted}")
    return wanted
