"""How a sample writes its cells: the decimal mark, times of day, and the unit of a duration."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pyarrow as pa

from simulator.errors import Unclear
from simulator.log import Floats, Ints
from simulator.reading.cells.dates import DECIMAL_HOURS
from simulator.reading.cells.lengths import UNITS_S
from simulator.reading.cells.numbers import read_numbers, shown_marks
from simulator.reading.cells.text import matches
from simulator.reading.deciding.evidence import gaps_s, overlap_share
from simulator.reading.deciding.sample import Sample
from simulator.reading.options import Unit
from simulator.reading.vocabulary import TIME_ROLES
from simulator.thresholds.reading import (
    FEWEST_DATED_ROWS,
    FEWEST_MINUTES,
    HOURS_TOLERANCE,
    MISREAD_OVERLAPS,
    MOSTLY,
    SHARED_ID_OVERLAPS,
)

_THOUSANDS_OR_DECIMALS = r"^[-+]?[1-9]\d{0,2},\d{3}$"


def decimal_mark(sample: Sample, taken: list[str]) -> Literal[".", ","] | None:
    """Return the decimal mark that the numbers show, or else the format's, or None if it is in doubt.

    The columns in `taken` are not looked at.
    """
    columns = [sample.values(header) for header in sample.of_kind("number") if header not in taken]
    values = pa.concat_arrays([pa.array([], pa.string()), *columns])
    shown = shown_marks(values)
    if len(shown) > 1:
        return None
    if shown:
        return "." if "." in shown else ","
    in_doubt = any(
        matches(one, _THOUSANDS_OR_DECIMALS).any() and not matches(one, r"^\d{3}$").any() for one in columns
    )
    return "." if sample.table.points and not in_doubt else None


def clock_form(sample: Sample, roles: Mapping[str, str]) -> Literal["minutes", "decimal"] | None:
    """Say whether times like 8.25 have minutes or hundredths. None means that there are none such."""
    headers = [
        roles[role]
        for role in TIME_ROLES
        if role in roles and sample.share(roles[role], DECIMAL_HOURS) >= MOSTLY
    ]
    texts = pa.concat_arrays([pa.array([], pa.string()), *map(sample.values, headers)])
    hours = read_numbers(texts.filter(matches(texts, r"^[1-9]\d?[.,]\d+$"))).values
    hundredths = np.unique(np.round(hours % 1 * 100))
    if not hundredths.any():
        return None
    if hundredths.max() >= 60 or matches(texts, r"[.,](\d|\d{3,})$").any() or _hours_add_up(sample, roles):
        return "decimal"
    if len(hundredths) >= FEWEST_MINUTES or matches(texts, r"^0\d[.,]").any():
        return "minutes"
    raise Unclear(
        f"{sample.table.name}, column {headers[0]}: a time like 8.25 may be 08:25 or a quarter past. "
        "Give --read clock=minutes or --read clock=decimal (reading.clock in the settings).",
        "clock",
    )


def duration_unit(times: Floats, lengths: Floats, product: Ints, machine: Ints, where: str) -> Unit:
    """Return the largest unit of `lengths` in which the jobs do not run into each other.

    `times` are the jobs' starts, or else their ends, and then the lengths are negative.
    """
    with_length = np.where(np.isnan(lengths), np.nan, times)
    if any(len(gaps_s(ids, None, times, with_length)) for ids in (product, machine)):
        for unit in ("h", "min", "s"):
            start, end = np.sort([times, times + lengths * UNITS_S[unit]], axis=0)
            fits_products = overlap_share(product, None, start, end) <= SHARED_ID_OVERLAPS
            if fits_products and overlap_share(machine, None, start, end) <= MISREAD_OVERLAPS:
                return unit
    raise Unclear(
        f"{where}: the unit of these durations is not clear. "
        "Give --read duration_unit=s, min or h (reading.duration_unit in the settings).",
        "duration_unit",
    )


def dated_machines(sample: Sample, roles: Mapping[str, str]) -> tuple[str, ...]:
    """Return the machines that write only dates, in a log whose others write the time of day."""
    headers = [roles[role] for role in TIME_ROLES if role in roles]
    if any(sample.kind(header) not in ("moment", "date", "blank") for header in headers):
        return ()
    timed = np.zeros(len(sample), bool)
    filled = np.zeros(len(sample), bool)
    for column in map(sample.coded, headers):
        timed |= column.per_row(matches(column.values, r":|\dt\d|\d \d\d?\.\d\d$"), False)
        filled |= column.codes >= 0
    if not timed.any():
        return ()
    machine = sample.coded(roles["machine"])
    is_dated = (machine.take(filled).counts() >= FEWEST_DATED_ROWS) & (machine.take(timed).counts() == 0)
    return tuple(machine.values.filter(is_dated).to_pylist())


def _hours_add_up(sample: Sample, roles: Mapping[str, str]) -> bool:
    """Say whether another column holds the end less the start, taken as plain numbers of hours."""

    def numbers(header: str) -> Floats:
        column = sample.coded(header)
        return column.per_row(read_numbers(column.values).values, np.nan)

    if "start" not in roles or "end" not in roles:
        return False
    start = numbers(roles["start"])
    end = numbers(roles["end"])
    telling = end % 1 < start % 1  # with minutes, these would be 0.4 too long
    others = (numbers(header) for header in sample.of_kind("number"))
    return bool(telling.any()) and any(
        np.mean(np.abs(end - start - one)[telling] < HOURS_TOLERANCE) >= MOSTLY for one in others
    )
