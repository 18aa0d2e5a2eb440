"""The queue in front of a machine, as a step function of time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from simulator.flow.visits import Visits
from simulator.log import Floats


@dataclass(frozen=True)
class Queue:
    """A step function: `levels[i]` holds from `times[i]` until the next time, and 0 before the first.

    >>> queue = Queue.of_spans(np.array([0.0, 5.0]), np.array([10.0, 20.0]), np.ones(2))
    >>> queue.at([0, 5, 10, 20]).tolist(), queue.peak
    ([1.0, 2.0, 1.0, 0.0], 2.0)
    """

    times: Floats
    levels: Floats

    @classmethod
    def empty(cls) -> Self:
        """Return a queue that is always empty."""
        return cls(np.empty(0), np.empty(0))

    @classmethod
    def of(cls, visits: Visits) -> Self:
        """Return the queue of these visits. Each counts from its arrival up to, but not at, its start."""
        waited = ~(visits.start <= visits.arrival)
        start = np.nan_to_num(visits.start[waited], copy=False, nan=np.inf)
        return cls.of_spans(visits.arrival[waited], start, visits.weight[waited])

    @classmethod
    def of_spans(cls, begin: Floats, end: Floats, weight: Floats) -> Self:
        """Return the total weight of the spans that last at each time."""
        times = np.append(begin, end)
        order = np.argsort(times, kind="stable")
        times = times[order]
        levels = np.append(weight, -weight)[order]
        np.cumsum(levels, out=levels)
        settled = np.flatnonzero(np.append(times[:-1] < times[1:], times[-1:] < np.inf))
        levels = levels[settled]
        np.abs(levels.round(6, out=levels), out=levels)  # so that an empty queue is exactly 0
        return cls(times[settled], levels)

    @property
    def peak(self) -> float:
        """The highest level."""
        return float(self.levels.max(initial=0))

    def at(self, times: ArrayLike) -> Floats:
        """Return the level at each of `times`."""
        steps = np.searchsorted(self.times, np.asarray(times, float), "right")
        if not len(self.times):
            return np.zeros(np.shape(steps))
        return np.where(steps > 0, self.levels[steps - 1], 0.0)

    def area(self, times: ArrayLike) -> Floats:
        """Return the level summed over time, from its first step to each of `times` or to its last step."""
        if not len(self.times):
            return np.zeros(np.shape(times))
        areas = np.r_[0, np.cumsum(self.levels[:-1] * np.diff(self.times))]
        return np.asarray(np.interp(np.asarray(times, float), self.times, areas))

    def changes(self, after: float, until: float) -> Self:
        """Return the steps later than `after`, up to and including `until`."""
        low, high = np.searchsorted(self.times, [after, until], "right")
        return type(self)(self.times[low:high], self.levels[low:high])

    def peaks(self, edges: Floats) -> Floats:
        """Return the highest level from each edge up to the next."""
        bounds = np.searchsorted(self.times, edges)
        highest = np.maximum.reduceat(np.r_[self.levels, 0.0], bounds)[:-1]
        return np.maximum(self.at(edges[:-1]), np.where(np.diff(bounds) > 0, highest, 0))
