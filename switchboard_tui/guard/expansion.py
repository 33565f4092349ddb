"""Turns one word of a shell command into the arguments that the shell would make of it."""

from __future__ import annotations

import codecs
import glob
import re
from collections.abc import Callable, Mapping
from itertools import islice

from tree_sitter import Node

from switchboard_tui.guard.words import UNKNOWN

_MOST_WORDS = 5000
_SPLIT = "\ue001"  # where the shell would break the word in two
# Quoted, these characters lose their meaning. They wait in a private range until expansion is over.
_SPECIAL = "*?[{},~"
_QUOTE = {ord(sign): 0xE100 + ord(sign) for sign in _SPECIAL}
_UNQUOTE = {quoted: sign for sign, quoted in _QUOTE.items()}
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_PARAMETER = re.compile(r"\$\{?(\w+|[@*])(\[[@*]\])?(?::?([-=?])([^{}$`]*))?\}?")


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class Expander:
    def __init__(
        self, variables: Mapping[str, list[str]], folder: str, substitute: Callable[[Node], str | None]
    ) -> None:
        self._variables = variables
        self._folder = folder
        self._substitute = substitute

    def text(self, node: Node) -> str:
        """As in an assignment, where nothing is split or matched against files."""
        return self._home(self._raw(node, quoted=False)).replace(_SPLIT, " ").translate(_UNQUOTE)

    def words(self, node: Node) -> list[str]:
        raw = self._raw(node, quoted=False)
        pending = [part for part in raw.split(_SPLIT) if part or node.type in ("string", "raw_string")][::-1]
        words: list[str] = []
        while pending and len(words) + len(pending) < _MOST_WORDS:
            if len(parts := _BRACES.split(word := pending.pop(), maxsplit=1)) > 1:
                pending += [parts[0] + choice + parts[2] for choice in reversed(parts[1].split(","))]
            else:
                words += self._files(self._home(word))
        return words + [word.translate(_UNQUOTE) for word in reversed(pending)]

    def _home(self, word: str) -> str:
        home = self._variables.get("HOME", [UNKNOWN])[0]
        return re.sub(r"^(\w+=)?~(?=/|$)", lambda match: (match[1] or "") + home, word)

    def _files(self, word: str) -> list[str]:
        if re.search(r"[*?\[]", word) and UNKNOWN not in word + self._folder:
            pattern = "".join(
                glob.escape(sign.translate(_UNQUOTE)) if ord(sign) in _UNQUOTE else sign for sign in word
            )
            if found := sorted(islice(glob.iglob(pattern, root_dir=self._folder), _MOST_WORDS)):
                return found
        return [word.translate(_UNQUOTE)]

    def _raw(self, node: Node, *, quoted: bool) -> str:
        text = source(node)
        match node.type:
            case "raw_string":
                return text[1:-1].translate(_QUOTE)
            case "ansi_c_string":
                return codecs.decode(
                    text[2:-1].encode("latin-1", "backslashreplace"), "unicode_escape", "replace"
                ).translate(_QUOTE)
            case "string" | "heredoc_body":
                return self._quoted(node)
            case "concatenation" | "command_name" | "translated_string":
                return "".join(self._raw(child, quoted=quoted) for child in node.children)
            case "simple_expansion" | "expansion":
                return self._split(self._parameter(node), quoted=quoted)
            case "command_substitution":
                output = self._substitute(node)
                return self._split([UNKNOWN if output is None else output.rstrip("\n")], quoted=quoted)
            case "process_substitution" | "arithmetic_expansion":
                self._substitute(node)
                return UNKNOWN
        return re.sub(r"\\(.)", lambda match: match[1].strip("\n").translate(_QUOTE), text, flags=re.DOTALL)

    def _quoted(self, node: Node) -> str:
        data, edge = node.text or b"", node.type == "string"
        parts, at = [], int(edge)

        def literal(piece: bytes) -> str:
            return re.sub(
                r'\\([$`"\\])|\\\n', lambda match: match[1] or "", piece.decode(errors="replace")
            ).translate(_QUOTE)

        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                # The parser counts the space before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                parts += [literal(data[at:start]), self._raw(child, quoted=True)]
                at = child.end_byte - node.start_byte
        return "".join([*parts, literal(data[at : len(data) - edge])])

    def _parameter(self, node: Node) -> list[str]:
        if (match := _PARAMETER.fullmatch(source(node).strip())) is None:
            self._substitute(node)  # for any command inside it
            return [UNKNOWN]
        name, _, operator, fallback = match.groups()
        if name == "PWD":
            return [self._folder]
        return self._variables.get(
            name.replace("*", "@"), [fallback.strip("\"'") if operator in ("-", "=") else UNKNOWN]
        )

    def _split(self, values: list[str], *, quoted: bool) -> str:
        if quoted:
            return _SPLIT.join(value.translate(_QUOTE) for value in values)
        return re.sub(r"\s+", _SPLIT, " ".join(values))
