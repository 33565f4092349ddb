"""Tells a check that cannot fail, and so proves nothing."""

from __future__ import annotations

import re
import shlex

from switchboard_tui.core.language import tr

_ALWAYS = re.compile(
    r"(?:/(?:usr/)?bin/)?(?:true|:|echo|printf|pwd|date|whoami|sleep)(?: .*)?|exit(?: 0)?|ls(?: -\w+)*(?: \.)?|git (?:status|log|branch)(?: -\S+)*"
    r"|(?:test|\[\[?) (?:-[de] \./?|[^$`\s-]+|([^$`\s]+) (?:==?|-eq) \1)(?: \]\]?)?|python3? -c (?:pass|print\([^()]*\)|exit\(0?\))|\S+ --(?:version|help)"
)
_FILTER = re.compile(r"(?:tee|tail|head|cat|sort|wc|uniq|tr|cut)(?: .*)?")


def why_hollow(command: str) -> str | None:
    """A shell gives the status of the last command that it ran, and of the last in a pipe."""
    lexer = shlex.shlex(command[:2000].replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = [*lexer]
    except ValueError:
        return None
    while tokens[-1:] == [";"]:
        tokens.pop()
    if tokens[-1:] == ["&"]:
        return tr("it runs in the background, so its status is never seen")
    if {"(", "{", "set", "if", "for", "while", "!"} & {*tokens} or "exit" in tokens[:-2]:
        return None  # more than its last words decide
    cannot_fail, why = False, ""
    for joint, words in _commands(tokens):
        is_hollow = bool(_ALWAYS.fullmatch(words) or (joint == "|" and _FILTER.fullmatch(words)))
        if joint == "&&":
            cannot_fail = cannot_fail and is_hollow
        elif joint == "|" and "&&" in tokens:
            return None
        elif is_hollow:
            cannot_fail = True
            why = (
                tr("`{joint} {words}` hides a failure before it", joint=joint, words=words)
                if joint
                else tr("it always succeeds")
            )
        else:
            cannot_fail = cannot_fail and joint == "||"
    return why if cannot_fail else None


def _commands(tokens: list[str]) -> list[tuple[str, str]]:
    """Each with the sign before it."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for token in tokens:
        if token in (";", "&&", "||", "|"):
            found.append((token, []))
        else:
            found[-1][1].append(token)
    return [(joint, " ".join(words)) for joint, words in found]
