"""The order as the agent reads it. It stands alone: the agent knows nothing else of the person's intent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from switchboard_tui.core.claim import REFERENCE_USES
from switchboard_tui.core.diff import Comment
from switchboard_tui.core.dispatcher.crew import GradeStep
from switchboard_tui.core.landing import HeldBack
from switchboard_tui.core.language import phrase, spellings, tr
from switchboard_tui.core.order import REPAIR_ROUNDS, Order
from switchboard_tui.core.red_lines import read_rule, worded
from switchboard_tui.core.supervisor import Findings, Supervisor
from switchboard_tui.core.text import fenced, listed, one_line, shortened
from switchboard_tui.core.verdict import CheckRun, Evidence, failures

_AUTHORITY = {
    "read-only": phrase("Read only. Change no file."),
    "edit": phrase("You may edit files in the workspace. Anything further may need my approval."),
    "auto": phrase("You may edit files and run commands under your own approval mode."),
    "bypass": phrase("You may edit files and run commands without asking."),
}
_MODES = {
    "implement": "",
    "fix": phrase("This is a fix: find the cause, and change no more than it needs."),
    "review": phrase("This is a review: report what you find."),
    "consult": phrase("This is a question: your answer is the result."),
}
_RULE_MEANINGS = {
    "protect": phrase("`protect:` names paths that must stay as they are."),
    "only": phrase("`only:` names the only paths that may change."),
    "never": phrase("`never:` names a command that must not run."),
}
_PLAN_FIRST = phrase(
    "In this turn, only read, and end with your plan as your answer. I will tell you when to carry it out."
)
_REPORT = phrase(
    "End with what you did, how you checked it, and what is still open. Never fake a result, or weaken a test to get one. If you cannot go on without a decision, stop, and begin your last line with `BLOCKED:` and what you need."
)
ATTACHED = "switchboard-attachments"
ORDER_OPENING = phrase("Carry out this dispatch order.")
FOLLOW_UP = phrase("\nMy newest message:\n")
LAST_WORDS = phrase("`BLOCKED:` and what you need.")  # of every order
_ANSWER = phrase(
    "Your last message is all that I will read, so put the whole answer in it: the conclusion first, then short "
    "points, one a line. Say what you could not confirm. If you cannot answer, begin your last line with "
    "`BLOCKED:` and what you need."
)
_MEND = phrase(
    "Mend the cause, not the checks. If you cannot, begin your last line with `BLOCKED:` and say why."
)
_REFERENCE_RULES = {
    "check": phrase("Use it only to check your result. Do not tune your work to it."),
    "tune": phrase("You may check against it, and tune your work to it."),
}
_REPAIR_LINES, _REPAIR_CHARACTERS = 120, 9_000  # with the order, it must fit in one command-line argument
_REVIEWED_CHARACTERS = 20_000


def order_prompt(record: Supervisor) -> str:
    order, workspace, rules, planning = record.order, record.workspace, record.rules, record.planning
    if workspace.branch:
        place = tr(
            "{path} is a git worktree made for this order, on the branch {branch}.",
            path=workspace.path,
            branch=workspace.branch,
        )
    else:
        place = tr("{path} is my own folder, and may hold unfinished work of mine.", path=workspace.path)
    assignment = record.assignment
    may_search = order.mode == "consult" and assignment.executor == "request"
    sections = {
        tr("Target"): [order.target, tr(_MODES[order.mode]), tr("You may search the web.") * may_search],
        tr("Earlier orders"): _earlier_orders(record),
        tr("Red lines"): [
            *_list(tr("Do not cross these, even to reach the target:"), [worded(rule.line) for rule in rules]),
            *dict.fromkeys(tr(_RULE_MEANINGS.get(rule.kind, "")) for rule in map(read_rule, order.red_lines)),
        ],
        tr("Authority"): [
            tr(_AUTHORITY[order.authority]),
            *_list(tr("These commands need no approval:"), order.allow),
        ],
        tr("Plan first"): [tr(_PLAN_FIRST if planning else "")],
        tr("Workspace"): [
            place,
            tr("Work only there. If you need a port, use $PORT ({port}).", port=workspace.port),
            *_moves(record),
        ],
        tr("Route"): [
            tr("You were chosen because: {route_reason}", route_reason=order.route_reason)
            if order.route_reason
            else ""
        ],
        tr("Reference"): _reference(order) if order.reference else [],
        tr("Attachments"): _list(tr("Look at these. They are no part of the work:"), attached_paths(record)),
        tr("Deliverables"): _list(tr("These must exist when you finish:"), order.deliverables),
        tr("Acceptance"): [
            *_list(
                tr("When your turn ends, these are run in the workspace, and each must exit 0:"), order.checks
            ),
            *_list(tr("I will confirm these myself:"), order.confirmations),
        ],
        tr("Handoff"): [record.handoff.told if record.handoff else ""],
        tr("Report"): [order.report, tr(_ANSWER if assignment.is_request else _REPORT)],
    }
    parts = [f"## {name}\n" + "\n".join(filter(None, lines)) for name, lines in sections.items() if any(lines)]
    speciality = (
        tr(", whose speciality is {speciality}", speciality=tr(assignment.speciality))
        if assignment.speciality
        else ""
    )
    who = (
        tr(
            " You are {member}, a member of my crew{speciality}.",
            member=assignment.member,
            speciality=speciality,
        )
        if assignment.member
        else ""
    )
    return "\n\n".join([tr(ORDER_OPENING) + who, *parts])


def is_order_prompt(text: str) -> bool:
    return text.startswith(tuple(spellings(ORDER_OPENING)))


def newest_message(prompt: str) -> str:
    """Without the order that may have gone along with it."""
    for mark in spellings(FOLLOW_UP):
        prompt = prompt.rpartition(mark)[2]
    return prompt


def attached_paths(record: Supervisor) -> list[str]:
    """In a worktree each is copied, since agents ask before they read outside it, or refuse."""
    if not record.workspace.branch:
        return [*record.order.attachments]
    return [
        f"{ATTACHED}/{place}-{path.rpartition('/')[2]}"
        for place, path in enumerate(record.order.attachments, 1)
    ]


def split_target(request: str, scale: Mapping[str, GradeStep]) -> str:
    lines = [
        tr("Split and grade: {request}", request=one_line(request, 80)),
        tr(
            "Do not carry out the request below. Divide it into orders for agents that work apart from each other."
        ),
        tr(
            "Leave one whole task whole. Make each order stand alone, in the request's own language, and drop nothing."
        ),
        fenced(request),
        tr("The grades: ")
        + tr("; ").join(f"{grade}, {tr(step.meaning)}" for grade, step in scale.items())
        + ".",
        tr(
            "Answer with a numbered list and nothing else, one order a line. End each line with its grade and, if it needs the result of others, their numbers, as in `[grade B]` or `[after 1, 2; grade C]`."
        ),
    ]
    return "\n".join(lines)


def follow_up_prompt(record: Supervisor, message: str) -> str:
    """For an agent that starts with no memory of the order."""
    if record.order.is_plain_window:
        return message
    lead = tr("Work on this order has begun, and the workspace holds it.")
    if record.assignment.is_request:
        lead = (
            tr("You answered:\n{claim}", claim=fenced(record.claim[-_REPAIR_CHARACTERS // 2 :]))
            if record.claim
            else ""
        )
    return f"{order_prompt(record)}\n\n## {tr('Follow-up')}\n{lead}{tr(FOLLOW_UP)}{message}"


def first_slice_prompt(record: Supervisor, text: str) -> str:
    lead = tr("I will send you this order in slices. Do only the slice in hand, then report.")
    return tr(
        "{order_prompt}\n\n## Slices\n{lead}{follow_up}{text}",
        order_prompt=order_prompt(record),
        lead=lead,
        follow_up=tr(FOLLOW_UP),
        text=text,
    )


def judge_target(record: Supervisor, occasion: str, report: str) -> str:
    lines = [
        tr("Judge {id}: {occasion}", id=record.id, occasion=one_line(occasion, 80)),
        tr("Another agent works on the order below. Decide its next step. Do none of the work yourself."),
        fenced(shortened("\n".join([record.order.target, *record.order.red_lines]), 12_000)),
        tr("Our report on it so far:"),
        fenced(shortened(report, 12_000)),
        tr(
            'Answer with one JSON object: {"action": …, "message": …, "reason": …, "milestone": …}. The action is ACK to let it be, SEND to send it the message, INTERRUPT to cut its turn short with the message, ASK_USER to put the message to the person, or ACCEPT if you hold the order done.'
        ),
    ]
    return "\n".join(lines)


def repair_prompt(evidence: Evidence, round_number: int) -> str:
    lead = tr(
        "I ran the acceptance checks myself, and the work is not done. This is repair {round_number} of {repair_rounds}.",
        round_number=round_number,
        repair_rounds=REPAIR_ROUNDS,
    )
    faults = "\n".join(_list(tr("What fails:"), failures(evidence) or evidence.suspicions))
    return "\n\n".join([lead, faults, *_outputs([*evidence.checks, *evidence.originals]), tr(_MEND)])


def findings_prompt(findings: Findings, round_number: int) -> str:
    lead = tr(
        "Another agent has reviewed your work. This is repair {round_number} of {repair_rounds}.",
        round_number=round_number,
        repair_rounds=REPAIR_ROUNDS,
    )
    return tr(
        "{lead} Mend each finding that is right, and say why you leave any other.\n\n{text}",
        lead=lead,
        text=fenced(findings.text[-_REPAIR_CHARACTERS:]),
    )


def catch_up_prompt(
    held: HeldBack, conflicts: Sequence[str], dropped: Sequence[Supervisor], *, has_moved: bool
) -> str:
    if not has_moved:
        lead = tr(
            "Your work could not land. These checks fail in a clean checkout, which has only what git holds:"
        )
        return "\n\n".join([lead, *_outputs(held.failed), tr(_MEND)])
    parts = [
        tr(
            "Your work could not land, because {onto} has moved on. I have merged {onto} into the workspace.",
            onto=held.onto,
        )
    ]
    if conflicts:
        parts.append(
            "\n".join(
                _list(
                    tr("Resolve these conflicts, keeping what both sides meant. HEAD is your side:"),
                    conflicts[:200],
                )
            )
        )
    if conflicts and dropped:
        lead = tr("Your side also holds earlier work that I have dropped. Keep none of its lines:")
        shown = [
            f"{one_line(one.title, 80)}: `git diff {one.workspace.base} {one.workspace.branch}`"
            for one in dropped
        ]
        parts.append("\n".join(_list(lead, shown)))
    if held.failed:
        parts += [tr("These checks fail on the two together:"), *_outputs(held.failed)]
    return "\n\n".join([*parts, tr(_MEND)])


def comments_prompt(comments: Sequence[Comment]) -> str:
    parts = [tr("I have read your diff. Deal with each of these comments.")]
    for comment in sorted(comments, key=lambda one: (one.path, one.line.number)):
        quoted = [fenced(comment.line.text[:300])] if comment.line.number else []
        parts.append("\n".join([comment.place, *quoted, comment.text]))
    return "\n\n".join(parts)


def review_target(record: Supervisor, diff: str) -> str:
    order = record.order
    asked = "\n".join([order.target, *order.red_lines, *order.acceptance])
    lines = [
        tr("Review {id}: {title}", id=record.id, title=one_line(record.title, 80)),
        tr("Another agent did the work, and the workspace holds it. Its order was:"),
        fenced(asked[: _REVIEWED_CHARACTERS // 4]),
        tr("`git diff {base} HEAD` shows what it changed.", base=record.workspace.base),
        fenced(diff) if len(diff) < _REVIEWED_CHARACTERS else "",
        tr("Look for faults, for parts left undone, and for tests that were weakened or special-cased."),
        tr(
            "End with your findings, the gravest first, each with its file and line. With none, end with `No findings.`"
        ),
    ]
    return "\n".join(filter(None, lines))


def _earlier_orders(record: Supervisor) -> list[str]:
    assignment, lines = record.assignment, []
    if summaries := assignment.memory.summaries:
        lines += [tr("You did these before. They are over, and are told only as background:"), *summaries]
    if assignment.briefing:
        is_retry = assignment.resent_from and not record.order.after
        lead = (
            tr("An earlier attempt at this order failed, and you start without its work:")
            if is_retry
            else tr("This order follows these:")
        )
        lines += [lead, *assignment.briefing]
    if assignment.stands_on:
        lines.append(
            tr(
                "Your workspace already holds the work of {stands_on}.",
                stands_on=listed([*assignment.stands_on], 20),
            )
        )
    return lines


def _moves(record: Supervisor) -> list[str]:
    memory, lines = record.assignment.memory, []
    if memory.source:
        old = (
            tr(
                " Never use {old_workspaces} or an older workspace again.",
                old_workspaces=memory.old_workspaces[-1],
            )
            if memory.old_workspaces
            else ""
        )
        lines.append(
            tr(
                "This is a new order. The earlier ones in this conversation are over, and so are their red lines and checks.{old} What you changed for them may not be here, so read each file again before you rely on it.",
                old=old,
            )
        )
    return lines


def _outputs(checks: Sequence[CheckRun]) -> list[str]:
    failed = [check for check in checks if not check.passed]
    return [check.transcript(_REPAIR_LINES, _REPAIR_CHARACTERS // len(failed)) for check in failed]


def _reference(order: Order) -> list[str]:
    words = REFERENCE_USES[order.reference_use]
    repeat = tr(
        "Before you start, confirm this in one line: the words `Reference use:` followed by `{words}`.",
        words=words,
    )
    return [order.reference, tr(_REFERENCE_RULES[order.reference_use]), repeat]


def _list(lead: str, items: Iterable[str]) -> list[str]:
    bullets = [f"- {item}" for item in items]
    return [lead, *bullets] if bullets else []
