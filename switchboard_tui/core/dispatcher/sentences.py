"""Splits running text into tasks. In doubt it cuts nothing, since half a task is worse than a long one."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from switchboard_tui.core.dispatcher.intent import (
    CHANGE_VERBS,
    HAN,
    Clause,
    any_of,
    is_greeting,
    masked,
    read_clause,
    without_lead,
    words,
)
from switchboard_tui.core.dispatcher.parts import Part

_ASIDE = words(r"""
    also plus separately meanwhile additionally unrelated(?:ly)?(?:_and_not_urgent)? on_(?:another|a_separate|a_different)_note
    oh_and by_the_way btw in_parallel at_the_same_time in_the_meantime another_thing one_more_thing second(?:ly)?(?=,) third(?:ly)?(?=,)
    while_(?:you['’]re_(?:at_it|there)|that['’]s_\w+)
""")
_NEXT = words(r"""
    then afterwards? after_that(?:['’]s_\w+|_is_\w+)? finally next(?=,) once_(?:we|you)_have_(?:that|it|those)
    (?:only_)?(?:once|when|after)_(?:[\w'’]+_){1,5}(?:done|finished|complete|merged|landed|green|pass(?:es)?|ready|resolved|fixed|works|in(?:_place)?(?=,))
    (?:based_on|using|with|from)_(?:it|(?:that|those)(?:_\w+)?|the_(?:results?|report|findings|analysis)|what_you_(?:find|found))
""")
_CHINESE_ASIDE = "另外|还有(?!没有)|此外|顺便|顺带|顺手|同时|对了|以及|再就是|另一件事|其次"
_CHINESE_NEXT = r"然后|接着|随后|之后|最后(?![一的])|完了再?|再(?![次也])|第[二三四五六]步|(?=[基根依]?[于据照按].{0,8}(?:结果|结论|报告))|[^，。；,]{0,12}(?:[完好定去过到]|完成|出来|恢复|上线|合并|确认)了?(?:之后|以后|后)再?|等[^，。；,]{2,12}再"
_JOINT = re.compile(
    rf"(?:(?P<stop>[;；。！？!?]+\s*|\.\s+)|\s*(?P<arrow>->|=>|→)\s*|[,，、：]\s*|:\s+|\s+(?=(?:and|then|&|plus|also)\s)|\s+(?=另外|还有|顺便|然后)|(?=然后|另外|顺便|并(?![发行不没非])(?<!合并)))"
    rf"(?:(?:and\b|&|并且?)\s*)?(?:(?:(?P<aside>{_ASIDE}\b|{_CHINESE_ASIDE})|(?P<next>{_NEXT}\b|{_CHINESE_NEXT}))[\s,:，：]*)*",
    re.IGNORECASE | re.ASCII,
)
_BARE_NEXT = any_of(rf"then|afterwards?|finally|next|(?:after|once|when) that.*|{HAN}{{1,3}}")
_SAME_WORK = any_of(
    r"^(?:\S+ ){1,3}?(?:it|them|that|this|those|these|its|their|both)\b(?! (?:version|findings|results?|report))",
    r"^(?:test|cover|verify|run|commit|push|open a|print|return|log|show|display|report|let me|(?:explain|summari[sz]e) (?:wh\w+|how|your)|come back|read|reject|handle|use|ensure|validate|cache|sort|allow|give)\b",
    r"^\w+ (?:any|anything|whatever|what you|the (?:issues|problems|rest))\b|发现的|找到的",
    r"\b(?:for|to|into|from|in|of|with) (?:it|them)\b",
    r"它|对应|相应|相关的|这个|自己测|测一?下|跑一?[下遍]|提交|告诉我|给个|给出|出个?一?份?\S{0,2}报告|一起|都[要得]|(?:^|[帮我也再先就])(?:修|改|补|解决|处理|优化)[一下好掉了]*\W*$|重点|需要|^要|^(?:所有|各个?|全部).{0,8}都|^不过",
)
_UPKEEP = any_of(
    r"^(?:add|write|update|fix|adjust) (?:the |some |a |all |any )?(?:unit |regression |related |matching )?"
    r"(?:tests?|docs|documentation|references|callers|call sites|imports|usages|snapshots)(?: accordingly| too| to match)?\W*$",
    r"^tell me\b",
    r"^(?:补上?|加上?|写|添加|补充|更新)一?[个下]?(?:单元测试|测试|单测|文档)\W*$",
)
_DIAGNOSIS = any_of(
    r"^(?:find|debug|reproduce|track down|investigate|figure out|work out|look into)\b|\bcause\b|定位|排查|复现|原因"
)
_MEND = any_of(r"^(?:fix|repair|mend|resolve|patch)\b|修|解决")
_SPECIFIES = any_of(rf"\b(?:that|which|so|should|when|if|to {CHANGE_VERBS})\b|:\s|：|要求|如果|[的]时候")
_SCOPE = any_of(r"(?:in|for|under|on|within) (?:the )?[\w./`-]+(?: \w+)?$", r"在.{1,20}[里中下]$")
_COUNTED = any_of(
    r"(?:two|three|four|a few|a couple of) (?:things|tasks|bugs|jobs|questions)|.{0,4}[两三四几][件个]"
)
_BEFORE = re.compile(r"before (?:you |we )?([^,]{8,200}), (.{8,})", re.IGNORECASE | re.DOTALL)
_FIRST = re.compile(r"^(?:first\b,?|首先|先|第一步)[\s,，：:]*", re.IGNORECASE)
_ALL_BEFORE = any_of(r"\b(?:both|all|those|they)\b|都|这俩|全部")
_SUBJECT = re.compile(rf"[a-z][a-z\d_./-]*[a-z\d]|(?=({HAN}{{2}}))")
_COMMON = any_of(
    rf"(?:{CHANGE_VERBS}|the|an|to|in|on|of|for|up|out|our|my|new|all|is|with|from|that|into|please|look|page|file|一下|改成|改为|换成|帮我|加个|一个|页的|支持|修复|更新|问题)$"
)
_TASKS = ("change", "review", "answer")


@dataclass
class _Piece:
    start: int
    end: int
    kinds: list[Clause]
    after: tuple[int, ...] = ()
    subjects: set[str] = field(default_factory=set)

    @property
    def has_task(self) -> bool:
        return any(kind in _TASKS for kind in self.kinds)


def split_sentences(text: str) -> tuple[list[Part], list[str]]:
    """The tasks, and the words that hold for all of them."""
    if (before := _BEFORE.fullmatch(text)) and all(read_clause(side) in _TASKS for side in before.groups()):
        return [Part(before[1], (1,)), Part(before[2])], []
    plain_text, pieces, shared = masked(text), list[_Piece](), []
    joints = [joint for joint in _JOINT.finditer(plain_text) if joint[0] or joint.start()]
    edges = zip([None, *joints], [*(joint.start() for joint in joints), len(text)], strict=True)
    for joint, end in edges:
        start = joint.end() if joint else 0
        if not (clause := plain_text[start:end].strip()):
            continue
        may_ask = not joint or bool(joint["stop"] or joint["aside"]) or plain_text[end : end + 1] == "?"
        kind, subjects = read_clause(clause, may_ask=may_ask), _subjects(clause)
        is_last = not plain_text[end:].strip(".。!！ ")
        if (not pieces and not is_last and kind == "statement" and _SCOPE.match(clause)) or (
            len(pieces) > 1 and is_last and joint and joint["stop"] and kind == "limit"
        ):
            shared.append(text[start:end])
        elif len(pieces) > 1 and is_greeting(clause):
            continue
        elif not pieces or not joint:
            pieces.append(_Piece(start, end, [kind], subjects=subjects))
        elif (after := _begins_a_task(joint, clause, kind, subjects, pieces, plain_text)) is not None:
            if joint["next"] and not _BARE_NEXT.fullmatch(joint["next"]):
                start = joint.start("next")  # it says what the task builds on
            pieces.append(_Piece(start, end, [kind], after, subjects))
        else:
            pieces[-1].end = end
            pieces[-1].kinds.append(kind)
            pieces[-1].subjects |= subjects
    return [Part(_FIRST.sub("", text[one.start : one.end].strip()), one.after) for one in pieces], shared


def _begins_a_task(
    joint: re.Match[str], clause: str, kind: Clause, subjects: set[str], pieces: list[_Piece], text: str
) -> tuple[int, ...] | None:
    """What the new task waits for, or None if the clause goes on with the last one."""
    last, lead = pieces[-1], without_lead(clause)
    so_far, signal = text[last.start : last.end], joint["arrow"] or joint["next"]
    is_same_work = _SAME_WORK.search(lead) or (len(pieces) == 1 and _UPKEEP.search(lead))
    if kind == "limit" or is_greeting(so_far):
        return None
    if _DIAGNOSIS.search(without_lead(so_far)) and _MEND.search(lead) and not joint["aside"]:
        return None
    if signal == "再" and not re.search("先|第一", text[: last.end]):  # then it only means "and"
        return () if kind in _TASKS and last.has_task and not is_same_work else None
    if signal is not None:
        is_waited_for = len(signal) > 4 and signal.lower() != "finally"
        stands_alone = not is_same_work or is_waited_for or ("change" not in last.kinds and kind == "change")
        if not (last.has_task and stands_alone and (kind in _TASKS or is_waited_for)):
            return None
        return tuple(range(len(pieces))) if _ALL_BEFORE.search(signal) else (len(pieces) - 1,)
    if _COUNTED.match(text) and joint[0].strip() in (", and", ";", "；") and not is_same_work:
        return ()
    if joint["aside"]:
        is_slight = joint["aside"].lower() in ("以及", "同时", "also", "plus") and not joint["stop"]
        return (
            None
            if (is_same_work and kind != "answer" and joint["aside"] != "另外")
            or (is_slight and kind not in _TASKS)
            else ()
        )
    is_detail = _SPECIFIES.search(so_far.rpartition(". ")[2]) and not joint["stop"] and len(pieces) == 1
    follows_up = kind != "change" and "change" not in last.kinds and not joint["stop"] and len(pieces) == 1
    have_objects = all(
        " " in side or (len(side) > 2 and not side.isascii()) for side in (without_lead(so_far), lead)
    )
    is_new = kind in _TASKS and last.has_task and have_objects and not subjects & last.subjects
    is_tied = (
        joint[0].strip().startswith("并") and (len(pieces) == 1 or last.after) and not clause.startswith("把")
    )
    if not is_new or is_same_work or is_detail or follows_up or is_tied:
        return None
    return () if joint["stop"] else last.after  # in "then this and that", both wait


def _subjects(clause: str) -> set[str]:
    found = (match[1] or match[0] for match in _SUBJECT.finditer(clause.lower()))
    return {word.removesuffix("s") for word in found if not _COMMON.match(word)}
