"""The plant in SimPy. Its clock counts working seconds, so a job can span a night or a weekend."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpy

from simulator.flow.journeys import grouped
from simulator.flow.queues import Queue
from simulator.log import Floats, Ints
from simulator.model.costs import Changeover
from simulator.model.plant import Station
from simulator.plant.draws import Draws
from simulator.plant.orders import Orders

_BLINK_S = 2.0**-10  # keeps a job that ends with its shift from ending at the start of the next


@dataclass(frozen=True)
class Trace:
    """What happened, in clock time: a row a visit, product by product."""

    product: Ints
    machine: Ints
    arrival: Floats
    start: Floats
    end: Floats
    wait_s: Floats  # in working seconds
    lost_s: Floats  # to slowdowns and changeovers

    def finish(self, products: int) -> Floats:
        """Return when each product leaves the plant, or NaN if it visits no machine."""
        finish = np.full(products, np.nan)
        np.fmax.at(finish, self.product, self.end)
        return finish

    def queues(self, orders: Orders) -> list[Queue]:
        """Return the queue at each of the plant's machines."""
        waited = np.flatnonzero(self.wait_s > 0)
        order, bounds = grouped(self.machine[waited], len(orders.plant.machines))
        return [
            Queue.of_spans(self.arrival[here], self.start[here], orders.quantity[self.product[here]])
            for here in np.split(waited[order], bounds[1:-1])
        ]


def simulate(orders: Orders, draws: Draws, order: Ints | None = None) -> Trace:
    """Run until the plant is empty. `order` holds the planned products in another order of release."""
    floor = _Floor(orders, draws)
    opens = np.diff(draws.product, prepend=-1) != 0
    first_visit = np.full(len(orders.products), -1)
    first_visit[draws.product[opens]] = np.flatnonzero(opens)
    floor.resume(
        first_visit[orders.underway.product], orders.underway.arrival, orders.working(orders.underway.start)
    )
    released = first_visit[orders.planned if order is None else order]
    floor.env.process(floor.release(released[released >= 0], draws.release[released >= 0]))
    floor.env.run()
    arrival, start, end = np.array([floor.arrival, floor.start, floor.end], float)
    if not orders.plant.timing.sees_first_queue:
        arrival[released[released >= 0]] = start[released[released >= 0]]
    wait_s = start - arrival
    arrival, start, end = orders.clock(np.array([arrival, start, np.maximum(end - _BLINK_S, start)]))
    end += _BLINK_S * (end > start)
    arrival[first_visit[orders.underway.product[orders.standing_at >= 0]]] = orders.begin
    return Trace(draws.product, draws.machine, arrival, start, end, wait_s, draws.slowed_s + floor.lost_s)


class _Floor:
    """Moves products between machines. Plain lists and one event a visit keep SimPy quick."""

    def __init__(self, orders: Orders, draws: Draws) -> None:
        self.env = simpy.Environment()
        self.product, self.batch = draws.product.tolist(), orders.batches.of_product[draws.product].tolist()
        self.lot = orders.lots[draws.product].tolist()
        self.work_s, self.setup_s = draws.work_s.tolist(), draws.setup_s.tolist()
        self.pause_s, self.transport_s = draws.pause_s.tolist(), draws.transport_s.tolist()
        self.goes_on = (np.diff(draws.product, append=-1) == 0).tolist()
        self.arrival, self.start, self.end, self.lost_s = ([0.0] * len(self.product) for _ in range(4))
        parts = zip(orders.plant.stations, (cost.changeovers for cost in orders.costs), strict=True)
        machines = [_Machine(self, station, changeovers) for station, changeovers in parts]
        self.machine = [machines[number] for number in draws.machine.tolist()]

    def resume(self, visits: Ints, arrival: Floats, start: Floats) -> None:
        """Put the products under way in their places: first those in work, then the queues."""
        for place in np.lexsort((arrival, start)):
            visit = int(visits[place])
            if visit < 0:
                continue
            if np.isnan(start[place]):
                self.machine[visit].join(visit)
            else:
                self.machine[visit].carry_on(visit, float(start[place]))

    def release(self, visits: Ints, times: Floats) -> Generator[simpy.Event, Any, None]:
        order = np.argsort(times, kind="stable")
        for visit, gap_s in zip(
            visits[order].tolist(), np.diff(times[order], prepend=0).tolist(), strict=True
        ):
            if gap_s:
                yield self.env.timeout(gap_s)
            self.send(visit, self.env.now)

    def send(self, visit: int, now: float) -> None:
        self.arrival[visit] = now
        if self.transport_s[visit]:
            moving = self.env.timeout(self.transport_s[visit])
            moving.callbacks.append(lambda _: self.machine[visit].join(visit))
        else:
            self.machine[visit].join(visit)


class _Machine:
    def __init__(self, floor: _Floor, station: Station, changeovers: list[Changeover]) -> None:
        self._floor, self._load, self._free = floor, station.load, station.servers
        self._changeovers = changeovers
        self._queue: deque[int] = deque()
        self._batch = self._lot = self._product = -1  # the last that it took up
        self._slowdown = 1.0  # of that batch, because of the one before it
        self._resumed: tuple[float, list[int]] = (np.nan, [])

    def join(self, visit: int) -> None:
        self._queue.append(visit)
        if self._free <= 0:
            return
        if self._load == 1:
            self._take()
        else:  # the rest of a load may arrive at this same moment
            self._floor.env.timeout(0).callbacks.append(self._take)

    def carry_on(self, visit: int, start: float) -> None:
        """Finish a visit that began before the run did."""
        floor = self._floor
        self._batch, self._lot, self._product = floor.batch[visit], floor.lot[visit], floor.product[visit]
        if self._load > 1 and self._resumed[0] == start:
            self._resumed[1].append(visit)
        else:
            self._resumed = (start, [visit])
            self._occupy(self._resumed[1], max(floor.work_s[visit] + min(start, 0), 0))

    def _take(self, _: object = None) -> None:
        floor, queue = self._floor, self._queue
        if not queue or self._free <= 0:
            return
        first = queue.popleft()
        load, pause_s = [first], floor.pause_s[first]
        if floor.lot[first] != self._lot:
            pause_s += floor.setup_s[first] * (floor.batch[first] != self._batch) + self._change_over(first)
        floor.lost_s[first] += floor.work_s[first] * (self._slowdown - 1)
        start = floor.start[first] = floor.env.now + pause_s
        while queue and len(load) < self._load:
            load.append(queue.popleft())
            floor.start[load[-1]] = start
        last = load[-1]
        self._batch, self._lot, self._product = floor.batch[last], floor.lot[last], floor.product[last]
        self._occupy(load, pause_s + floor.work_s[first] * self._slowdown)

    def _change_over(self, visit: int) -> float:
        product, self._slowdown = self._floor.product[visit], 1.0
        for changeover in self._changeovers:
            if changeover.to[product] and changeover.after[self._product]:
                self._floor.lost_s[visit] += changeover.extra_s
                self._slowdown = max(self._slowdown, changeover.slowdown)
        return self._floor.lost_s[visit]

    def _occupy(self, load: list[int], seconds: float) -> None:
        self._free -= 1
        self._floor.env.timeout(seconds, load).callbacks.append(self._finish)

    def _finish(self, done: Any) -> None:
        floor = self._floor
        now = floor.env.now
        self._free += 1
        if self._queue:
            self._take()
        for visit in done.value:
            floor.end[visit] = now
            if floor.goes_on[visit]:
                floor.send(visit + 1, now)
