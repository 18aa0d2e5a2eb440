"""A machine, or a pool of them, in SimPy: its queue, its servers, and the hand-over to the next.

A visit costs one event for its end, and one more if it takes time to arrive. Callbacks on those are several
times quicker than a process for each product.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

import simpy

from simulator.plant.columns import LEAVES, NEVER, VisitColumns
from simulator.plant.dispatching import Pick
from simulator.plant.orders import Orders
from simulator.thresholds.plant import BROKEN_DOWN_JOBS, OVERDUE_WORK_SHARE


class SimulatedMachine:
    """Machine `number` of a plant. `machines` will hold them all by the time that the run begins."""

    def __init__(
        self,
        env: simpy.Environment,
        visits: VisitColumns,
        machines: Sequence["SimulatedMachine"],
        orders: Orders,
        number: int,
        pick: Pick | None,
    ) -> None:
        self._env = env
        self._visits = visits
        self._machines = machines
        self._station = station = orders.plant.stations[number]
        self._hours = orders.hours[number]
        self._changeovers = orders.costs[number].changeovers
        self._pick = pick  # None: first come, first served
        self._load = station.load
        self._buffer = station.buffer or NEVER
        self._free = station.servers
        self._queue: deque[int] = deque()
        self._aside: deque[int] = deque()  # taken only when the queue is empty
        self._inbound = 0  # products that wait here, or are on their way
        self._asleep = False  # it will look at its queue by itself
        self.blocked: deque[tuple[SimulatedMachine, list[int]]] = deque()  # wait for room here, with a load
        self._product = self._batch = self._group = -1  # the last that it took up
        self._slowdown = 1.0  # of that batch, because of the one before it
        self._resumed_loads: dict[float, list[int]] = {}  # by their start, before the run

    def expect(self, visit: int, since: float, now: float) -> None:
        """Have a product that left its last machine at `since` join the queue once it is here."""
        visits = self._visits
        visits.arrival[visit] = since
        self._inbound += 1
        there = since + visits.away_s[visit]
        if transport_s := visits.transport_s[visit]:
            there = self._hours.after(there, transport_s)
        if there > since:
            self._env.timeout(there - now if there > now else 0, visit).callbacks.append(self._arrive)
        else:
            self._join(visit, now)

    def find_waiting(self, visit: int, passed_over: int) -> None:
        """Queue a product that was here before the run, and has been passed over so many times."""
        put_aside = passed_over > (self._station.rule.aside_after or NEVER)
        (self._aside if put_aside else self._queue).append(visit)
        self._inbound += 1

    def find_in_work(self, visit: int, start: float) -> None:
        """Carry on with a visit that began before the run."""
        now = self._env.now
        self._visits.start[visit] = now
        self._remember(visit)
        if self._load > 1 and start in self._resumed_loads:
            self._resumed_loads[start].append(visit)
        else:
            load = self._resumed_loads[start] = [visit]
            self._occupy(load, now, self._left_s(visit, self._visits.work_s[visit], start), now)

    def begin(self, silent_since: Sequence[float], waiting_since: Sequence[float]) -> None:
        """Take up waiting work, which a server that has not reported since will have begun already."""
        now = self._env.now
        for silent, came in zip(silent_since[: max(self._free, 0)], sorted(waiting_since), strict=False):
            begun = max(silent, came)
            if self._queue and self._hours.next_open(begun) < now:
                self._take(now, begun)
        self._serve(now)

    def let_in(self, forced: bool = False) -> None:
        """Take over from blocked machines while there is room. If `forced`, take one product without."""
        now = self._env.now
        while self.blocked and (forced or self._inbound < self._buffer):
            machine, load = self.blocked.popleft()
            self.expect(load.pop() + 1, now, now)
            machine._hand_on(load, now)
            forced = False

    def _arrive(self, event: Any) -> None:
        self._join(event.value, self._env.now)

    def _join(self, visit: int, now: float) -> None:
        self._queue.append(visit)
        if self._free <= 0 or self._asleep:
            return
        if self._load == 1:
            self._serve(now)
        else:  # the rest of a load may arrive at this same moment
            self._sleep(0)

    def _serve(self, now: float) -> None:
        while (self._queue or self._aside) and self._free > 0:
            opens = self._hours.next_open(now)
            if opens > now:
                self._sleep(opens - now)
                return
            self._take(now)

    def _sleep(self, seconds: float) -> None:
        if not self._asleep:
            self._asleep = True
            self._env.timeout(seconds).callbacks.append(self._wake)

    def _wake(self, _: object) -> None:
        self._asleep = False
        self._serve(self._env.now)

    def _take(self, now: float, begun: float | None = None) -> None:
        """Start the next load on a free server. One that was `begun` before the run has less left to do."""
        visits = self._visits
        queue = self._queue or self._aside
        if self._pick and len(queue) > 1:
            visit = self._pick(queue, self._product)
            queue.remove(visit)
        else:
            visit = queue.popleft()
        pause_s = visits.pause_s[visit] + self._set_up(visit)
        work_s = visits.work_s[visit]
        if self._slowdown != 1:
            visits.lost_s[visit] += work_s * (self._slowdown - 1)
            work_s *= self._slowdown
        if begun is not None:
            work_s = self._left_s(visit, pause_s + work_s, begun)
            pause_s = 0
        start = self._hours.next_open(self._hours.after(now, pause_s)) if pause_s else now
        visits.start[visit] = start
        load = [visit]
        while queue and len(load) < self._load:
            load.append(queue.popleft())
            visits.start[load[-1]] = start
            self._remember(load[-1])
        self._occupy(load, start, work_s, now)
        self._inbound -= len(load)
        if self.blocked:
            self.let_in()

    def _set_up(self, visit: int) -> float:
        """Turn the machine to a visit's product, and return how long that takes."""
        visits = self._visits
        product = visits.product[visit]
        setup_s = 0.0
        group = visits.group_of[product]
        if group != self._group:
            batch = visits.batch_of[product]
            if batch != self._batch:
                setup_s = visits.setup_s[visit]
            if self._changeovers:
                setup_s += self._change_over(visit, product)
            self._group = group
            self._batch = batch
        self._product = product
        return setup_s

    def _remember(self, visit: int) -> None:
        """Note a visit's product as the last, without a set-up."""
        self._product = self._visits.product[visit]
        self._batch = self._visits.batch_of[self._product]
        self._group = self._visits.group_of[self._product]

    def _change_over(self, visit: int, product: int) -> float:
        """Return the extra set-up for turning from the last product to this, and note any slowdown."""
        extra_s = 0.0
        self._slowdown = 1.0
        for changeover in self._changeovers:
            if changeover.to[product] and changeover.after[self._product]:
                extra_s += changeover.extra_s
                self._slowdown = max(self._slowdown, changeover.slowdown)
        self._visits.lost_s[visit] += extra_s
        return extra_s

    def _left_s(self, visit: int, work_s: float, begun: float) -> float:
        """Return what is left of a job that began before the run and has not been reported as done."""
        now = self._env.now
        done_s = float(self._hours.calendar(now).between(min(begun, now), now))
        if done_s < work_s:
            return work_s - done_s
        longer_s = [stop_s for stop_s in self._station.breakdowns.size if stop_s > done_s]
        if not longer_s or done_s < BROKEN_DOWN_JOBS * max(work_s, self._station.mean_work_s):
            return OVERDUE_WORK_SHARE * work_s
        return longer_s[int(self._visits.whim[visit] * len(longer_s))] - done_s + work_s

    def _occupy(self, load: list[int], start: float, work_s: float, now: float) -> None:
        self._free -= 1
        end = self._hours.after(start, work_s)
        self._env.timeout(end - now if end > now else 0, load).callbacks.append(self._finish)

    def _finish(self, event: Any) -> None:
        now = self._env.now
        load = event.value
        for visit in load:
            self._visits.end[visit] = now
        load.reverse()
        self._hand_on(load, now)

    def _hand_on(self, load: list[int], now: float) -> None:
        """Send a load on, from its end. The server is held until there is room for all of it."""
        while load:
            visit = load[-1]
            number = self._visits.next_machine[visit]
            if number != LEAVES:
                following = self._machines[number]
                if following._inbound >= following._buffer and following is not self:
                    following.blocked.append((self, load))
                    return
                following.expect(visit + 1, now, now)
            load.pop()
        self._free += 1
        if self._queue or self._aside:
            self._serve(now)
