"""The times of the week at which a machine does not work, learnt from when its rows begin and end.

The history is folded over the day and over the week. A stretch is closed if it holds far fewer starts
and ends than chance would give it, and if the rows that lie across it are not simply long jobs.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rulemine.compiled import lazy_kernel
from simulator.hours.periods import Periods
from simulator.hours.shifts import minute_of_week
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.hours import (
    CLOSED_EVIDENCE,
    FEWEST_REPEATS,
    HIGHEST_EVENT_RATE,
    MISSED_EVENTS,
    QUIET_SHARE,
    REST_IN_SHORT_JOBS,
    SEASON_ROWS,
    SEASON_WEEKS,
    SHORT_JOB_QUANTILE,
    SHORTEST_CLOSED_SLOTS,
    SILENT_SHARE,
    SLOT_S,
    WORK_WHEN_CLOSED,
)
from simulator.units import DAY, MINUTE, WEEK

DAY_SLOTS = DAY // SLOT_S
WEEK_SLOTS = WEEK // SLOT_S


_OPEN, _QUIET, _SILENT = range(3)
_SAMPLE = 20_000  # rows that show where jobs lie


@dataclass(frozen=True)
class Week:
    """What was learnt of one machine's, or the plant's, working week."""

    closed: Periods  # over the whole history
    silent: Periods  # the part of that in which hardly a row ever begins or ends
    latest: Mask  # for each minute of the week: closed in the last part of the history
    latest_silent: Mask


@dataclass(frozen=True)
class Slots:
    """A history cut into slots of five minutes."""

    first: float
    last: float
    timezone: str

    @cached_property
    def edges(self) -> Floats:
        """The time at which each slot begins, and the end of the last."""
        return np.arange(self.first // SLOT_S, self.last // SLOT_S + 2) * SLOT_S

    @cached_property
    def of_week(self) -> Ints:
        """Each slot's place in the week, on the plant's wall clock."""
        return minute_of_week(self.edges[:-1], self.timezone) // (SLOT_S // MINUTE)

    def at(self, times: Floats) -> Ints:
        """Return the slot of each time."""
        return np.asarray(np.maximum((times - self.edges[0]) // SLOT_S, 0), np.int64)

    def at_midnight(self, times: Floats) -> Mask:
        """Mark the times that are 00:00 exactly, as a date without a time of day is."""
        round_times = np.flatnonzero(times % SLOT_S == 0)
        midnight = np.zeros(len(times), bool)
        midnight[round_times] = self._opens_day[self.at(times[round_times])]
        return midnight

    def learn_week(self, start: Floats, end: Floats, repeats: int = FEWEST_REPEATS) -> Week:
        """Learn the closed times of the week from some rows, which may lack a start or an end."""
        active = np.zeros(len(self.of_week), bool)
        _mark(start, end, active, self.edges[0], SLOT_S, self._opens_day)
        stride = 1 + len(start) // _SAMPLE
        start = start[::stride]
        end = end[::stride]
        whole = (end > start) & ~self.at_midnight(start)
        start = start[whole]
        end = end[whole]
        states = np.zeros(len(active), np.int8)
        latest = np.zeros(WEEK_SLOTS, np.int8)
        for low, high in pairwise(_seasons(active)):
            here = (start >= self.edges[low]) & (start < self.edges[high])
            latest = self._states_in(active, slice(low, high), start[here], end[here], repeats)
            states[low:high] = latest[self.of_week[low:high]]
        closed = self._periods(states >= _QUIET)
        silent = self._periods(states == _SILENT)
        minutes = np.repeat(latest, SLOT_S // MINUTE)
        return Week(closed, silent, minutes >= _QUIET, minutes == _SILENT)

    @cached_property
    def _opens_day(self) -> Mask:
        return np.asarray(self.of_week % DAY_SLOTS == 0)

    def _periods(self, slots: Mask) -> Periods:
        turns = self.edges[np.flatnonzero(np.diff(slots, prepend=False, append=False))]
        return Periods(turns[::2], turns[1::2])

    def _states_in(self, active: Mask, season: slice, start: Floats, end: Floats, repeats: int) -> Ints:
        """Return the state of each slot of the week. Days without a row say nothing of the hours."""
        slots = np.flatnonzero(active[season]) + season.start
        states = np.zeros(WEEK_SLOTS, np.int8)
        if not len(slots):
            return states
        events = np.bincount(self.of_week[slots], minlength=WEEK_SLOTS)
        covered = self._covered(start, end)
        shortest_job_s = float(np.quantile(end - start, SHORT_JOB_QUANTILE)) if len(start) else 0.0
        span = slots[-1] - slots[0] + 1
        days = min(
            int(np.count_nonzero(np.bincount((slots - slots[0]) // DAY_SLOTS))), round(span / DAY_SLOTS)
        )
        for length, cycles in ((DAY_SLOTS, days), (WEEK_SLOTS, round(span / WEEK_SLOTS))):
            if cycles >= repeats:
                ends, across = (counts.reshape(-1, length).sum(axis=0) for counts in (events, covered))
                found = _slot_states(ends, across, cycles, shortest_job_s)
                states = np.maximum(states, np.resize(found, WEEK_SLOTS))
        return states

    def _covered(self, start: Floats, end: Floats) -> Ints:
        """Count, for each slot of the week, the rows that lie across its middle."""
        first, stop = (self.at(times + SLOT_S / 2) for times in (start, end))
        place = self.of_week[np.minimum(first, len(self.of_week) - 1)]
        weeks, rest = np.divmod(stop - first, WEEK_SLOTS)
        steps = np.bincount(place, minlength=2 * WEEK_SLOTS) - np.bincount(
            place + rest, minlength=2 * WEEK_SLOTS
        )
        return np.asarray(np.cumsum(steps).reshape(2, -1).sum(axis=0) + weeks.sum())


def _seasons(active: Mask) -> list[int]:
    """Return the slots at which the parts of a history begin and end."""
    slots = np.flatnonzero(active)
    weeks = (slots[-1] - slots[0]) // WEEK_SLOTS if len(slots) else 0
    parts = max(min(weeks // SEASON_WEEKS, len(slots) // (2 * SEASON_ROWS)), 1)
    return [0, *(int(slots[0] + weeks * part // parts * WEEK_SLOTS) for part in range(1, parts)), len(active)]


def _quiet_slots(events: Ints, cycles: int) -> Mask:
    """Mark the stretches of slots that hold far fewer starts and ends than chance would give them."""
    quiet = np.zeros(len(events), bool)
    for _ in range(3):  # the rate within hours and the hours depend on each other
        rate = min(events[~quiet].mean() / cycles, HIGHEST_EVENT_RATE)
        nothing = np.log((1 - WORK_WHEN_CLOSED * rate) / (1 - rate))
        evidence = events * np.log(WORK_WHEN_CLOSED) + (cycles - events) * nothing
        found = _best_stretches(np.tile(evidence, 3), CLOSED_EVIDENCE)[len(events) : 2 * len(events)]
        if not found.any() or not events[~found].any() or (found == quiet).all():
            break
        quiet = found
    return quiet


def _slot_states(events: Ints, covered: Ints, cycles: int, shortest_job_s: float) -> Ints:
    """Judge the slots of a day or a week. `events` counts the cycles with a start or an end in each."""
    events = np.minimum(events, cycles)
    quiet = _quiet_slots(events, cycles)
    states = np.full(len(events), _OPEN, np.int8)
    order = np.roll(np.arange(len(events)), -int(np.argmin(quiet)))  # so that no stretch wraps round
    turns = np.flatnonzero(np.diff(quiet[order], prepend=False, append=False))
    for stretch in (order[low:high] for low, high in zip(turns[::2], turns[1::2], strict=True)):
        busy = events[stretch].mean() / events[~quiet].mean()
        occupied = covered[stretch].mean() / max(covered[~quiet].mean(), 1e-9)
        missed = len(stretch) * events[~quiet].mean()
        rests = (
            busy < SILENT_SHARE
            and missed >= MISSED_EVENTS
            and len(stretch) * SLOT_S > REST_IN_SHORT_JOBS * shortest_job_s
        )
        if len(stretch) >= SHORTEST_CLOSED_SLOTS and (rests or max(busy, occupied) < QUIET_SHARE):
            states[stretch] = _SILENT if busy < SILENT_SHARE else _QUIET
    return states


@lazy_kernel
def _mark(start: Floats, end: Floats, active: Mask, origin: float, slot_s: int, opens_day: Mask) -> None:
    """Mark the slots in which a row begins or ends. Rows that begin at 00:00 may be mere dates."""
    for row in range(len(start)):
        if not math.isnan(start[row]):
            slot = int((start[row] - origin) / slot_s)
            if start[row] == origin + slot * slot_s and opens_day[slot]:
                continue
            active[slot] = True
        if not math.isnan(end[row]):  # an end on the hour belongs to the hour before
            active[max(int((end[row] - 1 - origin) / slot_s), 0)] = True


def _best_stretches(evidence: Floats, price: float) -> Mask:
    """Choose the stretches with the most evidence in all, when each one costs `price`.

    Neighbours whose evidence has the same sign are always chosen together, so they are summed first.
    """
    turns = np.flatnonzero(np.diff(evidence > 0, prepend=evidence[0] <= 0))
    chosen = _viterbi(np.add.reduceat(evidence, turns), price)
    return np.repeat(chosen, np.diff(turns, append=len(evidence)))


@lazy_kernel
def _viterbi(evidence: Floats, price: float) -> Mask:
    stays_in = np.zeros(len(evidence), np.bool_)
    stays_out = np.zeros(len(evidence), np.bool_)
    inside = -np.inf
    outside = 0.0
    for slot in range(len(evidence)):
        stays_in[slot] = inside >= outside - price
        stays_out[slot] = outside >= inside
        inside, outside = max(inside, outside - price) + evidence[slot], max(inside, outside)
    chosen = np.zeros(len(evidence), np.bool_)
    state = inside > outside
    for slot in range(len(evidence) - 1, -1, -1):
        chosen[slot] = state
        state = stays_in[slot] if state else not stays_out[slot]
    return chosen
