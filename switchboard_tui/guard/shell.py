"""Reads a shell command for what it would run and write, without running it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from switchboard_tui.core.language import tr
from switchboard_tui.guard import inline, listing
from switchboard_tui.guard.expansion import Expander, source
from switchboard_tui.guard.words import UNKNOWN, program_name, split_options
from switchboard_tui.guard.wrappers import SHELLS, unwrap
from switchboard_tui.guard.writes import Write, writes_of

_BASH = Language(tree_sitter_bash.language())
_MOST_STEPS, _DEEPEST, _MOST_ROUNDS = 100_000, 12, 200
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_WORDS = ("string", "concatenation", "command_substitution", "process_substitution")
_XARGS_VALUED = ("-I", "-n", "-P", "-d", "-L", "-s", "-a", "-E", "--max-args", "--max-procs", "--delimiter")


class Unreadable(Exception):
    pass


class Run(NamedTuple):
    argv: list[str]
    folder: str
    is_wrapper: bool = False  # what it runs in turn follows it


class Reading:
    """Every branch counts as taken, and every `cd` as successful."""

    def __init__(self, command: str, folder: str, environment: Mapping[str, str]) -> None:
        self.runs: list[Run] = []
        self.writes: list[Write] = []
        self.assigned: set[str] = set()
        self._folder = folder
        self._earlier_folders: list[str] = []
        self._variables = {name: [value] for name, value in environment.items()}
        self._functions: dict[str, Node] = {}
        self._steps = self._depth = 0
        try:
            self._script(command)
        except (RecursionError, ValueError):
            raise Unreadable(tr("it is nested too deeply, or holds a NUL or an open quote")) from None

    @property
    def _expander(self) -> Expander:
        return Expander(self._variables, self._folder, self._substitute)

    @contextmanager
    def _subshell(self, folder: str | None = None) -> Iterator[None]:
        outer = self._folder, self._variables
        self._folder, self._variables = folder or self._folder, dict(self._variables)
        yield
        self._folder, self._variables = outer

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise Unreadable(tr("it is nested too deeply"))
        yield
        self._depth -= 1

    def _script(self, text: str, stdin: str | None = None) -> str | None:
        # The parser would end a word at a line continuation, which the shell joins.
        root = (
            Parser(_BASH)
            .parse(re.sub(r"(?<=\w)\\\n(?=\w)", "", text).encode(errors="replace") + b"\n")
            .root_node
        )
        if root.has_error:
            raise Unreadable(tr("its syntax is not plain bash"))
        with self._deeper():
            return self._walk(root, stdin)

    def _substitute(self, node: Node) -> str | None:
        with self._subshell():
            outputs = [self._walk(child) for child in node.named_children]
        return outputs[-1] if outputs else None

    def _walk(self, node: Node, stdin: str | None = None, redirects: Sequence[Node] = ()) -> str | None:
        """Returns the node's output, where that can be known."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unreadable(tr("it is too long"))
        children = [child for child in node.named_children if child.type != "comment"]
        if node.type == "redirected_statement":
            own = [child for child in children if child.type in _REDIRECTS]
            if body := node.child_by_field_name("body"):
                return self._walk(body, stdin, [*own, *redirects])
            return self._redirected(None, stdin, own)
        if node.type in ("list", "pipeline", "negated_command"):
            # The parser hangs the last command's redirections on the whole list.
            output = stdin
            for child in children:
                own = [*redirects] if child is children[-1] else []
                output = self._walk(child, output if node.type == "pipeline" else stdin, own)
            return output
        if node.type == "command" or redirects:
            return self._redirected(node, stdin, [*redirects])
        return self._statement(node, children, stdin)

    def _statement(self, node: Node, children: list[Node], stdin: str | None) -> str | None:
        field = node.child_by_field_name
        if node.type == "variable_assignment":
            name, value = source(children[0]), field("value")
            self.assigned.add(name)
            if value and value.type == "array":
                self._variables[name] = self._words(value.named_children)
            else:
                self._variables[name] = [self._expander.text(value) if value else ""]
        elif node.type == "function_definition":
            self._functions[source(children[0])] = field("body") or children[-1]
        elif node.type == "for_statement":
            self._loop(source(children[0]), self._words(node.children_by_field_name("value")), children[-1])
        elif node.type == "while_statement" and (reads := re.search(r"\bread\b.* (\w+)$", source(children[0]))):
            self._loop(reads[1], (stdin or "").splitlines(), children[-1])
        elif node.type == "subshell":
            with self._subshell():
                return [None, *(self._walk(child, stdin) for child in children)][-1]
        elif node.type in _WORDS:
            self._expander.text(node)
        else:
            return [None, *(self._walk(child, stdin) for child in children)][-1]
        return None

    def _loop(self, name: str, values: list[str], body: Node) -> None:
        for value in values[:_MOST_ROUNDS] or [UNKNOWN]:
            self._variables[name] = [value]
            self._walk(body)

    def _words(self, nodes: Sequence[Node]) -> list[str]:
        return [word for node in nodes for word in self._expander.words(node)]

    def _redirected(self, node: Node | None, stdin: str | None, redirects: list[Node]) -> str | None:
        is_command = node is not None and node.type == "command"
        if node and is_command:
            redirects = [*(child for child in node.named_children if child.type in _REDIRECTS), *redirects]
        stray: list[Node] = []  # arguments after a redirection, which the parser takes for part of it
        following: list[Node] = []  # and what stands on a here-document's first line
        while redirects:
            redirect = redirects.pop(0)
            if redirect.type == "file_redirect":
                destinations = redirect.children_by_field_name("destination")
                stray += destinations[1:]
                stdin = self._open(redirect, destinations[:1], stdin)
            elif redirect.type == "herestring_redirect":
                stdin = self._expander.text(redirect.named_children[-1])
            else:
                stdin = self._here_document(redirect)
                stray += redirect.children_by_field_name("argument")
                redirects += [child for child in redirect.named_children if child.type in _REDIRECTS]
                following += [child for child in redirect.named_children if child.type == "pipeline"]
                following += redirect.children_by_field_name("right")
        output = None
        if node and is_command:
            self._assign_for(node)
            named = [*node.children_by_field_name("name"), *node.children_by_field_name("argument"), *stray]
            output = self._run(self._words(named), self._folder, stdin)
        elif node:
            output = self._walk(node, stdin)
        for statement in following:
            output = self._walk(statement, output)
        return output

    def _assign_for(self, command: Node) -> None:
        for child in command.named_children:
            if child.type in ("variable_assignment", "subshell"):  # the latter as in `time (…)`
                self._walk(child)

    def _open(self, redirect: Node, destinations: list[Node], stdin: str | None) -> str | None:
        operator = next(child.type for child in redirect.children if not child.is_named)
        for path in self._words(destinations):
            if operator == "<":
                return listing.contents(self._folder, path)
            if ">" in operator and not (operator == ">&" and re.fullmatch(r"\d+|-", path)):
                self.writes.append(Write(os.path.join(self._folder, path)))
        return stdin

    def _here_document(self, redirect: Node) -> str:
        parts = {child.type: child for child in redirect.named_children}
        if (body := parts.get("heredoc_body")) is None:
            return ""
        if re.search(r"""['"\\]""", source(parts["heredoc_start"])):
            return source(body)
        for command in re.findall(r"(?<!\\)`((?:[^`\\]|\\.)+)`", source(body)):  # the parser passes over these
            with self._subshell():
                self._script(command)
        return self._expander.text(body)

    def _run(self, argv: list[str], folder: str, stdin: str | None) -> str | None:
        if not argv:
            return None
        name, arguments = program_name(argv[0]), argv[1:]
        if name in ("cd", "pushd", "popd"):
            self._change_folder(name, split_options(arguments)[1])
            return None
        if body := self._functions.pop(argv[0], None):  # popped, because it may call a program of its own name
            self._bind(arguments)
            output = self._walk(body, stdin)
            self._functions[argv[0]] = body
            return output
        self.writes += writes_of(argv, folder, stdin)
        inner = unwrap(argv, folder)
        script = _script_of(name, arguments, stdin)
        self.runs.append(Run(argv, folder, is_wrapper=bool(inner or script)))
        self.assigned.update(word.partition("=")[0] for word in arguments if name == "env" and "=" in word)
        if inner:
            return self._run(*inner, stdin)
        if script and name == "eval":
            return self._script(script[0], stdin)
        if script:
            with self._subshell(folder):
                self._bind(script[2:])
                return self._script(script[0], None if script[0] is stdin else stdin)
        with self._deeper():
            for command in _commands_of(name, arguments, folder, stdin):
                self._run(command, folder, None)
            self.writes += (code := inline.read(name, arguments, folder, stdin)).writes
            for command in code.commands:
                self._run(command, folder, None)
        return listing.output_of(argv, folder, stdin, self._variables.get("TMPDIR", ["/tmp"])[0])

    def _bind(self, arguments: list[str]) -> None:
        self._variables |= {"@": arguments} | {str(place): [word] for place, word in enumerate(arguments, 1)}

    def _change_folder(self, name: str, operands: list[str]) -> None:
        if name == "popd" or operands == ["-"]:
            self._folder = self._earlier_folders.pop() if self._earlier_folders else UNKNOWN
        else:
            self._earlier_folders.append(self._folder)
            wanted = (operands or self._variables.get("HOME", [UNKNOWN]))[0]
            self._folder = os.path.normpath(os.path.join(self._folder, wanted))


