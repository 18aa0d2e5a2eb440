"""A time as it is typed in an option or a query."""

from datetime import datetime
from zoneinfo import ZoneInfo

from simulator.errors import InputError


def typed_time(text: str, timezone: str, name: str) -> float:
    """Read it; one without an offset is in the plant's zone. `name` says in a message where it was typed.

    >>> typed_time("1970-01-02", "Europe/Prague", "--at")
    82800.0
    """
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        time = datetime.min
    if not 1970 <= time.year < 3000:
        raise InputError(f"{name} {text[:60]!r} is not a time like 2026-03-02T06:00")
    return time.replace(tzinfo=time.tzinfo or ZoneInfo(timezone)).timestamp()
