"""What a request in English or Chinese asks for: a change, an answer, or nothing at all."""

from __future__ import annotations

import re
from typing import Literal

Intent = Literal["change", "review", "answer", "unclear"]
Clause = Literal["change", "review", "answer", "limit", "statement"]

MODES = {"answer": "consult", "review": "review"}  # of the intents that change nothing
HAN = r"(?u:[^\W\x00-\x7f])"  # as a range of code points, it would take milliseconds to compile
READ_CHARACTERS = 1500  # of a target. What follows is material, such as a log.
CONTEXT = "Context: "  # heads a line that the parts of a split share


def any_of(*alternatives: str) -> re.Pattern[str]:
    """In ASCII mode, so that a word ends where Chinese begins. Chinese is no punctuation all the same."""
    return re.compile("|".join(alternatives).replace(r"\W", r"(?u:\W)"), re.IGNORECASE | re.ASCII)


def words(listing: str) -> str:
    """A pattern for any of these words. `_` stands for a space within one."""
    return f"(?:{'|'.join(listing.split()).replace('_', ' ')})"


CHANGE_VERBS = words("""
    add adjust align allow apply automate backfill backport break build bump cache center centre change clean clear
    close configure connect consolidate convert correct cover create cut debounce decouple dedupe delete deploy deprecate
    design disable display document downgrade draft drop enable encrypt enforce ensure expose export extend extract fix
    format generate get_rid give handle harden hide hook hunt implement import improve increase insert install
    integrate introduce lazy-load let limit localise localize lower make mend merge migrate modernise modernize modify move
    optimise optimize overhaul paginate patch pin polish port prevent publish purge put raise re-?architect rebuild
    redesign redo reduce refactor regenerate reject release remove rename reorder repair replace resolve restore restructure
    restyle revert reword rework rewrite roll rotate scaffold set ship shorten shrink simplify sort speed split stop support
    swap switch tidy track_down train translate trim truncate turn tweak unify update upgrade use validate wipe wire write
""")
_ANSWER_VERBS = words(r"""
    analy[sz]e assess compare evaluate explain research investigate survey study summari[sz]e estimate recommend
    look_up lookup look_into find_out figure_out work_out search_for dig_into go_through walk_me tell_me show_me
    remind_me give_me_(?:an?|the)_(?:overview|summary|list|rundown|file|line) list(?=_(?:the|all|every|which|what|our)) count
    (?:check|see|find|confirm)(?=_(?:if|whether|wh|how)) find(?=_(?:all|every|me|the_(?:place|file|line|function))) check(?=_.{0,30}version)
    (?:do_an?_)?deep[_-]dive (?:write_up_|do_)?an?_(?:comparison|analysis) inventory
""")
_REVIEW_VERBS = words(
    r"review audit critique look_over (?:do_|run_)?(?:an?_)?(?:\w+_){1,2}(?:review|audit)(?=_of)"
)
_POLITE = words(r"""
    please pls kindly (?:can|could|would|will)_(?:you|we|someone) (?:i|we)(?:['’]d|_would)_like(?:_you)?_to
    (?:i|we)_(?:need|want|have)(?:_you)?_to we_should let['’]?s help_me(?:_to)? have_(?:someone|another_agent) need_to
    just also first now next then finally and ok(?:ay)? so hi hey hello quickly go_ahead_and try_to maybe
""")
_LEAD = any_of(rf"\W*(?:{_POLITE}\b[\s,:]*|(?:基于|根据|按照?|照着).{{0,10}}?(?:结果|结论|报告|评估))*")
_LIMIT = any_of(
    r"(?:but )?(?:don['’]?t|do not|never|no |not |without|keep(?:ing)?|leave|only|must|make sure|be careful|avoid)\b",
    r"(?:但是?|注意|记得|先|尽量|千万|请)*(?:不要|不用|不许|不能|不得|别|保持|保留|必须|确保|只)",
)
_QUESTION = any_of(
    r"(?:what(?! an? )|which|where|when(?= (?:did|was|is|do))|who|why|how|is|are|does|do(?= (?:we|i|you)\b)|did|should (?:we|i)|any idea)\b"
)
# Any other word before "the" or "every" is taken for a verb that changes something.
_NO_ORDER = words("""
    in on at for from to of by with without into over under after before since until about between within per like
    and or but if when while because than that which what where why how who all both half not only even now here there
    given maybe read look check see find open run try get take give note reproduce consider ignore include show
""")
_CHANGE = any_of(
    rf"{CHANGE_VERBS}\b(?!:)",
    r"(?:i|we) (?:need|want)\b",
    r"(?:\w+ ){1,3}needs\b",
    r"(?:unit )?tests for\b",
    rf"(?!{_NO_ORDER}\b)[a-z-]*[a-rt-z](?<!ed)(?<!ing)(?<!ly) (?:the|an?|our|every|these|those|them) ",
)
_ANSWER, _REVIEW = any_of(rf"{_ANSWER_VERBS}\b"), any_of(rf"{_REVIEW_VERBS}\b")

