"""Lost time: when a machine should have been working and was not. Every step takes it from here."""

from dataclasses import dataclass

import numpy as np

from simulator.accounts.hours import PoolHours
from simulator.accounts.runs import Runs
from simulator.accounts.stretches import Stretches
from simulator.accounts.workload import Workload
from simulator.flow.visits import Visits
from simulator.hours.periods import Periods
from simulator.log import Floats, Mask
from simulator.thresholds.accounts import (
    BULK_QUANTILE,
    LONGEST_JOB,
    LONGEST_PIECE,
    OUTLIER_REACH,
    PAUSE_IN_SETUPS,
    SHORTEST_STOP_S,
    SMALLEST_RUN,
)

_MEAN_OF_HALF_NORMAL = 0.8  # in standard deviations
_SAMPLE = 5_000  # values that give a quantile


@dataclass(frozen=True)
class Tolerances:
    """The limits up to which a pause or a long job is ordinary at one machine."""

    pause_s: float = SHORTEST_STOP_S  # it passes for a set-up or handling that was not recorded
    piece: float = LONGEST_PIECE
    job: float = LONGEST_JOB
    variation: float = 0.0  # from batch to batch, as the standard deviation of the logarithm of their times


@dataclass(frozen=True)
class Stops:
    """The stretches within its hours in which a machine did not work, by reason."""

    recorded: Stretches  # breakdowns that the log has
    pauses: Stretches  # a server stood free for unusually long while work waited
    in_jobs: Stretches  # the ends of jobs that took far too long to have been work
    blocked_pauses: Stretches  # a later machine had no room
    blocked_in_jobs: Stretches

    @property
    def stoppages(self) -> Stretches:
        """All stretches in which it should have run and did not."""
        return Stretches.joined(self.recorded, self.pauses, self.in_jobs)

    @property
    def blocked(self) -> Stretches:
        """All stretches in which a later machine had no room."""
        return Stretches.joined(self.blocked_pauses, self.blocked_in_jobs)


def find_pauses(
    visits: Visits, ready: Floats, waiting_since: Floats, workload: Workload, hours: PoolHours, last: float
) -> Stretches:
    """Return the stretches in which a server was open and free while work waited.

    `waiting_since` holds the arrivals of the products that have not started.
    """
    wanted = Periods.of(ready, visits.start) | Periods.of(waiting_since, np.full(len(waiting_since), last))
    gaps = workload.gaps
    begin = gaps.begin
    if (shared := (workload.firm_servers[gaps.member] > 1) & (gaps.visit >= 0)).any():
        # A product that is being set up on one server of a machine gives the others nothing to do.
        begin = np.where(shared, np.maximum(begin, ready[gaps.visit]), begin)
    gap, begin, end = wanted.cut(begin, gaps.end)
    return Stretches(gaps.visit[gap], gaps.member[gap], begin, end).in_hours(hours)


def learn_tolerances(runs: Runs, ratios: Floats, levels: Floats) -> Tolerances:
    """Learn how long an ordinary pause, piece and job may be.

    `ratios` is each visit's work as a multiple of its usual time, and `levels` each run's median of that.
    """
    if not len(runs):
        return Tolerances()
    short_s, middle_s = np.quantile(runs.setup_s, [0.25, 0.5])
    batch_s = np.nanmedian(runs.work_s * runs.quantity) if np.isfinite(runs.work_s).any() else 0
    outlier_s = far_above(runs.setup_s, PAUSE_IN_SETUPS * middle_s)
    pause_s = min(outlier_s, max(batch_s, PAUSE_IN_SETUPS * short_s))
    sample = slice(None, None, 1 + len(ratios) // _SAMPLE)
    run = runs.of_visit[sample]
    among_batch = (ratios[sample] / np.fmax(levels[run], 1e-9))[runs.visits[run] >= SMALLEST_RUN]
    return Tolerances(
        pause_s=round(max(float(pause_s), SHORTEST_STOP_S)),
        piece=round(far_above(among_batch, LONGEST_PIECE), 2),
        job=round(far_above(levels, LONGEST_JOB), 2),
        variation=round(_variation(levels), 3),
    )


def _variation(levels: Floats) -> float:
    """Return the standard deviation of the logarithms, going by the quick half, which holds no slow kind."""
    logs = np.sort(np.log(levels[levels > 0]))
    if len(logs) < 2:
        return 0.0
    quick_half = logs[: len(logs) // 2]
    return float((np.median(logs) - quick_half.mean()) / _MEAN_OF_HALF_NORMAL)


def far_above(values: Floats, least: float) -> float:
    """Return the limit above which a value is an outlier, and at least `least`.

    >>> far_above(np.r_[np.arange(20.0), 900], least=0)
    90.0
    """
    known = values[:: 1 + len(values) // _SAMPLE]
    known = known[~np.isnan(known)]
    if not len(known):
        return least
    middle, high = np.quantile(known, [0.5, BULK_QUANTILE])
    return float(max(middle + OUTLIER_REACH * (high - middle), least))


def long_pauses(pauses: Stretches, visits: int, tolerances: Tolerances) -> Mask:
    """Mark the pauses of those visits whose machine stood too long for a set-up."""
    total_s = np.bincount(pauses.visit + 1, pauses.lengths, visits + 1)
    return total_s[pauses.visit + 1] > tolerances.pause_s


def stops_in_jobs(
    workload: Workload,
    work_s: Floats,
    usual_s: Floats,
    runs: Runs,
    levels: Floats,
    tolerances: Tolerances,
    hours: PoolHours,
) -> Stretches:
    """Return the ends of the jobs that took far longer than the rest of their batch, or than any job does."""
    ratios = work_s / np.fmax(usual_s, 1e-9)
    suspects = np.flatnonzero(
        (ratios > tolerances.piece) & (usual_s > 0) & (work_s - usual_s > SHORTEST_STOP_S)
    )
    if not len(suspects):
        return Stretches.joined()
    run = runs.of_visit[suspects]
    in_batch = runs.visits[run] >= SMALLEST_RUN
    level = np.where(in_batch, np.nan_to_num(levels[run], nan=1), 1)
    stopped = ratios[suspects] > np.where(in_batch, level * tolerances.piece, tolerances.job)
    visit = suspects[stopped]
    stop_s = work_s[visit] - level[stopped] * usual_s[visit]
    end = workload.until[visit]
    begin = hours.calendar.clock(hours.calendar.working(end) - stop_s)
    return Stretches(visit, workload.member[visit], begin, end).in_hours(hours)
