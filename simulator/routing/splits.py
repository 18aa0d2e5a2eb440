"""A decision tree that splits rows by their attributes for as long as that tells outcomes apart."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.routing import DEEPEST_TREE, OUTCOMES_TRIED, SPLIT_MARGIN_NATS

Conditions = tuple[Condition, ...]


class _Side(NamedTuple):
    """One side of a split: its condition, and the numbers of the values that meet it."""

    condition: Condition
    values: Ints


class Splitter:
    """Grows decision trees on some rows of one table.

    A split must save more information than it takes to describe it (minimum description length). That stops
    it at noise, also on an attribute with nearly as many values as there are batches.
    """

    def __init__(self, attributes: pd.DataFrame) -> None:
        """Number the values of all attributes in one series, in which 0 is a blank."""
        self._names = [str(name) for name in attributes]
        self._cells = np.zeros(attributes.shape, np.int32)
        self._values: list[str | float] = [""]
        attribute_of = [-1]
        is_number = [False]
        for number, (_, column) in enumerate(attributes.items()):
            codes, values = pd.factorize(column, sort=True)
            self._cells[:, number] = np.where(codes < 0, 0, codes + len(self._values))
            self._values += values.tolist()
            attribute_of += [number] * len(values)
            is_number += [column.dtype.kind == "f"] * len(values)
        self._attribute_of = np.array(attribute_of)
        self._is_number = np.array(is_number)

    def groups(
        self, rows: Ints, outcome: Ints, weight: Floats
    ) -> Iterator[tuple[Conditions, dict[int, float]]]:
        """Yield the conditions of each node, as `parts` does, with the share of each outcome there."""
        outcome = outcome.astype(np.int64)
        for conditions, part in self.parts(rows, outcome, weight):
            totals = np.bincount(outcome[part], weight[part])
            seen = totals.nonzero()[0]
            shares = np.round(totals[seen] / totals.sum(), 12)
            yield conditions, dict(zip(seen.tolist(), shares.tolist(), strict=True))

    def parts(self, rows: Ints, outcome: Ints, weight: Floats) -> Iterator[tuple[Conditions, Ints]]:
        """Yield each node's conditions and its positions in `rows`: first the root, then ever smaller parts.

        `outcome` and `weight` are those of `rows`. Outcomes are small numbers from 0 on.
        """
        to_do: list[tuple[Conditions, int, Ints]] = [((), 0, np.arange(len(rows)))] if len(rows) else []
        while to_do:
            conditions, depth, part = to_do.pop()
            yield conditions, part
            own = rows[part]
            sides = self._split(own, outcome[part], weight[part]) if depth < DEEPEST_TREE else []
            for condition, values in reversed(sides):
                on_side = np.zeros(len(self._values), bool)
                on_side[values] = True
                meets = on_side[self._cells[own, self._attribute_of[values[0]]]]
                to_do.append((_narrowed(conditions, condition), depth + 1, part[meets]))

    def _split(self, rows: Ints, outcome: Ints, weight: Floats) -> list[_Side]:
        """Return the sides of a split that tells a common outcome from the rest, or nothing."""
        totals = np.bincount(outcome, weight).astype(float)
        outcomes = np.count_nonzero(totals)
        if outcomes < 2:
            return []
        total = totals.sum()
        price = SPLIT_MARGIN_NATS + math.log(max(len(self._names), 1) * max(total, 1) ** 0.5)
        commonest = (-totals).argsort(kind="stable")[: min(outcomes - 1, OUTCOMES_TRIED)]
        # No split can save more than it takes to say which rows have the outcome.
        worth_trying = commonest[_nats(total, totals[commonest]) > price]
        if not len(worth_trying):
            return []
        counts = self._by_value(rows, weight)
        for one in worth_trying:
            hit = outcome == one
            if sides := self._best_sides(counts, self._by_value(rows[hit], weight[hit]), price):
                return sides
        return []

    def _by_value(self, rows: Ints, weight: Floats) -> Floats:
        """Return the weight of the rows that have each value."""
        cells = self._cells.take(rows, axis=0).ravel()
        return np.asarray(np.bincount(cells, weight.repeat(len(self._names)), len(self._values)), float)

    def _best_sides(self, counts: Floats, hits: Floats, price: float) -> list[_Side]:
        """Return the sides of the best split that saves over `price`. Numbers are also tried as labels."""
        seen = counts[1:].nonzero()[0] + 1
        by_size = seen[self._is_number[seen]]
        by_share = seen[np.lexsort((hits[seen] / counts[seen], self._attribute_of[seen]))]
        values = np.concatenate([by_size, by_share])
        if not len(values):
            return []
        as_label = np.arange(len(values)) >= len(by_size)
        series = self._attribute_of[values] + len(self._names) * as_label
        first = series.searchsorted(series)
        stop = series.searchsorted(series, "right")
        gains = _net_gains(counts[values], hits[values], first, stop, as_label)
        best = gains.round(6).argmax()  # of equal splits the first, whatever the rounding errors
        if gains[best] <= price:
            return []
        return self._sides(values[first[best] : best + 1], values[best + 1 : stop[best]], not as_label[best])

    def _sides(self, low: Ints, high: Ints, as_range: bool) -> list[_Side]:
        name = self._names[self._attribute_of[low[0]]]
        if as_range:
            middle = (float(self._values[low[-1]]) + float(self._values[high[0]])) / 2
            return [_Side(Condition(name, max=middle), low), _Side(Condition(name, min=middle), high)]
        return [_Side(Condition(name, self._labels(side)), side) for side in (low, high)]

    def _labels(self, values: Ints) -> tuple[Any, ...]:
        return tuple(self._values[value] for value in sorted(values.tolist()))


def _narrowed(conditions: Conditions, condition: Condition) -> Conditions:
    """Add a condition. A list of values makes earlier conditions on its attribute needless."""
    if condition.values is not None:
        conditions = tuple(one for one in conditions if one.attribute != condition.attribute)
    return (*conditions, condition)


def _net_gains(counts: Floats, hits: Floats, first: Ints, stop: Ints, as_label: Mask) -> Floats:
    """Return the nats saved by a cut after each value, less those needed to name the two sides.

    The values come in series, and each one's series reaches from `first` to `stop`.
    """
    running = np.zeros((3, len(counts) + 1))
    running[0, 1:] = counts
    running[1, 1:] = hits
    running[2, 1:] = 1
    running = running.cumsum(axis=1)
    before = running.take(first, axis=1)
    whole = running.take(stop, axis=1) - before
    low = running[:, 1:] - before
    high = whole - low
    unsplit, in_low, in_high, choosing_labels = _nats(
        np.array([whole[0], low[0], high[0], whole[2]]), np.array([whole[1], low[1], high[1], low[2]])
    )
    return np.asarray(unsplit - in_low - in_high - np.log(whole[2]) - as_label * choosing_labels)


def _nats(count: Floats, hits: Floats) -> Floats:
    """Return the information needed to say which of `count` things are the `hits`."""
    return _x_log_x(count) - _x_log_x(hits) - _x_log_x(count - hits)


def _x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log(np.maximum(x, 1e-12)))
