"""Syntax colours for the lines of a diff."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token, is_token_subtype

from switchboard_tui.core.diff import Line
from switchboard_tui.core.text import visible
from switchboard_tui.room.panes.lines import Span

_LONGEST_LINE, _LONGEST_COLOURED = 2000, 300
_TONES = (
    (Token.Comment, "quiet"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    *(
        (kind, "name")
        for kind in (Token.Name.Function, Token.Name.Class, Token.Name.Tag, Token.Generic.Heading)
    ),
)


def colour(path: str, lines: Sequence[Line]) -> list[list[Span]]:
    """The old side and the new are each read as one text, so that a string may span lines."""
    texts = [_shown(line.text) for line in lines]
    spans: list[list[Span]] = [[(text, "text")] for text in texts]
    suffix = os.path.splitext(path)[1]
    if lexer := _lexer(f"file{suffix}" if suffix else os.path.basename(path)):
        for side in ("- ", "+ "):
            places = [
                place
                for place, line in enumerate(lines)
                if line.kind in side and len(texts[place]) <= _LONGEST_COLOURED
            ]
            for place, coloured in zip(places, _lex(lexer, [texts[place] for place in places]), strict=False):
                if "".join(text for text, _ in coloured) == texts[place]:
                    spans[place] = coloured
    return spans


def _shown(text: str) -> str:
    more = f" … {len(text) - _LONGEST_LINE:,} more characters" if len(text) > _LONGEST_LINE else ""
    return visible(text[:_LONGEST_LINE].removesuffix("\r")).expandtabs(4) + more


@cache
def _lexer(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False) if kind else None


def _lex(lexer: Lexer, texts: list[str]) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for token, text in lexer.get_tokens("\n".join(texts) + "\n"):
        tone = next((tone for kind, tone in _TONES if is_token_subtype(token, kind)), "text")
        first, *rest = text.split("\n")
        lines[-1].append((first, tone))
        lines += [[(part, tone)] for part in rest]
    return lines
