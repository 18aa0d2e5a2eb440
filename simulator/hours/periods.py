"""Sets of time: stretches that can be joined, met and taken from each other."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from simulator.arrays import expand_ranges
from simulator.log import Floats, Ints, Mask

FAR = 2.0**40  # beyond any date, and small enough to keep fractions of a second


@dataclass(frozen=True)
class Periods:
    """Stretches of time, in order and apart from each other.

    >>> shift = Periods.of([6, 10], [12, 14]) - Periods.of([9], [10])
    >>> shift.begin.tolist(), shift.end.tolist(), float(shift.within(8, 11))
    ([6.0, 10.0], [9.0, 14.0], 2.0)
    """

    begin: Floats = field(default_factory=lambda: np.empty(0))
    end: Floats = field(default_factory=lambda: np.empty(0))

    @staticmethod
    def of(begin: ArrayLike, end: ArrayLike) -> "Periods":
        """Join any stretches that overlap or touch. Empty ones, and those with a NaN, are left out."""
        begin = np.asarray(begin, float)
        end = np.asarray(end, float)
        real = end > begin
        begin = begin[real]
        end = end[real]
        if not len(begin):
            return Periods()
        if (begin[1:] < begin[:-1]).any():
            order = np.argsort(begin, kind="stable")
            begin = begin[order]
            end = end[order]
        reach = np.maximum.accumulate(end)
        apart = begin[1:] > reach[:-1]
        return Periods(begin[np.append(True, apart)], reach[np.append(apart, True)])

    def __len__(self) -> int:
        return len(self.begin)

    def __getitem__(self, chosen: Ints | Mask) -> "Periods":
        return Periods(self.begin[chosen], self.end[chosen])

    def __or__(self, other: "Periods") -> "Periods":
        return Periods.of(np.append(self.begin, other.begin), np.append(self.end, other.end))

    def __invert__(self) -> "Periods":
        return Periods.of(np.append(-FAR, self.end), np.append(self.begin, FAR))

    def __and__(self, other: "Periods") -> "Periods":
        return Periods(*self.cut(other.begin, other.end)[1:])

    def __sub__(self, other: "Periods") -> "Periods":
        return self & ~other if len(other) else self

    @property
    def lengths(self) -> Floats:
        """The seconds of each period."""
        return self.end - self.begin

    def cut(self, begin: Floats, end: Floats) -> tuple[Ints, Floats, Floats]:
        """Return the parts of some stretches that lie in the periods: which stretch, its begin and end."""
        first = np.searchsorted(self.end, begin, "right")
        meeting = np.flatnonzero((end > np.append(self.begin, np.inf)[first]) & (end > begin))
        first = first[meeting]
        counts = np.searchsorted(self.begin, end[meeting], "left") - first
        number, period = expand_ranges(first, counts)
        stretch = meeting[number]
        return (
            stretch,
            np.maximum(begin[stretch], self.begin[period]),
            np.minimum(end[stretch], self.end[period]),
        )

    def within(self, begin: ArrayLike, end: ArrayLike) -> Floats:
        """Return how many seconds from each `begin` to its `end` lie in the periods."""
        begin = np.asarray(begin, float)
        end = np.asarray(end, float)
        if not len(self):
            return np.zeros(np.broadcast(begin, end).shape)
        return np.asarray(np.interp(end, *self._covered) - np.interp(begin, *self._covered))

    @cached_property
    def edges(self) -> Floats:
        """Each begin and each end, in order."""
        return np.column_stack([self.begin, self.end]).ravel()

    @cached_property
    def _covered(self) -> tuple[Floats, Floats]:
        return self.edges, np.repeat(np.r_[0.0, np.cumsum(self.lengths)], 2)[1:-1]
