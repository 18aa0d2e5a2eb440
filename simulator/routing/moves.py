"""Moves: the steps that a sample of recent products took, one after another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.routing.routes import Routes

OUTSIDE = -1  # where a product comes from, and where it goes when it is done
_BATCHES, _PRODUCTS = 4_000, 12_000
_TOGETHER, _INDEPENDENT = 0.02, 0.7


@dataclass(frozen=True)
class Moves:
    """A move to OUTSIDE is one after which the product was not seen again: it may be done, or still wait."""

    product: Ints
    row: Ints  # the visit that it follows; for a move from OUTSIDE, the one that it leads to
    source: Ints  # a step, or OUTSIDE
    target: Ints
    gap_s: Floats  # in working time, until the product's next row or else the end of what is known
    weight: Floats  # the products of a batch share one vote, unless each goes its own way
    span_s: float  # the working time that the log covers
    together: bool  # the products of a batch nearly always go the same way


def sampled_visits(history: History, until: float) -> Ints:
    """Return the rows, known by `until`, of a few products of each of the batches that were last seen."""
    batch_of, batches = history.batches.of_product, len(history.batches)
    tail = 2 * _BATCHES * (1 + len(batch_of) // batches)
    seen = np.full(len(batch_of), -np.inf)
    for visits in (machine.visits for machine in history.machines.values()):
        known = int(np.searchsorted(visits.start, until, "right"))
        seen[visits.product[:known][-tail:]] = visits.start[:known][-tail:]
    products = np.random.default_rng(0).permutation(np.flatnonzero(seen > -np.inf))
    latest = np.full(batches, -np.inf)
    latest[batch_of[products]] = seen[products]
    products = products[latest[batch_of[products]] >= np.sort(latest)[-_BATCHES:][0]]
    rank = pd.Series(products).groupby(batch_of[products]).cumcount().to_numpy()
    chosen = np.zeros(len(batch_of), bool)
    chosen[products[np.argsort(rank, kind="stable")[:_PRODUCTS]]] = True
    rows = np.flatnonzero(chosen[history.visits.product])
    return rows[heard_of(history, rows) <= until]


def heard_of(history: History, rows: Ints) -> Floats:
    """Return when each visit's first row was complete: its first end, else its start, else its arrival."""
    visits, reports = history.visits, history.floor.reports
    heard = np.fmax(np.fmax(visits.end[rows], visits.start[rows]), visits.arrival[rows])
    first = np.minimum(np.searchsorted(reports.visit, rows), len(reports.visit) - 1)
    return (
        np.where(reports.visit[first] == rows, np.fmin(reports.end[first], heard), heard)
        if len(reports.visit)
        else heard
    )


def moves_of(history: History, rows: Ints, routes: Routes, until: float) -> Moves:
    """Return the moves into and out of these visits. `routes` need only name the steps."""
    visits, working = history.visits[rows], history.calendar.working
    step, before = routes.steps_of(visits, history.pools.names), np.searchsorted(rows, visits.previous)
    follows = (visits.previous >= 0) & (np.append(rows, -1)[before] == visits.previous)
    target, next_heard = np.full(len(rows), OUTSIDE), np.full(len(rows), min(until, history.last))
    target[before[follows]], next_heard[before[follows]] = step[follows], heard_of(history, rows)[follows]
    gap_s = np.maximum(np.nan_to_num(working(next_heard) - working(visits.end)), 0)
    # A product that was under way when the log began does not show where ways begin.
    since_s = working(visits.arrival) - working(history.first)
    span_s = float(history.calendar.between(history.first, min(until, history.last)))
    longest_s = _longest(gap_s[before[follows]], visits.pool[follows], visits.pool, span_s)
    fresh = (visits.previous < 0) & (since_s >= longest_s)
    enters = np.flatnonzero(fresh if fresh.any() else visits.previous < 0)
    moved = np.r_[enters, np.arange(len(rows))]
    product, source, target = (
        visits.product[moved],
        np.r_[0 * enters + OUTSIDE, step],
        np.r_[step[enters], target],
    )
    gap_s, batch = np.r_[0.0 * enters, gap_s], history.batches.of_product[product]
    settled = (target != OUTSIDE) | (gap_s > 2 * gap_s[target != OUTSIDE].max(initial=0))
    independence = _independence(*(column[settled] for column in (product, batch, source, target)))
    members = np.bincount(history.batches.of_product[np.unique(product)])
    weight = 1 / members[batch] if independence < _INDEPENDENT else np.ones(len(moved))
    return Moves(product, rows[moved], source, target, gap_s, weight, span_s, independence <= _TOGETHER)


def _longest(gap_s: Floats, seen_at: Ints, asked_at: Ints, span_s: float) -> Floats:
    """Return, for each machine asked, a time that the gaps ahead of it hardly ever reach.

    Where that is most of the log, it is one that they seldom reach.
    """
    gaps = pd.Series(gap_s).groupby(seen_at)
    longest = (2 * gaps.quantile(0.99)).clip(upper=gaps.quantile(0.9).clip(lower=span_s / 2))
    return np.asarray(longest.reindex(asked_at).fillna(0).clip(lower=0))


def _independence(product: Ints, batch: Ints, source: Ints, target: Ints) -> float:
    """Return how often two moves from a step part ways within a batch, over how often between batches."""
    order = np.lexsort((product, batch, source))
    parts: Mask = np.diff(target[order]) != 0
    same_source, same_batch = np.diff(source[order]) == 0, np.diff(batch[order]) == 0
    within = parts[same_source & same_batch & (np.diff(product[order]) != 0)]
    between = parts[same_source & ~same_batch]
    if not within.any():
        return 0.0
    return float(within.mean() / between.mean()) if between.any() else 1.0
