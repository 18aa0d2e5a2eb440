"""A local search from the given order, which moves and splits only the batches for which that pays."""

import math

import numpy as np

from simulator.log import Floats, Ints
from simulator.plant.ordering.rating import Bounds, rate, rate_moves
from simulator.plant.ordering.workloads import Workloads
from simulator.thresholds.plant import (
    FEWEST_STRETCHES_A_PLAN,
    LEAST_PASS_GAIN,
    LONG_PLAN_PRODUCTS,
    MOST_STEPS_FACTOR,
    PARTS_TRIED,
    PLACES_TRIED,
    SEARCH_PASSES,
    SEARCH_STEPS,
    SEARCH_STEPS_A_CALL,
    SPLITS_IN_VAIN,
)

_LATE_STRAIN = 100  # surges: more than any batch makes, so that the late ones come first


class Search:
    """Takes each batch in turn, worst first, and tries it whole and in parts at every place."""

    def __init__(self, workloads: Workloads, bounds: Bounds, splits: bool, effort: float) -> None:
        """`effort` is the share of the usual steps that it may take."""
        products = len(workloads.batch)
        self._workloads = workloads
        self._bounds = bounds
        self._splits = splits
        self._steps_left = (
            SEARCH_STEPS * effort * np.clip(products / LONG_PLAN_PRODUCTS, 1, MOST_STEPS_FACTOR)
        )
        self._runs = runs_of(workloads.batch)
        self._longest_piece = max(products // FEWEST_STRETCHES_A_PLAN, 1) if splits else products
        self._rng = np.random.default_rng(0)

    def best_order(self) -> Ints:
        """Return the places that the products have in the given plan, in their new order."""
        pieces = np.concatenate([self._pieces_of(run) for run in self._runs])
        cost = rate(self._workloads, self._bounds, pieces)
        strain = self._strain()
        for _ in range(SEARCH_PASSES):
            before = cost
            for number in np.argsort(-strain, kind="stable"):
                if self._steps_left > 0:
                    pieces, cost = self._improved(pieces, cost, self._runs[number], strain[number] > 0)
            if cost > (1 - LEAST_PASS_GAIN) * before:
                break
        order = np.concatenate([np.arange(first, stop) for first, stop in pieces])
        run = np.searchsorted(self._runs[:, 1], order, "right")
        return np.argsort(np.argsort(run, kind="stable"))  # the parts of a batch keep its products in order

    def _strain(self) -> Floats:
        """Return how far each run puts its worst machine behind, in surges."""
        workloads = self._workloads
        first, stop = self._runs.T
        machines = np.arange(len(workloads.rate))[:, None]
        change_s = workloads.change_s[machines, workloads.kind[:, first - 1], workloads.kind[:, first]]
        passed_s = (stop - first) * (workloads.slot_s[-1] - workloads.slot_s[0]) / len(workloads.batch)
        behind_s = workloads.work_s[:, stop] - workloads.work_s[:, first] + change_s - passed_s
        late = workloads.slot_s[stop] > self._bounds.deadline_s[first]
        return np.asarray(
            (behind_s / workloads.surge_s[:, None]).max(axis=0, initial=-1) + _LATE_STRAIN * late
        )

    def _improved(self, pieces: Ints, cost: float, run: Ints, strains: bool) -> tuple[Ints, float]:
        """Return the order and its cost once a run is at its best place. One that `strains` may be split."""
        own = (pieces[:, 0] >= run[0]) & (pieces[:, 0] < run[1])
        others = pieces[~own]
        least_tried = np.inf
        in_vain = 0
        for parts in PARTS_TRIED if self._splits and strains else (1,):
            if parts > run[1] - run[0] or in_vain == SPLITS_IN_VAIN:
                break
            tried, tried_cost = self._scattered(others, int(own.argmax()), _cut(run, parts))
            in_vain = 0 if tried_cost < least_tried else in_vain + 1
            least_tried = min(least_tried, tried_cost)
            if tried_cost < cost - self._bounds.break_cost:
                pieces = tried
                cost = tried_cost
        if run[1] - run[0] > self._longest_piece and len(
            whole := np.flatnonzero((pieces == run).all(axis=1))
        ):
            pieces = np.concatenate([pieces[: whole[0]], self._pieces_of(run), pieces[whole[0] + 1 :]])
            cost = rate(self._workloads, self._bounds, pieces)
        return pieces, cost

    def _scattered(self, others: Ints, place: int, parts: Ints) -> tuple[Ints, float]:
        """Put the parts together at `place`, and then move one after another to where it costs least."""
        pieces = np.concatenate([others[:place], parts, others[place:]])
        for part in parts[::-1]:
            mover = int((pieces[:, 0] == part[0]).argmax())
            places = self._places(mover, len(pieces))
            costs, rated = rate_moves(self._workloads, self._bounds, pieces, mover, places)
            self._steps_left -= rated * (1 + len(self._workloads.rate)) + SEARCH_STEPS_A_CALL
            best = places[costs.argmin()]
            if best > mover:
                pieces[mover:best] = pieces[mover + 1 : best + 1]
            else:
                pieces[best + 1 : mover + 1] = pieces[best:mover]
            pieces[best] = part
        return pieces, float(costs.min())

    def _places(self, mover: int, count: int) -> Ints:
        """Return the places to try, nearest first, so that a tie goes to the shorter move."""
        places = np.argsort(np.abs(np.arange(count) - mover), kind="stable")
        if count > PLACES_TRIED:  # ever fewer of those further off, as they take longer to rate
            ranks = count ** ((np.arange(PLACES_TRIED) + self._rng.random()) / PLACES_TRIED)
            places = places[np.unique(np.r_[0, ranks.astype(np.int64)])]
        return places

    def _pieces_of(self, run: Ints) -> Ints:
        """Cut a run finely enough for others to go between."""
        return _cut(run, math.ceil((run[1] - run[0]) / self._longest_piece))


def runs_of(batch: Ints) -> Ints:
    """Return a row for each stretch of one batch: its first place, and the one after its last.

    >>> runs_of(np.array([7, 7, 3, 7])).tolist()
    [[0, 2], [2, 3], [3, 4]]
    """
    edges = np.flatnonzero(np.diff(batch, prepend=-1, append=-1))
    return np.column_stack([edges[:-1], edges[1:]])


def _cut(run: Ints, parts: int) -> Ints:
    edges = run[0] + np.arange(parts + 1) * (run[1] - run[0]) // parts
    return np.column_stack([edges[:-1], edges[1:]])
