"""What happened in one replication."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from simulator.flow.journeys import grouped
from simulator.flow.queues import Queue
from simulator.log import Floats, Ints
from simulator.plant.orders import Orders


@dataclass(frozen=True)
class Trace:
    """A row a visit, product by product, in clock time. What a run stopped short of is at infinity."""

    orders: Orders
    product: Ints
    machine: Ints
    arrival: Floats
    start: Floats
    end: Floats
    lost_s: Floats  # to slowdowns and changeovers

    @cached_property
    def wait_s(self) -> Floats:
        """Each visit's wait within its machine's hours, or 0 if it never started."""
        begun = np.flatnonzero(np.isfinite(self.start))
        latest = float(self.start[begun].max(initial=self.orders.begin))
        weeks = list(dict.fromkeys(self.orders.hours))
        week_of = np.array([weeks.index(hours) for hours in self.orders.hours], np.int32)
        wait_s = np.zeros(len(self.start))
        for hours, own in zip(weeks, _split(begun, week_of[self.machine[begun]], len(weeks)), strict=True):
            wait_s[own] = hours.calendar(latest).between(self.arrival[own], self.start[own])
        return wait_s

    def finish(self) -> Floats:
        """Return when each product leaves the plant, or NaN if it visits no machine."""
        finish = np.full(len(self.orders.products), np.nan)
        finish[self.product] = self.end  # of several, the last written stays
        return finish

    def queues(self) -> list[Queue]:
        """Return the queue at each of the plant's machines."""
        waited = np.flatnonzero(self.start > self.arrival)
        quantity = self.orders.quantity
        return [
            Queue.of_spans(self.arrival[own], self.start[own], quantity[self.product[own]])
            if len(own)
            else Queue.empty()
            for own in _split(waited, self.machine[waited], len(self.orders.plant.machines))
        ]


def _split(visits: Ints, keys: Ints, kinds: int) -> list[Ints]:
    """Return the visits that have each key from 0 on."""
    order, bounds = grouped(keys, kinds)
    in_order = visits[order]
    return [in_order[first:stop] for first, stop in pairwise(bounds.tolist())]
