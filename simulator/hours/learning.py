"""Calendars from a log: the plant's, and within that each machine's."""

import numpy as np

from simulator.hours.calendar import Calendar
from simulator.hours.periods import Periods
from simulator.hours.weeks import FEWEST_REPEATS, Slots
from simulator.log import Floats, Log
from simulator.threads import each
from simulator.units import DAY, HOUR, MINUTE, WEEK

SHORTEST_BREAK_S = 20 * MINUTE  # of the whole plant, in a log too short to show what recurs
SHORTEST_CLOSURE_S = 4 * HOUR  # in a longer log; a shorter silence that does not recur is a stoppage
COMMISSIONED_AFTER_S = DAY  # of working time into the log: a machine first seen later was not in service
RETIRED_AFTER_S = WEEK  # since its last row
ACROSS = 0.85  # of a closed period; a job that is booked a little after closing time still rests
SELDOM = 0.15  # of its closed periods: a machine whose jobs rest has one lying across more than this
_SAMPLE = 100_000
_NEAR = 20


def out_of_service(start: Floats, end: Floats, plant: Calendar, slots: Slots) -> Periods:
    """Return the time before a machine's first row and long after its last, given its rows."""
    if not len(start):
        return Periods()
    first, last = start.min(), np.fmax(start, end).max()
    commissioned = first if plant.between(slots.first, first) > COMMISSIONED_AFTER_S else slots.first
    return Periods.of([slots.first, last + RETIRED_AFTER_S], [commissioned, slots.last])


def with_overtime(closed: Periods, start: Floats, end: Floats) -> Calendar:
    """Open a machine for the rows that it worked outside its hours.

    A row rested there instead if it lies across a closed period and is longer than other jobs get.
    """
    row, begin, stop = closed.cut(start, end)
    period_s = closed.lengths[np.searchsorted(closed.end, begin, "right")]
    across = stop - begin >= ACROSS * period_s
    if across.any():
        others_s = np.delete(end - start, row[across])
        longest_s = np.nanquantile(others_s[-_SAMPLE:], 0.99) if (others_s >= 0).any() else 0
        seldom = across.sum() < SELDOM * len(closed)  # then a row must be longer still, not to be believed
        across &= end[row] - start[row] > longest_s * (2 if seldom else 1)
    return Calendar(closed - Periods.of(begin[~across], stop[~across]))


def long_silences(log: Log) -> Periods:
    """Return the silences of the whole plant that are long beside its usual pace and jobs."""
    minutes = _distinct(np.concatenate(each(_busy_minutes, (log.start, log.end), len(log))))
    if len(minutes) < 2:
        return Periods()
    stride = 1 + len(log) // _SAMPLE
    jobs = log.end[::stride] - log.start[::stride]
    long_job_s = np.quantile(jobs[jobs > 0], 0.9) if (jobs > 0).any() else 0
    silences = np.diff(minutes) * MINUTE
    short_log = (minutes[-1] - minutes[0]) * MINUTE < FEWEST_REPEATS * DAY
    least_s = SHORTEST_BREAK_S if short_log else SHORTEST_CLOSURE_S
    idle = np.flatnonzero(silences > max(least_s, 20 * np.median(silences), 3 * long_job_s))
    near = np.clip(idle[:, None] + np.arange(-_NEAR, _NEAR + 1), 0, len(silences) - 1)
    idle = idle[silences[idle] > 20 * np.median(silences[near], axis=1)]  # in a slack time, gaps are long
    return Periods((minutes[idle] + 1) * MINUTE, minutes[idle + 1] * MINUTE)


def _busy_minutes(times: Floats) -> Floats:
    pieces = np.array_split(times, 1 + len(times) // _SAMPLE)
    return np.concatenate([_distinct(np.floor(piece / MINUTE)) for piece in pieces])


def _distinct(minutes: Floats) -> Floats:
    """Return them in order and without NaN. `np.unique` would hash them, which is slower."""
    minutes = np.sort(minutes)
    return minutes[np.diff(minutes, prepend=-np.inf) > 0]
