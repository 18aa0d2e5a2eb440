"""Each product's way through the plant: its rows put in order, and partial reports joined."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from rulemine.compiled import lazy_kernel
from simulator.log import Floats, Ints, Log, Mask, State
from simulator.threads import MOST_THREADS, each


@dataclass(frozen=True)
class Reports:
    """The rows of those visits that were reported in parts, or as a set-up or a breakdown."""

    visit: Ints
    start: Floats
    end: Floats
    state: Ints
    new_from: Floats  # its start, or the end of the visit's earlier rows if those overlap it


@dataclass(frozen=True)
class Journeys:
    """Visits as recorded, product by product and in the order in which each made them."""

    row: Ints  # the first of its rows in the log
    product: Ints
    machine: Ints
    arrival: Floats
    start: Floats
    end: Floats
    operation: Ints | None  # -1 where it is blank
    quantity: Floats | None
    planned_s: Floats | None
    next_machine: Ints | None
    reports: Reports

    def __len__(self) -> int:
        return len(self.product)

    def next_time(self, visits: Ints) -> Floats:
        """Return when each product is next seen at work, or NaN after its last visit."""
        later = np.minimum(visits + 1, len(self.product) - 1)
        same = (later > visits) & (self.product[later] == self.product[visits])
        return np.where(same, np.fmin(self.start[later], self.end[later]), np.nan)

    def latest_earlier_ends(self) -> Floats:
        """Return, for each visit, the latest end of the product's earlier ones, or NaN."""
        return _latest_before(self.product, self.end)


def trace(log: Log) -> Journeys:
    """Order each product's rows by start, end, step and file order, and join the parts of each visit.

    Neighbouring rows on one machine are one visit, unless the later has its own arrival or another operation.
    """
    order = _in_order(log)
    start, end = each(lambda times: times[order], (log.start, log.end), len(log))
    product, machine = each(
        lambda codes: codes[order].astype(np.int32, copy=False), (log.product, log.machine), len(log)
    )
    arrival = np.full(len(log), np.nan) if log.arrival is None else log.arrival[order]
    joins = np.zeros(len(log), bool)
    joins[1:] = (product[1:] == product[:-1]) & (machine[1:] == machine[:-1])
    joins[1:] &= np.isnan(arrival[1:]) | (arrival[1:] == arrival[:-1])
    operation = None if log.operation is None else _without_blanks(log.operation.codes[order], joins)
    if operation is not None:
        joins[1:] &= operation[1:] == operation[:-1]
    quantity, planned_s = (None if one is None else one[order] for one in (log.quantity, log.planned_s))
    state = np.zeros(len(log), np.int8) if log.state is None else log.state[order]
    reports = _reports(start, end, state, joins)
    told = None if log.next_machine is None else log.next_machine[order]
    rows = Journeys(
        order, product, machine, arrival, start, end, operation, quantity, planned_s, told, reports
    )
    return _joined(rows, joins) if joins.any() else rows


def _in_order(log: Log) -> Ints:
    """Return the log's rows product by product, each product's in the order in which it made them."""
    order, bounds = grouped(log.product.astype(np.int32, copy=False), len(log.products))
    keys = log.start, log.end, *(np.empty(0) if one is None else one for one in (log.arrival, log.step))
    parts = pairwise(np.linspace(0, len(log.products), MOST_THREADS + 1).astype(int))
    each(lambda part: _sort_groups(order, bounds[part[0] : part[1] + 1], *keys), parts, len(log))
    return order


def _without_blanks(operation: Ints, joins: Mask) -> Ints:
    """Give a row without an operation that of the next row of its stay, or else of the last."""
    if not (operation < 0).any():
        return operation
    stay = np.cumsum(~joins)
    known = pd.Series(operation).where(operation >= 0)
    return known.groupby(stay).bfill().groupby(stay).ffill().fillna(-1).to_numpy(np.int32)


