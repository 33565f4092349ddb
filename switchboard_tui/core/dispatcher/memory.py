"""What a member remembers of its earlier orders, and what one order is told of another."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from switchboard_tui.core.dispatcher.assignment import Memory
from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.text import fenced, listed, one_line, shortened

HISTORY = 20  # of a member's orders are looked at
_LONGEST_CONVERSATION = 10  # orders, where the agent does not tell its tokens
_SUMMARIES = 3
# With the order, these must fit in one command-line argument.
_SUMMARY_BYTES, _BRIEFING_BYTES = 1200, 18_000


def is_remembered(record: Supervisor) -> bool:
    """A review, and one answer among several, stand alone. They must not end the member's conversation."""
    assignment = record.assignment
    is_apart = record.order.mode == "review" or (assignment.is_request and assignment.group)
    return bool(assignment.member) and not is_apart


def recall(
    record: Supervisor,
    history: Sequence[Supervisor],
    max_context: int,
    obstacle: Callable[[Supervisor], str | None],
) -> Memory:
    """`history` is the member's, newest first. `obstacle` says why a conversation cannot be taken up."""
    earlier: list[Supervisor] = []
    for other in history if is_remembered(record) and not record.order.fresh else ():
        if other.id != record.id and other.started_at and is_remembered(other):
            earlier.append(other)
            if other.order.fresh:
                break
    if not earlier:
        return Memory()
    last = next((other for other in earlier if other.order.route == record.order.route), None)
    if last is None:
        why_not: str | None = tr("its last order ran on another agent, {route}", route=earlier[0].order.route)
    else:
        why_not = obstacle(last) or _too_large(last, max_context)
    if why_not or last is None:
        return Memory(summaries=_summaries(earlier), why_not=why_not or "")
    before = last.assignment.memory
    return Memory(
        continues=last.id,
        source=last.conversation,
        length=before.length + 1,
        old_workspaces=(*before.old_workspaces, *[last.workspace.path] * bool(last.workspace.branch))[
            -HISTORY:
        ],
        summaries=_summaries(earlier[: earlier.index(last)]),
    )


def briefing_on(others: Sequence[Supervisor]) -> tuple[str, ...]:
    shown = others[-20:]
    return tuple(summary_of(other, _BRIEFING_BYTES // len(shown)) for other in shown)


def summary_of(record: Supervisor, most_bytes: int) -> str:
    result, files = record.result, record.saved.files if record.saved else ()
    outcome = result.label if result else record.state
    if result and not result.is_answer:
        outcome += f" ({result.reason})"
    lines = [
        f"{record.id}: {one_line(record.title, 160)}",
        tr("Outcome: {outcome}", outcome=one_line(outcome, 200)),
    ]
    lines += [one_line(tr("Changed: {files}", files=listed([*files], 10)), 200)] if files else []
    if record.claim:
        words = shortened(record.claim, max(100, most_bytes - len("".join(lines).encode())))
        lines += [tr("Its answer:") if record.is_answered else tr("Its own report:"), fenced(words)]
    return shortened("\n".join(lines), most_bytes + 200)


def _too_large(record: Supervisor, max_context: int) -> str | None:
    tokens, length = record.usage.context if record.usage else 0, record.assignment.memory.length
    if tokens > max_context or not max_context:
        return tr(
            "its conversation is too large: {tokens:,} tokens, and max_context is {max_context:,}",
            tokens=tokens,
            max_context=max_context,
        )
    return (
        tr("its conversation is too large: {length} orders", length=length)
        if not tokens and length >= _LONGEST_CONVERSATION
        else None
    )


def _summaries(newest_first: Sequence[Supervisor]) -> tuple[str, ...]:
    return tuple(summary_of(other, _SUMMARY_BYTES) for other in reversed(newest_first[:_SUMMARIES]))
