"""Two ways to tell that some rows run high: how many pass a cut, and how all of them rank.

A cut finds a few very high rows among many. Ranks use every value, and find a mild rise in a wide spread.
"""

from abc import ABC, abstractmethod

import numpy as np

from rulemine.arrays import Floats, Ints, Mask
from rulemine.subgroups.evidence import FisherTest, normal_scores, normal_tail
from rulemine.thresholds import LEAST_GROUP_CORRELATION

Cut = float | None  # the ratio from which a row is a hit, or None to judge by ranks
Sums = float | Floats


class Outcome(ABC):
    """A weight and a weighted score for each row of a table. Both are 0 outside `rows`."""

    def __init__(self, rows: Mask, weights: Floats | None, scores: Floats | Mask) -> None:
        self.rows = rows
        self.weights = weights  # None where each row counts as one
        self.scores = scores
        self.total_weight = float(np.count_nonzero(rows) if weights is None else weights.sum())
        self.total_score = float(np.count_nonzero(scores) if scores.dtype == bool else scores.sum())

    @abstractmethod
    def evidence(self, score: Sums, weight: Sums, all_score: Sums, all_weight: Sums) -> Floats:
        """Return the evidence, in nats, that a part of some rows runs higher than the rest of them."""

    def evidence_for(self, rows: Ints) -> float:
        """Return the evidence that the rows with these numbers run higher than all the others."""
        score = float(self.scores[rows].sum())
        weight = len(rows) if self.weights is None else self.weights[rows].sum()
        return float(self.evidence(score, weight, self.total_score, self.total_weight))


class Hits(Outcome):
    """The rows that reach a cut. Each group counts as one row."""

    def __init__(self, rows: Mask, high: Mask, groups: Ints | None, test: FisherTest) -> None:
        self.hits = rows & high
        self.test = test
        if groups is None:
            super().__init__(rows, None, self.hits)
        else:
            weights = rows / np.maximum(np.bincount(groups, rows), 1)[groups]
            super().__init__(rows, weights, weights * self.hits)

    def evidence(self, score: Sums, weight: Sums, all_score: Sums, all_weight: Sums) -> Floats:
        """Return the evidence of Fisher's test. With groups, each cell of its table is rounded."""
        if self.weights is None:
            counts = (np.asarray(count, np.int64) for count in (score, weight, all_score, all_weight))
            return self.test.evidence(*counts)
        misses = weight - score
        cells = (score, misses, all_score - score, all_weight - all_score - misses)
        hit, missed, other_hit, other_missed = (np.rint(cell).astype(np.int64) for cell in cells)
        rows = hit + missed
        return self.test.evidence(hit, rows, hit + other_hit, rows + other_hit + other_missed)


class Ranks(Outcome):
    """Normal scores (van der Waerden), weighed by how much the rows of a group repeat each other."""

    def __init__(self, rows: Mask, values: Floats, groups: Ints | None) -> None:
        scores = np.zeros(len(rows))
        scores[rows] = normal_scores(values[rows])
        if groups is None:
            super().__init__(rows, None, scores)
        else:
            weights = _effective_weights(rows, scores, groups)
            mean = weights @ scores / max(weights.sum(), 1e-9)
            super().__init__(rows, weights, weights * (scores - mean))

    def evidence(self, score: Sums, weight: Sums, all_score: Sums, all_weight: Sums) -> Floats:
        """Return the evidence of a z test on the part's sum of scores."""
        share = weight / np.maximum(all_weight, 1e-9)
        surplus = score - share * all_score
        variance = weight * (1 - share)
        return np.asarray(normal_tail(surplus / np.sqrt(np.maximum(variance, 1e-6))) * (variance > 1e-6))


def _effective_weights(rows: Mask, scores: Floats, groups: Ints) -> Floats:
    """Return one over each row's design effect (Kish), from the correlation of scores within groups."""
    sizes = np.bincount(groups, rows)
    sums = np.bincount(groups, scores)
    pairs = (sizes * (sizes - 1)).sum()
    correlation = ((sums**2).sum() - (scores**2).sum()) / max(pairs, 1)
    correlation = min(max(correlation, LEAST_GROUP_CORRELATION), 1)
    return np.asarray(rows / (1 + np.maximum(sizes - 1, 0) * correlation)[groups])
