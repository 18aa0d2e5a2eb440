"""Calendars from a log: the plant's, and within that each machine's."""

import numpy as np

from simulator.arrays import sorted_distinct
from simulator.hours.calendar import Calendar
from simulator.hours.periods import Periods
from simulator.hours.weeks import Slots
from simulator.log import Floats, Log
from simulator.threads import each
from simulator.thresholds.hours import (
    ACROSS_SHARE,
    COMMISSIONED_AFTER_S,
    FEWEST_REPEATS,
    LONG_JOB_QUANTILE,
    NEIGHBOURING_GAPS,
    RESTING_JOB_QUANTILE,
    RETIRED_AFTER_S,
    SELDOM_ACROSS,
    SELDOM_FACTOR,
    SHORTEST_BREAK_S,
    SHORTEST_CLOSURE_S,
    SILENCE_IN_GAPS,
    SILENCE_IN_LONG_JOBS,
)
from simulator.units import DAY, MINUTE

_SAMPLE = 100_000  # rows that give a quantile, or are sorted at a time


def out_of_service(start: Floats, end: Floats, plant: Calendar, slots: Slots) -> Periods:
    """Return the time before a machine's first row and long after its last, given its rows."""
    if not len(start):
        return Periods()
    first = start.min()
    last = np.fmax(start, end).max()
    commissioned = first if plant.between(slots.first, first) > COMMISSIONED_AFTER_S else slots.first
    return Periods.of([slots.first, last + RETIRED_AFTER_S], [commissioned, slots.last])


def with_overtime(closed: Periods, start: Floats, end: Floats) -> Calendar:
    """Return a machine's calendar: closed as given, but open for the rows that it worked then.

    A row rested there instead if it lies across a closed period and is longer than other jobs get.
    """
    row, begin, stop = closed.cut(start, end)
    period_s = closed.lengths[np.searchsorted(closed.end, begin, "right")]
    across = stop - begin >= ACROSS_SHARE * period_s
    if across.any():
        others_s = np.delete(end - start, row[across])
        longest_s = np.nanquantile(others_s[-_SAMPLE:], RESTING_JOB_QUANTILE) if (others_s >= 0).any() else 0
        seldom = across.sum() < SELDOM_ACROSS * len(closed)
        across &= end[row] - start[row] > longest_s * (SELDOM_FACTOR if seldom else 1)
    return Calendar(closed - Periods.of(begin[~across], stop[~across]))


def long_silences(log: Log) -> Periods:
    """Return the silences of the whole plant that are long beside its usual pace and jobs."""
    minutes = sorted_distinct(np.concatenate(each(_busy_minutes, (log.start, log.end), len(log))))
    if len(minutes) < 2:
        return Periods()
    stride = 1 + len(log) // _SAMPLE
    jobs = log.end[::stride] - log.start[::stride]
    long_job_s = np.quantile(jobs[jobs > 0], LONG_JOB_QUANTILE) if (jobs > 0).any() else 0
    silences = np.diff(minutes) * MINUTE
    short_log = (minutes[-1] - minutes[0]) * MINUTE < FEWEST_REPEATS * DAY
    least_s: float = SHORTEST_BREAK_S if short_log else SHORTEST_CLOSURE_S
    least_s = max(least_s, SILENCE_IN_GAPS * np.median(silences), SILENCE_IN_LONG_JOBS * long_job_s)
    idle = np.flatnonzero(silences > least_s)
    near = np.clip(idle[:, None] + np.arange(-NEIGHBOURING_GAPS, NEIGHBOURING_GAPS + 1), 0, len(silences) - 1)
    # In a slack time all gaps are long, so each is also compared with its neighbours.
    idle = idle[silences[idle] > SILENCE_IN_GAPS * np.median(silences[near], axis=1)]
    return Periods((minutes[idle] + 1) * MINUTE, minutes[idle + 1] * MINUTE)


def _busy_minutes(times: Floats) -> Floats:
    pieces = np.array_split(times, 1 + len(times) // _SAMPLE)
    return np.concatenate([sorted_distinct(np.floor(piece / MINUTE)) for piece in pieces])
