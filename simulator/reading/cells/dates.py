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

DAY_S = 86_400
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
class Written:
    """The fields of each text in a column; NaN where it is no date."""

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
        (first, first_named), (second, second_named) = _or_month(fields["a"]), _or_month(fields["b"])
        year_first = first > 99
        third = _number(fields["c"])
        named = np.where(first_named, 1.0, 2.0 * second_named)
        return cls(first, second, third, year_first, ~year_first & (third < 100), named, *_clock(fields))

    @property
    def open_to_doubt(self) -> Mask:
        return np.asarray(~self.year_first & (self.month_named == 0) & ~np.isnan(self.first + self.second))

    def seconds(self, order: DateOrder | None) -> Floats:
        """Return the time on the wall, in seconds since 1970; NaN for a day that does not exist."""
        year_first = self.year_first | (self.short_year & (order == "ymd"))
        month_first = (self.month_named == 1) | (self.open_to_doubt & (order == "mdy") & ~year_first)
        year = np.where(year_first, self.first, self.third)
        year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
        month = np.where(month_first, self.first, self.second)
        day = np.where(year_first, self.third, np.where(month_first, self.second, self.first))
        months = np.nan_to_num((year - 1970) * 12 + month - 1).astype("int64").astype("datetime64[M]")
        begins, ends = (
            edge.astype("datetime64[D]").astype("int64") for edge in (months, months + np.timedelta64(1, "M"))
        )
        exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= ends - begins) & ~np.isnan(year)
        return np.where(exists, (begins + day - 1) * DAY_S + self.clock_s, np.nan)


def date_order(columns: list[Written]) -> DateOrder | None:
    """Tell day from month by the dates that fit only one way. None means that they do not tell."""
    first, second, third = (
        np.concatenate([getattr(column, field)[column.open_to_doubt] for column in columns])
        for field in ("first", "second", "third")
    )
    if len(first) and third.max() <= 31 and np.ptp(third) > np.ptp(first) + 1:
        return None  # 25/01/06 to 25/01/31 are more likely days of 2025 than 26 years
    days_first = np.count_nonzero((first > 12) & (first <= 31) & (second <= 12))
    months_first = np.count_nonzero((second > 12) & (second <= 31) & (first <= 12))
    if days_first > 10 * months_first:
        return "dmy"
    return "mdy" if months_first > 10 * days_first else None


def times_of_day(texts: pa.Array, decimal_hours: bool = False) -> tuple[Floats, Floats]:
    """Read times without a date: 23:30, 11:30 pm, 233000, 2330, or a spreadsheet's fraction of a day."""
    if decimal_hours:
        hours = _number(
            pc.if_else(matches(texts, DECIMAL_HOURS), pc.replace_substring(texts, ",", "."), None)
        )
        others_s, offset = times_of_day(texts)
        return np.where(
            np.isnan(hours), others_s, np.where(hours <= 24, np.round(hours * 3600), np.nan)
        ), offset
    digits = matches(texts, r"^\d{1,6}$")
    if digits.any():
        widths = pc.min_max(pc.utf8_length(texts.filter(digits))).as_py()
        padded = pc.utf8_lpad(texts, 4 if widths["min"] >= 3 and widths["max"] <= 4 else 6, "0")
        spelt = pc.utf8_rtrim(pc.replace_substring_regex(padded, r"(\d\d)", r"\1:"), ":")
        texts = pc.if_else(digits, spelt, texts)
    clock, offset = _clock(_fields(texts, f"^{_CLOCK}$"))
    fraction = pc.if_else(matches(texts, r"^0[.,]\d+$"), pc.replace_substring(texts, ",", "."), None)
    fraction_s = np.round(_number(fraction) * DAY_S)
    return np.where(np.isnan(fraction_s), clock, fraction_s), offset


def _fields(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(texts, pattern)
    return dict(zip(found.type.names, found.flatten(), strict=True))


def _number(field: pa.Array, empty: str = "0") -> Floats:
    filled = pc.if_else(pc.equal(field, ""), empty, field)
    return np.asarray(filled.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _or_month(field: pa.Array) -> tuple[Floats, Mask]:
    named = pc.invert(pc.ascii_is_decimal(field))
    if not pc.any(named).as_py():
        return _number(field), np.zeros(len(field), bool)
    names = field.filter(named).unique()
    month = (
        pa.array(month_numbers(names.to_pylist()), pa.int8())
        .take(pc.index_in(field, names))
        .cast(pa.string())
    )
    return _number(pc.if_else(named, month, field)), np.asarray(named.fill_null(False))


def _is(field: pa.Array, text: str) -> Mask:
    return np.asarray(pc.equal(field, text).fill_null(False))


def _clock(fields: dict[str, pa.Array]) -> tuple[Floats, Floats]:
    hour, minute, second = (_number(fields[name]) for name in ("hour", "minute", "second"))
    morning, afternoon = _is(fields["half"], "a"), _is(fields["half"], "p")
    hour = hour + 12 * (afternoon & (hour < 12)) - 12 * (morning & (hour == 12))
    fraction = _number(pc.utf8_rpad(fields["fraction"], 9, "0")) // 1000 / 1e6
    clock = hour * 3600 + minute * 60 + second + fraction
    offset = _number(fields["hours"]) * 3600 + _number(fields["minutes"]) * 60
    exists = (minute < 60) & (second <= 60) & (clock <= DAY_S) & (offset <= 14 * 3600)
    offset = np.where(_is(fields["sign"], "-"), -offset, offset)
    local = _is(fields["zone"], "") & _is(fields["sign"], "")
    return np.where(exists, clock, np.nan), np.where(local, np.nan, offset)
