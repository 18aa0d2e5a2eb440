"""One pool's rows of the visit table, and the columns that say what became of their time.

Each column is worked out when it is first asked for, from those above it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from rulemine.conditions import matches
from simulator.accounts.blocking import find_blocking
from simulator.accounts.floor import Floor
from simulator.accounts.hours import PoolHours
from simulator.accounts.runs import Runs, earlier_passes, gather_runs
from simulator.accounts.spells import Spells, gather_spells
from simulator.accounts.stops import (
    Stops,
    Tolerances,
    find_pauses,
    learn_tolerances,
    long_pauses,
    stops_in_jobs,
)
from simulator.accounts.stretches import Stretches
from simulator.accounts.transfers import Approach, Transfer, learn_transfers, ready_times, transfer_taken
from simulator.accounts.usual import UsualTime, learn_usual_time
from simulator.accounts.waits import Waits, split_waits
from simulator.accounts.workload import Workload, measure_workload
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.hours.calendar import Calendar
from simulator.hours.shifts import Shifts
from simulator.log import Floats, Ints
from simulator.threads import lazy

_RECENT = 10_000  # visits that give the typical job


@dataclass(frozen=True)
class Norms:
    """What is usual at a pool. A few hours of rows cannot show it, so the service keeps it."""

    members: tuple[str, ...]
    week: Shifts
    transfers: tuple[Transfer, ...]
    usual: UsualTime
    tolerances: Tolerances
    stated: bool  # the user set its members, so they hold only while the settings say so


class _TimeAway(NamedTuple):
    transfers: tuple[Transfer, ...]
    ready: Floats
    came_unseen: Ints  # the visits that were long away, and may have come at any time after `ready`


class _Holdups(NamedTuple):
    pauses: Stretches  # that are the machine's own
    blocked_pauses: Stretches
    blocked_tails: Stretches  # the ends of jobs that stood finished on the machine


def learnt_pools(norms: Mapping[str, Norms]) -> dict[str, tuple[str, ...]]:
    """Return the members of each pool that was learnt and not set by the user."""
    return {name: one.members for name, one in norms.items() if not one.stated}


@dataclass(frozen=True)
class Machine:
    """A machine, or a pool of machines that share one queue."""

    floor: Floor
    pool: int
    visits: Visits  # those that have started
    waiting: Visits  # and those that have not
    known: Norms | None  # from a longer history

    @classmethod
    def of(cls, floor: Floor, pool: int, known: Norms | None) -> Self:
        """Take one pool's visits from the plant's."""
        started, waiting = floor.rows(pool)
        return cls(floor, pool, floor.visits[started], floor.visits[waiting], known)

    @property
    def name(self) -> str:
        """The name of the machine or pool."""
        return self.floor.pools.names[self.pool]

    @property
    def members(self) -> tuple[str, ...]:
        """The names of the machines in the pool."""
        return self.floor.pools.members[self.name]

    @property
    def queue(self) -> Queue:
        """Its queue over time."""
        return self.floor.queue(self.pool)

    @property
    def calendar(self) -> Calendar:
        """When it is closed."""
        return self.hours.calendar

    @property
    def norms(self) -> Norms:
        """What is usual here, in the form that a model keeps."""
        stated = self.name in self.floor.pools.stated
        return Norms(self.members, self.hours.week, self.transfers, self.usual, self.tolerances, stated)

    @lazy
    def spells(self) -> Spells:
        """The stretches in which its machines were taken up."""
        rows = self.floor.rows(self.pool)[0]
        return gather_spells(self.visits, self.floor.reports_in(rows), self.floor.machine_rows_in(rows))

    @lazy
    def hours(self) -> PoolHours:
        """The working hours of the pool and of each of its machines."""
        numbers = {name: self.floor.pools.machines.index(name) for name in self.members}
        return self.floor.hours.of_pool(
            self.name, numbers, self.visits, self.spells, self.known.week if self.known else None
        )

    @lazy
    def workload(self) -> Workload:
        """The working time of each visit, the servers, and the gaps between jobs."""
        return measure_workload(self.visits, self.spells, self.hours, self.floor.last)

    @property
    def transfers(self) -> tuple[Transfer, ...]:
        """How long products take to come here from each earlier machine."""
        return self._time_away.transfers

    @property
    def ready(self) -> Floats:
        """When each visit was there to be worked on."""
        return self._time_away.ready

    @property
    def ready_between(self) -> tuple[Floats, Floats]:
        """The earliest and the latest that each visit may have been there, as transfers vary."""
        visits = self.visits
        floor = self.floor
        source = self._source_pools()
        meeting = partial(matches, floor.products.attributes)
        taken = transfer_taken(self.transfers, source, floor.pools.names, meeting, visits.product)
        leeway_s = np.array([*(one.longest_s - one.usual_s for one in self.transfers), 0.0])[taken]
        return np.maximum(self.ready - leeway_s, visits.arrival), self.ready + leeway_s

    @lazy
    def run_s(self) -> Floats:
        """Each visit's running seconds, less the time that it stood blocked on the machine."""
        tails = self._holdups.blocked_tails
        return self.workload.run_s - tails.by_visit(len(self.visits)) if len(tails) else self.workload.run_s

    @lazy
    def work_s(self) -> Floats:
        """Each visit's running seconds plus its recorded set-up."""
        return self.run_s + self.workload.setup_s if self.workload.setup_s.any() else self.run_s

    @lazy
    def passes(self) -> Ints:
        """How often each visit's product had been here before, for the same operation."""
        return earlier_passes(self.visits)

    @lazy
    def runs(self) -> Runs:
        """The passes of batches over this machine."""
        floor = self.floor
        visits = self.visits
        pauses = self._holdups.pauses
        pauses = pauses[pauses.end <= np.append(visits.start, 0)[pauses.visit]]
        # A machine that stood before a product had come, or may have come, was not being set up for it.
        pauses = pauses[~np.isin(pauses.visit, self._time_away.came_unseen)]
        there = np.clip(self.ready[pauses.visit], pauses.begin, pauses.end)
        ahead_s = replace(pauses, begin=there).by_visit(len(visits))
        return gather_runs(
            visits, self.workload, self.run_s, ahead_s, self.passes, floor.products, floor.batches
        )

    @lazy
    def usual(self) -> UsualTime:
        """The formula for a visit's usual time."""
        return self.known.usual if self.known else learn_usual_time(self.visits, self.run_s, self.workload)

    @lazy
    def usual_s(self) -> Floats:
        """Each visit's usual running seconds."""
        return self.usual.of(self.visits)

    @lazy
    def run_levels(self) -> Floats:
        """Each run's median time a piece, as a multiple of the usual time."""
        return self.runs.medians(self._ratios())

    @lazy
    def tolerances(self) -> Tolerances:
        """The limits up to which a pause or a long job is ordinary here."""
        return (
            self.known.tolerances
            if self.known
            else learn_tolerances(self.runs, self._ratios(), self.run_levels)
        )

    @lazy
    def stops(self) -> Stops:
        """The time that it lost to stoppages and to blocking."""
        pauses, blocked_pauses, blocked_tails = self._holdups
        in_jobs = Stretches.joined()
        if not self.floor.records_breakdowns:
            in_jobs = stops_in_jobs(
                self.workload,
                self.work_s,
                self.usual_s,
                self.runs,
                self.run_levels,
                self.tolerances,
                self.hours,
            )
        return Stops(
            recorded=self.workload.breakdowns.in_hours(self.hours),
            pauses=pauses[long_pauses(pauses, len(self.visits), self.tolerances)],
            in_jobs=in_jobs,
            blocked_pauses=blocked_pauses,
            blocked_in_jobs=blocked_tails,
        )

    def net_work_s(self) -> Floats:
        """Return each visit's work without a stop that was logged as part of it."""
        return self.work_s - self.stops.in_jobs.by_visit(len(self.visits))

    def waits(self) -> Waits:
        """Return each visit's wait, split by reason. It is quick to make and large, so it is not kept."""
        standing = Stretches.joined(self.stops.stoppages, self.stops.blocked)
        return split_waits(self.visits, self.ready, self.workload, standing, self.hours)

    def _source_pools(self) -> Ints:
        """Return the pool that each visit came from, or -1."""
        previous = self.visits.previous
        return np.where(previous >= 0, self.floor.visits.pool[previous], -1)

    def _ratios(self) -> Floats:
        """Return each visit's running time over its usual time, or NaN if unknown."""
        judged = self.workload.timed & (self.run_s > 0) & self.usual.knows(self.visits)
        return np.where(judged, self.run_s / np.fmax(self.usual_s, 1e-9), np.nan)

    @lazy
    def _time_away(self) -> _TimeAway:
        """The transfers, and when each visit was there to be worked on."""
        floor = self.floor
        visits = self.visits
        workload = self.workload
        if self.hours.dates_only:  # nothing can be said of why its products waited
            return _TimeAway((), visits.start, np.empty(0, np.intp))
        source = self._source_pools()
        job_s = float(np.median(workload.run_s[-_RECENT:])) if len(visits) else 0.0
        idle = workload.gaps.in_hours(self.hours)
        approach = Approach(visits, source, floor.pools.names, floor.products.attributes, idle, job_s)
        if self.known:
            transfers = self.known.transfers
        else:
            transfers = learn_transfers(approach, floor.batches.of_product, floor.attribute_table)
        return _TimeAway(transfers, *ready_times(approach, transfers))

    @lazy
    def _holdups(self) -> _Holdups:
        """Its pauses while work waited, and the time that it was blocked."""
        floor = self.floor
        visits = self.visits
        workload = self.workload
        pauses = find_pauses(visits, self.ready, self.waiting.arrival, workload, self.hours, floor.last)
        if not floor.buffers or not len(visits):
            return _Holdups(pauses, Stretches.joined(), Stretches.joined())
        logged = floor.next_pool[floor.rows(self.pool)[0]]
        next_pool = np.pad(logged, (0, len(visits) - len(logged)), constant_values=-1)
        blocked, tails = find_blocking(visits, workload, self.calendar, pauses, next_pool, floor.buffers)
        return _Holdups(pauses[~blocked], pauses[blocked], tails.in_hours(self.hours))
