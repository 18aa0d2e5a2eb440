"""The few columns by which rows are compared with each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.log import Floats, Ints, Mask


@dataclass(frozen=True)
class Bookings:
    """The product, the machine and the times of some rows, in the order in which they came."""

    product: Ints
    machine: Ints
    start: Floats
    end: Floats

    @classmethod
    def of(cls, product: Ints, machine: Ints, start: Floats, end: Floats, arrival: Floats | None) -> Self:
        """Collect the columns. For a row that has only an arrival, that stands as its start."""
        if arrival is not None:
            start = np.where(np.isnan(start) & np.isnan(end), arrival, start)
        return cls(product, machine, start, end)

    def __len__(self) -> int:
        return len(self.product)

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(self.product[rows], self.machine[rows], self.start[rows], self.end[rows])

    @property
    def first(self) -> Floats:
        """Each row's start, or its end if it has none."""
        return np.fmin(self.start, self.end)

    @property
    def last(self) -> Floats:
        """Each row's end, or its start if it has none."""
        return np.fmax(self.start, self.end)
