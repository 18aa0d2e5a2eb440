"""Runs: each batch's pass over one machine, with the time that it took there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rulemine.compiled import lazy_kernel
from simulator.accounts.workload import Workload
from simulator.flow.batches import Batches
from simulator.flow.journeys import grouped
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints, Products
from simulator.thresholds.accounts import LONG_FIRST_PIECE, TELLING_DEVIATIONS, TELLING_SHARE
from simulator.thresholds.flow import FLIPPING_SHARE

MEMBER = "machine"  # the context that says which machine of a pool did the work

_SAMPLE = 30_000  # recent visits that show which columns bear on the times


@dataclass(frozen=True)
class Runs:
    """A row for each pass of a batch over a pool, in the order in which they were taken up.

    In a pool, run i - 1 is not always the one just before run i on the same machine: see `previous`.
    """

    of_visit: Ints
    batch: Ints
    attributes: pd.DataFrame  # of its products, and then its context
    context: tuple[str, ...]  # those columns that are context
    previous: Ints  # the run that the same machine worked on just before; -1 for the first
    opener: Ints  # the run's first visit
    start: Floats
    visits: Ints
    quantity: Floats
    work_s: Floats  # the median for one piece, so a breakdown logged as work does not count
    setup_s: Floats  # as recorded; where none is, the time lost ahead of or in the first piece
    hidden_setups: bool  # starts are estimated, so a first piece's time holds the set-up

    def __len__(self) -> int:
        return len(self.batch)

    def medians(self, values: Floats) -> Floats:
        """Return each run's lower median of a value of its visits, leaving out NaN and hidden set-ups."""
        if self.hidden_setups:
            values = values.copy()
            values[self.opener[self.visits > 1]] = np.nan
        return _medians(values, *grouped(self.of_visit, len(self)))


def earlier_passes(visits: Visits) -> Ints:
    """Count, for each of a pool's visits, the earlier ones of its product for the same operation."""
    if np.bincount(visits.product).max(initial=0) <= 1:
        return np.broadcast_to(np.int32(0), len(visits))
    operation = np.zeros(len(visits), int) if visits.operation is None else visits.operation.codes
    order = np.lexsort((operation, visits.product))
    product = visits.product[order]
    opens = np.append(True, (product[1:] != product[:-1]) | (np.diff(operation[order]) != 0))
    place = np.arange(len(order))
    passes = np.empty(len(order), np.int32)
    passes[order] = place - np.maximum.accumulate(place * opens)
    return passes


def gather_runs(
    visits: Visits,
    workload: Workload,
    run_s: Floats,
    pause_s: Floats,
    passes: Ints,
    products: Products,
    batches: Batches,
) -> Runs:
    """Group a pool's visits, given the running time of each and the pause ahead of it.

    A batch has a run for each operation and each pass. It is cut further only where its products, or their
    context, differ in a way that lasts or that shows in their times.
    """
    served = workload.served
    timed = workload.timed & (visits.weight > 0)
    piece_s = np.where(timed, run_s / np.fmax(visits.weight, 1e-9), np.nan)[served]
    product = visits.product[served]
    key = batches.of_product[product]
    if passes.any():
        key = _split(key, passes[served])
    if visits.operation is not None:
        key = _split(key, visits.operation[served])
    telling = _telling_attributes(products, batches, product, key, piece_s)
    for name in (*batches.mixed, *telling):
        key = _split(key, products.attributes[name].array[product])
    context = _context(visits, workload, key, piece_s)
    for column in context.values():
        key = _split(key, column)
    run = pd.factorize(key)[0].astype(np.int32)
    order, bounds = grouped(run, int(run.max(initial=-1)) + 1)
    head = order[bounds[:-1]]
    count = np.diff(bounds)
    opener = served[head]
    opening_s = piece_s[head]
    hidden = bool(visits.estimated_start.any())
    if hidden:
        piece_s[head[count > 1]] = np.nan
    median_s = _medians(piece_s, order, bounds)
    of_visit = np.empty(len(run), np.int32)
    of_visit[served] = run
    setup_s = np.bincount(of_visit, workload.setup_s, len(head)).astype(float)
    if not setup_s.any():  # a changeover may also be logged as part of the first piece
        long_opening = hidden | (opening_s > LONG_FIRST_PIECE * median_s)
        setup_s = pause_s[opener] + long_opening * np.fmax(opening_s - median_s, 0) * visits.weight[opener]
    ignored = [name for name in batches.flipping if name not in telling]
    attributes = _first_known(products.attributes, batches, product, run, head)
    for name in ignored:
        del attributes[name]
    for name, column in context.items():
        attributes[name] = column[head]
    before = _before_on_member(workload.member[served], head)
    return Runs(
        of_visit=of_visit,
        batch=batches.of_product[product[head]],
        attributes=attributes,
        context=tuple(context),
        previous=np.where(before >= 0, run[before], -1),
        opener=opener,
        start=visits.start[opener],
        visits=count,
        quantity=np.bincount(of_visit, visits.weight, len(head)).astype(float),
        work_s=median_s,
        setup_s=setup_s,
        hidden_setups=hidden,
    )


