"""Reads the Python or JavaScript that a command carries, for writes and commands that it spells out."""

from __future__ import annotations

import ast
import os
import re
from typing import NamedTuple

from switchboard_tui.guard.words import split_options
from switchboard_tui.guard.writes import Reach, Write

_PATH_METHODS: dict[str, Reach] = {
    **dict.fromkeys(("write_text", "write_bytes", "touch", "chmod"), "content"),
    **dict.fromkeys(("unlink", "rename", "rmdir"), "entry"),
    "mkdir": "folder",
}
# For each function, how it reaches its first and its second argument.
_FUNCTIONS: dict[str, tuple[Reach | None, ...]] = {
    **dict.fromkeys(("os.remove", "os.unlink", "os.rmdir", "shutil.rmtree"), ("entry",)),
    **dict.fromkeys(("os.rename", "os.replace", "shutil.move"), ("entry", "content")),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile", "os.symlink"), (None, "content")),
    **dict.fromkeys(("os.chmod", "os.truncate"), ("content",)),
    **dict.fromkeys(("os.mkdir", "os.makedirs"), ("folder",)),
}
_RUNNERS = re.compile(r"os\.(system|popen)|subprocess\.(run|call|check_call|check_output|Popen)")
_NODE_CALL = re.compile(
    r"""\b(writeFile|appendFile|unlink|rm|rename|exec)(?:Sync)?\(\s*(['"`])(.+?)\2\s*[,)]"""
)


class Code(NamedTuple):
    writes: list[Write]
    commands: list[list[str]]


def read(name: str, arguments: list[str], folder: str, stdin: str | None) -> Code:
    code = Code([], [])
    if name in ("python", "node"):
        flags = ("-c",) if name == "python" else ("-e", "--eval", "-p")
        options, operands = split_options(arguments, flags, stop=True)
        given = [options[flag] for flag in flags if flag in options]
        text = given[0] if given else (stdin or "") if operands[:1] in ([], ["-"]) else ""
        (_read_python if name == "python" else _read_javascript)(text, code)
    return Code([Write(os.path.join(folder, path), reach) for path, reach in code.writes], code.commands)


def _read_javascript(text: str, code: Code) -> None:
    for function, _, given in _NODE_CALL.findall(text):
        if function == "exec":
            code.commands.extend([["sh", "-c", given]] if "child_process" in text else [])
        elif "${" not in given:
            code.writes.append(Write(given, "content" if function.endswith("File") else "entry"))


def _read_python(text: str, code: Code) -> None:
    try:
        nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assign | ast.Call)]
    except (SyntaxError, MemoryError):
        return
    names: dict[str, str | None] = {}
    for node in sorted(nodes, key=lambda node: (node.end_lineno, node.end_col_offset)):
        if isinstance(node, ast.Assign):
            names[ast.unparse(node.targets[0])] = _literal(node.value, names)
        else:
            _read_call(node, names, code)


def _read_call(call: ast.Call, names: dict[str, str | None], code: Code) -> None:
    function = ast.unparse(call.func)
    given = [_literal(argument, names) for argument in call.args]
    reaches: tuple[Reach | None, ...] = _FUNCTIONS.get(function, ())
    if isinstance(call.func, ast.Attribute) and (owner := _literal(call.func.value, names)):
        function, reaches = call.func.attr, (_PATH_METHODS.get(call.func.attr),)
        given.insert(0, owner)
    if function == "open":
        modes = [*given[1:2], *(_literal(word.value, names) for word in call.keywords if word.arg == "mode")]
        reaches = ("content",) if any(mode and re.search("[wax+]", mode) for mode in modes) else ()
    code.writes.extend(
        Write(path, reach) for path, reach in zip(given, reaches, strict=False) if path and reach
    )
    if _RUNNERS.fullmatch(function) and call.args:
        if isinstance(first := call.args[0], ast.List | ast.Tuple):
            code.commands.append([_literal(word, names) or "" for word in first.elts])
        elif given[0]:
            code.commands.append(["sh", "-c", given[0]])


def _literal(node: ast.expr, names: dict[str, str | None]) -> str | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return names.get(name)
        case ast.BinOp(op=ast.Div()):
            parts = [node.left, node.right]
        case ast.Call() if ast.unparse(node.func) in ("Path", "pathlib.Path", "os.path.join") and node.args:
            parts = node.args
        case _:
            return None
    known = [piece for part in parts if (piece := _literal(part, names))]
    return os.path.join(*known) if len(known) == len(parts) else None
