"""The plant in SimPy. Its clock is the wall clock, and each machine works its own hours."""

from collections import defaultdict
from collections.abc import Generator
from math import isnan
from typing import Any

import numpy as np
import simpy

from simulator.log import Floats, Ints
from simulator.plant.columns import NEVER, VisitColumns
from simulator.plant.dispatching import pick_for
from simulator.plant.draws import Draws
from simulator.plant.machines import SimulatedMachine
from simulator.plant.orders import Orders
from simulator.plant.trace import Trace


def simulate(orders: Orders, draws: Draws, order: Ints | None = None, until: float = NEVER) -> Trace:
    """Run until the plant is empty, or `until`. `order` holds the planned products in another order."""
    order = draws.order if order is None else order
    release = orders.clock(draws.release)
    first_visit = draws.first_visits(len(orders.products))
    standing = first_visit[orders.underway.product[draws.standing]]
    has_route = first_visit[order] >= 0
    released = first_visit[order[has_route]]

    floor = _Floor(orders, draws, _due_times(orders, order, release))
    floor.resume(standing, draws.standing)
    floor.release(released, release[has_route])
    floor.run(until)

    visits = floor.visits
    arrival, start, end, lost_s = map(np.asarray, (visits.arrival, visits.start, visits.end, visits.lost_s))
    if not orders.plant.timing.sees_first_queue:
        arrival[released] = start[released]
    arrival[standing] = orders.begin
    return Trace(orders, draws.product, draws.machine, arrival, start, end, lost_s)


def _due_times(orders: Orders, order: Ints, release: Floats) -> Floats:
    """Return each product's due time. That of a usual product moves with its release."""
    due = orders.due.copy()
    usual = order >= orders.real
    due[order[usual]] += release[usual] - orders.begin
    return due


class _Floor:
    """The machines of one run, and its clock."""

    def __init__(self, orders: Orders, draws: Draws, due: Floats) -> None:
        self.visits = VisitColumns(orders, draws)
        self._orders = orders
        self._env = simpy.Environment(orders.begin)
        self._machines: list[SimulatedMachine] = []
        for number in range(len(orders.plant.machines)):
            pick = pick_for(number, orders, draws, due)
            self._machines.append(
                SimulatedMachine(self._env, self.visits, self._machines, orders, number, pick)
            )

    def resume(self, visits: Ints, rows: Ints) -> None:
        """Put the products under way in their places: first those in work, then the queues.

        Each has its first visit in `visits`, and its row of `Underway` in `rows`.
        """
        underway = self._orders.underway
        now = self._env.now
        arrival = underway.arrival[rows]
        start = underway.start[rows]
        passed_over = np.zeros(len(rows), int) if underway.passed_over is None else underway.passed_over[rows]
        order = np.lexsort((arrival, start))
        waiting_since = defaultdict(list)
        columns = (column[order].tolist() for column in (visits, arrival, start, passed_over))
        for visit, came, begun, passed in zip(*columns, strict=True):
            number = self.visits.machine[visit]
            there = came + self.visits.away_s[visit]
            if not isnan(begun):
                self._machines[number].find_in_work(visit, begun)
            elif there > now:
                self._machines[number].expect(visit, came, now)
            else:
                self._machines[number].find_waiting(visit, passed)
                waiting_since[number].append(there)
        for number, waiting in sorted(waiting_since.items()):
            silent_since = underway.silent_since.get(self._orders.plant.machines[number], ())
            self._machines[number].begin(list(silent_since), waiting)

    def release(self, visits: Ints, times: Floats) -> None:
        """Have the products of these first visits enter the plant at their times."""
        order = np.argsort(times, kind="stable")
        self._env.process(self._releases(visits[order].tolist(), times[order].tolist()))

    def run(self, until: float) -> None:
        """Run, once. Machines that block each other for good are helped out, as people would."""
        env = self._env
        while True:
            if until == NEVER:
                env.run()
            while env.peek() < until:
                env.step()
            stuck = [machine for machine in self._machines if machine.blocked]
            if env.peek() < NEVER or not stuck:
                break
            stuck[0].let_in(forced=True)
        # Machines and events refer to each other, which would hold the draws until the next collection.
        for machine in self._machines:
            vars(machine).clear()
        vars(self).pop("_machines").clear()

    def _releases(self, visits: list[int], times: list[float]) -> Generator[simpy.Event, Any, None]:
        env = self._env
        for visit, time in zip(visits, times, strict=True):
            if time > env.now:
                yield env.timeout(time - env.now)
            self._machines[self.visits.machine[visit]].expect(visit, time, env.now)
