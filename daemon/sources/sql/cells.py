"""From a database's values to the texts that a file would hold."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Any

Cells = tuple[str | None, ...]


def as_cells(row: Sequence[Any]) -> Cells:
    """Spell each value in one way, whatever rows come with it, so that a row read twice is a duplicate.

    >>> as_cells(["007", 7, Decimal("800.00"), 2.50, True, "", None])
    ('007', '7', '800', '2.5', 'true', None, None)
    """
    return tuple([cell or None if type(cell) is str else _spelt(cell) for cell in row])


def plant_time(unix_s: Decimal | int | None, zone: tzinfo) -> datetime | None:
    """Return an instant as the plant's clocks show it, with an offset only in the hour that they repeat.

    MySQL's zero date, which stands for none, is second 0.
    """
    if not unix_s:
        return None
    time = datetime.fromtimestamp(float(unix_s), zone)
    is_repeated = time.replace(fold=0).utcoffset() != time.replace(fold=1).utcoffset()
    return time if is_repeated else time.replace(tzinfo=None)


def _spelt(value: object) -> str | None:
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float() | Decimal():
            digits = format(Decimal(str(value)), "f")
            return digits.rstrip("0").rstrip(".") if "." in digits else digits
        case bytes():
            return value.hex()
        case _:
            return str(value)
