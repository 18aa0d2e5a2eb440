"""Dates and times of day as people write them, split into their fields."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.errors import Unclear
from simulator.log import Floats, Mask
from simulator.reading.cells.months import month_numbers
from simulator.reading.cells.text import matches
from simulator.reading.options import DateOrder
from simulator.thresholds.reading import CENTURY_PIVOT, DATE_ORDER_LEAD
from simulator.units import DAY, HOUR, MINUTE

_WIDEST_OFFSET_S = 14 * HOUR  # of any time zone
_LETTER = r"[a-z\x{c0}-\x{7ff}]"  # Latin to Arabic; all of Unicode's letters would make matching slow
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d{1,9}))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?P<zone>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<a>\d{{1,4}}|{_LETTER}+)[-./ ]+(?:de )?(?P<b>\d\d?|{_LETTER}+)"
    r"[-./, ]+(?:de )?(?P<c>\d{4}|\d\d?)\.?"
)
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t _]?(\d\d):?(\d\d):?(\d\d)?(.*))?$"
DECIMAL_HOURS = r"^\d\d?([.,]\d{1,5})?$"
LOOKS_LIKE_TIME = (
    r"^(\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./] ?(\d\d?|" + _LETTER + r"{3,4})[-./] ?\d\d(\d\d)?)($|[t ,])"
    r"|^\d+:\d\d(:\d\d)?$"
)


class UnclearDates(Unclear):
    """Day and month cannot be told apart in these rows alone."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "date_order")


@dataclass(frozen=True)
class DateFields:
    """The three fields of each date in a column, in the order written, and its time; NaN if it is no date."""

    first: Floats
    second: Floats
    third: Floats
    year_first: Mask
    short_year: Mask
    month_named: Floats  # 1 or 2: which field is a month's name; else 0
    clock_s: Floats
    offset_s: Floats  # NaN where none is written

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        """Split trimmed texts in lower case."""
        if matches(texts, r"^\d{8}").any():
            texts = pc.replace_substring_regex(texts, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
            texts = pc.replace_substring_regex(texts, r"( ::|:)$", "")
        fields = _fields(texts, rf"^{_DATE}(?:(?:t|_|,?\s+){_CLOCK})?$")
        first, first_named = _number_or_month(fields["a"])
        second, second_named = _number_or_month(fields["b"])
        year_first = first > 99
        third = _number(fields["c"])
        named = np.where(first_named, 1.0, 2.0 * second_named)
        return cls(first, second, third, year_first, ~year_first & (third < 100), named, *_clock(fields))

    @property
    def open_to_doubt(self) -> Mask:
        """The dates that do not say by their form which field is the day and which the month."""
        return np.asarray(~self.year_first & (self.month_named == 0) & ~np.isnan(self.first + self.second))

    def seconds(self, order: DateOrder | None) -> Floats:
        """Return the time on the wall, in seconds since 1970; NaN for a day that does not exist."""
        year_first = self.year_first | (self.short_year & (order == "ymd"))
        month_first = (self.month_named == 1) | (self.open_to_doubt & (order == "mdy") & ~year_first)
        year = np.where(year_first, self.first, self.third)
        year = np.where(year < 100, year + np.where(year < CENTURY_PIVOT, 2000, 1900), year)
        month = np.where(month_first, self.first, self.second)
        day = np.where(year_first, self.third, np.where(month_first, self.second, self.first))
        months = np.nan_to_num((year - 1970) * 12 + month - 1).astype("int64").astype("datetime64[M]")
        begins, ends = (
            edge.astype("datetime64[D]").astype("int64") for edge in (months, months + np.timedelta64(1, "M"))
        )
        exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= ends - begins) & ~np.isnan(year)
        return np.where(exists, (begins + day - 1) * DAY + self.clock_s, np.nan)


def date_order(columns: list[DateFields]) -> DateOrder | None:
    """Tell day from month by the dates that fit only one way. None means that they do not tell."""
    first, second, third = (
        np.concatenate([getattr(column, field)[column.open_to_doubt] for column in columns])
        for field in ("first", "second", "third")
    )
    if len(first) and third.max() <= 31 and np.ptp(third) > np.ptp(first) + 1:
        return None  # 25/01/06 to 25/01/31 are more likely days of 2025 than 26 years
    days_first = np.count_nonzero((first > 12) & (first <= 31) & (second <= 12))
    months_first = np.count_nonzero((second > 12) & (second <= 31) & (first <= 12))
    if days_first > DATE_ORDER_LEAD * months_first:
        return "dmy"
    return "mdy" if months_first > DATE_ORDER_LEAD * days_first else None


