"""Whose turn it is: which queued orders may start, on which member, and what each of the rest waits for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from switchboard_tui.core.dispatcher.crew import next_member
from switchboard_tui.core.dispatcher.overlap import claims_of, shared_path
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.settings import Settings
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import listed, one_line

Records = Mapping[str, Supervisor]


class Turn(NamedTuple):
    record: Supervisor
    member: str = ""
    wait: str = ""  # empty when it may start
    is_held: bool = False
    failed: str = ""  # the predecessor that holds it


def is_busy(record: Supervisor) -> bool:
    """An order that has its verdict frees its member and its paths."""
    if record.is_final or record.state == State.QUEUED or record.order.is_plain_window:
        return False
    if record.state == State.CLOSING:
        return record.result is None
    return (
        record.result is None
        or (record.is_direct and not record.has_succeeded)  # the person is still at it
        or record.turn != "none"
        or record.state not in (State.IDLE, State.UNKNOWN, State.WAITING)
        or any(message.status != "failed" for message in record.messages)
    )


def awaits_a_message(record: Supervisor) -> bool:
    """As after a stop and a resume: no turn is under way or to come, and none has been judged."""
    is_at_rest = record.state == State.IDLE and record.turn == "none" and not record.messages
    return is_at_rest and not (record.result or record.awaits_verdict or record.attention or record.is_direct)


def has_failed(record: Supervisor) -> bool:
    """It will not succeed unless the person steps in."""
    goes_on = record.state == State.QUEUED or is_busy(record) or (record.quota and record.quota.retry_at)
    return not (goes_on or is_through(record))


def is_through(record: Supervisor) -> bool:
    """Others may build on it. Landing it without a PASS says so too."""
    return (record.has_succeeded and not record.assignment.lost_to) or record.is_landed


def why_not_resend(record: Supervisor) -> str | None:
    is_stuck = record.attention is not None and record.attention.kind in ("stall", "quota", "delivery")
    if record.order.is_plain_window:
        return tr("A plain window has no order.")
    if successor := record.assignment.lost_to or record.assignment.replaced_by:
        return tr("{successor} has taken the place of {id}.", successor=successor, id=record.id)
    if is_through(record) or not (has_failed(record) or is_stuck or record.is_direct):
        return tr("{id} has not failed. Stop it first, or rewrite its order.", id=record.id)
    return None


def why_not_hand_off(record: Supervisor) -> str | None:
    if record.order.is_plain_window or record.is_direct or record.assignment.executor == "snapshot":
        return tr("{id} is no agent's order.", id=record.id)
    if record.is_landing:
        return tr("{id} is landing.", id=record.id)
    if record.is_landed:
        return tr("{id} has landed. Write a new order for what remains.", id=record.id)
    return (
        None if record.workspace.ready else tr("{id} has not started. Rewrite its order instead.", id=record.id)
    )


def takes_member(record: Supervisor) -> bool:
    return record.assignment.executor in ("supervisor", "request") and not record.order.is_plain_window


def in_queue(records: Iterable[Supervisor]) -> list[Supervisor]:
    queued = (record for record in records if record.state == State.QUEUED)
    return sorted(queued, key=place_of)


def place_of(record: Supervisor) -> float:
    return record.assignment.place or record.created_at


def standing_for(name: str, records: Records) -> Supervisor:
    """The order that now stands for this one: it may have been sent again, or have a rival in a race."""
    line = [records[name]]
    while successor := records.get(line[-1].assignment.replaced_by):
        line.append(successor)
    rivals = [
        records[other] for other in line[0].assignment.group if other in records and line[0].assignment.is_race
    ]
    able = sorted((one for one in (*line, *rivals) if not has_failed(one)), key=lambda one: not is_through(one))
    return able[0] if able else line[-1]


def overlap_of(one: Supervisor, other: Supervisor) -> str | None:
    """A path that both would change. Rivals in a race are meant to."""
    is_apart = one.project != other.project or one.id == other.id or other.id in one.assignment.group
    return None if is_apart else shared_path(other.order, one.order)


def shares_checkout(one: Supervisor, other: Supervisor) -> bool:
    """Then one's changes would count as the other's."""
    orders = (one.order, other.order)
    return (
        one is not other
        and "snapshot" not in (one.assignment.executor, other.assignment.executor)
        and one.project == other.project
        and all(order.workspace == "in-place" and not order.is_plain_window for order in orders)
        and any(order.authority != "read-only" for order in orders)
    )


def schedule(
    records: Records, settings: Settings, last_member: str, in_use: Collection[str] = ()
) -> list[Turn]:
    """A turn for each queued order. `in_use` are the windows that the person is typing in."""
    at_work = [record for record in records.values() if is_busy(record) and takes_member(record)]
    busy, room = {record.assignment.member for record in at_work}, settings.max_parallel - len(at_work)
    ahead = [
        record
        for record in records.values()
        if (is_busy(record) or (record.id in in_use and not record.workspace.branch)) and _claims_any(record)
    ]
    names, turns = [*settings.members], []
    for record in in_queue(records.values()):
        named = record.order.member
        if record.managed and record.managed.approval:
            turns.append(Turn(record, wait=tr("for your approval")))
            continue
        if turn := _behind_predecessors(record, records):
            turns.append(turn)  # it claims no path yet, so that no two orders can wait for each other
            continue
        if record.assignment.lacks_environment:
            turn = Turn(record, wait=tr("a restart lost its environment: run any command in its project"))
        elif turn := _behind_rivals(record, ahead):
            pass
        elif not takes_member(record):
            turn = Turn(record)
        elif named in busy - {""}:
            turn = Turn(record, wait=tr("{named} is busy", named=named))
        elif room <= 0:
            is_limited = settings.max_parallel < len(names)
            why = tr(
                "max_parallel is {max_parallel}, and that many are at work", max_parallel=settings.max_parallel
            )
            turn = Turn(record, wait=why if is_limited else tr("every member is busy"))
        else:
            turn = Turn(record, named or (last_member := next_member(names, busy, last_member)))
            busy.add(turn.member)
            room -= 1
        ahead += [record] if _claims_any(record) else []
        turns.append(turn)
    return _with_holds_passed_on(turns, records)


def _claims_any(record: Supervisor) -> bool:
    return record.order.workspace == "in-place" or bool(claims_of(record.order))


def _behind_predecessors(record: Supervisor, records: Records) -> Turn | None:
    earlier = [standing_for(name, records) for name in record.order.after]
    if failed := next(filter(has_failed, earlier), None):
        result = failed.result
        how = (
            tr("is {label}: {reason}", label=result.label, reason=one_line(result.reason, 80))
            if result
            else tr("is {state}", state=tr(failed.state))
        )
        return Turn(
            record, wait=tr("after {id}, which {how}", id=failed.id, how=how), is_held=True, failed=failed.id
        )
    if idle := next(filter(awaits_a_message, earlier), None):
        wait = tr("after {id}, which is idle. Send it a message.", id=idle.id)
        return Turn(record, wait=wait, is_held=True, failed=idle.id)
    if pending := [one.id for one in earlier if not is_through(one)]:
        return Turn(record, wait=tr("after {pending}", pending=listed(pending)))
    if record.order.workspace == "in-place" and (
        unlanded := [one.id for one in earlier if _has_work_to_land(one)]
    ):
        wait = tr("land {unlanded} first, since it works in your checkout", unlanded=listed(unlanded))
        return Turn(record, wait=wait, is_held=True, failed=unlanded[0])
    return None


def _has_work_to_land(record: Supervisor) -> bool:
    evidence = record.result and record.result.evidence
    return bool(record.workspace.branch and evidence and evidence.changed and not record.landed)


def _behind_rivals(record: Supervisor, ahead: list[Supervisor]) -> Turn | None:
    clashes = {}
    for other in ahead if _claims_any(record) else ():
        if shares_checkout(record, other):
            clashes[other.id] = tr("works in your checkout too")
        elif path := overlap_of(record, other):
            clashes[other.id] = tr("changes {path} too", path=one_line(path.lstrip("/"), 60))
    if not clashes:
        return None
    name, why = [*clashes.items()][-1]
    return Turn(record, wait=tr("behind {name}, which {why}", name=name, why=why))


def _with_holds_passed_on(turns: list[Turn], records: Records) -> list[Turn]:
    causes = {turn.record.id: turn.failed for turn in turns if turn.is_held}
    while more := causes and {
        turn.record.id: causes[earlier]
        for turn in turns
        for name in turn.record.order.after
        if turn.record.id not in causes and (earlier := standing_for(name, records).id) in causes
    }:
        causes |= more
    return [
        turn._replace(is_held=True, wait=tr("{wait}, which {cause} holds up", wait=turn.wait, cause=cause))
        if (cause := causes.get(turn.record.id)) and not turn.is_held
        else turn
        for turn in turns
    ]
