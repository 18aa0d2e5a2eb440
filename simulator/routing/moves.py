"""Moves: the steps from machine to machine that a sample of recent products made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Floats, Ints, Mask

OUTSIDE = -1  # where a product comes from, and where it goes when it is done
_BATCHES, _PRODUCTS = 4_000, 12_000
_ENOUGH = 100  # visits
_TOGETHER, _INDEPENDENT = 0.02, 0.7


@dataclass(frozen=True)
class Moves:
    products: Ints  # the sample
    row: Ints  # positions in `products`
    source: Ints  # positions in the history's machines, or OUTSIDE
    target: Ints
    weight: Floats  # the products of a batch share one vote, unless each goes its own way
    together: bool  # the products of a batch nearly always go the same way


def recent_moves(history: History) -> Moves:
    """Products that were under way when the log began or ended do not show where ways begin or end."""
    products = _sample(history)
    row_of = np.full(len(history.products), -1, np.int32)
    row_of[products] = np.arange(len(products))
    rows = np.flatnonzero((row_of >= 0)[history.visits.product])
    visits, following = history.visits[rows], history.floor.next_pool[rows]
    row, machine, opens, closes = row_of[visits.product], visits.pool, visits.previous < 0, following < 0
    working = history.calendar.working
    first, last = working([history.first, history.last])
    start, end = working(np.where(np.isnan(visits.start), visits.arrival, visits.start)), working(visits.end)
    came_from = visits.previous[~opens]
    gap_s = start[~opens] - working(history.visits.end[came_from])
    enters = opens & (start - first >= _longest(gap_s, machine[~opens], machine, last - first))
    enters = enters if enters.any() else opens
    settled = last - end >= _longest(gap_s, history.visits.pool[came_from], machine, last - first)
    # Of later visits only those that went on are known, so counting them would make leaving seem rare.
    too_few = np.bincount(machine, settled) < np.minimum(np.bincount(machine) / 4, _ENOUGH)
    known = settled | (~closes & too_few[machine])
    moved = np.r_[row[enters], row[known]]
    source = np.r_[np.full(enters.sum(), OUTSIDE), machine[known]]
    target = np.r_[machine[enters], following[known]]
    batch = history.batches.of_product[products]
    independence = _independence(moved, batch[moved], source, target)
    weight = 1 / np.bincount(batch)[batch[moved]] if independence < _INDEPENDENT else np.ones(len(moved))
    return Moves(products, moved, source, target, weight, together=independence <= _TOGETHER)


def _sample(history: History) -> Ints:
    """Return a few products of each of the batches that were last seen."""
    batch_of, batches = history.batches.of_product, len(history.batches)
    tail = 2 * _BATCHES * (1 + len(batch_of) // batches)
    seen = np.full(len(batch_of), -np.inf)
    for machine in history.machines.values():
        seen[machine.visits.product[-tail:]] = machine.visits.start[-tail:]
    products = np.random.default_rng(0).permutation(np.flatnonzero(seen > -np.inf))
    latest = np.full(batches, -np.inf)
    latest[batch_of[products]] = seen[products]
    products = products[latest[batch_of[products]] >= np.sort(latest)[-_BATCHES:][0]]
    rank = pd.Series(products).groupby(batch_of[products]).cumcount().to_numpy()
    return np.asarray(products[np.argsort(rank, kind="stable")[:_PRODUCTS]])


def _longest(gap_s: Floats, seen_at: Ints, asked_at: Ints, span_s: float) -> Floats:
    """Return, for each machine asked, a time that its gaps between visits hardly ever reach.

    Where that is most of the log, it is one that they seldom reach.
    """
    gaps = pd.Series(gap_s).groupby(seen_at)
    longest = (2 * gaps.quantile(0.99)).clip(upper=gaps.quantile(0.9).clip(lower=span_s / 2))
    return np.asarray(longest.reindex(asked_at).fillna(0).clip(lower=0))


def _independence(row: Ints, batch: Ints, source: Ints, target: Ints) -> float:
    """Return how often two moves from a machine part ways within a batch, over how often between batches."""
    order = np.lexsort((row, batch, source))
    parts: Mask = np.diff(target[order]) != 0
    same_source, same_batch = np.diff(source[order]) == 0, np.diff(batch[order]) == 0
    within, between = parts[same_source & same_batch], parts[same_source & ~same_batch]
    if not within.any():
        return 0.0
    return float(within.mean() / between.mean()) if between.any() else 1.0
