"""The descriptions that a table allows, and the price of each.

A description's cost is in nats, and exp(-cost) sums to under 1 over all of them. So evidence less
cost bounds the chance that *any* description looks as good by luck (a weighted Bonferroni bound),
however the search came to it. Short descriptions on plain attributes are cheap.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulemine.conditions import Condition
from rulemine.encoding import coded
from rulemine.subgroups.evidence import Evidence
from rulemine.subgroups.outcomes import Floats, Mask, Outcome

Counts = NDArray[np.int64]
Tally = tuple[Floats, Floats]  # by code: the weight of some rows, and their score
FEWEST_HITS = 3
UNLIKELY = 0.25  # the weight of an unlikely column, against 1 for another
_CUTS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99)


@dataclass(frozen=True)
class Term:
    """A condition on one column, in the codes of its values: a set, or a range with both ends."""

    column: int
    codes: tuple[int, ...]
    is_range: bool
    cost: float = field(compare=False)


Description = tuple[Term, ...]


class Space:
    """Codes a table, so that one `bincount` counts every value of every column.

    Each column has a stretch of codes: its values in order, then one for a blank. An *item* is an
    interval of codes: one value, or a coarse range.
    """

    def __init__(self, table: pd.DataFrame, unlikely: Collection[str] = ()) -> None:
        columns = [_occurring(column) for _, column in table.items()]
        self.names = [str(name) for name in table.columns]
        priors = np.array([UNLIKELY if name in unlikely else 1 for name in self.names])
        # A description is a set of k columns, and the sum of (ln 2)^k / k! over every k from 1 up is 1.
        self._priors = math.log(2) * priors / priors.sum()
        self.values = [values for _, values in columns]
        self.ordered = [values.dtype.kind in "fiu" for values in self.values]
        self.offsets = np.cumsum([0] + [len(values) + 1 for values in self.values])
        self.codes = np.empty((len(columns), len(table)), np.int32)
        for column, (codes, values) in enumerate(columns):
            self.codes[column] = self.offsets[column] + np.where(codes < 0, len(values), codes)
        self.evidence = Evidence(len(table))
        counts = self.count(np.ones(len(table), bool))
        items = [self._items(column, self.part(counts, column)) for column in range(len(columns))]
        self.item_column = np.repeat(np.arange(len(items)), [len(low) for low, _, _ in items])
        self.item_low, self.item_high, self.item_cost = (
            np.concatenate(part) for part in zip(*items, strict=True)
        )

    def tally(self, outcome: Outcome, among: Mask) -> Tally:
        """Return the weight and the score that some rows give to each code."""
        return self.count(among, outcome.weights), self.count(among, outcome.scores)

    def count(self, rows: Mask, values: Floats | Mask | None = None) -> Floats:
        """Return how many of these rows have each code, or the sum of their `values`."""
        rows, weights = _chosen(rows, values)
        codes = self.codes.compress(rows, axis=1)
        repeated = None if weights is None else np.tile(weights, len(codes))
        return np.bincount(codes.ravel(), repeated, self.offsets[-1]).astype(float)

    def count_column(self, rows: Mask, column: int, values: Floats | Mask | None) -> Floats:
        """Return the same for the values of one column."""
        rows, weights = _chosen(rows, values)
        codes = self.codes[column][rows] - self.offsets[column]
        return np.bincount(codes, weights, len(self.values[column]) + 1)[:-1].astype(float)

    def part(self, counts: Floats, column: int) -> Floats:
        return counts[self.offsets[column] : self.offsets[column + 1] - 1]

    def item_scores(self, outcome: Outcome, tally: Tally) -> tuple[Counts, Floats]:
        """Return the items that score enough, and the evidence for each among the rows that are not blank."""
        weights, scores = (np.r_[0, np.cumsum(sums)] for sums in tally)
        items = np.flatnonzero(scores[self.item_high] - scores[self.item_low] >= FEWEST_HITS - 1e-9)
        low, high, column = self.item_low[items], self.item_high[items], self.item_column[items]
        first, blank = self.offsets[column], self.offsets[column + 1] - 1
        return items, outcome.evidence(
            scores[high] - scores[low],
            weights[high] - weights[low],
            scores[blank] - scores[first],
            weights[blank] - weights[first],
        )

    def item_term(self, item: int) -> Term:
        column = int(self.item_column[item])
        low, high = (int(edge[item] - self.offsets[column]) for edge in (self.item_low, self.item_high))
        is_range = high - low > 1
        return Term(column, (low, high - 1) if is_range else (low,), is_range, float(self.item_cost[item]))

    def item_rows(self, items: Counts) -> Mask:
        codes = self.codes[self.item_column[items]]
        low, high = (edge[items, None].astype(np.int32) for edge in (self.item_low, self.item_high))
        return (codes >= low) & (codes < high)

    def rows(self, description: Iterable[Term], blanks_too: bool = False) -> Mask:
        met = np.ones(self.codes.shape[1], bool)
        for term in description:
            allowed = np.zeros(len(self.values[term.column]) + 1, bool)
            allowed[slice(term.codes[0], term.codes[1] + 1) if term.is_range else list(term.codes)] = True
            allowed[-1] = blanks_too
            met &= allowed.take(self.codes[term.column] - np.int32(self.offsets[term.column]))
        return met

    def set_cost(self, column: int, size: Counts) -> NDArray[np.float64]:
        return (
            self._column_cost(column)
            + self.evidence.log_choose(len(self.values[column]), size)
            + size * math.log(2)
        )

    def range_cost(self, column: int, low: Counts, high: Counts) -> NDArray[np.float64]:
        """`high` is one past the range's last code."""
        kinds = len(self.values[column])
        ends = (low > 0).astype(int) + (high < kinds)
        return np.asarray(self._column_cost(column) + math.log(2) + ends * math.log(max(kinds, 1)))

    def condition(self, term: Term) -> Condition:
        name, values = self.names[term.column], self.values[term.column]
        if not term.is_range:
            chosen = values[list(term.codes)].sort_values()
            return Condition(
                name, tuple((chosen.astype(float) if self.ordered[term.column] else chosen).tolist())
            )
        low, high = term.codes
        return Condition(
            name,
            min=float(values[low]) if low else None,
            max=float(values[high]) if high < len(values) - 1 else None,
        )

    def _column_cost(self, column: int) -> float:
        return math.log((3 if self.ordered[column] else 1) / self._priors[column])

    def _items(self, column: int, counts: Floats) -> tuple[Counts, Counts, NDArray[np.float64]]:
        low = np.flatnonzero(counts >= FEWEST_HITS)
        high, cost = low + 1, self.set_cost(column, np.ones_like(low))
        if self.ordered[column] and len(counts) > 2:
            cuts = np.unique(np.searchsorted(np.cumsum(counts), np.array(_CUTS) * counts.sum()) + 1)
            cuts = cuts[cuts < len(counts)]
            lows = np.r_[cuts, np.zeros_like(cuts), cuts[:-1]]
            highs = np.r_[np.full_like(cuts, len(counts)), cuts, cuts[1:]]
            low, high = np.r_[low, lows], np.r_[high, highs]
            cost = np.r_[cost, self.range_cost(column, lows, highs)]
        return low + self.offsets[column], high + self.offsets[column], cost


def _chosen(rows: Mask, values: Floats | Mask | None) -> tuple[Mask, Floats | None]:
    """Return the rows to count and their weights. Values that are only true or false need none."""
    if values is None or values.dtype == bool:
        return rows if values is None else np.logical_and(rows, values), None
    return rows, values[rows].astype(float)


def _occurring(column: pd.Series) -> tuple[Counts, pd.Index]:
    """Code a column without its unused categories, which would make every value dearer."""
    codes, values = coded(column)
    codes = codes.astype(np.int64)
    occurs = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
    return (codes, values) if occurs.all() else (np.append(np.cumsum(occurs) - 1, -1)[codes], values[occurs])
