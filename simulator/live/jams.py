"""Surges on a queue that is corrected as rows come in, and the jams that they leave behind."""

from collections.abc import Sequence

import numpy as np

from simulator.flow.queues import Queue
from simulator.surges.detector import Limit, Surge, SurgeDetector
from simulator.thresholds.live import SAME_QUEUE_SHARE, SAME_TIME_SHARE
from simulator.units import MINUTE


def surges_from(machine: str, limit: Limit, queue: Queue, since: float, until: float) -> list[Surge]:
    """Return the surges that start from `since` to `until`, given that none lasted just before.

    `queue` must be right from one window before `since`.
    """
    detector = SurgeDetector(machine, limit)
    before = since - MINUTE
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
    slack_s = SAME_TIME_SHARE * window_s
    starts = np.array([surge.start for surge in known])
    ends = np.array([_end_of(surge) for surge in known])
    candidates = []
    for new, surge in enumerate(found):
        overlaps = (starts <= _end_of(surge) + slack_s) & (ends >= surge.start - slack_s)
        for old in np.flatnonzero(overlaps).tolist():
            candidates.append((abs(starts[old] - surge.start), new, old))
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
    since = max(since, surge.end)
    near = surge.queue_before + SAME_QUEUE_SHARE * limit.threshold
    if queue.at(since) <= near:
        return since
    later = queue.changes(since, until)
    back = later.levels <= near
    return float(later.times[back.argmax()]) if back.any() else None


def is_same_jam(earlier: Surge, later: Surge, limit: Limit, queue: Queue) -> bool:
    """Say whether a later surge prolongs an undrained jam: it does, unless the machine was catching up."""
    if earlier.end is None or later.start - earlier.end <= SAME_TIME_SHARE * limit.window_s:
        return True
    levels = np.append(queue.at(earlier.start), queue.changes(earlier.start, later.start).levels)
    caught_up = (np.maximum.accumulate(levels) - levels).max(initial=0)
    return bool(caught_up <= SAME_QUEUE_SHARE * limit.threshold)


def _end_of(surge: Surge) -> float:
    return np.inf if surge.end is None else surge.end
