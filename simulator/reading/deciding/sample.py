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

Kind = Literal["blank", "moment", "date", "clock", "number", "words", "other"]

ROWS = 20_000
MOSTLY = 0.8

_CELLS = 300
_CLOCK = r"^(1899-12-3[01] |1900-01-01 )?\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?$"
_TIME_AS_NUMBER = r"^\d{3,8}$|^0[.,]\d{3}|^\d{5}[.,]|^\d{10,19}([.,]\d+)?$"
_NUMBER = r"^[-+]?[\d.,' ]*\d$"


class Sample:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = Table(table.name, table.data[:ROWS], table.lines[:ROWS], points=table.points)
        self.headers, self._options = table.data.column_names, options
        self.coded, self.kind, self.seconds = cache(self._coded), cache(self._kind), cache(self._seconds)

    def __len__(self) -> int:
        return len(self.table)

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [header for header in self.headers if self.kind(header) in kinds]

    def values(self, header: str) -> pa.Array:
        """Return some of a column's distinct values, but for those that say nothing."""
        values = self.coded(header).values[:_CELLS]
        return values.filter(~says_nothing(values))

    def share(self, header: str, pattern: str) -> float:
        return float(matches(self.values(header), pattern).mean()) if len(self.values(header)) else 0.0

    def could_be_time(self, header: str) -> bool:
        """Say whether a column that is called a time may be one. Words are not, nor are small amounts."""
        if self.kind(header) == "number":
            as_digits = self.share(header, _TIME_AS_NUMBER) >= 0.5
            return as_digits or (self.share(header, r"[.,]") > 0 and self.share(header, DECIMAL_HOURS) == 1)
        return self.kind(header) != "words"

    def varies_within(self, header: str, product: Ints) -> bool:
        """Say whether most products with several rows have several values, or there are no such products."""
        cells = pd.Series(self.coded(header).codes).groupby(product).agg(["size", "nunique"])
        several = cells[cells["size"] > 1]
        return several.empty or bool((several["nunique"] > 1).mean() >= 0.5)

    @cached_property
    def filled(self) -> int:
        """The rows that are not empty."""
        return int(np.any([self.coded(header).codes >= 0 for header in self.headers], axis=0).sum())

    def _coded(self, header: str) -> Coded:
        return Coded.of(self.table.data[header]).trimmed()

    def _kind(self, header: str) -> Kind:
        if not len(self.values(header)):
            return "blank"
        if self.share(header, r"\d") < 0.5:
            return "words"
        if self.share(header, _CLOCK) >= MOSTLY:
            return "clock"
        if self.share(header, LOOKS_LIKE_TIME + r"|\d{4}.*\d:\d\d|^\d{8}t\d{4}") >= MOSTLY:
            return "moment" if self.share(header, r"\d:\d\d|\dt\d|\d \d\d?\.\d\d$") >= 0.5 else "date"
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
