"""Telling which machines do the same work, from their operations or from their places in the routes."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from simulator.flow.journeys import Journeys
from simulator.log import Floats, Ints
from simulator.thresholds.flow import (
    DEDICATED_BELOW,
    FEWEST_VISITS_TO_POOL,
    HANDOVER_SHARE,
    IDLE_WHILE_ALWAYS_QUEUED,
    IDLE_WHILE_QUEUED,
    POOLS_TRIED,
    SAME_NEIGHBOURS,
    SAME_OPERATIONS,
    SAME_TIMES,
)

_SAMPLE = 200_000  # recent visits that show the routes


def by_operations(journeys: Journeys, machines: list[int]) -> list[list[int]]:
    """Group the machines that do much the same operations."""
    if journeys.operation is None or not machines:
        return []
    named = journeys.operation >= 0
    counts = _counts(journeys.machine[named], journeys.operation[named], max(machines) + 1)
    return _grouped(machines, [counts], SAME_OPERATIONS, lambda *_: True)


def by_routes(journeys: Journeys, attributes: pd.DataFrame, machines: list[int]) -> list[list[int]]:
    """Group the machines that take each other's place: between the same neighbours, and from one queue."""
    recent = slice(-_SAMPLE, None)
    machine = journeys.machine[recent]
    goes_on = np.append(np.diff(journeys.product[recent]) == 0, False)
    outside = int(journeys.machine.max()) + 1
    before = np.where(np.r_[False, goes_on[:-1]], np.roll(machine, 1), outside)
    after = np.where(goes_on, np.roll(machine, -1), outside)
    sources = _counts(machine, before, outside)
    targets = _counts(machine, after, outside)
    linked = [one for one in machines if sources[one, :outside].sum() + targets[one, :outside].sum() > 0]
    frequent = [one for one in linked if sources[one].sum() >= FEWEST_VISITS_TO_POOL]

    def visits(number: int) -> Ints:
        rows = np.flatnonzero((machine == number) & (journeys.end[recent] >= journeys.start[recent]))
        rows += len(journeys) - len(machine)
        return rows[np.argsort(journeys.start[rows], kind="stable")]

    def share_a_queue(one: int, other: int) -> bool:
        some = visits(one)
        others = visits(other)
        products = journeys.product[some], journeys.product[others]
        return _share_a_queue(journeys, some, others) and not _dedicated(attributes, *products)

    return _grouped(frequent, [sources, targets], SAME_NEIGHBOURS, share_a_queue)


def _counts(machine: Ints, value: Ints, machines: int) -> Floats:
    """Return a table with a row a machine and a column a value."""
    kinds = int(value.max(initial=0)) + 1
    cells = machine.astype(np.int64) * kinds + value
    rows = max(machines, int(machine.max(initial=0)) + 1)
    return np.bincount(cells, minlength=rows * kinds).reshape(rows, kinds).astype(float)


def _grouped(
    machines: list[int], tables: list[Floats], least: float, confirmed: Callable[[int, int], bool]
) -> list[list[int]]:
    """Put each machine, busiest first, in the group that is most like it in every table, or in a new one."""
    groups: list[list[int]] = []
    shapes = [np.zeros((len(machines), table.shape[1])) for table in tables]  # a row a group
    for machine in machines:
        own = [_root_shares(table[machine]) for table in tables]
        likeness = np.min(
            [shape[: len(groups)] @ one for shape, one in zip(shapes, own, strict=True)], axis=0
        )
        alike = (place for place in np.argsort(-likeness)[:POOLS_TRIED] if likeness[place] >= least)
        place = next((place for place in alike if confirmed(groups[place][0], machine)), len(groups))
        if place == len(groups):
            groups.append([])
        groups[place].append(machine)
        for shape, table in zip(shapes, tables, strict=True):
            shape[place] = _root_shares(table[groups[place]].sum(axis=0))
    return groups


def _root_shares(counts: Floats) -> Floats:
    """Return the square roots of the shares. The product of two such vectors is their likeness."""
    return np.asarray(np.sqrt(counts / max(counts.sum(), 1)))


def _share_a_queue(journeys: Journeys, some: Ints, others: Ints) -> bool:
    """Tell, from their visits, whether one machine is seldom free while a product waits for the other."""
    if min(len(some), len(others)) < FEWEST_VISITS_TO_POOL:
        return False
    both = [_free_at_handovers(journeys, *pair) for pair in ((some, others), (others, some))]
    queued, free = np.concatenate(both, axis=1)
    if min(queued.sum(), (~queued).sum()) >= FEWEST_VISITS_TO_POOL:
        return bool(free[queued].mean() <= IDLE_WHILE_QUEUED * free[~queued].mean())
    times_s = [np.median(journeys.end[one] - journeys.start[one]) for one in (some, others)]
    same_times = max(times_s) <= SAME_TIMES * min(times_s)
    return bool(
        same_times
        and (queued.sum() < FEWEST_VISITS_TO_POOL or free[queued].mean() <= IDLE_WHILE_ALWAYS_QUEUED)
    )


def _dedicated(attributes: pd.DataFrame, some: Ints, others: Ints) -> bool:
    """Tell whether an attribute decides which of two machines a product goes to, given those of each."""
    table = attributes.take(np.r_[some, others])
    machine = np.repeat([0, 1], [len(some), len(others)])
    for _, column in table.items():
        codes, kinds = pd.factorize(
            column.rank(pct=True).mul(10).round() if column.dtype.kind == "f" else column
        )
        if len(kinds) * FEWEST_VISITS_TO_POOL <= 2 * len(codes):
            one, other = _counts(machine, codes + 1, 2)
            if _root_shares(one) @ _root_shares(other) < DEDICATED_BELOW:
                return True
    return False


def _free_at_handovers(journeys: Journeys, own: Ints, others: Ints) -> np.ndarray:
    """Return two rows: at each end of a job, whether the next stood waiting, and the other machine free."""
    ended = journeys.end[own[:-1]]
    start = journeys.start[own[1:]]
    arrival = journeys.arrival[own[1:]]
    slack_s = np.median(journeys.end[own] - journeys.start[own]) * HANDOVER_SHARE
    queued = (arrival < ended) & (start <= ended + slack_s)
    last = np.searchsorted(journeys.start[others], ended + slack_s, "right") - 1
    free = (last < 0) | (np.maximum.accumulate(journeys.end[others])[last] < ended - slack_s)
    return np.array([queued, free])
