"""The visit table: a row for each stay of a product at a machine. Every later step reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from simulator.flow.estimates import Completed
from simulator.flow.journeys import Reports, grouped
from simulator.flow.pools import Pools
from simulator.log import Floats, Ints, Log, Mask
from simulator.threads import each


@dataclass(frozen=True)
class Visits:
    """The visit table, sorted by pool and start. A pool's visits that still wait come last, with no start."""

    product: Ints
    machine: Ints  # positions in the log's machines
    pool: Ints  # the queue that it waits in; a machine in no pool is a pool of one
    previous: Ints  # the product's visit before, as a row of the whole table, or -1
    arrival: Floats
    start: Floats
    end: Floats  # NaN while in work
    first: Mask  # it arrived when it started, as its wait is not known
    estimated_start: Mask
    estimated_end: Mask
    overlap_s: Floats  # clock seconds during which the product was still on an earlier visit
    weight: Floats  # what it counts for in the queue: 1, or its quantity if the user named that
    quantity: Floats | None  # the order's pieces
    operation: pd.Categorical | None
    planned_s: Floats | None
    next_machine: Ints | None  # where its last row says that it goes, or -1
    context: Mapping[str, pd.Categorical]  # as on its first row

    def __len__(self) -> int:
        return len(self.product)

    def __getitem__(self, rows: slice | Ints | Mask) -> Self:
        """Return some rows. A slice copies nothing."""
        columns: dict[str, Any] = {one.name: getattr(self, one.name) for one in fields(self)}
        context = {header: column[rows] for header, column in columns.pop("context").items()}
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        return replace(self, context=context, **taken)

    def followed_by(self, later: Self) -> Self:
        """Return these rows and then the `later` ones, which are from the same table."""
        columns: dict[str, Any] = {
            one.name: _joined(getattr(self, one.name), getattr(later, one.name))
            for one in fields(self)
            if one.name != "context" and getattr(self, one.name) is not None
        }
        context = {header: _joined(column, later.context[header]) for header, column in self.context.items()}
        return replace(self, context=context, **columns)


def build_visits(log: Log, completed: Completed, pools: Pools) -> tuple[Visits, Reports]:
    """Return the table, and the reports of its visits in the table's order.

    The journeys are used up: their columns are sorted in place, so that a large log is not held twice.
    """
    journeys = completed.journeys
    pool = pools.of_machine[journeys.machine]
    rows = _table_order(completed, pool, len(pools.names))
    place = np.full(len(journeys) + 1, -1, np.int32)
    place[rows] = np.arange(len(rows), dtype=np.int32)
    previous = _previous(journeys.product, place[:-1])

    def moved(column: np.ndarray) -> np.ndarray:
        column[: len(rows)] = column[rows]
        return column[: len(rows)]

    columns = journeys.arrival, journeys.start, journeys.end, journeys.product, journeys.machine
    arrival, start, end, product, machine = each(moved, columns, len(rows))
    first = np.isnan(arrival)
    counted = None if journeys.quantity is None else journeys.quantity[rows]
    overlaps = completed.overlap_s.any()
    visits = Visits(
        product=product,
        machine=machine,
        pool=moved(pool),
        previous=previous,
        arrival=np.fmin(arrival, start, out=arrival),
        start=start,
        end=end,
        first=first,
        estimated_start=_marks(completed.estimated_start, rows),
        estimated_end=_marks(completed.estimated_end, rows),
        overlap_s=completed.overlap_s[rows] if overlaps else np.broadcast_to(0.0, len(rows)),
        weight=np.broadcast_to(1.0, len(rows)) if counted is None else np.nan_to_num(counted, nan=1.0),
        quantity=_order_sizes(log, product) if counted is None else counted,
        operation=_operations(log, journeys.operation, rows),
        planned_s=None if journeys.planned_s is None else journeys.planned_s[rows],
        next_machine=None if journeys.next_machine is None else journeys.next_machine[rows],
        context={header: column[journeys.row[rows]] for header, column in log.context.items()},
    )
    return visits, _in_table(journeys.reports, place, visits)


def _table_order(completed: Completed, pool: Ints, pools: int) -> Ints:
    """Sort the visits, and leave out each arrival after which the product went elsewhere."""
    journeys = completed.journeys
    order, bounds = grouped(pool, pools)

    def by_start(here: Ints) -> Ints:
        start = journeys.start[here]
        waiting = np.isnan(start)
        withdrawn = here[waiting][~np.isnan(journeys.next_time(here[waiting]))]
        here = here[np.argsort(start, kind="stable")]
        return here[~np.isin(here, withdrawn)] if len(withdrawn) else here

    return np.concatenate(each(by_start, np.split(order, bounds[1:-1]), len(pool)))


def _previous(product: Ints, place: Ints) -> Ints:
    """Return the table's `previous` column, given the products in journey order and each one's row, or -1."""
    if (place < 0).any():
        product = product[place >= 0]
        place = place[place >= 0]
    previous = np.full(len(place), -1, np.int32)
    previous[place[1:]] = np.where(product[1:] == product[:-1], place[:-1], -1)
    return previous


def _in_table(reports: Reports, place: Ints, visits: Visits) -> Reports:
    """Number the reports by the table's rows, and give them the times that were estimated since."""
    visit = place[reports.visit]
    order = np.argsort(visit, kind="stable")[np.count_nonzero(visit < 0) :]
    visit = visit[order]
    start = np.where(np.isnan(reports.start[order]), visits.start[visit], reports.start[order])
    end = np.where(np.isnan(reports.end[order]), visits.end[visit], reports.end[order])
    return Reports(visit, start, end, reports.state[order], np.fmax(reports.new_from[order], start))


def _marks(marks: Mask, rows: Ints) -> Mask:
    return marks[rows] if marks.any() else np.broadcast_to(False, len(rows))


def _order_sizes(log: Log, product: Ints) -> Floats | None:
    sized_by = log.products.sized_by
    return None if sized_by is None else log.products.attributes[sized_by].to_numpy(float)[product]


def _operations(log: Log, codes: Ints | None, rows: Ints) -> pd.Categorical | None:
    if log.operation is None or codes is None:
        return None
    return pd.Categorical.from_codes(codes[rows], dtype=log.operation.dtype, validate=False)


def _joined(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, pd.Categorical):
        return pd.Categorical.from_codes(np.r_[earlier.codes, later.codes], dtype=earlier.dtype)
    return np.r_[earlier, later]
