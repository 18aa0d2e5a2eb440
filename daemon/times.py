"""Times as people type them in an option or a query, and as they are shown."""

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


def day_and_time(local: datetime, with_year: bool = False) -> str:
    """Return a time as the terminal and the pages show it.

    >>> day_and_time(datetime(2026, 3, 2, 6)), day_and_time(datetime(2026, 3, 2, 6), with_year=True)
    ('Mon 2 Mar, 06:00', 'Mon 2 Mar 2026, 06:00')
    """
    year = f" {local.year}" if with_year else ""
    return f"{local:%a} {local.day} {local:%b}{year}, {local:%H:%M}"
