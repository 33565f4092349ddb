"""Turns a goal into a contract, and says where it is weak."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from switchboard_tui.core.dispatcher.advice import Contract, Scores
from switchboard_tui.core.dispatcher.grading import hazards_of
from switchboard_tui.core.dispatcher.hollow import why_hollow
from switchboard_tui.core.dispatcher.intent import HAN, any_of, masked, own_words
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import REPAIR_ROUNDS, Order
from switchboard_tui.core.text import one_line

_VAGUE = any_of(
    r"^\W*(?:please )?(?:fix|improve|optimi[sz]e|clean|tidy|polish|refactor|update|finish|continue|do|make|handle|look at|check)"
    r"(?: (?:it|this|that|up|things?|stuff|everything|all|some|the|my|code|codebase|project|app|bugs?|issues?|work|better|faster|nicer|good|a bit|please))*\W*$",
    r"^(?:帮我|请|把|随便)*(?:代码|项目|这个|它)?(?:优化|改进|改|修|修复|完善|整理|弄|搞|处理|看看|看|继续|重构)(?:一?下|好|点|代码|项目|这个|问题|它|bug|吧| )*\W*$",
)
_BROAD = any_of(
    r"\b(?:everything|all about|best practices|state of the art|landscape|deep[ -]dive|comprehensive|in general|all (?:the )?(?:options|ways|approaches))\b",
    r"全面|各种|最佳实践|深入(?:调研|研究)|所有(?:方案|方面)|现状|趋势|方方面面",
)
_EVERYTHING = any_of(
    r"\b(?:everything|entire|whole|all (?:the )?(?:files|modules|code))\b", "全部|所有|整个|全面"
)
_FILE = re.compile(
    r"(?<![\w/.@:-])(?:[\w-]+/)*[\w-]+\.(?:md|txt|rst|json|ya?ml|toml|csv|html|css|py|[jt]sx?|go|rs|sh|sql)\b",
    re.ASCII,
)
_CREATES = any_of(r"\b(?:create|write|generate|save)\b|\badd an? ", "创建|新建|生成|写[入进到个一]")
_PROBES = (
    phrase("the one decision that you face"),
    phrase("the facts in this repository that bear on it"),
    phrase("each option's cost"),
)


def lint(order: Order, project_checks: Sequence[str]) -> Contract:
    text, writes = own_words(order.target), order.authority != "read-only"
    hollow = {check: why for check in order.checks if (why := why_hollow(check))}
    sound = [check for check in order.checks if check not in hollow]
    length = len(text) + 2 * len(re.findall(HAN, text))  # a character there says more
    is_vague = length < 12 or _VAGUE.search(text)
    scores = Scores(
        specificity=0 if not text else 1 if is_vague else 2 if length < 40 else 3,
        verify=3 * bool(sound),
        risk=3 if writes and order.grade not in "CD" and hazards_of(text) else int(writes),
    )
    artifacts = [*dict.fromkeys([*order.deliverables, *_FILE.findall(text)])]
    made = order.deliverables or (artifacts[:3] if _CREATES.search(text) else [])
    proposed = [*project_checks, *(f"test -s {shlex.quote(path)}" for path in made if "*" not in path)]
    proposed = [] if sound or not writes else proposed
    probes = _probes(text) if order.mode == "consult" else []

    warnings = [
        tr("`{check}` cannot fail: {why}.", check=one_line(check, 60), why=one_line(why, 80))
        for check, why in hollow.items()
    ]
    if is_vague:
        warnings.append(
            tr("The goal is vague. Say what should be different, and where.")
            if text
            else tr("The goal is empty.")
        )
    if writes and not sound:
        fix = (
            tr("Add `VERIFY: {proposed}`.", proposed=proposed[0])
            if proposed
            else tr("Add a `VERIFY: command` that fails today.")
        )
        warnings.append(tr("No check can show that it is done. {fix}", fix=fix))
    if probes:
        warnings.append(
            tr(
                "The question is broad. Narrow probes answer better, and in time: {probes}.",
                probes=tr("; ").join(probes),
            )
        )
    is_ready = not is_vague and (sound or not writes)
    check = next(iter(sound or proposed), None)
    return Contract(
        grade="blocked" if not text else "ready" if is_ready else "needs_work",
        raw_goal=order.target,
        hardened_goal="\n".join([order.target, *(f"VERIFY: {one}" for one in sound or proposed[:1])]),
        objective=one_line(text, 300),
        verify_cmd=check if sound else None,
        sandbox="workspace-write" if writes else "read-only",
        involvement="interactive" if scores.risk == 3 or order.plan_first else "checkpointed" if writes else "hands_off",
        scale="deep" if length > 180 or order.grade in "SA" or _EVERYTHING.search(text) else "standard" if writes and is_ready else "quick",
        non_goals=[*order.red_lines],
        success_criteria=[*(tr("`{one}` exits 0", one=one) for one in sound), *order.confirmations] or [tr("it answers")] * (not writes),
        failure_criteria=[tr("a red line is crossed"), *([tr("a check fails, or passes only by edits to the tests")] * bool(sound))],
        stop_conditions=[tr("{repair_rounds} repairs have failed", repair_rounds=REPAIR_ROUNDS), tr("the agent says that it is blocked")]
        + [tr("{run_timeout} s have passed", run_timeout=order.run_timeout)] * bool(order.run_timeout),
        mode_hint=order.mode,
        peer_hint=order.route,
        artifacts=artifacts,
        proposed_checks=proposed,
        probes=probes,
        warnings=warnings,
        scores=scores,
    )  # fmt: skip


def _probes(text: str) -> list[str]:
    """The questions or topics that a broad one holds, or else the ways to cut it."""
    questions = [one_line(one, 80) for one in re.findall(r"[^?？.。\n]+[?？]", text)]
    topics = [
        one_line(one, 80)
        for one in re.split(r",\s*(?:and )?|[、;；]| and ", re.split(r"[:：]| about ", text)[-1])
        if one.strip()
    ]
    if len(questions) > 2:
        return questions[:6]
    if not (_BROAD.search(text) or len(re.findall("[,、]", masked(text))) > 2):
        return []
    return topics[:6] if len(topics) > 2 else [*map(tr, _PROBES)]
