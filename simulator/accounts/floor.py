"""The visit table of a whole log, with what its pools need to know of each other."""

from dataclasses import dataclass, field

import numpy as np

from simulator.accounts.blocking import Buffer, full_periods
from simulator.accounts.hours import PlantHours
from simulator.accounts.slow_kinds import AttributeTable
from simulator.flow.batches import Batches, group_batches
from simulator.flow.journeys import Reports
from simulator.flow.pools import Pools
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.log import Ints, MachineRows, Products
from simulator.threads import each, lazy


@dataclass(frozen=True)
class Floor:
    """The whole plant's visits, pools, products and hours, which every `Machine` shares."""

    visits: Visits
    reports: Reports
    machine_rows: MachineRows
    pools: Pools
    products: Products
    hours: PlantHours
    last: float  # the end of the log
    records_breakdowns: bool
    _queues: dict[int, Queue] = field(default_factory=dict)

    def rows(self, pool: int) -> tuple[slice, slice]:
        """Return the rows of a pool's visits that have started, and of those that still wait."""
        low, high = self._bounds[pool : pool + 2]
        started = low + int(np.searchsorted(self.visits.start[low:high], np.inf))  # NaN sorts last
        return slice(low, started), slice(started, high)

    def reports_in(self, rows: slice) -> Reports:
        """Return the reports of some visits, numbered from the first of those."""
        own = slice(*np.searchsorted(self.reports.visit, [rows.start, rows.stop]))
        visit, *columns = (column[own] for column in vars(self.reports).values())
        return Reports(visit - rows.start, *columns)

    def machine_rows_in(self, rows: slice) -> MachineRows:
        """Return the rows without a product of the machines that made some visits."""
        booked = self.machine_rows
        if not len(booked.machine):
            return booked
        own = np.isin(booked.machine, self.visits.machine[rows])
        return MachineRows(*(column[own] for column in vars(booked).values()))

    def queue(self, pool: int) -> Queue:
        """Return a pool's queue over time. It is kept once built."""
        if pool not in self._queues:
            self._queues[pool] = Queue.of(self.visits[slice(*self._bounds[pool : pool + 2])])
        return self._queues[pool]

    @lazy
    def batches(self) -> Batches:
        """The batches of all products."""
        first_seen = np.full(len(self.products), np.inf)
        visits = self.visits
        first_seen[visits.product[visits.first]] = visits.start[visits.first]
        return group_batches(self.products, first_seen)

    @lazy
    def attribute_table(self) -> AttributeTable:
        """The attributes of all products, in the form in which transfers are learnt from them."""
        return AttributeTable.of(self.products.attributes)

    @lazy
    def next_pool(self) -> Ints:
        """For each visit, the pool of the product's next one, or -1."""
        following = np.full(len(self.visits) + 1, -1, np.int32)
        following[self.visits.previous] = self.visits.pool
        return following[:-1]

    @lazy
    def buffers(self) -> list[Buffer]:
        """The pools whose queue has a ceiling."""

        def buffer(pool: int) -> Buffer:
            started = self.rows(pool)[0]
            full = full_periods(self.queue(pool), self.visits.arrival[started])
            return Buffer(pool, full, self.visits.start[started])

        return [one for one in each(buffer, range(len(self.pools.names)), len(self.visits)) if len(one.full)]

    @lazy
    def _bounds(self) -> list[int]:
        pools = np.arange(len(self.pools.names) + 1, dtype=self.visits.pool.dtype)
        return list(np.searchsorted(self.visits.pool, pools).tolist())