def _telling_attributes(
    products: Products, batches: Batches, product: Ints, key: Ints, piece_s: Floats
) -> tuple[str, ...]:
    """Return those of the attributes that flip within batches by which runs must be told apart."""
    any_mix = 2 * len(batches.flipping) > products.attributes.shape[1]  # a batch may hold any products
    if any_mix or not batches.flipping:
        return batches.flipping
    recent = slice(-_SAMPLE, None)
    flipping = products.attributes[list(batches.flipping)].take(product[recent])
    return _bearing_on_times(flipping, key[recent], piece_s[recent])


def _split(key: Ints, values: Any) -> Ints:
    """Return group numbers that also tell the `values` apart."""
    codes, kinds = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(pd.factorize(key.astype(np.int64) * len(kinds) + codes)[0])


def _context(visits: Visits, workload: Workload, key: Ints, piece_s: Floats) -> dict[str, pd.Categorical]:
    """Return, in the order of service, the context that lasts through a batch or bears on its times."""
    columns: dict[str, Any] = {name: column[workload.served] for name, column in visits.context.items()}
    if len(workload.members) > 1:
        columns[MEMBER] = pd.Categorical.from_codes(
            workload.member[workload.served], pd.Index(workload.members)
        )
    recent = {name: column[-_SAMPLE:] for name, column in columns.items()}
    key = key[-_SAMPLE:]
    piece_s = piece_s[-_SAMPLE:]
    same = key[1:] == key[:-1]
    flips = [
        name
        for name in columns
        if (np.diff(recent[name].codes)[same] != 0).sum() > FLIPPING_SHARE * same.sum()
    ]
    if not flips or 2 * same.sum() <= len(key):  # with one or two visits a batch, all context counts
        return columns
    telling = _bearing_on_times(pd.DataFrame({name: recent[name] for name in flips}), key, piece_s)
    return {name: column for name, column in columns.items() if name not in flips or name in telling}


def _before_on_member(member: Ints, visits: Ints) -> Ints:
    """Return, for some visits, the last one before each on the same machine, or -1."""
    if not member.any():
        return visits - 1
    order = np.argsort(member, kind="stable")
    before = np.full(len(member), -1)
    before[order[1:]] = np.where(member[order[1:]] == member[order[:-1]], order[:-1], -1)
    return before[visits]


def _bearing_on_times(table: pd.DataFrame, batch: Ints, piece_s: Floats) -> tuple[str, ...]:
    """Return the columns, with a row a visit, that bear on the times within batches."""
    if table.empty:
        return ()
    timed = piece_s > 0
    logs = np.log(piece_s[timed])
    batch = batch[timed].astype(np.int64)
    within, freedom = _variance_within(logs, batch)
    telling = []
    for name, column in table[timed].items():
        codes, values = pd.factorize(column > column.median() if column.dtype.kind == "f" else column)
        left, left_freedom = _variance_within(logs, batch * (len(values) + 1) + codes)
        by_chance = TELLING_DEVIATIONS * np.sqrt(2 * (freedom - left_freedom) / (freedom * left_freedom))
        if left < within * (1 - max(TELLING_SHARE, by_chance)):
            telling.append(str(name))
    return tuple(telling)


def _variance_within(values: Floats, groups: Ints) -> tuple[float, int]:
    """Return the variance within groups, and its degrees of freedom."""
    codes, kinds = pd.factorize(groups)
    means = np.bincount(codes, values) / np.bincount(codes)
    freedom = max(len(values) - len(kinds), 1)
    return float(((values - means[codes]) ** 2).sum() / freedom), freedom


def _first_known(
    attributes: pd.DataFrame, batches: Batches, product: Ints, run: Ints, head: Ints
) -> pd.DataFrame:
    """Return each run's attributes: its first product's, with blanks filled from its later ones."""
    table = attributes.take(product[head])
    table.index = pd.RangeIndex(len(table))
    for name in batches.with_blanks if len(head) < len(run) else ():
        cells = attributes[name].array
        source = product[head]
        known = np.flatnonzero(~pd.isna(cells[product]))[::-1]
        source[run[known]] = product[known]  # of several, the last written stays
        table[name] = cells[source]
    return table


@lazy_kernel
def _medians(values: Floats, order: Ints, bounds: Ints) -> Floats:
    """Return each group's lower median, leaving out NaN."""
    medians = np.full(len(bounds) - 1, np.nan)
    known = np.empty(len(values))
    for group in range(len(medians)):
        count = 0
        for place in range(bounds[group], bounds[group + 1]):
            known[count] = values[order[place]]
            count += not math.isnan(known[count])
        middle = (count - 1) // 2
        low = 0
        high = count - 1
        while low < high:  # Hoare's selection: numba's own takes seconds to compile
            pivot = known[middle]
            left = low
            right = high
            while left <= right:
                while known[left] < pivot:
                    left += 1
                while known[right] > pivot:
                    right -= 1
                if left <= right:
                    known[left], known[right] = known[right], known[left]
                    left = left + 1
                    right = right - 1
            low = left if right < middle else low
            high = right if middle < left else high
        if count:
            medians[group] = known[middle]
    return medians
