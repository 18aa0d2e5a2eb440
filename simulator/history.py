"""A log worked up: the visit table, and each pool's part of it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from simulator.accounts.floor import Floor
from simulator.accounts.hours import PlantHours
from simulator.accounts.machine import Machine, Norms, learnt_pools
from simulator.errors import InputError
from simulator.flow.batches import Batches
from simulator.flow.estimates import complete
from simulator.flow.journeys import trace
from simulator.flow.pools import find_pools
from simulator.flow.visits import build_visits
from simulator.log import Floats, Log, Mask, State
from simulator.options import Options
from simulator.thresholds.flow import CUT_SHORT_QUANTILE

_SAMPLE = 50_000  # visits that show a long wait


class History:
    """A log as a table of visits, with its pools, hours and batches. Every later step starts from it."""

    def __init__(
        self, log: Log, options: Options | None = None, known: Mapping[str, Norms] | None = None
    ) -> None:
        """Work up a whole log, or with what is `known` of its pools, a window on a longer one."""
        if not len(log):
            raise InputError("the log has no usable row: each needs a product, a machine and a time")
        self.first, self.last = _span(log)
        self.rows = len(log)
        self.products = log.products
        self.counts_pieces = log.quantity is not None
        self.people_hidden = log.people_hidden
        options = options or Options()
        self.timezone = options.timezone
        self.hours = PlantHours(log, self.first, self.last, options, whole=known is None)
        self.calendar = self.hours.calendar  # of the whole plant
        completed = complete(trace(log), len(log.machines))
        members = None if known is None else learnt_pools(known)
        self.pools = find_pools(log, completed.journeys, members)
        self.visits, reports = build_visits(log, completed, self.pools)
        states = (log.machine_rows.state, *([] if log.state is None else [log.state]))
        self.floor = Floor(
            visits=self.visits,
            reports=reports,
            machine_rows=log.machine_rows,
            pools=self.pools,
            products=self.products,
            hours=self.hours,
            last=self.last,
            records_breakdowns=any(State.DOWN in column for column in states),
        )
        self.machines = {
            name: Machine.of(self.floor, pool, (known or {}).get(name))
            for pool, name in enumerate(self.pools.names)
        }

    @property
    def batches(self) -> Batches:
        """The batches of all products."""
        return self.floor.batches

    @property
    def batch_size(self) -> float:
        """The products in an average batch."""
        return len(self.products) / len(self.batches)

    @cached_property
    def made(self) -> Mask:
        """Which products the log has a row for. The others are only planned."""
        made = np.zeros(len(self.products), bool)
        made[self.visits.product] = True
        return made

    @cached_property
    def product_spans(self) -> tuple[Floats, Floats]:
        """Each product's first arrival and last end, or infinities if no visit of it has started."""
        begun = np.full(len(self.products), np.inf)
        done = np.full(len(self.products), -np.inf)
        for machine in self.machines.values():
            np.minimum.at(begun, machine.visits.product, machine.visits.arrival)
            np.maximum.at(done, machine.visits.product, machine.workload.until)
        return begun, done

    @cached_property
    def cut_short(self) -> Mask:
        """Which products began or ended within a long wait of the log's ends, so may have more visits."""
        sample = self.visits[:: 1 + len(self.visits) // _SAMPLE]
        begun, done = self.product_spans
        waits_s = (sample.start - sample.arrival)[~sample.first & ~np.isnan(sample.start)]
        job_s = np.nanmedian(np.r_[sample.end - sample.start, 0])
        reach_s = np.quantile(waits_s, CUT_SHORT_QUANTILE) + job_s if len(waits_s) else 0
        return (begun < self.first + reach_s) | (done > self.last - reach_s)


def _span(log: Log) -> tuple[float, float]:
    """Return the first and the last time in a log."""
    booked = log.machine_rows
    times = [log.start, log.end, booked.start, booked.end, *([] if log.arrival is None else [log.arrival])]
    first = min(np.fmin.reduce(column, initial=np.inf) for column in times)
    last = max(np.fmax.reduce(column, initial=-np.inf) for column in times)
    return float(first), float(last)