def _script_of(name: str, arguments: list[str], stdin: str | None) -> list[str]:
    """Shell text that the command is given to run, followed by that text's own arguments."""
    if name == "eval":
        return [" ".join(arguments)]
    if name == "watch":
        return [" ".join(split_options(arguments, ("-n", "--interval"), stop=True)[1])]
    if name == "trap":
        return arguments[:1] if len(arguments) > 1 else []
    if name not in SHELLS:
        return []
    options, operands = split_options(arguments, ("-o", "-O"), stop=True)
    if "-c" in options:
        return operands
    return [stdin] if stdin and (not operands or "-s" in options) else []


def _commands_of(name: str, arguments: list[str], folder: str, stdin: str | None) -> list[list[str]]:
    """Other commands that this one runs."""
    if name == "xargs":
        options, command = split_options(arguments, _XARGS_VALUED, stop=True)
        if mark := options.get("-I"):
            lines = (stdin or UNKNOWN).splitlines()[:_MOST_ROUNDS]
            return [[word.replace(mark, line) for word in command] for line in lines]
        return [[*command, *(UNKNOWN if stdin is None else stdin).split()]] if command else []
    if name == "find":
        return listing.find_commands(arguments, folder)
    if name == "git" and "foreach" in arguments[:3]:
        return [
            ["sh", "-c", " ".join(split_options(arguments[arguments.index("foreach") + 1 :], stop=True)[1])]
        ]
    if name == "git" and arguments[:1] == ["rebase"]:
        options = split_options(arguments, ("-x", "--exec"))[0]
        return [["sh", "-c", options[flag]] for flag in ("-x", "--exec") if flag in options]
    if (
        (name in SHELLS or name in ("source", "."))
        and arguments[:1] != ["-n"]
        and (operands := split_options(arguments, ("-o",), stop=True)[1])
    ):
        return [operands]  # so that `never: ./deploy.sh` meets `bash deploy.sh`
    return []
