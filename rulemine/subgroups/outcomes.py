"""Two ways to tell that some rows run high: how many pass a cut, and how all of them rank.

A cut finds a few very high rows among many. Ranks use every value, and find a mild rise in a wide spread.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulemine.subgroups.evidence import Evidence

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Groups = NDArray[np.int64]

LEAST_ALIKE = 0.25  # the rows of a group are taken to be correlated at least this much

_STEPS = np.linspace(-6, 6, 1201)
_BELOW = np.array([NormalDist().cdf(step) for step in _STEPS])


class Outcome(Protocol):
    """A score for each of `rows`. Evidence is in nats, from sums of `weights` and of weighted `scores`."""

    @property
    def rows(self) -> Mask: ...

    @property
    def weights(self) -> Floats | None:
        """None where each row counts as one."""

    @property
    def scores(self) -> Floats | Mask: ...

    def evidence(
        self, score: ArrayLike, weight: ArrayLike, all_score: ArrayLike, all_weight: ArrayLike
    ) -> Floats:
        """Return the evidence that a part of some rows runs higher than the rest of them."""


@dataclass(frozen=True)
class Hits:
    """The rows that reach a cut. Each group counts as one row."""

    rows: Mask
    weights: Floats | None
    scores: Floats | Mask
    hits: Mask
    test: Evidence

    @staticmethod
    def of(rows: Mask, hits: Mask, groups: Groups | None, test: Evidence) -> "Hits":
        hits = rows & hits
        if groups is None:
            return Hits(rows, None, hits, hits, test)
        weights = rows / np.maximum(np.bincount(groups, rows), 1)[groups]
        return Hits(rows, weights, weights * hits, hits, test)

    def evidence(
        self, score: ArrayLike, weight: ArrayLike, all_score: ArrayLike, all_weight: ArrayLike
    ) -> Floats:
        hits, misses = np.asarray(score, float), np.subtract(weight, score)
        other_hits, other_misses = np.subtract(all_score, score), np.subtract(all_weight, all_score) - misses
        k, m, other_k, other_m = (
            np.rint(np.maximum(one, 0)) for one in (hits, misses, other_hits, other_misses)
        )
        return self.test.of(k, k + m, k + other_k, k + m + other_k + other_m)


@dataclass(frozen=True)
class Ranks:
    """Normal scores (van der Waerden), weighed by how much the rows of a group repeat each other."""

    rows: Mask
    weights: Floats | None
    scores: Floats

    @staticmethod
    def of(rows: Mask, values: Floats, groups: Groups | None) -> "Ranks":
        scores = np.zeros(len(rows))
        scores[rows] = normal_scores(values[rows])
        if groups is None:
            return Ranks(rows, None, scores)
        sizes, sums = np.bincount(groups, rows), np.bincount(groups, scores)
        pairs = (sizes * (sizes - 1)).sum()
        alike = np.clip(((sums**2).sum() - (scores**2).sum()) / max(pairs, 1), LEAST_ALIKE, 1)
        weights = rows / (1 + np.maximum(sizes - 1, 0) * alike)[groups]
        return Ranks(rows, weights, weights * (scores - weights @ scores / max(weights.sum(), 1e-9)))

    def evidence(
        self, score: ArrayLike, weight: ArrayLike, all_score: ArrayLike, all_weight: ArrayLike
    ) -> Floats:
        share = np.divide(weight, np.maximum(all_weight, 1e-9))
        surplus, variance = np.subtract(score, np.multiply(share, all_score)), np.multiply(weight, 1 - share)
        return np.where(variance > 1e-6, normal_tail(surplus / np.sqrt(np.maximum(variance, 1e-6))), 0.0)


def normal_scores(values: Floats) -> Floats:
    """Return what each value would be, by its rank, in a standard normal sample. Ties share their mean.

    >>> normal_scores(np.array([7.0, 900.0, 1.0])).round(2).tolist()
    [0.0, 0.67, -0.67]
    """
    _, kind, counts = np.unique(values, return_inverse=True, return_counts=True)
    in_order = np.interp(np.arange(1, len(values) + 1) / (len(values) + 1), _BELOW, _STEPS)
    sums = np.diff(np.r_[0, np.cumsum(in_order)][np.r_[0, np.cumsum(counts)]])
    return np.asarray((sums / counts)[kind].round(12) + 0.0)


def normal_tail(deviations: ArrayLike) -> Floats:
    """Return a lower bound on minus the log of the chance that a standard normal value is this high.

    >>> float(np.exp(-normal_tail(3.09)).round(4))
    0.0011
    """
    z = np.maximum(deviations, 0)
    return np.asarray(z**2 / 2 + np.log(np.maximum(z * math.sqrt(2 * math.pi), 1)))
