"""The command line's grammar."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from switchboard_tui import __version__
from switchboard_tui.cli.relay_grammar import add_relay_commands

_ABOUT_ONE = {
    "show": "Show one supervisor.",
    "report": "Print its report, which is also its archive summary.",
    "diff": "Print what it changed.",
    "output": "Print its terminal's text, also after it has closed.",
    "attach": "Use its terminal full screen. Ctrl+Q or Ctrl+] leaves.",
    "verify": "Run its checks now.",
    "cancel": "Stop its checks or its landing.",
    "accept": "Sign off on what no command can check, such as its edits to the tests.",
    "repair": "Send the agent what held its landing, a review's findings, or its failed checks.",
    "close": "Collect its result, save its work and archive it.",
    "stop": "Save its work and end it now.",
    "dismiss": "Take a finished one off the list. Its branch and archive stay.",
}
_HOST = "ask the broker on this machine, one of those in config.toml"
_LANDINGS = {
    "squash": "as one commit; the default, unless config.toml sets `land`",
    "merge": "with a merge commit, keeping its own commits",
    "pr": "push its branch and open a pull request with gh",
}
_WITH_A_TARGET = {
    "dispatch": "Send an order to an agent, or several to the crew.",
    "ask": "Ask a read-only question, and print the answer. With several routes, set the answers side by side.",
    "plan": "Show what a dispatch with --split would do, down to its prompts. It spends no tokens.",
    "goal-lint": "Turn a goal into a contract, and say where it is weak.",
    "suggest": "Name an agent, and the patterns that fit.",
}


def _add_order_flags(parser: argparse.ArgumentParser) -> None:
    from switchboard_tui.core.order import Order, flag_of
    from switchboard_tui.core.tables import fields_of

    for field in fields_of(Order).values():
        flag = flag_of(field.name)
        about = f"{field.about}: {', '.join(field.choices)}" if field.choices else field.about
        if field.is_list or field.name == "route":
            parser.add_argument(
                flag,
                dest=field.name,
                action="append",
                metavar="LINE" if field.is_list and field.name != "after" else "NAME",
                help=f"{about}; repeat for more",
            )
        elif field.is_switch:
            parser.add_argument(
                flag, action=argparse.BooleanOptionalAction, help=about.removeprefix("yes or no: ")
            )
        elif field.name != "target":
            parser.add_argument(flag, metavar="VALUE", help=about)


def _seconds(text: str) -> float:
    if not 0 <= (seconds := float(text)) <= 10**9:
        raise ValueError
    return seconds


_seconds.__name__ = "number of seconds"  # argparse puts this in its error


def build_parser(wanted: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="switchboard",
        description="A control room for coding agents. With no command, opens the room for the current project.",
        epilog="Exit codes: 0 done or PASS; 1 refused, failed or not PASS; 2 bad input; 124 timed out.",
    )
    parser.add_argument("--version", action="version", version=f"switchboard {__version__}")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--host", default="", metavar="NAME", help=_HOST)
    parser.add_argument("--all-projects", action="store_true", help="open the room on every project")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, about: str) -> Callable[..., object]:
        command = commands.add_parser(name, help=about, description=about, add_help=name in wanted)
        if name not in wanted:
            return lambda *names, **options: None
        command.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        command.add_argument("--host", default=argparse.SUPPRESS, metavar="NAME", help=_HOST)
        if name in (*_WITH_A_TARGET, "window"):
            _add_order_flags(command)
            command.add_argument(
                "--confirm-bypass", action="store_true", help="needed with the authority bypass"
            )
        return command.add_argument

    add("demo", "Open the room on a scratch project with scripted agents.")
    for name, about in _WITH_A_TARGET.items():
        argument = add(name, about)
        argument("target", nargs="?", metavar="TARGET", help="what is to be done")
        argument(
            "-f",
            "--file",
            metavar="ORDER.toml",
            help="read one order or several from a file; flags override it",
        )
        argument("--template", metavar="NAME", help="begin from one of your templates")
        argument("--like", metavar="ID", help="begin from an earlier order")
        if name in ("dispatch", "plan"):
            argument("--split", action="store_true", help="make an order of each task; plan always does")
        if name == "dispatch":
            argument("--wait", action="store_true", help="return at the verdict, or at a final state")
        elif name == "plan":
            argument(
                "--toml", action="store_true", help="print the orders as a file, to edit and then dispatch"
            )
            argument("--second-opinion", action="store_true", help="spend a cheap agent's tokens on the split")
    add("compare", "Set its answer beside those of the agents that were asked with it.")("id", metavar="ID")
    argument = add("follow-up", "Send those agents only what they differ on, and compare again.")
    argument("id", metavar="ID")
    argument("text", nargs="?", default="", metavar="TEXT")
    argument = add("queue", "List the queue, after moving one order in it.")
    argument("id", nargs="?", metavar="ID")
    argument(
        "to", nargs="?", default="first", choices=["first", "up", "down", "last"], help="by default, first"
    )
    add("crew", "List the members, and what each is busy with.")
    argument = add("resend", "Send a failed order to another agent or member, in a clean workspace.")
    argument("id", metavar="ID")
    argument("--route", default="", metavar="AGENT")
    argument("--member", default="", metavar="NAME")
    add("window", "Open an agent with no order, just to talk to it.")
    argument = add("list", "List the supervisors.")
    argument("words", nargs="*", metavar="WORD", help="only those whose order or report has every word")
    argument("--all", action="store_true", help="dismissed ones too")
    argument = add("events", "Print events, one a line.")
    argument("ids", nargs="*", metavar="ID")
    argument("--since", type=int, default=0, metavar="SEQ", help="only those after this number")
    argument("--follow", action="store_true", help="go on printing as they come")
    argument("--for", dest="kinds", default="", metavar="KIND,…", help="only these kinds")
    argument("--matching", default="", metavar="WORDS", help="only those with every word")
    add("timeline", "Show where each supervisor's time went.")("ids", nargs="*", metavar="ID")
    argument = add("spending", "Show the tokens, costs and quotas that the agents have reported.")
    argument("--by", choices=["supervisor", "member", "day"], help="only this table")
    argument("--days", type=int, default=30, metavar="N", help="how far back; by default, 30")
    argument("--all", action="store_true", help="of every project")
    argument = add("wait", "Block, then print the oldest matching event.")
    argument("ids", nargs="+", metavar="ID")
    argument(
        "--for", dest="kinds", default="", metavar="KIND,…", help="by default, whatever calls for a decision"
    )
    argument("--since", type=int, default=0, metavar="SEQ")
    argument("--timeout", type=_seconds, metavar="S")
    argument = add("send", "Send a message. It waits its turn, and reopens a closed window.")
    argument("id", metavar="ID")
    argument("text", metavar="TEXT")
    argument = add("correct", "Interrupt its turn with a correction.")
    argument("id", metavar="ID")
    argument("text", metavar="TEXT")
    add("inbox", "List what needs you, oldest first.")
    argument = add("approve", "Allow what it asks for, its plan, or a change that crossed a red line.")
    argument("id", metavar="ID")
    argument("--always", nargs="?", const="order", choices=["order", "project"], help="also from now on")
    argument = add("deny", "Refuse what it asks for or its plan, or revert a change that crossed a red line.")
    argument("id", metavar="ID")
    argument("--reason", default="", metavar="TEXT", help="the agent is told")
    argument = add("answer", "Answer its question, or choose in its dialog.")
    argument("id", metavar="ID")
    argument("text", metavar="TEXT", help="words, or an option's number")
    argument = add("allowed", "List what you have allowed for always in this project.")
    argument("--forget", action="append", default=[], metavar="COMMAND")
    add("peers", "List the agents: which are installed, at which version, and what is verified.")
    for name, about in _ABOUT_ONE.items():
        add(name, about)("id", metavar="ID")
    argument = add("review", "Ask another vendor's agent for a read-only review of its work.")
    argument("id", metavar="ID")
    argument("--route", default="", metavar="AGENT", help="the reviewer")
    argument("--wait", action="store_true", help="return with the findings")
    argument = add(
        "land", "Merge its work, check the result in a clean checkout, and only then move the branch."
    )
    argument("id", metavar="ID")
    for method, about in _LANDINGS.items():
        argument(f"--{method}", dest="method", action="store_const", const=method, help=about)
    argument("--onto", default="", metavar="BRANCH", help="by default, the branch that it started from")
    argument("--without-pass", action="store_true", help="confirm landing it although its verdict is not PASS")
    argument = add("clean", "Remove this project's workspaces whose work is safe elsewhere.")
    argument("--dry-run", action="store_true", help="only say what would go")
    add_relay_commands(add)
    add("mcp", "Serve the broker's tools to a manager agent, over stdio.")
    add("completion", "Print the script that completes these commands in your shell.")(
        "shell", choices=["bash", "zsh", "fish"]
    )
    add("connect", "Carry a link to this machine's broker over stdio. --host runs it through ssh.")(
        "folder", metavar="FOLDER"
    )
    add("doctor", "Check the set-up.")
    argument = add("broker", "Show or stop the background process.")
    argument("action", choices=["status", "stop"])
    argument("--agents", action="store_true", help="with stop: stop every agent too, saving its work")
    return parser
