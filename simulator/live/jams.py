"""Surges on a queue that is corrected as rows come in, and the jams that they leave behind."""

from collections.abc import Sequence

import numpy as np

from simulator.flow.queues import Queue
from simulator.surges.detector import Limit, Surge, SurgeDetector
from simulator.units import MINUTE

NEAR = 0.25  # of the threshold: a smaller difference in a queue is no news


def surges_from(machine: str, limit: Limit, queue: Queue, since: float, until: float) -> list[Surge]:
    """Return the surges that start from `since` to `until`, given that none lasted just before.

    `queue` must be right from one window before `since`.
    """
    detector, before = SurgeDetector(machine, limit), since - MINUTE
    detector.update(queue.changes(-np.inf, before), before)
    detector.open = None  # it was judged without a whole window to look back on
    ended = detector.update(queue.changes(before, until), until)
    return [*ended, detector.open] if detector.open else ended


def pair_up(known: Sequence[Surge], found: Sequence[Surge], window_s: int) -> dict[int, int]:
    """Say which found surge is a correction of which known one: the nearest that about overlaps it.

    >>> known = [Surge("saw", 600, None, 60, 0)]
    >>> pair_up(known, [Surge("saw", 480, 900, 60, 0), Surge("saw", 9000, None, 60, 0)], 3600)
    {0: 0}
    """
    slack_s, starts = window_s / 4, np.array([surge.start for surge in known])
    ends = np.array([np.inf if surge.end is None else surge.end for surge in known])
    candidates = []
    for new, surge in enumerate(found):
        overlaps = (starts <= (np.inf if surge.end is None else surge.end) + slack_s) & (
            ends >= surge.start - slack_s
        )
        candidates += [
            (abs(starts[old] - surge.start), new, old) for old in np.flatnonzero(overlaps).tolist()
        ]
    pairs: dict[int, int] = {}
    taken = set()
    for _, new, old in sorted(candidates):
        if new not in pairs and old not in taken:
            pairs[new] = old
            taken.add(old)
    return pairs


def drained_at(surge: Surge, limit: Limit, queue: Queue, since: float, until: float) -> float | None:
    """Return when the queue was first back near where it began, looking from `since` to `until`."""
    if surge.end is None:
        return None
    since, near = max(since, surge.end), surge.queue_before + NEAR * limit.threshold
    if queue.at(since) <= near:
        return since
    later = queue.changes(since, until)
    back = later.levels <= near
    return float(later.times[back.argmax()]) if back.any() else None


def is_same_jam(earlier: Surge, later: Surge, limit: Limit, queue: Queue) -> bool:
    """A surge prolongs a jam that has not drained, unless the machine had been catching up in between."""
    if earlier.end is None or later.start - earlier.end <= limit.window_s / 4:
        return True
    levels = np.append(queue.at(earlier.start), queue.changes(earlier.start, later.start).levels)
    return bool((np.maximum.accumulate(levels) - levels).max(initial=0) <= NEAR * limit.threshold)
