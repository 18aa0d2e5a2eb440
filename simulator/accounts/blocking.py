"""Blocking: a machine that cannot pass a product on, as the buffer of the next one is full."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulator.accounts.stretches import Stretches
from simulator.accounts.workload import Workload
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.hours.calendar import Calendar
from simulator.hours.periods import Periods
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.accounts import (
    FEWEST_BLOCKINGS,
    NORMAL_QUANTILE,
    PAST_THE_CEILING,
    UNBLOCKED_WITHIN_S,
    UNBLOCKED_WITHIN_SHARE,
)

_RECENT = 200_000  # arrivals that are looked at


@dataclass(frozen=True)
class Buffer:
    """The room in front of a pool, where there is only so much."""

    pool: int
    full: Periods
    starts: Floats  # of the pool's visits, each of which makes room


def full_periods(queue: Queue, arrival: Floats) -> Periods:
    """Return when a buffer was full, or nothing if the queue has no ceiling.

    Without one, ever fewer arrivals meet each higher level. With one, many meet a level that hardly any pass.
    """
    levels, counts = np.unique(queue.at(arrival[-_RECENT:]), return_counts=True)
    common = np.flatnonzero((counts >= FEWEST_BLOCKINGS) & (levels > 0))
    if not len(common) or counts[common[-1] + 1 :].sum() > PAST_THE_CEILING * counts[common[-1]]:
        return Periods()
    full = np.flatnonzero(queue.levels[:-1] >= levels[common[-1]])
    return Periods.of(queue.times[full], queue.times[full + 1])


def find_blocking(
    visits: Visits,
    workload: Workload,
    calendar: Calendar,
    pauses: Stretches,
    next_pool: Ints,
    buffers: Sequence[Buffer],
) -> tuple[Mask, Stretches]:
    """Return which pauses were spent blocked, and the blocked ends of jobs, as an exit scan records them."""
    job_s = float(np.quantile(workload.run_s, NORMAL_QUANTILE))
    prompt_s = max(UNBLOCKED_WITHIN_S, job_s * UNBLOCKED_WITHIN_SHARE)
    paused = np.zeros(len(pauses), bool)
    tails = []
    after = np.maximum(pauses.visit - 1, 0)
    for buffer in buffers:
        pool = buffer.pool
        full = buffer.full
        starts = buffer.starts
        waited = (next_pool[after] == pool) & (full.within(pauses.begin, pauses.end) > pauses.lengths / 2)
        paused[waited] |= _confirmed(_room_made(pauses.end[waited], starts, prompt_s))
        going = np.flatnonzero((next_pool == pool) & workload.timed)
        going = going[full.within(visits.end[going] - 2 * prompt_s, visits.end[going]) >= prompt_s]
        held = going[_confirmed(_room_made(visits.end[going], starts, prompt_s))]
        unhindered = np.delete(workload.run_s, held)
        usual_s = np.median(unhindered) if len(unhindered) else job_s
        done = calendar.clock(calendar.working(visits.start[held]) + usual_s)
        job, begin, end = full.cut(done, visits.end[held])
        tails.append(Stretches(held[job], workload.member[held[job]], begin, end))
    return paused, Stretches.joined(*tails)


def _room_made(times: Floats, starts: Floats, prompt_s: float) -> Mask:
    """Mark the times just before which the next machine took a product from its buffer."""
    return np.searchsorted(starts, times, "right") > np.searchsorted(starts, times - prompt_s)


def _confirmed(prompt: Mask) -> Mask:
    """Keep the marks only if they are the rule, and so no coincidence."""
    return prompt if prompt.sum() >= max(FEWEST_BLOCKINGS, len(prompt) / 2) else np.zeros_like(prompt)