_CHINESE_QUESTION = any_of(
    r"什么|啥|哪[个里些儿种几]|在哪|多少|多[大长久]|怎[么样](?!都|也)|如何|为何|为什么|有没有|是不是|是否|是谁|几[个点号天次种条年]\W*$|请问|吗\W*$"
)
_CHINESE_DEED = any_of(
    r"^(?!.*(?:怎么|如何|为什么|谁|哪)).*把.{1,40}(?:改[成为]|换成|删[掉除]|[写加补][到进上入])"
)
_CHINESE_FAVOUR = any_of(r"(?:能不能|能否|可不可以|可以|能)(?:帮|给|把|麻烦)")
_CHINESE_VERB = any_of(
    r"(?P<review>review|审[查核阅计一下]|评审|走查|自查)",
    r"(?P<answer>(?<![检排审])查(?:一?下|查|一查|找|查看)|^查(?![询看])|查[询看](?=.{0,20}(?:资料|方案|文档|用法|做法|最佳实践))|搜一?下|分析|调研|研究|对比|比较(?:一?下)|比一下|评估|解释|讲[讲一下]|介绍一?下"
    r"|总结|梳理|摸清|列[一出下]|统计|告诉我|了解一?下|问一?下|看[一看]?下(?!\W*$)|看看(?!\W*$)|排查(?=一遍))",
    r"(?P<change>[添增新]加|新[增建]|加(?![载速入班])|修(?!饰)|改(?!动|的|得)|删|补|写(?!入|的)|[替更切]?换|去掉|去除|移除|实现|开发(?![者环])|创建|搭建?|(?<!重)做(?![的过])"
    r"|接[入上到进]|要接|恢复|对接|集成|重[构写命]|(?<!撤销)重做|重新设计|设计(?![稿说师])|优化|升[级到个]|降[级到低]|迁(?:移|到)|搬到|更新(?!后|时)|调[整成到大小高低]|设[为成]|设置[成为]|固定成|支持|解决|处理[一下掉]"
    r"|拆[成分出掉]|清[理空洗除]|合并|统一|翻译|封装|抽[成出取]|引入|部署到|回滚|打开|开启|关[掉闭]|禁用|下线|生成|完善|整理|攻克|止[血损]|微调|分表|压到|隐藏)",
)
# "Audit log entries are missing" and 统计页面白屏了 begin with a noun.
_COMPLAINT = any_of(
    r"(?:review|audit|count|list|compare|research|survey|estimate|inventory|lookup)(?: (?!wh|if\b|how\b|the\b|that\b)\w+){0,3} (?:is|are|was|has|crash|fail|does|shows|returns|throws)",
    r"(?:统计|分析|对比|审核|评审|评估|总结|研究)(?!一?下|.*(?:原因|为什么|日志)).{0,15}(?:失败|白屏|报错|崩|不对|不准|错了|打不开|不显示|太慢)",
)
_NO_CHANGE = any_of(
    r"\bno (?:code )?changes\b|don['’]?t (?:change|touch|edit|fix) (?:anything|any code|the code|it yet)|read-only",
    r"不[要用]改(?:代码|任何|\W|$)|别改(?:代码|\W|$)|只出报告|回答就行",
)
_WRITES_A_FILE = any_of(
    r"\b(?:into|to|as|save\w* in) `?(?:docs?/|[\w./-]+\.(?:md|txt|rst|csv)\b)|\b(?:summari[sz]e|list|explain)\b.{0,80}\bin (?:the )?`?(?:readme|[\w./-]+\.md\b)",
    r"\b(?:on|in) the \w+ (?:page|screen|view|sidebar|header|footer|dialog)\b",
    r"\b(?:and|then) (?!tell|explain|report|summari|list|how|wh|if|say)\w+ (?:it|them|that|those)\b",
)
_BREAK = re.compile(
    r"->|=>|[→,;:!?，。；：！？、\n]|以后|\.(?:\s|$)|\s(?:and|then|&|so|plus)\s|然后|并且?(?![发行])|之后|接着",
    re.IGNORECASE,
)
_QUOTED = re.compile(
    r"(?<=drag) and (?=drop)|(?<=read) and (?=write)|(?<=copy) and (?=paste)|(?<=import) and (?=export)|(?<=search) and (?=replace)|```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|「[^」\n]*」|（[^（）\n]*）|\([^()\n]*\)",
    re.DOTALL,
)