def _reports(start: Floats, end: Floats, state: Ints, joins: Mask) -> Reports:
    """Return the rows that are parts of a visit, set-ups or breakdowns.

    A part without a start follows on from the one before, and one without an end lasts until the next.
    """
    continued = np.r_[joins[1:], False]
    rows = np.flatnonzero(joins | continued | (state != State.RUN))
    visit = np.cumsum(~joins, dtype=np.int32)[rows] - 1 if len(rows) else np.empty(0, np.int32)
    following = np.where(continued[rows], start[np.minimum(rows + 1, len(start) - 1)], np.nan)
    start = start[rows]
    end = np.where(np.isnan(end[rows]), following, end[rows])
    reported_until = _latest_before(visit, end)
    start = np.where(np.isnan(start), reported_until, start)
    return Reports(visit, start, end, state[rows], np.fmax(start, reported_until))


def _joined(rows: Journeys, joins: Mask) -> Journeys:
    """Make one visit of each row and those that `joins` marks as continuing it."""
    heads = np.flatnonzero(~joins)
    end = np.fmax.reduceat(rows.end, heads)
    tails = np.r_[heads[1:], len(joins)] - 1
    end[np.isnan(rows.end[tails]) & (rows.start[tails] >= end)] = np.nan  # taken up again, and in work
    start = np.fmin.reduceat(rows.start, heads)
    start[np.isnan(rows.start[heads]) & ~np.isnan(rows.end[heads])] = np.nan
    return Journeys(
        rows.row[heads],
        rows.product[heads],
        rows.machine[heads],
        rows.arrival[heads],
        start,
        end,
        None if rows.operation is None else rows.operation[heads],
        None if rows.quantity is None else np.fmax.reduceat(rows.quantity, heads),
        None if rows.planned_s is None else np.fmax.reduceat(rows.planned_s, heads),
        None if rows.next_machine is None else rows.next_machine[tails],
        rows.reports,
    )


@lazy_kernel
def grouped(codes: Ints, kinds: int) -> tuple[Ints, Ints]:
    """Return the stable order that sorts `codes`, and where each of the `kinds` begins in it."""
    bounds = np.zeros(kinds + 2, np.int64)
    for code in codes:
        bounds[code + 2] += 1
    for kind in range(kinds):
        bounds[kind + 2] += bounds[kind + 1]
    order = np.empty(len(codes), np.int32)
    for row in range(len(codes)):
        order[bounds[codes[row] + 1]] = row
        bounds[codes[row] + 1] += 1
    return order, bounds[:-1]


@lazy_kernel
def _sort_groups(
    order: Ints, bounds: Ints, start: Floats, end: Floats, arrival: Floats, step: Floats
) -> None:
    """Sort each group of rows in place. It is a Shell sort, as most have a few rows, in order already."""

    def key(row: int) -> tuple[float, float, float, int]:
        begun = end[row] if math.isnan(start[row]) else start[row]
        if math.isnan(begun) and len(arrival):
            begun = arrival[row]
        ended = np.inf if math.isnan(end[row]) else end[row]
        return begun, ended, step[row] if len(step) and not math.isnan(step[row]) else np.inf, row

    for group in range(len(bounds) - 1):
        low = bounds[group]
        high = bounds[group + 1]
        gap = 1
        while 9 * gap < high - low:
            gap = 3 * gap + 1
        while gap:
            for place in range(low + gap, high):
                row = order[place]
                hole = place
                while hole - gap >= low and key(row) < key(order[hole - gap]):
                    order[hole] = order[hole - gap]
                    hole -= gap
                order[hole] = row
            gap //= 3


@lazy_kernel
def _latest_before(group: Ints, end: Floats) -> Floats:
    """Return, for each row, the latest end among the earlier rows of its group, or NaN."""
    latest = np.full(len(group), np.nan)
    for row in range(1, len(group)):
        if group[row] == group[row - 1]:
            latest[row] = np.fmax(latest[row - 1], end[row - 1])
    return latest
