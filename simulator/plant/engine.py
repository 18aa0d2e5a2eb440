"""The plant in SimPy. Its clock is the wall clock, and each machine works its own hours."""

from collections import deque
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import numpy as np
import simpy

from simulator.log import Floats, Ints
from simulator.plant.dispatching import Pick, pick_for
from simulator.plant.draws import Draws
from simulator.plant.orders import Orders
from simulator.plant.trace import Trace, trace_of

OVERDUE = 0.25  # of its work is left of a job that should have been over by now
BROKEN_DOWN = 3  # times a job: a machine that has been silent so long is taken to have broken down

_NEVER = float("inf")


def simulate(orders: Orders, draws: Draws, order: Ints | None = None, until: float = _NEVER) -> Trace:
    """Run until the plant is empty, or `until`. `order` holds the planned products in another order."""
    order = draws.order if order is None else order
    release = orders.clock(draws.release)
    opens = np.diff(draws.product, prepend=-1) != 0
    first_visit = np.full(len(orders.products), -1)
    first_visit[draws.product[opens]] = np.flatnonzero(opens)
    due, usual = orders.due.copy(), order >= orders.real
    due[order[usual]] += release[usual] - orders.begin
    floor = _Floor(orders, draws, due)
    underway, released = orders.underway, first_visit[order]
    standing = first_visit[underway.product[draws.standing]]
    passed = np.zeros(len(underway.product), int) if underway.passed_over is None else underway.passed_over
    rows = draws.standing
    floor.resume(standing, underway.arrival[rows], underway.start[rows], passed[rows])
    floor.env.process(floor.release(released[released >= 0], release[released >= 0]))
    floor.run(until)
    arrival, start, end = np.array([floor.arrival, floor.start, floor.end], float).reshape(3, -1)
    if not orders.plant.timing.sees_first_queue:
        arrival[released[released >= 0]] = start[released[released >= 0]]
    arrival[standing] = orders.begin
    return trace_of(orders, draws, arrival, start, end, draws.slowed_s + floor.lost_s)


class _Floor:
    """Moves products between machines. Plain lists and one event a visit keep SimPy quick."""

    def __init__(self, orders: Orders, draws: Draws, due: Floats) -> None:
        self.env = simpy.Environment(orders.begin)
        self.product, self.batch = draws.product.tolist(), orders.batches.of_product[draws.product].tolist()
        self.lot = orders.lots[draws.product].tolist()
        self.work_s, self.setup_s = draws.work_s.tolist(), draws.setup_s.tolist()
        self.pause_s, self.transport_s = draws.pause_s.tolist(), draws.transport_s.tolist()
        self.away_s, self.whim = draws.away_s.tolist(), draws.whim
        self.goes_on = (np.diff(draws.product, append=-1) == 0).tolist()
        self.arrival, self.start, self.end = ([_NEVER] * len(self.product) for _ in range(3))
        self.lost_s = [0.0] * len(self.product)
        self.machines = [
            _Machine(self, orders, number, pick_for(number, orders, draws, due))
            for number in range(len(orders.plant.machines))
        ]
        self.machine = [self.machines[number] for number in draws.machine.tolist()]

    def resume(self, visits: Ints, arrival: Floats, start: Floats, passed_over: Ints) -> None:
        """Put the products under way in their places: first those in work, then the queues."""
        for place in np.lexsort((arrival, start)):
            visit, came = int(visits[place]), float(arrival[place])
            if not np.isnan(start[place]):
                self.machine[visit].carry_on(visit, float(start[place]))
            elif came + self.away_s[visit] > self.env.now:
                self.send(visit, came)
            else:
                self.machine[visit].find_waiting(visit, came + self.away_s[visit], int(passed_over[place]))
        for machine in self.machines:
            machine.begin()

    def release(self, visits: Ints, times: Floats) -> Generator[simpy.Event, Any, None]:
        order = np.argsort(times, kind="stable")
        for visit, time in zip(visits[order].tolist(), times[order].tolist(), strict=True):
            if time > self.env.now:
                yield self.env.timeout(time - self.env.now)
            self.send(visit, time)

    def send(self, visit: int, since: float) -> None:
        machine, there = self.machine[visit], since + self.away_s[visit]
        self.arrival[visit] = since
        machine.inbound += 1
        if self.transport_s[visit]:
            there = machine.hours.after(there, self.transport_s[visit])
        if there > since:
            self.env.timeout(max(there - self.env.now, 0), visit).callbacks.append(machine.arrive)
        else:
            machine.join(visit)

    def run(self, until: float) -> None:
        """Machines that block each other for good are helped out, as people would."""
        step, peek = self.env.step, self.env.peek
        with suppress(StopIteration):
            while True:
                while peek() < until:
                    step()
                if peek() < _NEVER:
                    return
                next(machine for machine in self.machines if machine.blocked).let_in(forced=True)


