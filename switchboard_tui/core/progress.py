"""Tells real progress on a screen from a spinner and a ticking clock."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

_TIME = re.compile(
    r"\d+(?::\d\d)+(?:[.,]\d+)?|(?<![\d.])\d+(?:\.\d+)?\s?(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|秒|分钟)(?![a-z])",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"(?<![\d.,])\d[\d.,]*\s?(?:%|/\s?\d+|of \d+|k? tokens|[kmg]i?b\b)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+")
_REMEMBERED_LINES = 5000


class ScreenProgress:
    """A screen has progressed when it shows words, or an amount done, that it has not shown before."""

    def __init__(self, noise: Iterable[str] = ()) -> None:
        self._noise = [re.compile(pattern) for pattern in noise]
        self._seen: set[int] = set()
        self._readings: dict[str, tuple[str, str]] = {}  # of the last screen, most of which stays

    def advanced(self, screen: str) -> bool:
        self._readings = {line: self._readings.get(line) or self._read(line) for line in screen.splitlines()}
        lines = self._readings.values()
        # A bare number counts only in a series such as "step 1", "step 2". Alone, it may be a clock.
        variants = Counter(words for words, _ in set(lines))
        keys = {
            hash((words, numbers if variants[words] > 1 else ""))
            for words, numbers in lines
            if words or numbers
        }
        is_new = not keys <= self._seen
        self._seen = keys if len(self._seen) > _REMEMBERED_LINES else self._seen | keys
        return is_new

    def _read(self, line: str) -> tuple[str, str]:
        line = _TIME.sub("", line)
        measures = _MEASURE.findall(line)
        if any(pattern.search(line) for pattern in self._noise):
            return " ".join(measures), ""
        return " ".join(_WORD.findall(line) + measures), " ".join(_NUMBER.findall(line))