def times_of_day(texts: pa.Array, decimal_hours: bool = False) -> tuple[Floats, Floats]:
    """Return the seconds since midnight, and any offset from UTC, of times without a date.

    They may be like 23:30, 11:30 pm, 233000, 2330, or a spreadsheet's fraction of a day. With
    `decimal_hours`, 8.25 is a quarter past eight.
    """
    clock_s, offset_s = _clock(_fields(_with_colons(texts), f"^{_CLOCK}$"))
    fraction_s = np.round(_decimals(texts, r"^0[.,]\d+$") * DAY)
    clock_s = np.where(np.isnan(fraction_s), clock_s, fraction_s)
    if decimal_hours:
        hours = _decimals(texts, DECIMAL_HOURS)
        hours_s = np.where(hours <= 24, np.round(hours * HOUR), np.nan)
        clock_s = np.where(np.isnan(hours), clock_s, hours_s)
    return clock_s, offset_s


def _with_colons(texts: pa.Array) -> pa.Array:
    """Write 233000 as 23:30:00, and 2330 as 23:30 if all such texts have three or four digits."""
    digits = matches(texts, r"^\d{1,6}$")
    if not digits.any():
        return texts
    widths = pc.min_max(pc.utf8_length(texts.filter(digits))).as_py()
    padded = pc.utf8_lpad(texts, 4 if widths["min"] >= 3 and widths["max"] <= 4 else 6, "0")
    spelt = pc.utf8_rtrim(pc.replace_substring_regex(padded, r"(\d\d)", r"\1:"), ":")
    return pc.if_else(digits, spelt, texts)


def _decimals(texts: pa.Array, pattern: str) -> Floats:
    """Read the texts that match a pattern as numbers, with a point or a comma. The others are NaN."""
    return _number(pc.if_else(matches(texts, pattern), pc.replace_substring(texts, ",", "."), None))


def _fields(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(texts, pattern)
    return dict(zip(found.type.names, found.flatten(), strict=True))


def _number(field: pa.Array) -> Floats:
    filled = pc.if_else(pc.equal(field, ""), "0", field)
    return np.asarray(filled.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _number_or_month(field: pa.Array) -> tuple[Floats, Mask]:
    """Return the number in each field or that of the month it names, and which are names."""
    named = pc.invert(pc.ascii_is_decimal(field))
    if not pc.any(named).as_py():
        return _number(field), np.zeros(len(field), bool)
    names = field.filter(named).unique()
    numbers = pa.array(month_numbers(names.to_pylist()), pa.int8())
    month = numbers.take(pc.index_in(field, names)).cast(pa.string())
    return _number(pc.if_else(named, month, field)), np.asarray(named.fill_null(False))


def _is(field: pa.Array, text: str) -> Mask:
    return np.asarray(pc.equal(field, text).fill_null(False))


def _clock(fields: dict[str, pa.Array]) -> tuple[Floats, Floats]:
    """Return the seconds since midnight, and the offset from UTC or NaN if none is written."""
    hour, minute, second = (_number(fields[name]) for name in ("hour", "minute", "second"))
    morning = _is(fields["half"], "a")
    afternoon = _is(fields["half"], "p")
    hour = hour + 12 * (afternoon & (hour < 12)) - 12 * (morning & (hour == 12))
    fraction = _number(pc.utf8_rpad(fields["fraction"], 9, "0")) // 1000 / 1e6
    clock = hour * HOUR + minute * MINUTE + second + fraction
    offset = _number(fields["hours"]) * HOUR + _number(fields["minutes"]) * MINUTE
    exists = (minute < 60) & (second <= 60) & (clock <= DAY) & (offset <= _WIDEST_OFFSET_S)
    offset = np.where(_is(fields["sign"], "-"), -offset, offset)
    local = _is(fields["zone"], "") & _is(fields["sign"], "")
    return np.where(exists, clock, np.nan), np.where(local, np.nan, offset)
