"""A decision tree that splits products by their attributes for as long as that tells outcomes apart."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.log import Floats, Ints

Group = tuple[tuple[Condition, ...], dict[int, float]]  # its conditions, and the share of each outcome

_MARGIN = 3.0  # nats, on top of the cost of describing a split
_OUTCOMES_TRIED = 3
_DEEPEST = 40


class Splitter:
    """A split must save more information than it takes to describe it (minimum description length).

    That stops it at noise, also on an attribute with nearly as many values as there are batches.
    """

    def __init__(self, attributes: pd.DataFrame) -> None:
        """Number the values of all attributes in one series, in which 0 is a blank."""
        self._names = [str(name) for name in attributes]
        self._cells = np.zeros(attributes.shape, np.int32)
        self._values: list[object] = [None]
        owner, ordered = [-1], [False]
        for number, (_, column) in enumerate(attributes.items()):
            codes, values = pd.factorize(column, sort=True)
            self._cells[:, number] = np.where(codes < 0, 0, codes + len(self._values))
            self._values += values.tolist()
            owner += [number] * len(values)
            ordered += [column.dtype.kind == "f"] * len(values)
        self._owner, self._ordered = np.array(owner), np.array(ordered)

    def groups(self, rows: Ints, outcome: Ints, weight: Floats) -> Iterator[Group]:
        """Yield the same as `parts`, with the shares of the outcomes in place of the rows."""
        for conditions, part in self.parts(rows, outcome, weight):
            own = np.isin(rows, part)
            kinds, kind = np.unique(outcome[own], return_inverse=True)
            shares = np.bincount(kind, weight[own]) / weight[own].sum()
            yield conditions, dict(zip(kinds.tolist(), np.round(shares, 12).tolist(), strict=True))

    def parts(
        self, rows: Ints, outcome: Ints, weight: Floats, within: tuple[Condition, ...] = (), depth: int = 0
    ) -> Iterator[tuple[tuple[Condition, ...], Ints]]:
        """Yield all `rows`, and then their parts, each with its conditions and ahead of its own parts."""
        if not len(rows):
            return
        yield within, rows
        kinds, kind = np.unique(outcome, return_inverse=True)
        counts = np.bincount(kind, weight).astype(float)
        tried = np.argsort(-counts)[: min(len(kinds) - 1, _OUTCOMES_TRIED) if depth < _DEEPEST else 0]
        worth = tried[_nats(np.full(len(tried), counts.sum()), counts[tried]) > self._price(weight)]
        splits = (self._split(rows, weight, weight * (kind == one)) for one in worth)
        for condition, values in next(filter(None, splits), []):
            part = np.isin(self._cells[rows, self._owner[values[0]]], values)
            conditions = (*(wider for wider in within if not _narrows(condition, wider)), condition)
            yield from self.parts(rows[part], outcome[part], weight[part], conditions, depth + 1)

    def _price(self, weight: Floats) -> float:
        """Return the nats that a split must save."""
        return _MARGIN + math.log(max(len(self._names), 1) * max(weight.sum(), 1) ** 0.5)

    def _split(self, rows: Ints, weight: Floats, hits: Floats) -> list[tuple[Condition, Ints]]:
        """Return the two sides of the best split, or nothing. Numbers are also tried as mere labels."""
        cells, width = self._cells[rows].ravel(), len(self._names)
        count, hit = np.array(
            [np.bincount(cells, np.repeat(w, width), len(self._owner)) for w in (weight, hits)]
        )
        seen = np.flatnonzero(count[1:]) + 1
        by_share = seen[np.lexsort((hit[seen] / count[seen], self._owner[seen]))]
        best, sides = self._price(weight), []
        for values, as_range in ((seen[self._ordered[seen]], True), (by_share, False)):
            if not len(values):
                continue
            gains = _net_gains(self._owner[values], count[values], hit[values], as_range)
            cut = int(gains.argmax()) + 1
            if gains[cut - 1] > best:
                best, own = gains[cut - 1], self._owner[values] == self._owner[values[cut - 1]]
                sides = self._sides(values[:cut][own[:cut]], values[cut:][own[cut:]], as_range)
        return sides

    def _sides(self, low: Ints, high: Ints, as_range: bool) -> list[tuple[Condition, Ints]]:
        name = self._names[self._owner[low[0]]]
        below, above = (np.array([self._values[value] for value in np.sort(side)]) for side in (low, high))
        if as_range:
            middle = float(below[-1] + above[0]) / 2
            return [(Condition(name, max=middle), low), (Condition(name, min=middle), high)]
        return [(Condition(name, tuple(below.tolist())), low), (Condition(name, tuple(above.tolist())), high)]


def _net_gains(owner: Ints, count: Floats, hits: Floats, as_range: bool) -> Floats:
    """Return the nats saved by a cut after each value, less those needed to name the two sides."""
    first, stop = np.searchsorted(owner, owner), np.searchsorted(owner, owner, "right")
    sums = np.zeros((3, len(owner) + 1))
    sums[:, 1:] = np.cumsum([count, hits, np.ones(len(owner))], axis=1)
    low, whole = sums[:, 1:] - sums[:, first], sums[:, stop] - sums[:, first]
    saved = _nats(*whole[:2]) - _nats(*low[:2]) - _nats(*(whole - low)[:2])
    naming = np.log(whole[2]) + (0 if as_range else _nats(whole[2], low[2]))
    return np.asarray(saved - naming)


def _nats(count: Floats, hits: Floats) -> Floats:
    """Return the information needed to say which of `count` things are the `hits`."""
    parts = np.maximum([count, hits, count - hits], 1e-12)
    whole, some, others = parts * np.log(parts)
    return np.asarray(whole - some - others)


def _narrows(condition: Condition, wider: Condition) -> bool:
    return condition.attribute == wider.attribute and condition.values is not None
