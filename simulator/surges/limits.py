"""Choosing, from a machine's history, how much growth in how long a time counts as a surge."""

import math

import numpy as np

from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.surges.detector import Limit
from simulator.units import DAY, HOUR, WEEK

WINDOWS_S = (HOUR, 4 * HOUR, 8 * HOUR, DAY, 3 * DAY, WEEK)
ENOUGH_ARRIVALS = 12  # a window that holds fewer shows chance more than growth
SHARE_OF_ARRIVALS = 0.25
USUAL_SWINGS = 3
FEWEST_VISITS = 3
_SAMPLE = 20_000


def choose_limit(visits: Visits, queue: Queue, threshold: float | None, window_s: int | None) -> Limit:
    """Fill in whichever of the threshold and the window is not set.

    The window is the shortest that usually holds a dozen arrivals. The threshold is the largest of
    a quarter of those arrivals, three times the queue's usual swing over a window, and three visits.
    """
    if threshold is not None and window_s is not None:
        return Limit(threshold, window_s)
    if not len(visits):
        return Limit(threshold or ENOUGH_ARRIVALS, window_s or WINDOWS_S[0])
    arrivals = np.sort(visits.arrival)
    moments = arrivals[:: 1 + len(arrivals) // _SAMPLE]

    def usual_arrivals(length_s: int) -> float:
        later, earlier = np.searchsorted(arrivals, [moments + length_s / 2, moments - length_s / 2])
        return float(np.median(later - earlier))

    if window_s is None:
        window_s = next((w for w in WINDOWS_S if usual_arrivals(w) >= ENOUGH_ARRIVALS), WINDOWS_S[-1])
    if threshold is None:
        size = float(np.median(visits.quantity))
        swing = float(np.median(np.abs(queue.at(moments + window_s) - queue.at(moments))))
        by_pace = size * max(SHARE_OF_ARRIVALS * usual_arrivals(window_s), FEWEST_VISITS)
        threshold = max(math.ceil(max(by_pace, USUAL_SWINGS * swing)), 1)
    return Limit(threshold, window_s)