class _Machine:
    def __init__(self, floor: _Floor, orders: Orders, number: int, pick: Pick) -> None:
        station = orders.plant.stations[number]
        self.hours, self.buffer = orders.hours[number], station.buffer or _NEVER
        self.inbound = 0  # products that wait for it, or are on their way
        self.blocked: deque[tuple[_Machine, list[int]]] = deque()  # the machines that wait for room here
        self._floor, self._load, self._free = floor, station.load, station.servers
        self._changeovers, self._pick = orders.costs[number].changeovers, pick
        self._stops_s, self._job_s = station.breakdowns.size, station.mean_work_s
        self._queue: deque[int] = deque()
        self._aside, self._aside_after = deque[int](), station.rule.aside_after or _NEVER
        self._batch = self._lot = self._product = -1  # the last that it took up
        self._slowdown = 1.0  # of that batch, because of the one before it
        self._asleep = False  # it will look at its queue by itself
        self._resumed: tuple[float, list[int]] = (np.nan, [])
        self._silent_since = list(orders.underway.silent_since.get(orders.plant.machines[number], ()))
        self._found: list[float] = []  # when those came that it found waiting

    def arrive(self, moved: Any) -> None:
        self.join(moved.value)

    def join(self, visit: int) -> None:
        self._queue.append(visit)
        if self._free <= 0 or self._asleep:
            return
        if self._load == 1:
            self._serve()
        else:  # the rest of a load may arrive at this same moment
            self._sleep(0)

    def find_waiting(self, visit: int, since: float, passed_over: int) -> None:
        self._found.append(since)
        (self._aside if passed_over > self._aside_after else self._queue).append(visit)
        self.inbound += 1

    def carry_on(self, visit: int, start: float) -> None:
        """Finish a visit that began before the run did."""
        floor = self._floor
        self._batch, self._lot, self._product = floor.batch[visit], floor.lot[visit], floor.product[visit]
        floor.start[visit] = floor.env.now
        if self._load > 1 and self._resumed[0] == start:
            self._resumed[1].append(visit)
        else:
            self._resumed = (start, [visit])
            self._occupy(self._resumed[1], floor.env.now, self._left_s(visit, floor.work_s[visit], start))

    def begin(self) -> None:
        """Take up waiting work, which a server that has not reported since will have begun already."""
        now = self._floor.env.now
        for silent_since, came in zip(
            self._silent_since[: max(self._free, 0)], sorted(self._found), strict=False
        ):
            if self._queue and self.hours.next_open(begun := max(silent_since, came)) < now:
                self._take(now, begun)
        self._serve()

    def let_in(self, forced: bool = False) -> None:
        while self.blocked and (forced or self.inbound < self.buffer):
            machine, load = self.blocked.popleft()
            self._floor.send(load.pop() + 1, self._floor.env.now)
            machine._hand_on(load)
            forced = False

    def _serve(self) -> None:
        while (self._queue or self._aside) and self._free > 0:
            now = self._floor.env.now
            if (opens := self.hours.next_open(now)) > now:
                return self._sleep(opens - now)
            self._take(now)
        return None

    def _sleep(self, seconds: float) -> None:
        if not self._asleep:
            self._asleep = True
            self._floor.env.timeout(seconds).callbacks.append(self._wake)

    def _wake(self, _: object) -> None:
        self._asleep = False
        self._serve()

    def _take(self, now: float, begun: float | None = None) -> None:
        floor, queue = self._floor, self._queue or self._aside
        first = self._pick(queue, self._product) if len(queue) > 1 else queue[0]
        queue.remove(first)
        load, pause_s = [first], floor.pause_s[first]
        if floor.lot[first] != self._lot:
            pause_s += floor.setup_s[first] * (floor.batch[first] != self._batch) + self._change_over(first)
        floor.lost_s[first] += floor.work_s[first] * (self._slowdown - 1)
        work_s = floor.work_s[first] * self._slowdown
        if begun is not None:
            pause_s, work_s = 0, self._left_s(first, pause_s + work_s, begun)
        start = floor.start[first] = self.hours.next_open(self.hours.after(now, pause_s)) if pause_s else now
        while queue and len(load) < self._load:
            load.append(queue.popleft())
            floor.start[load[-1]] = start
        last = load[-1]
        self._batch, self._lot, self._product = floor.batch[last], floor.lot[last], floor.product[last]
        self._occupy(load, start, work_s)
        self.inbound -= len(load)
        if self.blocked:
            self.let_in()

    def _left_s(self, visit: int, work_s: float, begun: float) -> float:
        """Return what is left of a job that has not been reported as done."""
        now = self._floor.env.now
        done_s = float(self.hours.calendar(now).between(min(begun, now), now))
        if done_s < work_s:
            return work_s - done_s
        longer_s = [stop_s for stop_s in self._stops_s if stop_s > done_s]
        if done_s < BROKEN_DOWN * max(work_s, self._job_s) or not longer_s:
            return OVERDUE * work_s
        return longer_s[int(self._floor.whim[visit] * len(longer_s))] - done_s + work_s

    def _change_over(self, visit: int) -> float:
        product, self._slowdown = self._floor.product[visit], 1.0
        for changeover in self._changeovers:
            if changeover.to[product] and changeover.after[self._product]:
                self._floor.lost_s[visit] += changeover.extra_s
                self._slowdown = max(self._slowdown, changeover.slowdown)
        return self._floor.lost_s[visit]

    def _occupy(self, load: list[int], start: float, work_s: float) -> None:
        env, end = self._floor.env, self.hours.after(start, work_s)
        self._free -= 1
        env.timeout(max(end - env.now, 0), load).callbacks.append(self._finish)

    def _finish(self, done: Any) -> None:
        for visit in done.value:
            self._floor.end[visit] = self._floor.env.now
        self._hand_on(done.value[::-1])

    def _hand_on(self, load: list[int]) -> None:
        """Send a load on, from its end. The server is held until there is room for all of it."""
        floor = self._floor
        while load:
            if floor.goes_on[load[-1]]:
                following = floor.machine[load[-1] + 1]
                if following.inbound >= following.buffer and following is not self:
                    following.blocked.append((self, load))
                    return
                floor.send(load[-1] + 1, floor.env.now)
            load.pop()
        self._free += 1
        self._serve()
