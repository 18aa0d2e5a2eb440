"""Working time: the clock with nights, weekends and breaks taken out."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rulemine.compiled import kernel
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
        return _mapped(times, *self._knots)

    def clock(self, working: ArrayLike) -> Floats:
        """Convert working seconds to clock times. The moment of closing maps to that of opening again."""
        clock_knots, working_knots = self._knots
        return _mapped(working, working_knots, clock_knots)

    def between(self, begin: ArrayLike, end: ArrayLike) -> Floats:
        """Return the working seconds from `begin` to `end`."""
        return self.working(end) - self.working(begin)

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        """Each closing and opening, as a clock time and in working seconds."""
        clock = np.r_[-FAR, self.closed.edges, FAR]
        idle = np.repeat(np.r_[0.0, np.cumsum(self.closed.lengths)], 2)
        return clock, clock - idle


def _mapped(times: ArrayLike, knots: Floats, images: Floats) -> Floats:
    mapped = np.array(times, float, order="C")
    _map_in_place(mapped.reshape(-1), knots, images)
    return mapped


@kernel
def _map_in_place(times: Floats, knots: Floats, images: Floats) -> None:
    """Convert times from one clock to the other. Each is looked for near the one before it first."""
    at = 0
    for place in range(len(times)):
        time = times[place]
        if np.isfinite(time):
            if not knots[at] <= time < knots[at + 1]:
                at = 0
                high = len(knots) - 1
                while at + 1 < high:
                    middle = (at + high) // 2
                    at, high = (middle, high) if knots[middle] <= time else (at, middle)
            times[place] = min(time + (images[at] - knots[at]), images[at + 1])
