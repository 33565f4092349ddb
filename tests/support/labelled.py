"""Scores the rules for splitting and grading on labelled requests. Run it to print the table in docs/dispatcher.md."""

import tomllib
from collections import Counter
from pathlib import Path

from switchboard_tui.core.dispatcher.crew import SCALE
from switchboard_tui.core.dispatcher.grading import size_up
from switchboard_tui.core.dispatcher.intent import is_greeting, own_words
from switchboard_tui.core.dispatcher.splitting import split_request

GRADES = [*SCALE]


def load(name):
    return tomllib.loads((Path(__file__).parents[1] / f"requests/{name}.toml").read_text("utf-8"))["requests"]


def parts_of(request):
    return [] if is_greeting(request["text"]) else split_request(request["text"])


def judge(request):
    """Whether each measure is met. One that does not apply to this request is left out."""
    parts, wanted = parts_of(request), request["parts"]
    is_split_right = len(parts) == len(wanted) and all(
        label["key"] in own_words(part.text) and sorted(part.after) == sorted(label["after"])
        for part, label in zip(parts, wanted, strict=True)
    )
    yield "Split exactly right", is_split_right
    if len(wanted) == 1:
        yield "One whole task left whole", len(parts) == 1
    yield ("Work not taken for a greeting", bool(parts)) if wanted else ("Greeting starts nothing", not parts)
    for label in wanted:  # each is graded as part of whichever order holds it, right or wrong
        text = next((part.text for part in parts if label["key"] in own_words(part.text)), request["text"])
        sizing = size_up(text, SCALE)
        distance = abs(GRADES.index(sizing.grade) - GRADES.index(label["grade"]))
        yield "Grade exactly right", distance == 0
        yield "Grade within one step", distance <= 1
        if label["grade"] == "S":
            yield "S found", distance == 0
        is_read_only = sizing.intent in ("answer", "review")
        yield (
            ("A change not made read-only", not is_read_only)
            if label["changes"]
            else ("A question made read-only", is_read_only)
        )


def score(name, language=None):
    met, total = Counter(), Counter()
    for request in load(name):
        for measure, is_met in judge(request) if language in (None, request["language"]) else ():
            met[measure] += is_met
            total[measure] += 1
    return {measure: (met[measure], total[measure]) for measure in total}


def table():
    columns = [score("held-out", "en"), score("held-out", "zh"), score("tuning")]
    rows = [
        f"| {measure} | " + " | ".join("{} of {}".format(*column[measure]) for column in columns) + " |"
        for measure in sorted(columns[0])
    ]
    return "\n".join(["| | Held out, English | Held out, Chinese | Tuned to |", "|---|--:|--:|--:|", *rows])


if __name__ == "__main__":
    print(table())
