"""Reads how many tests ran from a test runner's own summary."""

from __future__ import annotations

import re
from collections import Counter

from switchboard_tui.core.verdict import Tally

# Each finds a summary made of "3 passed" and the like: pytest, Jest and Vitest, Cargo, Mocha.
_WORDED = re.compile(
    r"^=* ?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+s\b.*$|^ *Tests:? +(\d+ .*)$"
    r"|^test result: \w+\. (.*)$|^ +(\d+ (?:passing|failing))\b",
    re.MULTILINE,
)
_OUTCOMES = {"passed", "passing", "failed", "failing", "skipped", "xfailed", "deselected", "error", "errors"}
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?", re.MULTILINE)
_NODE = re.compile(r"^[#ℹ] pass (\d+)\n[#ℹ] fail (\d+)", re.MULTILINE)


def read_tally(output: str) -> Tally | None:
    found = [Tally(int(passed) + int(failed), int(failed)) for passed, failed in _NODE.findall(output)]
    for words in map("".join, _WORDED.findall(output)):
        counts = Counter({word: int(number) for number, word in re.findall(r"(\d+) (\w+)", words)})
        failed = counts["failed"] + counts["failing"]
        if counts.keys() & _OUTCOMES or words == "no tests ran":
            ran = counts["passed"] + counts["passing"] + failed
            found.append(Tally(ran, failed + counts["error"] + counts["errors"]))
    for total, remarks in _UNITTEST.findall(output):
        counts = Counter({word: int(number) for word, number in re.findall(r"(\w[\w ]*)=(\d+)", remarks)})
        excused = counts["skipped"] + counts["expected failures"]
        found.append(Tally(max(0, int(total) - excused), counts["failures"] + counts["errors"]))
    return Tally(sum(one.ran for one in found), sum(one.failed for one in found)) if found else None
