"""Working time: the clock with the plant's nights, weekends and breaks taken out."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rulemine.compiled import kernel
from simulator.log import Floats, Log
from simulator.threads import each
from simulator.units import MINUTE

SHORTEST_IDLE_S = 20 * MINUTE
_FAR = 2.0**40  # beyond any date, and small enough to keep fractions of a second
_SAMPLE = 100_000


@dataclass(frozen=True)
class Calendar:
    """The periods in which the whole plant stands still, in order and not overlapping.

    >>> lunch = Calendar(np.array([100.0]), np.array([160.0]))
    >>> float(lunch.between(90, 170)), float(lunch.clock(lunch.working(90) + 30))
    (20.0, 180.0)
    """

    idle_from: Floats = field(default_factory=lambda: np.empty(0))
    idle_to: Floats = field(default_factory=lambda: np.empty(0))

    def working(self, times: ArrayLike) -> Floats:
        """Return times on a clock that stops while the plant does. Only differences have a meaning."""
        return _mapped(times, *self._knots)

    def clock(self, working: ArrayLike) -> Floats:
        """Undo `working`. The moment at which the plant stops maps to the one at which it resumes."""
        clock_knots, working_knots = self._knots
        return _mapped(working, working_knots, clock_knots)

    def between(self, begin: ArrayLike, end: ArrayLike) -> Floats:
        """Return the working seconds from `begin` to `end`."""
        return self.working(end) - self.working(begin)

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        clock = np.r_[-_FAR, np.column_stack([self.idle_from, self.idle_to]).ravel(), _FAR]
        idle = np.repeat(np.r_[0.0, np.cumsum(self.idle_to - self.idle_from)], 2)
        return clock, clock - idle


def _mapped(times: ArrayLike, knots: Floats, images: Floats) -> Floats:
    mapped = np.array(times, float, order="C")
    _map_in_place(mapped.reshape(-1), knots, images)
    return mapped


@kernel
def _map_in_place(times: Floats, knots: Floats, images: Floats) -> None:
    """Between knots, clocks run alike or one stands. A time is mostly near the one before it."""
    at = 0
    for place in range(len(times)):
        time = times[place]
        if np.isfinite(time):
            if not knots[at] <= time < knots[at + 1]:
                at, high = 0, len(knots) - 1
                while at + 1 < high:
                    middle = (at + high) // 2
                    at, high = (middle, high) if knots[middle] <= time else (at, middle)
            times[place] = min(time + (images[at] - knots[at]), images[at + 1])


def learn_calendar(log: Log) -> Calendar:
    """Take as idle every silence of the whole plant that is long beside its usual pace and jobs.

    A plant that logs something now and then through the night is taken to work through it.
    """
    minutes = _distinct(np.concatenate(each(_busy_minutes, (log.start, log.end), len(log))))
    if len(minutes) < 2:
        return Calendar()
    stride = 1 + len(log) // _SAMPLE
    jobs = log.end[::stride] - log.start[::stride]
    jobs = jobs[jobs > 0]
    silences = np.diff(minutes) * MINUTE
    longest_usual = max(SHORTEST_IDLE_S, 20 * np.median(silences), 3 * np.median(jobs) if len(jobs) else 0)
    idle = np.flatnonzero(silences > longest_usual)
    return Calendar((minutes[idle] + 1) * MINUTE, minutes[idle + 1] * MINUTE)


def _busy_minutes(times: Floats) -> Floats:
    pieces = np.array_split(times, 1 + len(times) // _SAMPLE)
    return np.concatenate([_distinct(np.floor(piece / MINUTE)) for piece in pieces])


def _distinct(minutes: Floats) -> Floats:
    """Return them in order and without NaN. `np.unique` would hash them, which is slower."""
    minutes = np.sort(minutes)
    return minutes[np.diff(minutes, prepend=-np.inf) > 0]
