"""Choosing, from a machine's history, how much growth in how long a time counts as a surge."""

import math
from functools import cache, partial

import numpy as np

from simulator.accounts.machine import Machine
from simulator.log import Floats
from simulator.surges.detector import Limit
from simulator.thresholds.surges import (
    ARRIVALS_A_WINDOW,
    MOST_ROUTINE_SHARE,
    ORDINARY_DEVIATIONS,
    SHARE_OF_ARRIVALS,
    SMALLEST_SURGE_VISITS,
    SURGE_DEVIATIONS,
    SWING_PER_ARRIVALS,
    WINDOWS_S,
)
from simulator.units import DAY, HOUR, WEEK

_SAMPLE = 20_000  # moments at which the queue is looked at
_POINTS_A_CLOSURE = 16
_MEAN_OF_SMALLER_HALF = 0.325  # of the sizes of normal deviates, in standard deviations


def choose_limit(machine: Machine, threshold: float | None, window_s: int | None) -> Limit:
    """Fill in whichever of the threshold and the window is not set.

    The window is the shortest that usually holds a dozen arrivals and is not filled by the queue that builds
    whenever the machine is closed. The threshold is that routine growth, plus the largest of a quarter of
    the arrivals, what ordinary variation reaches, and three visits.
    """
    if threshold is not None and window_s is not None:
        return Limit(threshold, window_s)
    visits = machine.visits
    if not len(visits):
        return Limit(threshold or ARRIVALS_A_WINDOW, window_s or WINDOWS_S[0])
    arrivals = np.sort(visits.arrival, kind="stable")
    size = float(np.median(visits.weight))
    moments = arrivals[:: 1 + len(arrivals) // _SAMPLE]

    usual_arrivals = cache(partial(_usual_arrivals, arrivals, moments))
    routine = cache(partial(routine_growth, machine))

    def suits(length_s: int) -> bool:
        count = usual_arrivals(length_s)
        return count >= ARRIVALS_A_WINDOW and routine(length_s) <= MOST_ROUTINE_SHARE * count * size

    window_s = window_s or next(filter(suits, WINDOWS_S), WINDOWS_S[-1])
    if threshold is None:
        by_chance = _ordinary_swing(machine, arrivals, moments, window_s)
        by_pace = size * max(SHARE_OF_ARRIVALS * usual_arrivals(window_s), SMALLEST_SURGE_VISITS)
        threshold = max(math.ceil(routine(window_s) + max(by_pace, by_chance)), 1)
    return Limit(threshold, window_s)


def routine_growth(machine: Machine, window_s: int) -> float:
    """Return the growth over a window that is usual while the machine is closed.

    Closures of about the same length are taken together, as breaks, nights and weekends differ. One counts
    only if the window is too short to hold the catching up as well.
    """
    visits = machine.visits
    queue = machine.queue
    closed = machine.calendar.closed
    closed = closed[(closed.begin > visits.arrival.min()) & (closed.end <= visits.start[-1])]
    if window_s >= DAY:
        closed = closed[(closed.lengths >= DAY) & (window_s < WEEK)]
    times = closed.begin[:, None] + closed.lengths[:, None] * np.linspace(0, 1, _POINTS_A_CLOSURE) - 1
    since = np.maximum(times - window_s, closed.begin[:, None] - 1)
    growth = queue.at(times) - np.maximum(queue.at(times - window_s), queue.at(since))
    highest = growth.max(axis=1, initial=0)
    kind = np.round(np.log2(closed.lengths))
    usual = (np.median(highest[kind == one]) for one in np.unique(kind) if (kind == one).sum() > 1)
    return float(max(usual, default=0))


def _ordinary_swing(machine: Machine, arrivals: Floats, moments: Floats, window_s: int) -> float:
    """Return the growth that ordinary variation hardly ever gives.

    Where jams are frequent they widen the queue's own swings, so those count only as far as arrivals vary,
    and no further than purely random arrivals would.
    """
    queue = machine.queue
    calendar = machine.calendar
    changes = queue.at(moments + window_s) - queue.at(moments)
    later = moments + window_s if window_s >= DAY else calendar.clock(calendar.working(moments) + window_s)
    counts = np.searchsorted(arrivals, later) - np.searchsorted(arrivals, moments)
    usual = float(np.median(counts))
    unevenness = min(_deviation(counts - usual) * SWING_PER_ARRIVALS, math.sqrt(usual))
    deviation = min(_deviation(changes), unevenness * float(machine.visits.weight.mean()))
    return deviation * float(np.interp(np.log(window_s), np.log([HOUR, WEEK]), SURGE_DEVIATIONS))


def _deviation(values: Floats) -> float:
    """Return the standard deviation about zero of the bulk of the values, without their outliers."""
    sizes = np.sort(np.abs(values))
    rough = max(sizes[: math.ceil(len(sizes) / 2)].mean() / _MEAN_OF_SMALLER_HALF, 1)
    return float(np.sqrt(np.mean(sizes[sizes <= ORDINARY_DEVIATIONS * rough] ** 2)))


def _usual_arrivals(arrivals: Floats, moments: Floats, length_s: int) -> float:
    """Return the median number of arrivals in a window of this length."""
    later, earlier = np.searchsorted(arrivals, [moments + length_s / 2, moments - length_s / 2])
    return float(np.median(later - earlier))
