"""Stored events as columns, for the steps that compare them with each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from daemon.store.part import Db
from daemon.store.selections import AMONG, id_list
from simulator.log import Floats, Ints, Mask
from simulator.reading.assembly.bookings import Bookings

COLUMNS = 'product, machine, start, "end", arrival, number, replaced'
ONE_ROW = 'product = ? AND machine = ? AND start = ? AND "end" = ? AND arrival = ? AND number = ?'


@dataclass(frozen=True)
class Rows:
    """Some stored events, as one array."""

    values: Floats  # with the `COLUMNS`; a time of 0 is not recorded

    @classmethod
    def of(cls, rows: Iterable[Iterable[float]]) -> Self:
        """Return the rows that a query for the `COLUMNS` gives."""
        return cls(np.fromiter(chain.from_iterable(rows), float).reshape(-1, 7))

    @classmethod
    def of_products(cls, db: Db, ids: Ints) -> Self:
        """Return their rows in the order in which they came."""
        query = f"SELECT {COLUMNS} FROM products p CROSS JOIN events ON product = p.id WHERE {AMONG}"
        rows = cls.of(db.execute(query, (id_list(ids),)))
        return rows[np.argsort(rows.number)]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(self.values[rows])

    @cached_property
    def product(self) -> Ints:
        """The id of each row's product."""
        return self.values[:, 0].astype(np.int64)

    @cached_property
    def machine(self) -> Ints:
        """The id of each row's machine."""
        return self.values[:, 1].astype(np.int64)

    @cached_property
    def times(self) -> Floats:
        """Start, end and arrival, with NaN where they are not recorded."""
        times = self.values[:, 2:5].T.copy()
        times[times == 0] = np.nan
        return times

    @property
    def number(self) -> Floats:
        """The order in which the rows came."""
        return self.values[:, 5]

    @property
    def replaced(self) -> Mask:
        """Which rows a later one has corrected."""
        return self.values[:, 6] > 0

    @cached_property
    def bookings(self) -> Bookings:
        """The rows as the reader compares them, with the products numbered from 0."""
        return Bookings.of(np.unique(self.product, return_inverse=True)[1], self.machine, *self.times)

    def keys(self) -> list[list[float]]:
        """Return the parameters of `ONE_ROW` for each."""
        return list(self.values[:, :6].tolist())
