"""Gathers the text to translate. Run, it brings the Chinese catalogue up to date and compiles it."""

import ast
import re
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import get_args, get_type_hints

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from switchboard_tui.config import LOCALES
from switchboard_tui.core.absence import ON_THE_WAY
from switchboard_tui.core.attention import AttentionKind
from switchboard_tui.core.dispatcher.advice import Contract
from switchboard_tui.core.events import Kind, word_for
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.order import Authority, Order, label_of
from switchboard_tui.core.red_lines import Hold

SOURCE = LOCALES / "zh_CN/LC_MESSAGES/switchboard.po"
# The arguments that are text for people.
_PLACES = {"tr": [0], "phrase": [0], "about": [0], "Action": [3, 4], "Status": [1], "counted": [1]}


def _literals(node):
    if isinstance(node, ast.IfExp):
        return [*_literals(node.body), *_literals(node.orelse)]
    return [node.value] if isinstance(node, ast.Constant) and node.value else []


def phrases():
    """Each with the file that has it first."""
    found = {}
    for path in sorted(LOCALES.parent.rglob("*.py")):
        name = path.relative_to(LOCALES.parent).as_posix()
        for call in [] if name.startswith("mcp/") else ast.walk(ast.parse(path.read_text("utf-8"))):
            function = getattr(getattr(call, "func", None), "id", "")
            for argument in [call.args[place] for place in _PLACES.get(function, ()) if call.args[place:]]:
                for text in _literals(argument):
                    found.setdefault("{number} " * (function == "counted") + text, name)
    terms = [get_type_hints(Contract)[name] for name in ("grade", "scale", "involvement")]
    choices = [
        word.replace("_", " ") for kind in (AttentionKind, Hold, Authority, *terms) for word in get_args(kind)
    ]
    names = [*State, *map(word_for, Kind), *choices, "worktree", "in-place"]
    names += map(label_of, [*Order.__struct_fields__, "split", "host"])
    names += [f"{{number}} {noun}" for noun in ON_THE_WAY.values()]
    return dict.fromkeys(map(str, names), "") | found


def unmarked_sentences():
    """Four words in a row that are no docstring, no pattern, and not given to `tr` or its kin."""
    for path in sorted(LOCALES.parent.rglob("*.py")):
        nodes, marked = [*ast.walk(ast.parse(path.read_text("utf-8")))], set()
        for node in nodes:
            function = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
            if function in (*_PLACES, "any_of") or function.startswith(("re.", "logging.")):
                marked.update(part for argument in node.args for part in ast.walk(argument))
            elif isinstance(node, ast.Expr):
                marked.add(node.value)
        for node in nodes:
            text = node.value if isinstance(node, ast.Constant) and node not in marked else None
            if isinstance(text, str) and re.search(r"(?:[A-Za-z]+ ){3}[a-z]", text) and "(?" not in text:
                yield path.relative_to(LOCALES.parent).as_posix(), text


def read():
    return read_po(BytesIO(SOURCE.read_bytes()))


def compiled(catalogue):
    catalogue.creation_date = datetime(2027, 1, 1, tzinfo=UTC)  # or each run would give other bytes
    write_mo(file := BytesIO(), catalogue)
    return file.getvalue()


def main():
    old = read()
    new = Catalog("zh_CN", project="Switchboard", fuzzy=False)
    new.header_comment = (
        "# Simplified Chinese, translated by a model. `make translations` adds new text and compiles this."
    )
    for text, file in sorted(phrases().items(), key=lambda pair: pair[1]):
        new.add(
            text, old[text].string if text in old else "", locations=[(file, None)] * bool(file)
        ).flags.clear()
    write_po(file := BytesIO(), new, width=0, omit_header=True)
    head = f'{new.header_comment}\nmsgid ""\nmsgstr ""\n"Language: zh_CN\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'
    SOURCE.write_bytes(head.encode() + file.getvalue().rstrip() + b"\n")
    Path(SOURCE.with_suffix(".mo")).write_bytes(compiled(read()))
    for message in new:
        if message.id and not message.string:
            print(f"untranslated: {message.id!r}")


if __name__ == "__main__":
    main()
