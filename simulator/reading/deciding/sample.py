"""What the values of a table's columns look like."""

from functools import cache, cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.errors import InputError
from simulator.log import Floats, Ints
from simulator.reading.cells.dates import DECIMAL_HOURS, LOOKS_LIKE_TIME
from simulator.reading.cells.text import Coded, matches, says_nothing
from simulator.reading.cells.times import read_stamps
from simulator.reading.options import ReadOptions
from simulator.reading.table import Table
from simulator.thresholds.reading import MAJORITY, MOSTLY, SAMPLE_ROWS, SAMPLE_VALUES

# A moment has a date and a time of day, a clock only the time of day.
Kind = Literal["blank", "moment", "date", "clock", "number", "words", "other"]

_DATE_OR_MOMENT = LOOKS_LIKE_TIME + r"|\d{4}.*\d:\d\d|^\d{8}t\d{4}"
_HAS_TIME_OF_DAY = r"\d:\d\d|\dt\d|\d \d\d?\.\d\d$"
_CLOCK = r"^(1899-12-3[01] |1900-01-01 )?\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?$"
_TIME_AS_NUMBER = r"^\d{3,8}$|^0[.,]\d{3}|^\d{5}[.,]|^\d{10,19}([.,]\d+)?$"
_NUMBER = r"^[-+]?[\d.,' ]*\d$"


class Sample:
    """The first rows of a table. `coded`, `kind` and `seconds` work each column out once."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = Table(
            table.name, table.data[:SAMPLE_ROWS], table.lines[:SAMPLE_ROWS], points=table.points
        )
        self.headers = table.data.column_names
        self._options = options
        self.coded = cache(self._coded)
        self.kind = cache(self._kind)
        self.seconds = cache(self._seconds)

    def __len__(self) -> int:
        return len(self.table)

    def of_kind(self, *kinds: Kind) -> list[str]:
        """Return the headers of the columns of these kinds."""
        return [header for header in self.headers if self.kind(header) in kinds]

    def values(self, header: str) -> pa.Array:
        """Return a column's first distinct values, without those that stand for a blank."""
        values = self.coded(header).values[:SAMPLE_VALUES]
        return values.filter(~says_nothing(values))

    def share(self, header: str, pattern: str) -> float:
        """Return the share of a column's `values` in which a regular expression is found."""
        values = self.values(header)
        return float(matches(values, pattern).mean()) if len(values) else 0.0

    def could_be_time(self, header: str) -> bool:
        """Say whether a column that is called a time may be one. Words are not, nor are small amounts."""
        if self.kind(header) == "number":
            as_digits = self.share(header, _TIME_AS_NUMBER) >= MAJORITY
            return as_digits or (self.share(header, r"[.,]") > 0 and self.share(header, DECIMAL_HOURS) == 1)
        return self.kind(header) != "words"

    def varies_within(self, header: str, product: Ints) -> bool:
        """Say whether most products with several rows have several values, or there are no such products."""
        cells = pd.Series(self.coded(header).codes).groupby(product).agg(["size", "nunique"])
        several = cells[cells["size"] > 1]
        return several.empty or bool((several["nunique"] > 1).mean() >= MAJORITY)

    @cached_property
    def filled_rows(self) -> int:
        """How many rows are not empty."""
        return int(np.any([self.coded(header).codes >= 0 for header in self.headers], axis=0).sum())

    def _coded(self, header: str) -> Coded:
        return Coded.of(self.table.data[header]).trimmed()

    def _kind(self, header: str) -> Kind:
        if not len(self.values(header)):
            return "blank"
        if self.share(header, r"\d") < MAJORITY:
            return "words"
        if self.share(header, _CLOCK) >= MOSTLY:
            return "clock"
        if self.share(header, _DATE_OR_MOMENT) >= MOSTLY:
            return "moment" if self.share(header, _HAS_TIME_OF_DAY) >= MAJORITY else "date"
        return "number" if self.share(header, _NUMBER) >= MOSTLY else "other"

    def _seconds(self, header: str) -> Floats:
        """Read a column of moments well enough to compare its rows, by whichever order fits more dates."""
        readings = [np.full(len(self), np.nan)]
        for order in (self._options.date_order,) if self._options.date_order else ("dmy", "mdy"):
            try:
                stamps = read_stamps(self.table, {"time": header}, self._options.changed(date_order=order))[0]
            except InputError:
                continue
            readings.append(stamps["time"].in_utc(None)[0])
        return min(readings, key=lambda seconds: int(np.isnan(seconds).sum()))
