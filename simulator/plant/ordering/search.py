"""A local search from the given order, which moves and splits only the batches for which that pays."""

import numpy as np

from simulator.log import Floats, Ints
from simulator.plant.ordering.backlog import Bounds, Ledger, costs

_STEPS = 800_000_000  # of the ledger; work is counted and not timed, so that results repeat
_STEPS_A_CALL = 15_000  # stands for the Python around it
_LONG_PLAN = 8_000  # products; a longer one gets more steps
_PASSES = 8
_PARTS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_MOST_PLACES = 200
_OPENINGS = 60  # into how many stretches, at least, long batches are cut so that others can go between


class Search:
    """Takes each batch in turn, worst first, and tries it whole and in parts at every place."""

    def __init__(self, ledger: Ledger, bounds: Bounds, splits: bool, share: float = 1.0) -> None:
        """`share` is the part of the usual effort that it may spend."""
        self._ledger, self._bounds, self._splits = ledger, bounds, splits
        self._steps = _STEPS * share * np.clip(len(ledger.batch) / _LONG_PLAN, 1, 4)
        self._runs = runs_of(ledger.batch)
        self._longest = max(len(ledger.batch) // _OPENINGS, 1) if splits else len(ledger.batch)
        self._rng = np.random.default_rng(0)

    def best_order(self) -> Ints:
        """Return the places that the products have in the given plan, in their new order."""
        pieces = np.concatenate([self._opened(run) for run in self._runs])
        cost, strain = rate(self._ledger, self._bounds, pieces), self._strain()
        for _ in range(_PASSES):
            before = cost
            for number in np.argsort(-strain, kind="stable"):
                if self._steps > 0:
                    pieces, cost = self._improved(pieces, cost, self._runs[number], strain[number] > 0)
            if cost > 0.997 * before:
                break
        order = np.concatenate([np.arange(first, stop) for first, stop in pieces])
        run = np.searchsorted(self._runs[:, 1], order, "right")
        return np.argsort(np.argsort(run, kind="stable"))  # the parts of a batch keep its products in order

    def _strain(self) -> Floats:
        """Return how far each run puts its worst machine behind, in surges; first come the late ones."""
        ledger, (first, stop) = self._ledger, self._runs.T
        rows = np.arange(len(ledger.rate))[:, None]
        change_s = ledger.change_s[rows, ledger.kind[:, first - 1], ledger.kind[:, first]]
        passed_s = (stop - first) * (ledger.slot_s[-1] - ledger.slot_s[0]) / len(ledger.batch)
        behind_s = ledger.work_s[:, stop] - ledger.work_s[:, first] + change_s - passed_s
        late = ledger.slot_s[stop] > self._bounds.deadline_s[first]
        return np.asarray((behind_s / ledger.surge_s[:, None]).max(axis=0, initial=-1) + 100 * late)

    def _improved(self, pieces: Ints, cost: float, run: Ints, strains: bool) -> tuple[Ints, float]:
        own = (pieces[:, 0] >= run[0]) & (pieces[:, 0] < run[1])
        others, place = pieces[~own], int(own.argmax())
        best_tried, misses = np.inf, 0
        for parts in _PARTS if self._splits and strains else _PARTS[:1]:
            if parts > run[1] - run[0] or misses == 3:
                break
            tried, tried_cost = self._scattered(others, place, _cut(run, parts))
            misses = 0 if tried_cost < best_tried else misses + 1
            best_tried = min(best_tried, tried_cost)
            if tried_cost < cost - self._bounds.break_cost:
                pieces, cost = tried, tried_cost
        whole = np.flatnonzero((pieces == run).all(axis=1))
        if len(whole) and len(opened := self._opened(run)) > 1:
            pieces = np.r_[pieces[: whole[0]], opened, pieces[whole[0] + 1 :]]
            cost = rate(self._ledger, self._bounds, pieces)
        return pieces, cost

    def _scattered(self, others: Ints, place: int, parts: Ints) -> tuple[Ints, float]:
        """Put the parts together at `place`, and then move one after another to where it costs least."""
        pieces, cost = np.r_[others[:place], parts, others[place:]], np.inf
        for part in parts[::-1]:
            mover = int((pieces[:, 0] == part[0]).argmax())
            places = self._places(mover, len(pieces))
            found, entered = costs(self._ledger, self._bounds, pieces, mover, places)
            self._steps -= entered * (1 + len(self._ledger.rate)) + _STEPS_A_CALL
            rest, best, cost = np.delete(pieces, mover, axis=0), places[found.argmin()], found.min()
            pieces = np.r_[rest[:best], [part], rest[best:]]
        return pieces, float(cost)

    def _places(self, mover: int, count: int) -> Ints:
        """Return the places to try, nearest first, so that a tie goes to the shorter move."""
        distance = np.abs(np.arange(count) - mover)
        places = np.argsort(distance, kind="stable")
        if count > _MOST_PLACES:  # ever fewer of those further off, as they take longer to rate
            ranks = count ** ((np.arange(_MOST_PLACES) + self._rng.random()) / _MOST_PLACES)
            places = places[np.unique(np.r_[0, ranks.astype(np.int64)])]
        return places

    def _opened(self, run: Ints) -> Ints:
        return _cut(run, -(-(run[1] - run[0]) // self._longest))


def rate(ledger: Ledger, bounds: Bounds, pieces: Ints) -> float:
    return float(costs(ledger, bounds, pieces, 0, np.zeros(1, np.int64))[0][0])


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
