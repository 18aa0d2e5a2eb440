"""Lengths of time: numbers whose unit the header may name, or hours and minutes like 1:30."""

import numpy as np
import pyarrow.compute as pc

from simulator.log import Floats
from simulator.reading.cells.numbers import read_numbers
from simulator.reading.cells.text import Coded
from simulator.reading.headers import has_words
from simulator.reading.options import ReadOptions, Unit
from simulator.units import HOUR, MINUTE

UNITS_S: dict[Unit, int] = {"s": 1, "min": MINUTE, "h": HOUR}

_SPELT: dict[Unit, str] = {
    "s": r"\b(s|secs?|seconds)\b",
    "min": r"\b(mins?|minutes)\b",
    "h": r"\b(h|hrs?|hours)\b",
}
_CLOCK = r"^(?P<h>\d{1,4}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d))?$"


def read_lengths(column: Coded, header: str, options: ReadOptions) -> tuple[Floats, int | None]:
    """Return each row's length, and the seconds in its unit if the cells or the header tell that."""
    hours, minutes, seconds = (
        read_numbers(pc.replace_substring_regex(part, r"^0*(\d)|^$", r"\1")).values
        for part in pc.extract_regex(column.values, _CLOCK).flatten()
    )
    clock_s = column.per_row(hours * HOUR + minutes * MINUTE + np.nan_to_num(seconds), np.nan)
    numbers = column.per_row(read_numbers(column.values, *options.marks).values, np.nan)
    if (clock_s > 0).sum() > (numbers > 0).sum():
        return clock_s, 1
    in_header = (UNITS_S[unit] for unit, pattern in _SPELT.items() if has_words(header, pattern))
    return numbers, next(in_header, None)
