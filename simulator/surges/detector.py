"""Surges: sudden growth of a queue (Bartík and Pospíšil 2015, section 3.1)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simulator.flow.queues import Queue
from simulator.log import Floats
from simulator.thresholds.surges import SURGE_END_SHARE
from simulator.units import MINUTE

Cause = Literal["products", "size", "stoppage", "closed", "blocked", "inflow"]


@dataclass(frozen=True)
class Limit:
    """A surge is growth by more than `threshold` within `window_s`, a whole number of minutes."""

    threshold: float
    window_s: int


@dataclass(frozen=True)
class Surge:
    """One sudden growth of a machine's queue."""

    machine: str
    start: float
    end: float | None  # None while it lasts
    growth: float  # the highest that it reached
    queue_before: float  # the queue one window before the start
    cause: Cause | None = None  # None until it has been explained


class SurgeDetector:
    """Finds the surges of one queue, minute by minute, however the queue is cut into chunks.

    A surge ends once growth has fallen to half the threshold, when its queue may still be long.

    >>> detector = SurgeDetector("press", Limit(threshold=50, window_s=3600))
    >>> detector.update(Queue(np.array([30.0]), np.array([80.0])), now=600), detector.open.start
    ([], 60.0)
    >>> [surge.end for surge in detector.update(Queue.empty(), now=7200)]
    [3660.0]
    """

    def __init__(self, machine: str, limit: Limit) -> None:
        self.machine = machine
        self.limit = limit
        self.open: Surge | None = None
        self._recent = Queue.empty()  # by whole minutes, one window back
        self._judged = -np.inf

    def update(self, changes: Queue, now: float) -> list[Surge]:
        """Take the steps since the last call, up to and including `now`. Return the surges that ended."""
        window_s = self.limit.window_s
        minutes = np.r_[self._recent.times, np.ceil(changes.times / MINUTE) * MINUTE]
        settled = minutes < np.r_[minutes[1:], np.inf]
        queue = Queue(minutes[settled], np.r_[self._recent.levels, changes.levels][settled])
        ticks = np.sort(np.r_[queue.times, queue.times + window_s], kind="stable")  # growth changes only here
        ticks = ticks[(ticks > self._judged) & (ticks <= now)]
        before = queue.at(ticks - window_s)
        ended = self._judge(ticks, queue.at(ticks) - before, before)
        needed = max(int(np.searchsorted(queue.times, now - window_s, "right")) - 1, 0)
        self._recent = Queue(queue.times[needed:], queue.levels[needed:])
        self._judged = now
        return ended

    def _judge(self, ticks: Floats, growth: Floats, before: Floats) -> list[Surge]:
        """Open and close surges at these times, and return those that ended."""
        threshold = self.limit.threshold
        decisive = np.flatnonzero((growth > threshold) | (growth <= threshold * SURGE_END_SHARE))
        surging = growth[decisive] > threshold
        turns = decisive[np.diff(surging, prepend=self.open is not None)].tolist()
        ended = []
        for since, turn in zip([0, *turns], [*turns, len(ticks)], strict=True):
            if self.open:
                highest = float(growth[since:turn].max(initial=self.open.growth))
                self.open = replace(self.open, growth=highest)
            if turn == len(ticks):
                break
            if self.open:
                ended.append(replace(self.open, end=float(ticks[turn])))
                self.open = None
            else:
                self.open = Surge(self.machine, float(ticks[turn]), None, 0.0, float(before[turn]))
        return ended
