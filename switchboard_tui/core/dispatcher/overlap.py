"""Whether two orders would change the same files, as far as their own words tell."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from switchboard_tui.core.order import Order
from switchboard_tui.core.red_lines import read_rule

_MOST_CLAIMS = 100  # past this, an order counts as claiming everything
_GLOB = re.compile(r"[*?]|\[.*?\]")
Segments = tuple[str, ...]


@lru_cache(maxsize=50_000)
def shared_path(one: Order, other: Order) -> str | None:
    return next((a for a in claims_of(one) for b in claims_of(other) if _overlap(a, b)), None)


@lru_cache(maxsize=2000)
def claims_of(order: Order) -> tuple[str, ...]:
    """Its deliverables, which start at the root, and its `only:` patterns."""
    only = [item for rule in map(read_rule, order.red_lines) if rule.kind == "only" for item in rule.items]
    claims = [
        *(f"/{path.removeprefix('./')}" for path in order.deliverables),
        *(p for p in only if p[0] != "!"),
    ]
    return () if order.authority == "read-only" else ("**",) if len(claims) > _MOST_CLAIMS else tuple(claims)


def _overlap(one: str, other: str) -> bool:
    # A bare name holds at any depth, but only a path that spells it out is taken to hold such a file.
    is_named = any(
        "/" not in a.rstrip("/") and a.rstrip("/") in b.split("/") for a, b in ((one, other), (other, one))
    )
    return is_named or _meet(_segments(one), _segments(other))


def _segments(pattern: str) -> Segments:
    names = [name for name in pattern.split("/") if name not in ("", ".")] or ["**"]
    if "/" not in pattern.rstrip("/") and _GLOB.search(pattern):
        names.insert(0, "**")
    if pattern.endswith("/") or "." not in names[-1]:
        names.append("**")
    deep = [place for place, name in enumerate(names) if name == "**"]
    return tuple(names[: deep[1] + 1] if deep[1:] else names)[:20]


def _meet(one: Segments, other: Segments) -> bool:
    if not (one and other):  # a folder holds what is below it
        return True
    if other[0] == "**":
        one, other = other, one
    if one[0] == "**":
        return "**" in (one[-1] if len(one) == 1 else "", other[-1]) or any(
            _meet(one[1:], other[place:]) for place in range(len(other))
        )
    return _names_meet(one[0], other[0]) and _meet(one[1:], other[1:])


def _names_meet(one: str, other: str) -> bool:
    a, b = _GLOB.split(one), _GLOB.split(other)
    if len(a) == 1 or len(b) == 1:
        return one == other or fnmatchcase(one, other) or fnmatchcase(other, one)
    return (a[0].startswith(b[0]) or b[0].startswith(a[0])) and (a[-1].endswith(b[-1]) or b[-1].endswith(a[-1]))
