"""Reads an order's red lines into the one rule set that the hook, the shims, the watcher and the audit share."""

from __future__ import annotations

import re
import shlex
from typing import TYPE_CHECKING, Literal, NamedTuple

from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.text import with_plain_spaces

if TYPE_CHECKING:
    from switchboard_tui.core.order import Order

RuleKind = Literal["protect", "only", "never", "default", "advisory"]
Hold = Literal["blocked", "detected", "advisory"]

DEFAULT_LINES = {
    "push": phrase("Do not push"),
    "branch": phrase("Stay on your branch"),
    "shared-git": phrase("Leave shared git state alone: the stash, config, other branches and worktrees"),
    "outside": phrase("Write only inside the workspace and the temporary folder"),
    "destructive": phrase("Wait for my approval before anything destructive"),
}
"""They hold for every order, unless its `lift` names them."""

READ_ONLY_LINE = phrase("Change no file: this order is read-only")
PLANNING_LINE = phrase("Change no file until I have approved your plan")

_KINDS: dict[str, RuleKind] = {
    **dict.fromkeys(("protect", "protected", "保护"), "protect"),
    **dict.fromkeys(("only", "仅限", "只改"), "only"),
    **dict.fromkeys(("never", "禁止"), "never"),
}
_RULE = re.compile(rf"(?:[-*•]\s+|\d+[.)]\s+)?({'|'.join(_KINDS)})\s*[:：]\s*(.*)", re.IGNORECASE | re.DOTALL)
_QUOTES = "`\"'“”‘’"
_COMMAS = re.compile(r"[,;，、；](?![^{]*\})")
_COMMENT_OR_FULL_STOP = re.compile(r"\s+#\s.*|。$|(?<=[^\s.])\.$")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_PATTERNS = 1000

_REFUSAL = re.compile(
    r"\b(don['’]?t|do not|never|no|must not|without|leave|keep)\b|不要|不得|不许|不准|不能|禁止|别|勿", re.I
)
_CHANGING = r"(?:touch|change|modif|edit|delet|remov|alter|rewrit|leave|动|改|删|碰)"
_PATH = r"`?([\w.*-]*[A-Za-z*][\w.*-]*/[\w./*-]*|[\w*-]*\.[A-Za-z][\w.]*\w)`?"
_PROSE = (
    (r"force.?push|强推|强制推送", "never: git push --force"),
    (r"\bpush|推送", "never: git push"),
    (r"\bcommit(ting)?\W*$|\bcommit anything|提交(代码)?\W*$", "never: git commit"),
    (r"\bpublish|发布", "never: npm publish, cargo publish, twine upload"),
    (r"(?:run|use|运行|执行|使用|用)\s*`([^`]+)`", r"never: \1"),
    (r"use git\b|用\s*git", "never: git"),
    (rf"{_CHANGING}.*?{_PATH}", r"protect: \1"),
    (rf"{_CHANGING}.*(\btests?\b|测试)|测试.*{_CHANGING}|\btests? (alone|unchanged|as)", "protect: tests/, test/, test_*, *_test.*, *.test.*, *.spec.*"),
    (rf"{_CHANGING}.*(\bmigrations?\b|迁移)", "protect: migrations/"),
    (rf"{_CHANGING}.*(lock ?files?|锁文件)", "protect: *.lock, package-lock.json, pnpm-lock.yaml, go.sum"),
    (rf"{_CHANGING}.*\bCI\b", "protect: .github/workflows/, .gitlab-ci.yml, .ci/"),
)  # fmt: skip
_ONLY_PROSE = re.compile(rf"(?:\bonly\b|只|仅).*?{_PATH}", re.I | re.ASCII)


class Rule(NamedTuple):
    kind: RuleKind
    line: str
    items: tuple[str, ...] = ()  # path patterns, commands, or a default line's name

    def hold(self, *, hooked: bool) -> Hold:
        """How it is held for an agent with hooks, or for one without."""
        if self.kind == "advisory":
            return "advisory"
        if hooked:
            return "blocked"
        if self.kind in ("protect", "only"):
            return "detected"
        # Shims stand in only for programs that are found on PATH.
        is_shimmed = not any(re.search(r"[/*?]", item.split()[0]) for item in self.items)
        return "blocked" if is_shimmed and self.items != ("outside",) else "advisory"


def read_rule(line: str) -> Rule:
    if (match := _RULE.fullmatch(line.strip())) is None:
        return Rule("advisory", line)
    kind = _KINDS[match[1].lower()]
    parts = [part for raw in _COMMAS.split(_COMMENT_OR_FULL_STOP.sub("", match[2])) if (part := _unquoted(raw))]
    if kind != "never":
        return Rule(kind, line, tuple(pattern for part in parts for pattern in _patterns(part)))
    # A pipeline or a Chinese sentence is no single command, so nothing could match it.
    if any(re.search(r"[|&<>]", part) or not part.split()[0].isascii() for part in parts):
        return Rule("advisory", line)
    return Rule(kind, line, tuple(parts))


def rules_of(order: Order, *, planning: bool = False) -> list[Rule]:
    rules = [read_rule(line) for line in order.red_lines]
    if planning or order.authority == "read-only":
        rules.append(Rule("protect", PLANNING_LINE if planning else READ_ONLY_LINE, ("*",)))
    return rules + [
        Rule("default", line, (name,)) for name, line in DEFAULT_LINES.items() if name not in order.lift
    ]


REFUSAL = phrase(
    'Switchboard refused `{subject}`: it meets the red line "{line}". Do not look for a way around it. Go on without it, or stop and say what you need.'
)


def worded(line: str) -> str:
    """Our own lines are translated. The person's stay as they were written."""
    return tr(line) if line in (*DEFAULT_LINES.values(), READ_ONLY_LINE, PLANNING_LINE) else line


def within(project: str, line: str) -> str:
    """A path that was given from the root of the disk, as a path in the project."""
    return line.replace(f"{project}/", "/") if read_rule(line).kind in ("protect", "only") else line


def command_words(command: str) -> list[str]:
    command = with_plain_spaces(command)
    try:
        return shlex.split(command) or [command]
    except ValueError:
        return command.split()


def enforceable_form(line: str) -> str | None:
    """The rule that a line of prose most likely means."""
    if read_rule(line).kind != "advisory" or len(line) > 300:
        return None
    if not _REFUSAL.search(line):
        return f"only: {only[1]}" if (only := _ONLY_PROSE.search(line)) else None
    if outside := re.search(
        rf"(?:outside|except|other than)(?: of)? {_PATH}|{_PATH}\s*(?:以外|之外)", line, re.ASCII
    ):
        return f"only: {outside[1] or outside[2]}"
    for pattern, rule in _PROSE:
        if match := re.search(pattern, line, re.IGNORECASE | re.ASCII):
            return match.expand(rule)
    return None


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES else text


def _patterns(part: str) -> list[str]:
    """A space may be in a name or between two patterns, so both readings count."""
    patterns = list(dict.fromkeys([part, *map(_unquoted, part.split())]))
    while len(patterns) < _MOST_PATTERNS and (braced := next(filter(_BRACES.search, patterns), None)):
        before, choices, after = _BRACES.split(braced, maxsplit=1)
        place = patterns.index(braced)
        patterns[place : place + 1] = [before + choice + after for choice in choices.split(",")]
    # Git would take ./ and a Windows separator literally, and so match nothing.
    slashed = (re.sub(r"\\(?=\w|\*+$|\*\.|$)", "/", pattern) for pattern in patterns if pattern)
    return ["*" if pattern in (".", "./") else re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in slashed]
