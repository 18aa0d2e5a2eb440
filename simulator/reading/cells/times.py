"""The time columns of a table, as seconds since 1970 in UTC."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simulator.errors import InputError
from simulator.log import Floats, Mask
from simulator.reading.cells.dates import DateFields, UnclearDates, date_order, times_of_day
from simulator.reading.cells.text import Column, as_text, matches, says_nothing, whole
from simulator.reading.cells.zones import offsets_at_local, offsets_at_utc
from simulator.reading.options import DateOrder, ReadOptions
from simulator.reading.table import Table
from simulator.thresholds.reading import DAY_NUMBER_TOLERANCE_S, LATEST_TIME_S, NUMERIC_TIMES_S
from simulator.units import DAY, SPREADSHEET_DAY_OF_1970

_TICKS_PER_S = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_PLACEHOLDER = r"^(\S*\W)?(000[01]|1753|1899|190[01]|2099|2999|4000|9999)(\D|\d{4}$|$)|^(0+\W*)+$"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Stamps:
    """One column of times as written."""

    wall_s: Floats  # NaN where the cell is blank or unreadable
    offset_s: Floats | None  # NaN, or None for all, where the time is local
    filled: Mask
    form: str  # in words, for the user

    @property
    def unreadable(self) -> Mask:
        """The cells that hold something, but no plausible time."""
        return self.filled & ~((self.wall_s >= 0) & (self.wall_s < LATEST_TIME_S))

    @property
    def is_local(self) -> bool:
        """Whether no time says which zone it is in."""
        return self.offset_s is None or bool(np.isnan(self.offset_s[self.filled]).all())

    def without_placeholders(self, column: Column) -> "Stamps":
        """Blank the dates, such as 1900-01-01 and 9999-12-31, that systems write for none."""
        suspects = np.flatnonzero(self.unreadable | (self.wall_s == 0) | (self.wall_s >= LATEST_TIME_S - DAY))
        if not len(suspects):
            return self
        blank = np.zeros(len(self.filled), bool)
        blank[suspects] = matches(_tidy(column.take(suspects)), _PLACEHOLDER) | (self.wall_s[suspects] == 0)
        return replace(self, wall_s=np.where(blank, np.nan, self.wall_s), filled=self.filled & ~blank)

    def in_utc(self, timezone: str | None) -> tuple[Floats, Floats]:
        """Return the earlier and the later reading in UTC. They differ in the hour that autumn repeats."""
        wall = np.where(self.unreadable, np.nan, self.wall_s) if self.unreadable.any() else self.wall_s
        if timezone in (None, "UTC") and self.offset_s is None:
            return wall, wall
        written = np.full(len(wall), np.nan) if self.offset_s is None else self.offset_s
        local = np.isnan(written) & ~np.isnan(wall)
        early = written.copy()
        late = written.copy()
        early[local], late[local] = offsets_at_local(wall[local], timezone or "UTC")
        return wall - early, wall - late

    def on(self, dates: "Stamps", column: Column, decimal_hours: bool) -> tuple["Stamps", Mask]:
        """Put the cells that hold only a time of day on these dates. Also say which they were."""
        alone = self.unreadable
        if not alone.any():
            return self, alone
        texts = pc.replace_substring_regex(_tidy(column), r"^(1899-12-3[01]|1900-01-01)[ t]", "")
        clock, offset = times_of_day(texts, decimal_hours)
        wall = np.where(alone, dates.wall_s // DAY * DAY + clock, self.wall_s)
        offset = np.where(alone, offset, np.nan if self.offset_s is None else self.offset_s)
        return Stamps(wall, offset, self.filled, f"{dates.form}, with the time of day apart"), alone


def read_stamps(
    table: Table, headers: Mapping[str, str], options: ReadOptions
) -> tuple[dict[str, Stamps], DateOrder | None]:
    """Read the columns of these roles, all with one order of day and month, which is also returned."""
    stamps = {role: _typed_or_iso(table.data[header], options) for role, header in headers.items()}
    texts = {role: _tidy(table.data[headers[role]]) for role, found in stamps.items() if found is None}
    written = {role: DateFields.of(column) for role, column in texts.items()}
    order = None
    if not options.time_format and any(column.open_to_doubt.any() for column in written.values()):
        order = options.date_order or date_order(list(written.values()))
        if order is None:
            _refuse_doubt(table, headers, written)
    for role, column in texts.items():
        if options.time_format:
            stamps[role] = _by_pattern(table.data[headers[role]], options.time_format, column)
        else:
            stamps[role] = _spelt_out(column, written[role], order)
    found = {role: column for role, column in stamps.items() if column}
    for role, header in headers.items():
        if found[role].offset_s is None and re.search(r"(\b|_)utc\b", header, re.IGNORECASE):
            found[role] = replace(found[role], offset_s=np.zeros(len(table)))
    return found, order


def mix_local_and_offsets(columns: Iterable[Stamps]) -> bool:
    """Say whether some times of these columns have an offset from UTC and others none."""
    kinds: set[bool] = set()
    for column in columns:
        if column.offset_s is not None:
            kinds |= set(np.unique(np.isnan(column.offset_s[~np.isnan(column.wall_s)])))
        elif column.filled.any():
            kinds.add(True)
    return len(kinds) > 1


def both_readings(times: Floats, timezone: str, written_in: str | None = None) -> tuple[Floats, Floats]:
    """Return the earlier and the later time at which clocks showed what they did at these times.

    With `written_in`, that is what the clocks of that other zone showed.
    """
    known = ~np.isnan(times)
    wall = times.copy()
    wall[known] += offsets_at_utc(times[known], written_in or timezone)
    return Stamps(wall, None, known, "").in_utc(timezone)


def _tidy(column: Column) -> pa.Array:
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(whole(as_text(column))))
    return texts if pc.all(pc.string_is_ascii(texts)).as_py() else pc.utf8_normalize(texts, "NFKC")


def _typed_or_iso(column: Column, options: ReadOptions) -> Stamps | None:
    """Read a column that has a type for times, or is ISO 8601 throughout. Return None for any other."""
    if pa.types.is_string(column.type) and not options.time_format:
        for zone in (None, "UTC"):
            try:
                column[:20].cast(pa.timestamp("us", zone))  # failing is slow, so fail on a few
                column = column.cast(pa.timestamp("us", zone))
                break
            except pa.ArrowInvalid:
                continue
    if not pa.types.is_timestamp(column.type):
        return None
    ticks = whole(column).cast(pa.int64()).cast(pa.float64(), safe=False)
    wall = np.asarray(pc.divide(ticks, _TICKS_PER_S[column.type.unit]))
    return Stamps(wall, np.zeros(len(wall)) if column.type.tz else None, ~np.isnan(wall), "year first")


def _spelt_out(texts: pa.Array, written: DateFields, order: DateOrder | None) -> Stamps:
    """Read dates that have been split into their fields, and plain numbers among them."""
    wall = written.seconds(order)
    offset = written.offset_s
    form = _ORDER_NAMES[order or "ymd"] if not written.month_named.any() else "with the month's name"
    numeric = np.isnan(wall) & matches(texts, r"^\d{5,19}([.,]\d+)?(e\+?\d\d?)?$")
    if numeric.any():
        number = pc.replace_substring(pc.if_else(numeric, texts, None), ",", ".").cast(pa.float64())
        serial, unix = _from_numbers(number.to_numpy(zero_copy_only=False))
        if np.isnan(wall).all():
            form = "Unix time" if np.isnan(serial).all() else "spreadsheet day numbers"
        wall = np.where(numeric, np.fmin(serial, unix), wall)
        offset = np.where(np.isnan(unix), offset, 0)
    return Stamps(wall, None if np.isnan(offset).all() else offset, ~says_nothing(texts), form)


def _from_numbers(number: Floats) -> tuple[Floats, Floats]:
    """Read numbers as a spreadsheet's days, and as Unix time in any unit. An unlikely year gives NaN."""
    serial = (number - SPREADSHEET_DAY_OF_1970) * DAY
    is_whole = np.abs(serial - serial.round()) < DAY_NUMBER_TOLERANCE_S
    serial = np.where(is_whole, serial.round(), serial.round(3))
    thousands = np.clip(np.log10(np.fmax(number, 1) / 1e8) // 3, 0, 3)  # 0 for seconds, 3 for nanoseconds
    unix = number / 1000**thousands
    earliest, latest = NUMERIC_TIMES_S
    serial, unix = (np.where((time > earliest) & (time < latest), time, np.nan) for time in (serial, unix))
    return serial, unix


def _by_pattern(column: Column, pattern: str, tidy: pa.Array) -> Stamps:
    texts = pc.utf8_trim_whitespace(as_text(column)).to_pandas()
    try:
        times = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"time_format {pattern!r} is not a pattern like %d.%m.%Y %H:%M: {error}") from None
    wall = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    wall = np.where(matches(tidy, r"\d"), wall, np.nan)  # pandas reads "now" whatever the pattern
    return Stamps(wall, np.zeros(len(wall)) if "%z" in pattern else None, ~says_nothing(tidy), pattern)


def _refuse_doubt(table: Table, headers: Mapping[str, str], written: Mapping[str, DateFields]) -> None:
    """Raise `UnclearDates` for the first date whose meaning depends on the order of day and month."""
    for role, column in written.items():
        readable = ~np.isnan(np.fmin(column.seconds("dmy"), column.seconds("mdy")))
        rows = np.flatnonzero(column.open_to_doubt & readable & (column.first != column.second))
        if len(rows):
            text = table.data[headers[role]][int(rows[0])].as_py()
            raise UnclearDates(
                f"{table.name}, line {table.lines[rows[0]]}, column {headers[role]}: cannot tell day from "
                f"month in dates like {text!r}. "
                "Give --date-order dmy, mdy or ymd, or set date_order under [reading] in the settings."
            )
