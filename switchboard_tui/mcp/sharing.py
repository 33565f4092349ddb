"""The tools for shared text, and for what a manager puts on record."""

from __future__ import annotations

import heapq
import re
from typing import Literal

from msgspec import structs

from switchboard_tui.core.secrets import MARK
from switchboard_tui.mcp import parameters as p
from switchboard_tui.mcp.link import Fields, Link, filled
from switchboard_tui.protocol import relay as r

_BEST_LINES = 60
_CUT = "\n[… cut …]\n"
_TERM = re.compile(
    r"(?=([\u3400-\u9fff]{2}))|([^\W\u3400-\u9fff]+)"
)  # Chinese has no spaces, so it goes by pairs


async def store(link: Link, given: p.StoreContext) -> Fields:
    await link.project(given.project)
    ref, text = await link.call(r.StoreContext(given.content), tuple[str, str])
    half = (given.max_chars - len(_CUT)) // 2
    short = text if len(text) <= given.max_chars else text[:half] + _CUT + text[-half:]
    data = {"ref": ref, "source": given.source, "content_type": given.content_type}
    await _record(link, given, "shared_context", f"{ref}, {len(text):,} characters", data)
    return {
        "ref": ref,
        "compressed": short,
        "original_chars": len(given.content),
        "compressed_chars": len(short),
        "savings_percent_est": max(0, round(100 - 100 * len(short) / len(given.content))),
        "redaction": {"count": text.count(MARK) - given.content.count(MARK)},
    }


async def retrieve(link: Link, given: p.RetrieveContext) -> Fields:
    text = await link.ask(r.ReadContext(given.ref), str)
    if query := given.query.strip().casefold():
        terms = {query, *(pair or word for pair, word in _TERM.findall(query))}
        scored = (
            (sum(term in folded for term in terms), -number, line)
            for number, line in enumerate(text.splitlines(), 1)
            for folded in [line.casefold()]
        )
        best = sorted((-place, line) for score, place, line in heapq.nlargest(_BEST_LINES, scored) if score)
        text = "\n".join(f"{number}: {line}" for number, line in best)
    content = text[: given.limit]
    return {
        "content": content,
        "chars": len(content),
        "truncated": content != text,
        "contains_redaction_placeholders": MARK in content,
    }


async def record_event(link: Link, given: p.AgentEvent) -> Fields:
    data = {"agent": given.agent, "event_type": given.event_type, "details": given.details}
    return await _record(
        link, given, "agent_event", f"{given.agent}, {given.event_type}: {given.summary}", data
    )


async def record_memory(link: Link, given: p.WorkMemory) -> Fields:
    facts = {
        name: "; ".join(value) if isinstance(value, list) else value
        for name, value in structs.asdict(given).items()
        if name not in ("project", "summary")
    }
    return await _record(link, given, "work_memory", given.summary, facts)


async def _record(
    link: Link,
    given: p.InProject,
    kind: Literal["agent_event", "work_memory", "shared_context"],
    summary: str,
    data: Fields,
) -> Fields:
    remark = r.Remark(
        await link.project(given.project),
        kind=kind,
        by=link.manager,
        summary=summary,
        data=filled(data | {"topic": given.topic}),
    )
    noted = await link.call(remark, r.Remarked)
    fields = {"id": noted.seq, "project": noted.project, "topic": given.topic, "status": "recorded"}
    return fields | ({"memory_file": noted.memory_file} if kind == "work_memory" else {})
