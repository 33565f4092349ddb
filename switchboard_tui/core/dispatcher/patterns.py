"""Ways of working, each against one way to fail: which fit an order, and what each does to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from switchboard_tui.core.dispatcher.advice import Card
from switchboard_tui.core.dispatcher.intent import any_of, own_words
from switchboard_tui.core.dispatcher.lint import lint
from switchboard_tui.core.dispatcher.routing import ALL, AUTO, Situation
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import Order, names_in

SMALLEST_CHANGE = phrase(
    "Make the smallest change that does it: add no dependency, option, layer or file that it does not need"
)


class _Entry(NamedTuple):
    card: Card
    words: str


_ENTRIES = (
    _Entry(
        Card("fresh_context_review", phrase("Fresh-context review"), phrase("An author misses its own faults"), phrase("the change is risky"),
             phrase("after its PASS, another agent reviews the diff in a new conversation")),
        r"\breview|\baudit|second pair|审查|评审|复核|审核",
    ),
    _Entry(
        Card("hedged_race", phrase("Hedged race"), phrase("One agent gets stuck"), phrase("time matters, and a check can name the winner"),
             phrase("two agents get the order; the first PASS wins, and the other's work is kept")),
        r"\burgent|\basap\b|\bflaky|\bstuck|\brace\b|\bfastest|in parallel|deadline|hotfix|紧急|尽快|偶现|赛马|卡住|抢",
    ),
    _Entry(
        Card("quota_handoff", phrase("Quota handoff"), phrase("A spent quota halts the work"), phrase("the task is long, or a quota is low"),
             phrase("when a call fails or the quota is spent, the next agent goes on in the same workspace")),
        r"\bquota|usage limit|rate.?limited|out of (?:credits?|tokens)|hand.?off|overnight|额度|配额|接力|通宵|限额",
    ),
    _Entry(
        Card("cross_peer_align", phrase("Cross-peer alignment"), phrase("One model is sure, and wrong"), phrase("it is a matter of judgment"),
             phrase("several agents answer apart; you see where they differ, and follow that up")),
        r"\bcompare|\bshould (?:we|i)\b|\bvs\b|\bversus\b|trade-?offs?|opinions?|\bbetter\?|\bbest\b|\bchoose|\bdecide|consensus|对比|比较|选型|哪个更|还是|对齐|意见",
    ),
    _Entry(
        Card("supervisor_checkpoint", phrase("Supervisor checkpoint"), phrase("A long task sets off the wrong way"), phrase("the change is wide, or hard to undo"),
             phrase("the agent may only read until you approve its plan")),
        r"\bmigrat|\brefactor|\brewrit|\bredesign|step by step|checkpoint|long-running|迁移|重构|重写|分阶段",
    ),
    _Entry(
        Card("anti_overbuild", "Anti-overbuild", phrase("A small task grows a framework"), phrase("the change should stay small"),
             phrase("the agent is told to make the smallest change, and to add nothing that it does not need")),
        r"\bsimple\b|\bminimal|\bsmall\b|\btiny\b|\bjust\b|\bquick\b|over-?(?:engineer|build)|简单|最小|小改|过度",
    ),
    _Entry(
        Card("trust_loop", phrase("Trust loop"), phrase("The agent says done, and it is not"), phrase("a command can show the result"),
             phrase("Switchboard runs a real check itself, and sends failures back twice at most")),
        r"\bfix\b|\bbug\b|\btests?\b|\bverify|修复|测试|验收",
    ),
)  # fmt: skip
CARDS = {entry.card.id: entry.card for entry in _ENTRIES}
_WORDS = {entry.card.id: any_of(entry.words) for entry in _ENTRIES}


def fitting(order: Order) -> list[Card]:
    """Up to three, the best first. What the request says counts for more than its grade."""
    text = own_words(order.target)
    if order.authority == "read-only":
        by_kind = {"cross_peer_align": 1, "fresh_context_review": 2 * (order.mode == "review")}
    else:
        by_kind = {
            "trust_loop": 1,
            "supervisor_checkpoint": {"S": 4, "A": 2}.get(order.grade, 0),
            "fresh_context_review": 2 * (order.grade in "SA"),
            "anti_overbuild": 2 * (order.grade in "CD"),
        }
    scores = {
        name: by_kind.get(name, 0) + (1 if name == "trust_loop" else 3) * bool(words.search(text))
        for name, words in _WORDS.items()
        if order.authority != "read-only" or name in (*by_kind, "quota_handoff")
    }
    return [CARDS[name] for name in sorted(scores, key=lambda name: -scores[name]) if scores[name]][:3]


def with_pattern(fields: Mapping[str, Any], order: Order, situation: Situation) -> dict[str, Any]:
    """The fields as the order's pattern needs them. `order` is what they give without it."""
    routes = [name for name in names_in(fields.get("route", "")) if name != AUTO]
    check = [f"VERIFY: {command}" for command in lint(order, situation.project_checks).proposed_checks[:1]]
    changes: dict[str, Any] = {}
    match order.pattern:
        case "trust_loop":
            changes = {"acceptance": [*order.acceptance, *check], "strict_goal": True}
        case "hedged_race":
            first = routes[0] if routes else situation.usual_route
            rival = routes[1:] or situation.other_vendors(first)[:1] or [first]
            changes = {"route": [first, *rival], "acceptance": [*order.acceptance, *check]}
        case "quota_handoff":
            changes = {"route": [*routes[:1], AUTO]}
        case "cross_peer_align":
            changes = {"route": routes if routes[1:] else ALL, "mode": fields.get("mode") or "consult"}
        case "supervisor_checkpoint":
            changes = {"plan_first": True}
        case "anti_overbuild":
            changes = {"red_lines": [*order.red_lines, tr(SMALLEST_CHANGE)]}
    return {**fields, **changes}
