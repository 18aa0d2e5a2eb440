"""Rows as a file holds them, before any column has a meaning."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from simulator.errors import InputError
from simulator.log import Ints

MOST_COLUMNS = 2_000
MOST_LISTED = 1_000  # rejected rows beyond these are only counted


@dataclass(frozen=True)
class Rejected:
    """A row that was set aside."""

    file: str
    line: int
    column: str | None
    reason: str

    def __str__(self) -> str:
        column = f", column {self.column}" if self.column else ""
        return f"{self.file}, line {self.line}{column}: {self.reason}"


@dataclass(frozen=True)
class Table:
    """The cells of a file, or of a piece of one, with the line that each row came from."""

    name: str
    data: pa.Table  # text, or the types that the format has; an empty cell is null
    lines: Ints  # where each row is in the file
    rejected: tuple[Rejected, ...] = ()  # lines that are no rows of this table
    notes: tuple[str, ...] = ()
    encoding: str | None = None  # if it is an old code page
    points: bool = True  # whether its format writes decimals with a point, as a comma-separated file does

    def __len__(self) -> int:
        return len(self.lines)

    @classmethod
    def from_arrow(cls, data: pa.Table, name: str, first_line: int = 1) -> Self:
        """Wrap rows that are in memory already, such as the result of a query."""
        data = data.rename_columns(distinct_headers(data.column_names, name))
        return cls(name, data, np.arange(first_line, first_line + len(data)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put the pieces of one file together."""
        return cls(
            parts[0].name,
            pa.concat_tables([part.data for part in parts], promote_options="default"),
            np.concatenate([part.lines for part in parts]),
            tuple(row for part in parts for row in part.rejected),
            parts[0].notes,
            parts[0].encoding,
            parts[0].points,
        )


Piece = Callable[[], Table]  # part of a file, read but not yet split into cells, so that threads can do that


def distinct_headers(headers: Sequence[str], file: str) -> list[str]:
    """Tidy spaces, and name the columns that have no header or the same as another.

    >>> distinct_headers([" Work Order  Qty", "", "Date", "date"], "log.csv")
    ['Work Order Qty', 'column 2', 'Date', 'date (2)']
    """
    check_width(len(headers), file)
    seen: Counter[str] = Counter()
    names = []
    for position, header in enumerate(headers, 1):
        name = " ".join(header.replace("\ufeff", "").split()) or f"column {position}"
        while seen[name.casefold()]:
            seen[name.casefold()] += 1
            name = f"{name} ({seen[name.casefold()]})"
        seen[name.casefold()] += 1
        names.append(name)
    return names


def check_width(columns: int, file: str) -> None:
    """Raise `InputError` if a file has too many columns to be read."""
    if columns > MOST_COLUMNS:
        raise InputError(f"{file} has more than {MOST_COLUMNS:,} columns; export fewer")
