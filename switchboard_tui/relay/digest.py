"""Boils a conversation down by fixed rules, in one pass and in bounded memory."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Iterable

from switchboard_tui.core.dispatcher.intent import any_of, is_greeting
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.prompt import is_order_prompt
from switchboard_tui.core.secrets import redact
from switchboard_tui.core.text import one_line, plain, shortened
from switchboard_tui.relay.products import Step

PERSON_SAID = phrase("The person said: ")
_KEPT_ITEMS, _KEPT_FILES, _READ_CHARACTERS = 20, 200, 8000
_INJECTED = re.compile(r"\s*(?:<[a-z][\w-]*[ >]|\[Request interrupted|# AGENTS\.md)")
_SENTENCE = re.compile(r"(?<=[。！])|(?<=[a-z\d)`][.!])\s+(?=[A-Z\u4e00-\u9fff])")
_REFUSAL = any_of(
    r"^\W*(?:no\b|don['’]?t|do not|never|stop\b|not that)|\binstead\b|不要|别[用动改]|不行|不对|换成"
)
_KINDS = {
    "rejected": any_of(
        r"\b(?:did|does)(?: not|n['’]t) (?:work|help)|\b(?:reverted|rejected|ruled out|abandoned|dead end|gave up|instead of)\b|放弃|行不通|不可行|否决|没有?效果|改用"
    ),
    "open": any_of(
        r"\b(?:todo|still|remain\w*|not yet|next|left to|open|needs? to|yet to|blocked)\b|尚未|还没|还[要需]|待[办定]|下一步|未完成|未决|剩[下余]"
    ),
    "done": any_of(
        r"^\W*(?:I(?:['’]ve| have)? )?(?:\w+ed|wrote|written|made|built|found|split|done)\b|\bnow\b|已|完成|修好|修复了|添加了"
    ),
}
_REASON = any_of(r"\b(?:because|decided|chose)\b|因为|决定|选用")


class Digest:
    def __init__(self, steps: Iterable[Step], known_secrets: Collection[str] = (), *, turns: int = 8) -> None:
        self.goal = ""
        self.count = 0
        self.turns: deque[Step] = deque(maxlen=turns)
        self.items: dict[str, dict[str, None]] = {
            name: {} for name in (*_KINDS, "decisions", "asked", "failed", "files")
        }
        self._secrets = known_secrets
        for step in steps:
            self._take(step)

    def latest(self, kind: str) -> list[str]:
        """Oldest first."""
        return [*self.items[kind]]

    @property
    def last_words(self) -> str:
        return next((step.text for step in reversed(self.turns) if step.kind == "agent"), "")

    def hear(self, words: str) -> None:
        """Sorts an agent's sentences. Those under a heading such as "Open:" go by that."""
        heading, still_open = None, list[str]()
        for line in filter(str.strip, re.sub(r"(?s)```.*?(```|\Z)", "", words).splitlines()):
            is_heading = re.fullmatch(r"#.{0,40}|.{0,40}[:：]\**", line.strip())
            is_item = re.match(r"\s*(?:[-*•]|\d+[.)、])\s*", line)
            heading = _kind_of(line) if is_heading else heading if is_item else None
            for sentence in () if is_heading else _SENTENCE.split(line[is_item.end() if is_item else 0 :]):
                if (kind := heading or _kind_of(sentence)) == "open":
                    still_open.append(sentence)
                elif kind:
                    self._keep(kind, sentence)
                if _REASON.search(sentence):
                    self._keep("decisions", sentence)
        if still_open:  # what it calls open now replaces what was open before
            self.items["open"] = {}
        for sentence in still_open:
            self._keep("open", sentence)

    def _take(self, step: Step) -> None:
        if step.kind == "wrote":
            self._keep("files", step.text)
            return
        text = plain(redact(shortened(step.text, _READ_CHARACTERS), self._secrets)).strip()
        if step.kind in ("ran", "failed"):
            self.items["failed"].pop(one_line(text, 300), None)
            if step.kind == "failed":
                self._keep("failed", text)
        elif text and not _is_injected(step) and [*self.turns][-1:] != [(step.kind, text)]:
            self.count += 1
            self.turns.append(Step(step.kind, text))
            if step.kind == "agent":
                self.hear(text)
            elif not self.goal:
                self.goal = text if is_request(step) else ""
            elif not (is_greeting(text) or is_order_prompt(text)):
                self._keep("rejected" if _REFUSAL.search(text[:300]) else "asked", tr(PERSON_SAID) + text)

    def _keep(self, kind: str, text: str) -> None:
        items, line = self.items[kind], one_line(text, 1000 if kind == "files" else 300)
        items.pop(line, None)
        items[line] = None
        if len(items) > (_KEPT_FILES if kind == "files" else _KEPT_ITEMS):
            del items[next(iter(items))]


def is_request(step: Step) -> bool:
    return (
        step.kind == "user" and bool(step.text.strip()) and not (_is_injected(step) or is_greeting(step.text))
    )


def _is_injected(step: Step) -> bool:
    """The product's own words in the person's place. Pasted text is the person's."""
    return step.kind == "user" and bool(_INJECTED.match(step.text)) and "<pasted_content" not in step.text[:30]


def _kind_of(sentence: str) -> str | None:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(sentence)), None)
