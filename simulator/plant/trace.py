"""What happened in one replication."""

from dataclasses import dataclass

import numpy as np

from simulator.flow.journeys import grouped
from simulator.flow.queues import Queue
from simulator.log import Floats, Ints
from simulator.plant.draws import Draws
from simulator.plant.orders import Orders


@dataclass(frozen=True)
class Trace:
    """A row a visit, product by product, in clock time. What a run stopped short of is at infinity."""

    product: Ints
    machine: Ints
    arrival: Floats
    start: Floats
    end: Floats
    wait_s: Floats  # within the machine's hours
    lost_s: Floats  # to slowdowns and changeovers

    def finish(self, products: int) -> Floats:
        """Return when each product leaves the plant, or NaN if it visits no machine."""
        finish = np.full(products, np.nan)
        finish[self.product] = self.end  # of several, the last written stays
        return finish

    def queues(self, orders: Orders) -> list[Queue]:
        """Return the queue at each of the plant's machines."""
        waited = np.flatnonzero(self.start > self.arrival)
        order, bounds = grouped(self.machine[waited], len(orders.plant.machines))
        return [
            Queue.of_spans(self.arrival[here], self.start[here], orders.quantity[self.product[here]])
            for here in np.split(waited[order], bounds[1:-1])
        ]


def trace_of(
    orders: Orders, draws: Draws, arrival: Floats, start: Floats, end: Floats, lost_s: Floats
) -> Trace:
    begun, wait_s = np.isfinite(start), np.zeros(len(start))
    latest = float(start[begun].max(initial=orders.begin))
    for hours in set(orders.hours):
        here = begun & np.array([one is hours for one in orders.hours])[draws.machine]
        wait_s[here] = hours.calendar(latest).between(arrival[here], start[here])
    return Trace(draws.product, draws.machine, arrival, start, end, wait_s, lost_s)
