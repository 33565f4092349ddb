"""A failed login or a spent quota, as an agent words it, and when to try again."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

Outage = Literal["login", "quota"]

_LOGIN = re.compile(
    r"\b401\b|unauthori[sz]ed|unauthenticated|api.key.*(invalid|not valid)|invalid.*api.key|log ?in again|sign in again|/login",
    re.I,
)
_QUOTA = re.compile(
    r"\b429\b|quota|(usage|rate|spend|session|weekly) limit|hit your limit|credit balance|额度|配额", re.I
)
_LEAD = r"(?:resets?|try again|available again|重置|恢复)"
_RELATIVE = re.compile(rf"{_LEAD}\s+(?:in|after)\s+((?:[\d.]+\s*[dhms][a-z]*[\s,]*(?:and\s+)?)+)", re.I)
_STAMP = re.compile(
    rf"{_LEAD}\D{{0,8}}(\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)", re.I
)
_CLOCK = re.compile(
    rf"{_LEAD}\s*(?:(?:at|on)\s+)?(?:(?P<month>[a-z]{{3}})[a-z]* (?P<day>\d\d?)[a-z]*,?(?: (?P<year>\d{{4}}))?(?: at)?\s+)?"
    r"(?P<hour>\d\d?)(?=:|\s?[ap]m)(?::(?P<minute>\d\d))?(?::(?P<second>\d\d))?\s?(?P<half>[ap]m)?"
    r"(?:\s*\((?P<named>[\w/+-]+)\)|\s*(?:UTC|GMT)(?P<offset>[+-]\d\d?(?::\d\d)?|\b))?",
    re.I,
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_GRACE = 5  # seconds after the reset, for clocks that differ
_LONGEST_WAIT = 6 * 3600


def classify(error: str) -> Outage | None:
    return "quota" if _QUOTA.search(error) else "login" if _LOGIN.search(error) else None


def reset_time(notice: str, now: float, agents_zone: tzinfo | None) -> float | None:
    """A time with no zone of its own is in the zone that the agent runs in."""
    notice = " ".join(notice.split())
    with suppress(ValueError, KeyError, OSError, OverflowError):
        if relative := _RELATIVE.search(notice):
            amounts = re.findall(r"([\d.]+)\s*([dhms])", relative[1].lower())
            return now + min(sum(float(amount) * _UNITS[unit] for amount, unit in amounts), 400 * 86400)
        if stamp := _STAMP.search(notice):
            moment = datetime.fromisoformat(stamp[1])
            return moment.replace(tzinfo=moment.tzinfo or agents_zone).timestamp()
        if clock := _CLOCK.search(notice):
            return _next_occurrence(clock, now, agents_zone)
    return None


def retry_time(now: float, resets_at: float | None, tries: int, backoff: int) -> float:
    """The first try comes at the reset. Each later one waits twice as long as the last, whatever is promised."""
    if resets_at and not tries:
        return max(now, resets_at) + _GRACE
    return max(now + min(backoff * 2**tries, _LONGEST_WAIT), (resets_at or 0) + _GRACE)


def _next_occurrence(clock: re.Match[str], now: float, zone: tzinfo | None) -> float:
    if clock["named"]:
        zone = ZoneInfo(clock["named"])
    elif (offset := clock["offset"]) is not None:
        hours, _, minutes = (offset or "+0").partition(":")
        zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + (minutes or "0"))))
    hour = int(clock["hour"])
    if half := clock["half"]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    today = datetime.fromtimestamp(now, UTC).astimezone(zone).replace(tzinfo=zone)
    # A time to the minute may stand for any second of it.
    second = int(clock["second"] or (59 if clock["minute"] else 0))
    moment = today.replace(hour=hour, minute=int(clock["minute"] or 0), second=second, microsecond=0)
    if clock["month"]:
        month = _MONTHS.index(clock["month"].lower()) + 1
        year = int(clock["year"] or today.year + (month < today.month))
        return moment.replace(year=year, month=month, day=int(clock["day"])).timestamp()
    return (moment + timedelta(days=moment.timestamp() < now - 120)).timestamp()
