"""How weighty an order is, and what can go wrong with it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, cast

from switchboard_tui.core.dispatcher.assignment import UNCHECKED, UNVOUCHED
from switchboard_tui.core.dispatcher.crew import GradeStep
from switchboard_tui.core.dispatcher.intent import MODES, Intent, any_of, clauses_of, own_words, read_intent
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.order import Grade, Order
from switchboard_tui.core.text import one_line

_LIVE = r"\b(?:prod|production|live)\b"
_CHINESE_LIVE = "(?:线上|生产|正式服|正式环境|现网)"
_INCIDENT = any_of(
    r"\boutage\b|\bincident\b(?!s)|\bsev ?[01]\b|\bp0\b|\bpager\b|\b(?:site|app|api|service|checkout|everything) is down\b|data breach",
    rf"{_LIVE}.{{0,40}}\b(?:down|failing|on fire|crash\w*|50\ds?|right now|timing out)\b|\b(?:down|failing|can['’]?t)\b.{{0,40}}{_LIVE}",
    r"\b(?:failing|broken|down|50\ds?|errors) for (?:all|every)|\bback (?:up|online)\W*$|\b(?:all|every) (?:users?|customers?|requests?|payments?) (?:are|is) (?:fail|get|see|be)",
    rf"{_CHINESE_LIVE}.{{0,30}}(?:挂了|崩|宕|故障|正在|全部|全都|大面积|积压|不可用|打满|报警|告警|50\d|超时)|事故|宕机|止[血损]|紧急回滚",
)
_ARCHITECTURE = any_of(
    r"re-?architect|\barchitecture\b|micro-?services|\bmonolith\b|event[ -]sourc|multi-(?:tenan|region)|re-?platform|from scratch|from the ground up",
    r"\b(?:rewrite|rebuild|redesign|port|migrate|move|convert|replace|switch)\b.{0,20}\b(?:whole\b|entire\b|everything\b|all (?:of )?our\b|all services\b(?!-))",
    r"\b(?:rewrite|redesign|port|migrate|move)\b(?: \S+){0,3} (?:platform|system|stack|backend|frontend|client|app|game|engine|warehouse|codebase|infrastructure|cluster|database|service)\b(?!-).{0,30}\b(?:in|to|onto|around|off)\b",
    r"架构|微服务|多租户|异地多活|多机房|推倒重|(?:整个|整体|全部|全面|所有|整套|核心系统).{0,20}(?:重写|重做|迁[到移往]|搬到|换成|重新设计)|用\s*\w+\s*重写",
)
_IRREVERSIBLE = any_of(
    rf"\b(?:delete|drop|wipe|purge|truncate|destroy|erase)\b.{{0,60}}{_LIVE}|\b(?:permanently|irreversibly|hard)[ -](?:delete|remove|erase)",
    rf"{_CHINESE_LIVE}.{{0,30}}(?:删|清空|清掉|销毁|drop)|(?:删|清空|清掉|销毁).{{0,10}}{_CHINESE_LIVE}|物理删除|永久删除|不留备份",
)
_SECURITY = any_of(
    r"\b(?:auth[nz]?|authenticat\w+|authori[sz]\w+|oauth2?|oidc|sso|saml|jwt|2fa|mfa|two-factor|passkeys?|rbac|permissions|passwords?|encrypt\w*|secrets?|credentials?"
    r"|m?tls|xss|csrf|ssrf|injection|vulnerab\w+|security|harden|iam|gdpr|pii|privilege)\b|\banother (?:tenant|user|customer)['’]s|close the holes",
    r"鉴权|认证|授权|权限|越权|加密|密码|密钥|漏洞|注入|安全|爆破|加固|脱敏|(?:扫码|单点|第三方|微信)登录|验证码|等保|二次验证",
)
_MONEY = any_of(
    r"\b(?:payments?|pay|billing|refunds?|stripe|paypal|subscriptions|payouts?|ledger|proration|double-charg\w+|in-app purchases?)\b",
    r"支付|退款|扣款|结算|计费|转账|对账|分账|内购|提现",
)
_SCHEMA = any_of(
    r"\b(?:migrate|migration|backfill|partition|shard\w*|schema change)\b|\b(?:split|merge|normali[sz]e) the \w+ table",
    r"迁移|分库|分表|表结构|存量数据|回填",
)
_CONCURRENCY = any_of(
    r"\b(?:race|races|deadlocks?|concurren\w+|thread-?saf\w+|memory leak|leaks? memory|distributed|multiple nodes|under load|p9[59]|netcode|idempoten\w+|exactly-once)\b",
    r"并发|死锁|竞态|泄漏|分布式|幂等|一致性|p9[59]|吞吐|多机",
)
_WIDE = any_of(
    r"\bacross\b|\b(?:all|every) (?:the )?(?:modules?|services?|endpoints?|packages?|screens?|callers)\b|\b(?:overhaul|rework|restructure|rewrite|redesign|decouple)\b"
    r"|\b(?:big|major|large) refactor|\d,?\d{3} lines|god (?:class|object)|\bprimary keys?\b|\b(?:real-?time|offline|multiplayer|end-to-end|plugin system)\b",
    r"所有(?:模块|服务|接口|页面|查询)|涉及|都[得要]动|跨模块|全链路|重写|大改|大规模|重构成|统一的|跨服|实时协同|离线|联机|深入|彻底|插件(?:系统|机制)",
)
_DEEP = any_of(
    r"\b(?:audit|deep[ -]dive|in[ -]depth|thorough\w*|security|threat model|papers|comprehensive)\b",
    r"审计|深入|深度|全面|彻底|安全|自查|系统性",
)
_STUDY = any_of(
    r"\b(?:analy[sz]\w+|compar\w+|assess|evaluate|investigate|research|survey|study|summari[sz]e|why|look into|dig into|go through|recommend|estimate)\b",
    r"分析|对比|比较|比一下|评估|调研|研究|梳理|统计|为什么|原因|总结",
)
_TINY = any_of(
    r"\b(?:typos?|spelling|misspel\w+|docstrings?|(?:a|the|some) comments?(?! \w)|commented-out|indentation|whitespace|unused imports?|gitignore|copyright|bump)\b|^\W*rename\b",
    r"错别字|拼写|注释|缩进|重命名|改名|版本号|文案",
)
_PROSE = any_of(
    r"\b(?:readme|changelog|docs?(?! site|/)|document|documentation|guide|licen[sc]e|wording|faq)\b",
    r"文档|手册|指南|说明|隐私政策|变更日志",
)
_SMALL = any_of(
    r"\b(?:styl(?:e|es|ing)|css|colou?rs?|fonts?|padding|margins?|spacing|icons?|logo|labels?|tooltips?|badge|placeholder|banner|favicon|copy|title|alias|overlapping|align\w*|links?|log level|bold|reword|help text)\b",
    r"\d ?px\b|\b(?:set|change|raise|lower|increase|reduce|pin|turn|update|upgrade)\b.{0,60}\bto [\"'v]?(?:\d|true|false|that version)|\bturn (?:on|off)\b|\bconsole\.log|\.env\.example",
    r"样式|颜色|[红蓝绿灰黑白]色|字[体号]|圆角|阴影|间距|边距|行高|加粗|图标|插图|截图|横幅|标题|备案号|日期格式|居中|对齐|调试用|小版本|开关|提示语",
    r"(?:改[成为到]|[调升降]到|调成|设[为成]|固定成)\s*[\d“\"v]",
)
_FAULT = any_of(
    r"\b(?:crash\w*|expected|exception|traceback|real-?time|across)\b", r"崩溃|闪退|报错|实时|都[得要]"
)
_PUBLIC_API = any_of(
    r"\b(?:public api|breaking|deprecat\w+|sdk|api v\d|contract)\b", r"对外接口|公开接口|开放平台|兼容"
)
_DEPENDENCY = any_of(
    r"\b(?:upgrade|bump|downgrade|dependenc\w+|lock ?file)\b", r"升[级到个]|降级|依赖(?:包|库|版本)"
)
_DESTRUCTIVE = any_of(
    r"\brm -rf\b|\b(?:drop|truncate|wipe|purge)\b.{0,30}\b(?:tables?|database|db|rows|data|bucket)\b",
    r"删库|清空|删除.{0,6}(?:数据|表)",
)
_PRODUCTION = any_of(r"\b(?:prod|production|deploy)\b", _CHINESE_LIVE, "上线")

_BY_WORDS = (
    ("C", phrase("a small, local change"), _TINY),
    ("S", phrase("an incident"), _INCIDENT),
    ("S", phrase("it cannot be undone"), _IRREVERSIBLE),
    ("C", phrase("a change to the docs"), _PROSE),
    ("S", phrase("an architecture change"), _ARCHITECTURE),
    ("C", phrase("a small, local change"), _SMALL),
    ("A", phrase("it bears on security"), _SECURITY),
    ("A", phrase("it bears on money"), _MONEY),
    ("A", phrase("it moves stored data"), _SCHEMA),
    ("A", phrase("a hard fault of timing or load"), _CONCURRENCY),
    ("A", phrase("it reaches far"), _WIDE),
)
_READING_BY_WORDS = (("A", phrase("deep research or an audit"), _DEEP), ("B", phrase("an analysis"), _STUDY))
_HAZARDS = (
    (_INCIDENT, phrase("an incident: stop the harm first, and keep a way back")),
    (_IRREVERSIBLE, phrase("data may be lost for good: back it up first")),
    (_DESTRUCTIVE, phrase("data may be lost for good: back it up first")),
    (_PRODUCTION, phrase("it names production, which no worktree shields")),
    (_SECURITY, phrase("security: a slip here may pass every test")),
    (_MONEY, phrase("money: check rounding, retries and double charges")),
    (_SCHEMA, phrase("stored data must survive, and the step must be reversible")),
)
_OTHER_RISKS = (
    (_ARCHITECTURE, phrase("a wide change is hard to review, and will conflict with other orders")),
    (_CONCURRENCY, phrase("a fault of timing can pass a check by luck")),
    (_PUBLIC_API, phrase("callers outside this repository may break")),
    (_DEPENDENCY, phrase("a dependency's new version may behave differently")),
)
_SHORT = 160  # characters. A longer request is more than the small thing that it mentions.


class Sizing(NamedTuple):
    grade: Grade
    reason: str
    intent: Intent
    is_small: bool = False  # quicker done than dispatched


def size_up(target: str, scale: Mapping[str, GradeStep]) -> Sizing:
    text, intent = own_words(target), read_intent(target)
    for grade, step in scale.items():
        if word := next((word for word in step.words if word and word.casefold() in text.casefold()), None):
            return Sizing(cast(Grade, grade), tr("it says “{word}”", word=word), intent)
    is_reading, may_be_small = intent in MODES, _may_be_small(text)
    for grade, reason, pattern in _READING_BY_WORDS if is_reading else _BY_WORDS:
        if (grade != "C" or may_be_small) and (match := pattern.search(text)):
            why = f"{tr(reason)}: “{one_line(match[0], 40)}”"
            return Sizing(cast(Grade, grade), why, intent, is_small=pattern is _TINY)
    usual: Grade = "D" if intent == "answer" else "B"
    return Sizing(usual, tr("a review") if intent == "review" else tr(scale[usual].meaning), intent)


def _may_be_small(text: str) -> bool:
    """One small thing among several does not make the whole small, if another weighs more."""
    if len(text) >= _SHORT or _FAULT.search(text):
        return False
    changes = [clause.strip() for clause, kind in clauses_of(text) if kind == "change"]
    grades = {next((grade for grade, _, pattern in _BY_WORDS if pattern.search(one)), "B") for one in changes}
    return len(changes) < 2 or not grades & {"S", "A"}


def hazards_of(target: str) -> list[str]:
    """The risks for which the person should stay close."""
    return [*dict.fromkeys(tr(risk) for pattern, risk in _HAZARDS if pattern.search(own_words(target)))]


def risks_of(order: Order) -> list[str]:
    if order.authority == "read-only":
        return [tr(UNVOUCHED)] if not order.checks else []
    text, is_slight = own_words(order.target), order.grade in ("C", "D")
    risks = [] if is_slight and _PROSE.search(text) else hazards_of(text)
    risks += [tr(risk) for pattern, risk in _OTHER_RISKS[3 if is_slight else 0 :] if pattern.search(text)]
    by_fields = (
        (not order.checks, tr(UNCHECKED)),
        (order.authority == "bypass", tr("the agent runs anything without asking")),
        (order.workspace == "in-place" and order.route != "direct", tr("it changes your own checkout")),
    )
    return risks + [risk for applies, risk in by_fields if applies]
