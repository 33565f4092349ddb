"""The relay commands' grammar. The flags are agent-relay's."""

from __future__ import annotations

from collections.abc import Callable

Argument = Callable[..., object]


def add_relay_commands(add: Callable[[str, str], Argument]) -> None:
    def command(name: str, about: str, *folder_flags: str) -> Argument:
        argument = add(name, about)
        argument("--cwd", *folder_flags, dest="cwd", metavar="FOLDER", help="the project; by default, this one")
        return argument

    argument = command("resume", "Resume a supervisor. Or open a packet, and say what has moved since.")
    argument(
        "id",
        nargs="?",
        default="latest",
        metavar="ID",
        help="a supervisor; interrupted, for all that a restart cut off; a packet, an export's file, or latest",
    )
    argument("--project-slug", default="", metavar="SLUG", help="take the latest from that folder of packets")

    argument = command("handoff", "Move a task to another agent: a supervisor's, or an outside conversation's.")
    _what_to_pack(argument)
    _how_to_invoke(argument)

    argument = command("pack", "Write a packet from a supervisor, an outside conversation, or a goal.")
    _what_to_pack(argument)
    argument("--export", metavar="FILE", help="also write it as one file, with its unlanded work")
    argument("--lint-goal", action="store_true", help="also say where its goal is weak")

    argument = command("invoke", "Have an agent take a packet over.")
    argument("--packet", default="latest", metavar="ID")
    argument("--to", default="any", metavar="AGENT")
    argument("--verify-cmd", default="", metavar="COMMAND", help="in place of the packet's check")
    _how_to_invoke(argument)

    argument = command("delegate", "Have an agent do one task, wait for it, and print a receipt.")
    argument("--task", dest="goal", required=True, metavar="TEXT")
    _sources(argument, usual="none")
    argument("--verify-cmd", default="", metavar="COMMAND")
    argument("--strict-goal", action="store_true", help="refuse a weak goal")
    _how_to_run(argument, usual_timeout=300)

    argument = command("job-status", "Say how the work on a packet stands. Exits 1 if it has failed.")
    argument("--packet", default="latest", metavar="ID")
    argument("--verbose", "-v", action="store_true")

    argument = command(
        "bridge", "Search this project's outside conversations, show how far each got, and pack the newest."
    )
    argument("keyword", metavar="KEYWORD")
    argument("--limit", type=_count, default=8, metavar="N")
    argument("--to", default="any", metavar="AGENT")
    _depth(argument)
    argument("--budget", choices=["short", "medium"], default="short")

    command("envs", "List where each agent stores its conversations, and how many are this project's.")
    command("workspace", "List this project's outside conversations, newest first.", "--project", "-p")
    command("init", "Make the project's .relay folder, which git ignores.", "--project")


def _count(text: str) -> int:
    if not 1 <= (number := int(text)) <= 10**7:
        raise ValueError
    return number


_count.__name__ = "positive number"  # argparse puts this in its error


def _sources(argument: Argument, usual: str) -> None:
    argument(
        "--from",
        dest="source",
        default=usual,
        metavar="AGENT",
        help="whose conversation: an agent, auto or none",
    )
    argument("--session", default="", metavar="ID", help="which conversation; by default, the newest")
    argument("--to", default="any", metavar="AGENT")
    argument("--budget", choices=["short", "medium"], default="short", help="how much the packet lists")


def _depth(argument: Argument) -> None:
    argument("--goal", default="", metavar="TEXT", help="by default, the conversation's first request")
    argument("--deep", action="store_true", help="keep more of the conversation")


def _what_to_pack(argument: Argument) -> None:
    argument("id", nargs="?", metavar="ID", help="a supervisor")
    _sources(argument, usual="auto")
    _depth(argument)
    argument("--verify-cmd", default="", metavar="COMMAND")


def _how_to_run(argument: Argument, usual_timeout: int) -> None:
    argument("--mode", choices=["continue", "implement", "review", "fix"], default="continue")
    argument(
        "--timeout", type=_count, metavar="S", help=f"after which it is stopped; by default, {usual_timeout}"
    )
    argument("--route-reason", default="", metavar="TEXT", help="needed when an agent calls its own product")
    argument("--max-turns", type=_count, metavar="N", help="not applied; use --timeout")
    argument("--visible", action="store_true", help="it always is, in the room")


def _how_to_invoke(argument: Argument) -> None:
    _how_to_run(argument, usual_timeout=600)
    argument("--extra", default="", metavar="TEXT", help="more words for the agent")
    argument("--wait", action="store_true", help="return at the verdict")
    argument("--cmd-only", action="store_true", help="only print the command")
    argument("--marker", default="", metavar="TEXT", help="not needed: the supervisor's id finds it")
    argument("--full-context", action="store_true", help="it always has its own skills and instructions")
    argument("--force-zcode", action="store_true", help="ZCode is only packed from and resumed in")
