"""Times as people and programs read them. A zone of None is the machine's own."""

from __future__ import annotations

import math
from datetime import UTC, datetime, tzinfo


def _local(at: float, zone: tzinfo | None) -> datetime:
    # Converted per instant, so a time beyond a daylight-saving change gets the offset that holds then.
    return datetime.fromtimestamp(at, UTC).astimezone(zone)


def iso(at: float, zone: tzinfo | None) -> str:
    return _local(at, zone).isoformat(timespec="milliseconds")


def time_of_day(at: float, zone: tzinfo | None) -> str:
    return f"{_local(at, zone):%H:%M:%S}"


def zoned(at: float, zone: tzinfo | None) -> str:
    """Such as `16:42:07 CST (UTC+08:00)`."""
    moment = _local(at, zone)
    offset = f"{moment:%z}"
    return f"{moment:%H:%M:%S %Z} (UTC{offset[:3]}:{offset[3:5]})"


def dated(at: float, now: float, zone: tzinfo | None) -> str:
    """As `zoned`, with the day when that is not today."""
    day = _local(at, zone).date()
    return zoned(at, zone) if day == _local(now, zone).date() else f"{day} {zoned(at, zone)}"


def span(seconds: float) -> str:
    """Such as `4:12` or `1:04:12`."""
    minutes, rest = divmod(max(0, math.ceil(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"
