"""Working time: the clock with nights, weekends and breaks taken out."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from simulator.hours.periods import FAR, Periods
from simulator.log import Floats


@dataclass(frozen=True)
class Calendar:
    """When a plant or a machine is closed.

    >>> lunch = Calendar(Periods.of([100], [160]))
    >>> float(lunch.between(90, 170)), float(lunch.clock(lunch.working(90) + 30))
    (20.0, 180.0)
    """

    closed: Periods = field(default_factory=Periods)

    @cached_property
    def open(self) -> Periods:
        """The periods in which it is open."""
        return ~self.closed

    def working(self, times: ArrayLike) -> Floats:
        """Convert clock times to working seconds. Only their differences have a meaning."""
        return _converted(times, *self._knots)

    def clock(self, working: ArrayLike) -> Floats:
        """Convert working seconds to clock times. The moment of closing maps to that of opening again."""
        clock_knots, working_knots = self._knots
        return _converted(working, working_knots, clock_knots)

    def between(self, begin: ArrayLike, end: ArrayLike) -> Floats:
        """Return the working seconds from `begin` to `end`."""
        return self.working(end) - self.working(begin)

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        """Each closing and opening, as a clock time and in working seconds."""
        edges = self.closed.edges
        origin = edges.min(initial=0)  # counted from FAR, a time would lose its milliseconds
        clock = np.concatenate([[-FAR, origin], edges, [FAR]])
        idle = np.concatenate([[0, 0, 0], np.repeat(np.cumsum(self.closed.lengths), 2)])
        return clock, clock - idle


def _converted(times: ArrayLike, knots: Floats, images: Floats) -> Floats:
    return np.asarray(np.interp(np.asarray(times, float), knots, images, left=-np.inf, right=np.inf))