_PLEASANTRY = any_of(
    r"\b(?:(?:great|good|nice) (?:job|work)|thanks?(?: you)?) (?:on|for|with) [\w '’]{1,40}|\bhope you[\w '’]{1,40}|\bhave a (?:good|nice|great) \w+",
    r"我先?(?:下班|走|撤|睡)",
    r"\b(?:hi+|hello|hey+|yo|hiya|howdy|greetings|good (?:morning|afternoon|evening|night|day)|morning|evening|thanks?|thx|ty|cheers|bye|goodbye"
    r"|see you|how are you|how['’]?s it going|what['’]?s up|are you there|anyone (?:there|home)|ok(?:ay)?|cool|great|nice|awesome|perfect|well done|appreciate)\b",
    r"[你您]好|大家好|[早晚]上好|[上中下]午好|^早|晚安|嗨|哈[喽啰]|在吗|在不在|在么|谢谢|多谢|感谢|谢了|辛苦[了啦]|再见|拜拜|明天见|好的|收到",
)
_SMALL_TALK = any_of(
    r"\b(?:there|all|everyone|team|crew|folks|guys|you|so|very|much|a lot|for|the|your|help|work|job|that['’]?s|that|this|it|fix|worked|works|again|today|tomorrow|later"
    r"|now|doing|and|hope|well|is|was|are|good|looks|dispatcher|switchboard)\b",
    r"[呀啊哈啦呢吧哦嗯喽了的你]|大家|各位|今天|也|拜托|就这样|先这样|到这|没事|非常|刚才.{0,16}(?:漂亮|不错|很好|很棒)|干得\S{2}|\W",
)


def masked(text: str) -> str:
    """The same length, with what is quoted, in brackets or code blanked out, so that nothing is read into it."""
    return _QUOTED.sub(lambda match: "_" * len(match[0]), text)


def own_words(target: str) -> str:
    return target[:READ_CHARACTERS].partition(f"\n{CONTEXT}")[0]


def without_lead(clause: str) -> str:
    lead = _LEAD.match(clause)
    return clause[lead.end() :] if lead else clause


def read_clause(clause: str, *, may_ask: bool = True) -> Clause:
    """Within a sentence, "which" and the like ask nothing unless a question mark follows."""
    clause = without_lead(clause)
    if _COMPLAINT.match(clause):
        return "statement"
    for pattern, kind in _LEADING:
        if pattern.match(clause) and (may_ask or pattern is not _QUESTION):
            return kind
    if clause.isascii():
        return "statement"
    verb = _CHINESE_VERB.search(
        re.sub("(?:做|进行)一?[个次遍下份]?(?=.{0,12}(?:审|查|分析|调研|评估|对比)计?$)", "", clause)
    )
    if _CHINESE_DEED.search(clause):
        return "change"
    if _CHINESE_QUESTION.search(clause) and not (verb and (verb["review"] or _CHINESE_FAVOUR.search(clause))):
        return "answer"
    return (
        "statement"
        if verb is None
        else "review"
        if verb["review"]
        else "answer"
        if verb["answer"]
        else "change"
    )


_LEADING: tuple[tuple[re.Pattern[str], Clause], ...] = (
    (_LIMIT, "limit"),
    (_REVIEW, "review"),
    (_ANSWER, "answer"),
    (_QUESTION, "answer"),
    (_CHANGE, "change"),
)


def clauses_of(text: str) -> list[tuple[str, Clause]]:
    return [
        (clause, read_clause(clause, may_ask=not place or "?" in sentence))
        for sentence in re.split(r"(?<=[.?!:])\s+|\n", text)
        for place, clause in enumerate(_BREAK.split(without_lead(sentence)))
    ]


def read_intent(target: str) -> Intent:
    """In doubt it is never an answer, since that would forbid the change that may be meant."""
    text = masked(own_words(target))
    kinds = {kind for _, kind in clauses_of(text)}
    reading: Intent = "review" if "review" in kinds else "answer" if "answer" in kinds else "unclear"
    if reading != "unclear" and _NO_CHANGE.search(text):
        return reading
    if "change" in kinds:
        return "change"
    return "unclear" if reading == "answer" and _WRITES_A_FILE.search(text) else reading


def is_greeting(target: str) -> bool:
    rest = _PLEASANTRY.sub(" ", target[:200])
    return (
        len(target) < 200 and rest != target and not _SMALL_TALK.sub("", rest) and read_intent(rest) != "change"
    )
