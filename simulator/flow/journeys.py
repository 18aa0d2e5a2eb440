"""Each product's way through the plant: its rows put in order, and partial reports joined."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rulemine.compiled import kernel
from simulator.hours.calendar import Calendar
from simulator.log import Floats, Ints, Log, Mask
from simulator.threads import MOST_THREADS, each


@dataclass(frozen=True)
class Journeys:
    """Visits as recorded, product by product and in the order in which each made them."""

    product: Ints
    machine: Ints
    arrival: Floats
    start: Floats
    end: Floats
    break_s: Floats  # working seconds between a visit's partial reports
    quantity: Floats | None

    def next_time(self, visits: Ints) -> Floats:
        """Return when each product is next seen at work, or NaN after its last visit."""
        later = np.minimum(visits + 1, len(self.product) - 1)
        same = (later > visits) & (self.product[later] == self.product[visits])
        return np.where(same, np.fmin(self.start[later], self.end[later]), np.nan)

    def quantities(self, visits: Ints) -> Floats:
        if self.quantity is None:
            return np.broadcast_to(1.0, len(visits))
        return np.nan_to_num(self.quantity[visits], nan=1.0)

    def fill_arrivals(self) -> None:
        """Let each visit without an arrival arrive at the latest end of the product's earlier ones."""
        _fill_arrivals(self.product, self.end, self.arrival)


def trace(log: Log, calendar: Calendar) -> Journeys:
    """Order each product's rows by start, end, step and file order; join neighbours on one machine."""
    arrival = np.empty(0) if log.arrival is None else log.arrival
    product, machine = log.product.astype(np.int32, copy=False), log.machine.astype(np.int32, copy=False)
    order, bounds = grouped(product, len(log.products))
    keys = log.start, log.end, arrival, np.empty(0) if log.step is None else log.step
    parts = pairwise(np.linspace(0, len(log.products), MOST_THREADS + 1).astype(int))
    each(lambda part: _sort_groups(order, bounds[part[0] : part[1] + 1], *keys), parts, len(log))
    start, end = each(lambda times: times[order], (log.start, log.end), len(log))
    product, machine = each(lambda codes: codes[order], (product, machine), len(log))
    arrival = np.full(len(log), np.nan) if log.arrival is None else arrival[order]
    quantity = None if log.quantity is None else log.quantity[order]
    joins = np.zeros(len(log), bool)
    joins[1:] = (product[1:] == product[:-1]) & (machine[1:] == machine[:-1])
    joins[1:] &= np.isnan(arrival[1:]) | (arrival[1:] == arrival[:-1])
    rows = Journeys(product, machine, arrival, start, end, np.broadcast_to(0.0, len(log)), quantity)
    return _joined(rows, joins, calendar) if joins.any() else rows


def _joined(rows: Journeys, joins: Mask, calendar: Calendar) -> Journeys:
    heads = np.flatnonzero(~joins)
    visit = np.cumsum(~joins, dtype=np.int32)
    reported_until = np.full(len(joins), np.nan)
    _fill_arrivals(visit, rows.end, reported_until)
    breaks = np.zeros(len(joins))
    breaks[joins] = np.fmax(calendar.between(reported_until[joins], rows.start[joins]), 0)
    end = np.fmax.reduceat(rows.end, heads)
    tails = np.r_[heads[1:], len(joins)] - 1
    end[np.isnan(rows.end[tails]) & (rows.start[tails] >= end)] = np.nan  # taken up again, and in work
    start = np.fmin.reduceat(rows.start, heads)
    start[np.isnan(rows.start[heads]) & ~np.isnan(rows.end[heads])] = np.nan
    return Journeys(
        rows.product[heads],
        rows.machine[heads],
        rows.arrival[heads],
        start,
        end,
        np.add.reduceat(breaks, heads),
        None if rows.quantity is None else np.fmax.reduceat(rows.quantity, heads),
    )


@kernel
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


@kernel
def _sort_groups(
    order: Ints, bounds: Ints, start: Floats, end: Floats, arrival: Floats, step: Floats
) -> None:
    """Shell sort, as most products have a few rows and are in order already."""

    def key(row: int) -> tuple[float, float, float, int]:
        begun = end[row] if np.isnan(start[row]) else start[row]
        if np.isnan(begun) and len(arrival):
            begun = arrival[row]
        ended = np.inf if np.isnan(end[row]) else end[row]
        return begun, ended, step[row] if len(step) and not np.isnan(step[row]) else np.inf, row

    for group in range(len(bounds) - 1):
        low, high = bounds[group], bounds[group + 1]
        gap = 1
        while 9 * gap < high - low:
            gap = 3 * gap + 1
        while gap:
            for place in range(low + gap, high):
                row, hole = order[place], place
                while hole - gap >= low and key(row) < key(order[hole - gap]):
                    order[hole] = order[hole - gap]
                    hole -= gap
                order[hole] = row
            gap //= 3


@kernel
def _fill_arrivals(group: Ints, end: Floats, arrival: Floats) -> None:
    latest = np.nan
    for row in range(len(group)):
        if row and group[row] != group[row - 1]:
            latest = np.nan
        if np.isnan(arrival[row]):
            arrival[row] = latest
        if np.isnan(latest) or end[row] > latest:
            latest = end[row]
