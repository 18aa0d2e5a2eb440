"""Runs: each batch's pass over one machine, with the time that it took there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine.compiled import kernel
from simulator.accounts.workload import Workload
from simulator.flow.batches import Batches
from simulator.flow.journeys import grouped
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints, Products

_SAMPLE = 30_000
_TELLING_SHARE = 0.05  # of the spread of times within batches


@dataclass(frozen=True)
class Runs:
    """In the order in which the machine took them up. Run i - 1 is not always the one just before run i."""

    of_visit: Ints
    batch: Ints
    attributes: pd.DataFrame
    previous: Ints  # the run that the machine worked on just before; -1 for the first
    opener: Ints  # the run's first visit
    start: Floats
    visits: Ints
    quantity: Floats
    work_s: Floats  # the median for one piece, so a breakdown logged as work does not count
    setup_s: Floats  # the time lost ahead of the first piece

    def __len__(self) -> int:
        return len(self.batch)

    def medians(self, values: Floats) -> Floats:
        """Return each run's lower median of a value of its visits, leaving out NaN."""
        return _medians(values, *grouped(self.of_visit, len(self)))


def gather_runs(
    visits: Visits, workload: Workload, work_s: Floats, pause_s: Floats, products: Products, batches: Batches
) -> Runs:
    """Group a pool's visits, given the work of each and the pause ahead of it.

    A batch is cut in parts only where its products differ in a way that shows in their times.
    """
    served = workload.served
    timed = workload.timed & (visits.weight > 0)
    product, piece_s = (
        visits.product[served],
        np.where(timed, work_s / np.fmax(visits.weight, 1e-9), np.nan)[served],
    )
    key = batches.of_product[product]
    telling = _telling(
        products.attributes, batches.flipping, product[-_SAMPLE:], key[-_SAMPLE:], piece_s[-_SAMPLE:]
    )
    for name in (*batches.mixed, *telling):
        codes, values = pd.factorize(products.attributes[name].array[product], use_na_sentinel=False)
        key = pd.factorize(key.astype(np.int64) * len(values) + codes)[0]
    codes, kinds = pd.factorize(key)
    run = codes.astype(np.int32)
    order, bounds = grouped(run, len(kinds))
    head, count = order[bounds[:-1]], np.diff(bounds)
    setup_s, opening_s = pause_s[served[head]], piece_s[head]
    estimated = visits.estimated_start.any()
    if estimated:  # an estimated start hides the set-up in the first piece's time
        piece_s[head[count > 1]] = np.nan
    median_s = _medians(piece_s, order, bounds)
    if estimated:
        setup_s = setup_s + np.fmax(opening_s - median_s, 0) * visits.weight[served[head]]
    of_visit = np.empty(len(run), np.int32)
    of_visit[served] = run
    ignored = [name for name in batches.flipping if name not in telling]
    before = _before_on_member(workload.member[served], head)
    return Runs(
        of_visit=of_visit,
        batch=batches.of_product[product[head]],
        attributes=_first_known(products.attributes, batches, product, run, head).drop(columns=ignored),
        previous=np.where(before >= 0, run[before], -1),
        opener=served[head],
        start=visits.start[served[head]],
        visits=count,
        quantity=np.bincount(of_visit, visits.weight, len(kinds)).astype(float),
        work_s=median_s,
        setup_s=setup_s,
    )


def _before_on_member(member: Ints, visits: Ints) -> Ints:
    """Return, for some visits, the last one before each on the same machine, or -1."""
    if not member.any():
        return visits - 1
    order = np.argsort(member, kind="stable")
    before = np.full(len(member), -1)
    before[order[1:]] = np.where(member[order[1:]] == member[order[:-1]], order[:-1], -1)
    return before[visits]


def _telling(
    attributes: pd.DataFrame, flipping: tuple[str, ...], product: Ints, batch: Ints, piece_s: Floats
) -> tuple[str, ...]:
    """Return the flipping attributes that bear on the time: all, if a batch is a mix of unlike products."""
    if 2 * len(flipping) > attributes.shape[1]:
        return flipping
    timed = piece_s > 0
    logs, batch = np.log(piece_s[timed]), batch[timed].astype(np.int64)
    within, freedom = _spread(logs, batch)
    telling = []
    for name in flipping:
        column = attributes[name].iloc[product[timed]]
        codes, values = pd.factorize(column > column.median() if column.dtype.kind == "f" else column)
        left, left_freedom = _spread(logs, batch * (len(values) + 1) + codes)
        by_chance = 4 * np.sqrt(2 * (freedom - left_freedom) / (freedom * left_freedom))
        if left < within * (1 - max(_TELLING_SHARE, by_chance)):
            telling.append(name)
    return tuple(telling)


def _spread(values: Floats, groups: Ints) -> tuple[float, int]:
    """Return the variance within groups, and its degrees of freedom."""
    codes, kinds = pd.factorize(groups)
    means = np.bincount(codes, values) / np.bincount(codes)
    freedom = max(len(values) - len(kinds), 1)
    return float(((values - means[codes]) ** 2).sum() / freedom), freedom


def _first_known(
    attributes: pd.DataFrame, batches: Batches, product: Ints, run: Ints, head: Ints
) -> pd.DataFrame:
    table = attributes.take(product[head])
    table.index = pd.RangeIndex(len(table))
    for name in batches.with_blanks if len(head) < len(run) else ():
        cells, source = attributes[name].array, product[head]
        known = np.flatnonzero(~pd.isna(cells[product]))[::-1]
        source[run[known]] = product[known]  # of several, the last written stays
        table[name] = cells[source]
    return table


@kernel
def _medians(values: Floats, order: Ints, bounds: Ints) -> Floats:
    """Return each group's lower median, leaving out NaN."""
    medians = np.full(len(bounds) - 1, np.nan)
    known = np.empty(len(values))
    for group in range(len(medians)):
        count = 0
        for place in range(bounds[group], bounds[group + 1]):
            known[count] = values[order[place]]
            count += not np.isnan(known[count])
        middle, low, high = (count - 1) // 2, 0, count - 1
        while low < high:  # Hoare's selection: numba's own takes seconds to compile
            pivot, left, right = known[middle], low, high
            while left <= right:
                while known[left] < pivot:
                    left += 1
                while known[right] > pivot:
                    right -= 1
                if left <= right:
                    known[left], known[right] = known[right], known[left]
                    left, right = left + 1, right - 1
            low, high = (left if right < middle else low), (right if middle < left else high)
        if count:
            medians[group] = known[middle]
    return medians
