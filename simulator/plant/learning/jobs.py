"""A machine's recent jobs, with the time of each taken apart. A job is a visit, or a whole load of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from simulator.accounts.machine import Machine
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.model.costs import combined
from simulator.model.plant import Overlap
from simulator.surges.profiles import usual
from simulator.thresholds.plant import BREAKDOWN_SHARE, FULL_LOAD_QUANTILE, LOADS_FROM
from simulator.thresholds.surges import SLOWDOWN_LEEWAY


@dataclass(frozen=True)
class Jobs:
    """A row a job, in order of start. A time is NaN where a breakdown or a changeover may be part of it."""

    visit: Ints  # the first of its load, among the machine's
    run: Ints
    switches: Mask  # the batch changes with it
    work_s: Floats
    factor: Floats  # by which slowdowns lengthened that
    pause_s: Floats  # ahead of it
    queued_s: Floats  # how long it had been there when a server fell free
    breakdown_s: Floats
    full_load: int
    overlap: Overlap  # how two slowdowns combine at this machine


def recent_jobs(machine: Machine, slowdowns: Sequence[Slowdown], recent: int, known: int) -> Jobs:
    """Return the jobs of the last `recent` among the machine's first `known` visits, at least one."""
    runs = machine.runs
    visit, switches, full_load = _loads(machine, machine.workload.served[:known][-recent:])
    run = runs.of_visit[visit]
    overlap, factor, set_up_longer = _slowed(
        machine, [one for one in slowdowns if one.machine == machine.name]
    )
    work_s, pause_s, queued_s = _times(machine, visit, switches)
    in_job_s, ahead_s = _stoppages(machine, visit)
    changeover = switches & set_up_longer[run]
    work_s[changeover & ((in_job_s > 0) | (runs.visits[run] == 1))] = np.nan  # it may hold the changeover
    of_a_slow_kind = work_s < SLOWDOWN_LEEWAY * factor[run] * machine.usual_s[visit]
    in_job_s[changeover | of_a_slow_kind] = 0
    ahead_s[changeover] = 0
    work_s[in_job_s > 0] = np.nan
    unknown_wait = machine.visits.first[visit] & (machine.workload.setup_s[visit] == 0)
    pause_s[changeover | unknown_wait | (ahead_s > 0)] = np.nan
    return Jobs(
        visit, run, switches, work_s, factor[run], pause_s, queued_s, in_job_s + ahead_s, full_load, overlap
    )


def _loads(machine: Machine, served: Ints) -> tuple[Ints, Mask, int]:
    """Return the first visit of each load, whether the batch changes there, and a full load."""
    visits = machine.visits
    leads = np.r_[True, (np.diff(visits.start[served]) != 0) | (np.diff(visits.end[served]) != 0)]
    switches = np.diff(machine.runs.batch[machine.runs.of_visit[served]], prepend=-1) != 0
    full_load = 1
    if machine.workload.load >= LOADS_FROM:
        full_load = round(np.quantile(np.bincount(np.cumsum(leads))[1:], FULL_LOAD_QUANTILE))
    return served[leads], switches[leads], full_load


def _times(machine: Machine, served: Ints, switches: Mask) -> tuple[Floats, Floats, Floats]:
    """Return each visit's work, the pause ahead of it, and how long it had queued before that."""
    visits = machine.visits
    workload = machine.workload
    work_s = np.where(workload.timed[served], machine.run_s[served], np.nan)
    idle_ahead = workload.gaps[workload.gaps.end == np.append(visits.start, np.nan)[workload.gaps.visit]]
    free_at = visits.start.copy()
    free_at[idle_ahead.visit] = idle_ahead.begin
    ready = machine.ready[served]
    its_turn = np.maximum(free_at[served], ready)
    pause_s = machine.calendar.between(its_turn, visits.start[served]) + workload.setup_s[served]
    pause_s -= machine.stops.blocked_pauses.by_visit(len(visits))[served]
    if visits.estimated_start.any():  # an estimated start hides the set-up in the first piece's time
        run = machine.runs.of_visit[served]
        hides = switches & (machine.runs.visits[run] > 1)
        pause_s += hides * np.nan_to_num(work_s - machine.runs.work_s[run] * visits.weight[served])
        work_s[hides] = np.nan
    return work_s, pause_s, np.round(machine.calendar.between(ready, its_turn), 2)


def _stoppages(machine: Machine, served: Ints) -> tuple[Floats, Floats]:
    """Return each visit's stoppages: those within the job, and the others.

    Where a machine stands ahead of many jobs, that is how it works and no mishap.
    """
    stops = machine.stops
    in_job_s, paused_s, down_s = (
        one.by_visit(len(machine.visits))[served] for one in (stops.in_jobs, stops.pauses, stops.recorded)
    )
    return in_job_s, down_s + paused_s * (np.mean(paused_s > 0) <= BREAKDOWN_SHARE)


def _slowed(machine: Machine, slowdowns: Sequence[Slowdown]) -> tuple[Overlap, Floats, Mask]:
    """Return how slowdowns combine here, each run's factor, and the runs with a longer set-up."""
    runs = machine.runs
    factors = np.ones((len(slowdowns), len(runs)))
    set_up_longer = np.zeros(len(runs), bool)
    for row, slowdown in zip(factors, slowdowns, strict=True):
        affected = slowdown.affected(runs)
        row[affected] = slowdown.slowdown
        set_up_longer |= affected & (slowdown.extra_setup_s != 0)
    overlap = _best_overlap(factors, machine.run_levels) if len(slowdowns) > 1 else "add"
    return overlap, np.fmax(combined(factors, overlap), 1e-3), set_up_longer


def _best_overlap(factors: Floats, levels: Floats) -> Overlap:
    """Return the overlap that best explains the levels of the runs that several slowdowns apply to."""
    applying = (factors != 1).sum(axis=0)
    several = applying > 1
    normal = usual(levels[applying == 0])

    def misfit(overlap: Overlap) -> float:
        expected = normal * combined(factors[:, several], overlap)
        return usual(np.abs(np.log((levels[several] + 1e-3) / (expected + 1e-3))))

    best: Overlap = min(get_args(Overlap), key=misfit)
    return best
