"""Moves: the steps that a sample of recent products took, one after another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.flow.visits import Visits
from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.routing.routes import Routes
from simulator.thresholds.routing import (
    BATCH_STAYS_TOGETHER,
    GAP_MARGIN,
    LONG_GAP_QUANTILE,
    MOST_PRODUCTS,
    PRODUCTS_INDEPENDENT,
    RARE_GAP_QUANTILE,
    RECENT_BATCHES,
)

OUTSIDE = -1  # where a product comes from, and where it goes when it is done


@dataclass(frozen=True)
class Moves:
    """A row a move: first those from OUTSIDE, then the one after each visit, in the visit table's order.

    A move to OUTSIDE is one after which the product was not seen again: it may be done, or still wait.
    """

    product: Ints
    row: Ints  # the visit that it follows; for a move from OUTSIDE, the one that it leads to
    source: Ints  # a step, or OUTSIDE
    target: Ints
    gap_s: Floats  # in working time, until the product's next row or else the end of what is known
    weight: Floats  # the products of a batch share one vote, unless each goes its own way
    span_s: float  # the working time that the log covers
    together: bool  # the products of a batch nearly always go the same way

    @property
    def within_plant(self) -> Mask:
        """Which moves lead from one step to another."""
        return np.asarray((self.source != OUTSIDE) & (self.target != OUTSIDE))


def sampled_visits(history: History, until: float) -> Ints:
    """Return the rows, known by `until`, of a few products of each of the batches that were last seen."""
    batch_of = history.batches.of_product
    seen = _last_seen(history, until)
    products = np.random.default_rng(0).permutation(np.flatnonzero(seen > -np.inf))
    batch_seen = np.full(len(history.batches), -np.inf)
    batch_seen[batch_of[products]] = seen[products]
    recent_from = np.sort(batch_seen)[-RECENT_BATCHES:][0]
    products = products[batch_seen[batch_of[products]] >= recent_from]
    nth_of_batch = pd.Series(products).groupby(batch_of[products]).cumcount().to_numpy()
    chosen = np.zeros(len(batch_of), bool)
    chosen[products[np.argsort(nth_of_batch, kind="stable")[:MOST_PRODUCTS]]] = True
    rows = np.flatnonzero(chosen[history.visits.product])
    return rows[heard_of(history, rows) <= until]


def heard_of(history: History, rows: Ints) -> Floats:
    """Return when each visit's first row was complete: its first end, else its start, else its arrival."""
    visits = history.visits
    reports = history.floor.reports
    heard: Floats = np.fmax(np.fmax(visits.end[rows], visits.start[rows]), visits.arrival[rows])
    if not len(reports.visit):
        return heard
    first = np.minimum(np.searchsorted(reports.visit, rows), len(reports.visit) - 1)
    return np.where(reports.visit[first] == rows, np.fmin(reports.end[first], heard), heard)


def moves_of(history: History, rows: Ints, routes: Routes, until: float) -> Moves:
    """Return the moves into and out of these visits. `routes` need only name the steps."""
    visits = history.visits[rows]
    step = routes.steps_of(visits, history.pools.names)
    known_until = min(until, history.last)
    span_s = float(history.calendar.between(history.first, known_until))
    earlier, later = _neighbours(rows, visits.previous, len(history.visits))
    next_step = np.full(len(rows), OUTSIDE)
    next_step[earlier] = step[later]
    next_heard = np.full(len(rows), known_until)
    next_heard[earlier] = heard_of(history, rows[later])
    gap_after_s = np.maximum(np.nan_to_num(history.calendar.between(visits.end, next_heard)), 0)
    enters = _entries(history, visits, pd.Series(gap_after_s[earlier], visits.pool[later]), span_s)

    visit = np.r_[enters, np.arange(len(rows))]
    product = visits.product[visit]
    source = np.r_[np.full(len(enters), OUTSIDE), step]
    target = np.r_[step[enters], next_step]
    gap_s = np.r_[np.zeros(len(enters)), gap_after_s]
    weight, together = _votes(history, product, source, target, gap_s)
    return Moves(product, rows[visit], source, target, gap_s, weight, span_s, together)


def _last_seen(history: History, until: float) -> Floats:
    """Return a recent start of each product by `until`, or -inf for one that was made long before."""
    products = len(history.products)
    recent = 2 * RECENT_BATCHES * (1 + products // len(history.batches))
    seen = np.full(products, -np.inf)
    for visits in (machine.visits for machine in history.machines.values()):
        known = int(np.searchsorted(visits.start, until, "right"))
        seen[visits.product[:known][-recent:]] = visits.start[:known][-recent:]
    return seen


def _neighbours(rows: Ints, previous: Ints, table_size: int) -> tuple[Ints, Ints]:
    """Return the positions in `rows` of each two visits that follow one another."""
    position = np.full(table_size + 1, -1, np.int32)  # the last is for a visit with none before it
    position[rows] = np.arange(len(rows))
    later = np.flatnonzero(position[previous] >= 0)
    return position[previous[later]], later


def _entries(history: History, visits: Visits, gap_s: "pd.Series[float]", span_s: float) -> Ints:
    """Return the first visits that show where routes begin.

    Those of products that may have been under way when the log began are left out, unless all are such.
    `gap_s` holds the gaps between visits, indexed by the pool that they lead to.
    """
    gaps_by_pool = gap_s.groupby(level=0)
    long_s = gaps_by_pool.quantile(LONG_GAP_QUANTILE).clip(lower=span_s / 2)
    longest_s = (GAP_MARGIN * gaps_by_pool.quantile(RARE_GAP_QUANTILE)).clip(upper=long_s)
    first = np.flatnonzero(visits.previous < 0)
    since_s = history.calendar.between(history.first, visits.arrival[first])
    fresh = since_s >= longest_s.reindex(visits.pool[first]).fillna(0).to_numpy()
    return first[fresh] if fresh.any() else first


def _votes(history: History, product: Ints, source: Ints, target: Ints, gap_s: Floats) -> tuple[Floats, bool]:
    """Return the weight of each move, and whether the products of a batch nearly always go the same way."""
    batch_of = history.batches.of_product
    went_on = target != OUTSIDE
    settled = went_on | (gap_s > GAP_MARGIN * gap_s[went_on].max(initial=0))
    independence = _independence(
        product[settled], batch_of[product[settled]], source[settled], target[settled]
    )
    together = independence <= BATCH_STAYS_TOGETHER
    if independence >= PRODUCTS_INDEPENDENT:
        return np.ones(len(product)), together
    members = np.bincount(batch_of[pd.unique(product)])
    return 1 / members[batch_of[product]], together


def _independence(product: Ints, batch: Ints, source: Ints, target: Ints) -> float:
    """Return how often two moves from a step part ways within a batch, over how often between batches."""
    if len(pd.unique(product)) == len(pd.unique(batch)):  # each is a batch of its own
        return 0.0
    order = np.lexsort((product, batch, source))
    part_ways = np.diff(target[order]) != 0
    same_source = np.diff(source[order]) == 0
    same_batch = np.diff(batch[order]) == 0
    within = part_ways[same_source & same_batch & (np.diff(product[order]) != 0)]
    between = part_ways[same_source & ~same_batch]
    if not within.any():
        return 0.0
    return float(within.mean() / between.mean()) if between.any() else 1.0
