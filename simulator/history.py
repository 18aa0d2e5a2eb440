"""A log worked up machine by machine. Each part is computed when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulator.accounts.runs import Runs, gather_runs
from simulator.accounts.workload import Workload, measure_workload
from simulator.errors import InputError
from simulator.flow.batches import Batches, group_batches
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits, rebuild_visits
from simulator.hours.calendar import Calendar, learn_calendar
from simulator.hours.shifts import Shifts
from simulator.log import Log, Mask, Products
from simulator.threads import lazy


class History:
    def __init__(self, log: Log, shifts: Shifts | None = None) -> None:
        """Without `shifts`, the plant's idle periods are learnt from the log."""
        if not len(log):
            raise InputError("the log has no usable row: each needs a product, a machine and a time")
        times = [log.start, log.end] + ([] if log.arrival is None else [log.arrival])
        self.first = float(np.fmin.reduce([np.fmin.reduce(column) for column in times]))
        self.last = float(np.fmax.reduce([np.fmax.reduce(column) for column in times]))
        self.rows = len(log)
        self.products: Products = log.products
        self.calendar: Calendar = shifts.calendar(self.first, self.last) if shifts else learn_calendar(log)
        visits = rebuild_visits(log, self.calendar)
        self._plant = _Plant(self.products, self.calendar, tuple(visits.values()))
        self.machines = {name: Machine(here, self._plant) for name, here in visits.items()}

    @property
    def batches(self) -> Batches:
        return self._plant.batches

    @property
    def batch_size(self) -> float:
        return len(self.products) / len(self.batches)

    def learn_shifts(self, timezone: str) -> Shifts:
        return Shifts.learn(self.calendar, self.first, self.last, timezone)

    @cached_property
    def made(self) -> Mask:
        """Which products the log has a row for. The others are only planned."""
        made = np.zeros(len(self.products), bool)
        for machine in self.machines.values():
            made[machine.visits.product] = made[machine.visits.waiting.product] = True
        return made


@dataclass(frozen=True)
class _Plant:
    """What the machines of one history share."""

    products: Products
    calendar: Calendar
    visits: tuple[Visits, ...]

    @cached_property
    def batches(self) -> Batches:
        if self.products.batch is not None:
            return group_batches(self.products)
        first_seen = np.full(len(self.products), np.inf)
        for visits in self.visits:
            first_seen[visits.product[visits.first]] = visits.start[visits.first]
        return group_batches(self.products, first_seen)


@dataclass(frozen=True)
class Machine:
    visits: Visits
    _plant: _Plant

    @property
    def name(self) -> str:
        return self.visits.machine

    @property
    def calendar(self) -> Calendar:
        return self._plant.calendar

    @lazy
    def queue(self) -> Queue:
        return Queue.of(self.visits)

    @lazy
    def workload(self) -> Workload:
        return measure_workload(self.visits, self.calendar)

    @lazy
    def runs(self) -> Runs:
        return gather_runs(self.visits, self.workload, self._plant.products, self._plant.batches)
