"""Finds supervisors by their words, in the list and in the archive."""

from __future__ import annotations

from collections.abc import Iterable

from switchboard_tui.core.status import status_of
from switchboard_tui.core.supervisor import Supervisor


def matches(record: Supervisor, words: Iterable[str]) -> bool:
    """Parts of words count, since Chinese has no spaces."""
    text = searched_text(record) if (wanted := searched_words(words)) else ""
    return all(word in text for word in wanted)


def searched_words(words: Iterable[str]) -> list[str]:
    return " ".join(words).casefold().split()


def searched_text(record: Supervisor) -> str:
    order, result = record.order, record.result
    parts = [
        record.id,
        order.route,
        record.assignment.member,
        record.state,
        status_of(record).word,
        order.target,
        order.chain,
        record.claim,
    ]
    parts += [*order.acceptance, *record.notes, *(record.saved.files if record.saved else ())]
    parts += [result.label, result.reason] if result else []
    parts += [record.findings.text] if record.findings else []
    return " ".join(parts).casefold()
