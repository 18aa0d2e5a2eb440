"""Items, the coarse conditions with which a search starts: one value, or a range between quantiles."""

from collections.abc import Sequence

import numpy as np

from rulemine.arrays import Floats, Ints, Mask
from rulemine.subgroups.columns import Column, Term
from rulemine.subgroups.costs import Costs
from rulemine.subgroups.outcomes import Outcome
from rulemine.thresholds import FEWEST_HITS, SEED_QUANTILES

CELLS_AT_A_TIME = 100_000


class Items:
    """The items of all columns, laid out so that one `bincount` scores them all.

    The codes of all columns are put end to end, as *places*. Neighbouring places that no item tells apart
    share a *bin*, so an item is a run of bins, and a column of distinct times has only a few.
    """

    def __init__(self, columns: Sequence[Column], costs: Costs) -> None:
        blanks = np.cumsum([0] + [column.size + 1 for column in columns])  # each column's first place
        counts = np.concatenate([column.counts for column in columns])
        common = counts >= FEWEST_HITS
        common[blanks[:-1]] = False
        values = common.nonzero()[0]
        range_starts, range_ends = _ranges(columns, blanks, counts)
        starts = np.concatenate([values, range_starts])
        ends = np.concatenate([values + 1, range_ends])
        column = blanks.searchsorted(starts, "right") - 1
        first = starts - blanks[column]
        last = ends - blanks[column] - 1
        sets, ranges = slice(len(values)), slice(len(values), None)
        cost = np.concatenate(
            [costs.of_sets(column[sets], 1), costs.of_ranges(column[ranges], first[ranges], last[ranges])]
        )
        order = column.argsort(kind="stable")
        self.column: Ints = column[order]
        self.cost: Floats = cost[order]
        self._first, self._last = first[order], last[order]
        bin_starts = self._lay_out_bins(columns, blanks, starts[order], ends[order])
        self._all_rows: Floats = np.concatenate([[0.0], counts.cumsum()])[bin_starts]

    def term(self, item: int) -> Term:
        """Return an item as a term."""
        first, last = int(self._first[item]), int(self._last[item])
        codes = (first,) if first == last else (first, last)
        return Term(int(self.column[item]), codes, first < last, float(self.cost[item]))

    def totals(self, rows: Ints, values: Floats | Mask | None) -> Floats:
        """Return the running total, up to each bin, of these rows' `values`, or of the rows themselves."""
        if values is not None and values.dtype == bool:
            return self.totals(rows[values[rows] > 0], None)
        if values is None and len(rows) == len(self._bins):
            return self._all_rows
        if values is None and 2 * len(rows) > len(self._bins):
            others = np.ones(len(self._bins), bool)
            others[rows] = False
            return np.subtract(self._all_rows, self.totals(others.nonzero()[0], None))
        totals = np.zeros(self._bin_count + 1)
        width = self._bins.shape[1]
        step = CELLS_AT_A_TIME // width + 1
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            weights = None if values is None else values[chunk].repeat(width)
            totals[1:] += np.bincount(self._bins.take(chunk, axis=0).ravel(), weights, self._bin_count)
        return totals.cumsum()

    def evidence(self, outcome: Outcome, weights: Floats, scores: Floats) -> tuple[Ints, Floats]:
        """Return the items that score enough, and the evidence for each among the rows that are not blank.

        `weights` and `scores` are the outcome's `totals` over some rows.
        """
        score = scores[self._end] - scores[self._start]
        items = (score >= FEWEST_HITS - 1e-9).nonzero()[0]
        weight = weights[self._end[items]] - weights[self._start[items]]
        column = self.column[items]
        all_scores = scores[self._column_end] - scores[self._column_start]
        all_weights = weights[self._column_end] - weights[self._column_start]
        return items, outcome.evidence(score[items], weight, all_scores[column], all_weights[column])

    def _lay_out_bins(self, columns: Sequence[Column], blanks: Ints, starts: Ints, ends: Ints) -> Ints:
        """Note the bins of each item, column and cell. Return the place at which each bin starts."""
        opens_bin = np.zeros(blanks[-1] + 1, bool)
        for edges in (blanks, blanks[:-1] + 1, starts, ends):
            opens_bin[edges] = True
        bin_of = opens_bin.cumsum() - 1
        self._bin_count = int(bin_of[-1])
        self._start, self._end = bin_of[starts], bin_of[ends]
        self._column_start, self._column_end = bin_of[blanks[:-1] + 1], bin_of[blanks[1:]]
        bin_of = bin_of.astype(np.min_scalar_type(self._bin_count))
        by_column = [bin_of[blank:].take(one.codes) for one, blank in zip(columns, blanks, strict=False)]
        self._bins = np.array(by_column).T.copy()  # row by row, as rows are what is picked
        return opens_bin.nonzero()[0]


def lowest(values: Floats, most: int) -> Ints:
    """Return the places of the `most` lowest values, lowest first. Of equal ones, the earlier comes first.

    >>> lowest(np.array([5.0, 1.0, 9.0, 1.0]), 3).tolist()
    [1, 3, 0]
    """
    if len(values) <= most:
        return values.argsort(kind="stable")
    places = (values <= np.partition(values, most - 1)[most - 1]).nonzero()[0]
    return np.asarray(places[values[places].argsort(kind="stable")[:most]])


def _ranges(columns: Sequence[Column], blanks: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return the first place and the end of the ranges above, below and between the columns' quantiles."""
    ranged = np.flatnonzero([column.ordered and column.size > 2 for column in columns])
    starts, ends = blanks[ranged] + 1, blanks[ranged + 1]
    running = counts.cumsum()
    before = running[starts - 1, None]
    rows = running[ends - 1, None] - before
    cuts = running.searchsorted(before + np.ceil(rows * np.array(SEED_QUANTILES)).astype(np.int64)) + 1
    kept = cuts < ends[:, None]
    kept[:, 1:] &= cuts[:, 1:] > cuts[:, :-1]
    owner, cuts = kept.nonzero()[0], cuts[kept]
    neighbours = owner[1:] == owner[:-1]
    return (
        np.concatenate([cuts, starts[owner], cuts[:-1][neighbours]]),
        np.concatenate([ends[owner], cuts, cuts[1:][neighbours]]),
    )
