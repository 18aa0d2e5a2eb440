"""How surprising it is that some rows run so high. Evidence is in nats: minus the logarithm of a chance."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from rulemine.arrays import Floats, Ints

_DEVIATIONS = np.linspace(-6, 6, 1201)
_SHARE_BELOW = np.array([NormalDist().cdf(deviation) for deviation in _DEVIATIONS])

Counts = int | Ints


class FisherTest:
    """Fisher's exact test, for up to `rows` rows.

    >>> round(np.exp(FisherTest(8).evidence(hits=4, rows=4, all_hits=4, all_rows=8)))  # the chance is 1 in
    70
    """

    def __init__(self, rows: int) -> None:
        self._log_factorial = np.zeros(rows + 1)
        self._log_factorial[1:] = np.log(np.arange(1, rows + 1)).cumsum()

    def evidence(self, hits: Counts, rows: Counts, all_hits: Counts, all_rows: Counts) -> Floats:
        """Return a lower bound on the evidence from at least that many hits; 0 if no more than usual."""
        misses = rows - hits
        all_misses = all_rows - all_hits
        exactly = (
            self.log_choose(all_rows, rows)
            - self.log_choose(all_hits, hits)
            - self.log_choose(all_misses, misses)
        )
        # Each further hit is less likely by at least this ratio, so the tail is under a geometric series.
        ratio = (all_hits - hits) * misses / ((hits + 1) * (all_misses - misses + 1))
        at_least = exactly + np.log1p(-np.minimum(ratio, 1 - 1e-12))
        return np.asarray(np.maximum(at_least, 0) * (hits * all_rows > all_hits * rows))

    def log_choose(self, things: Counts, chosen: Counts) -> Floats:
        """Return the logarithm of the binomial coefficient."""
        table = self._log_factorial
        return np.asarray(table[things] - table[chosen] - table[things - chosen])


def normal_scores(values: Floats) -> Floats:
    """Return what each value would be, by its rank, in a standard normal sample. Ties share their mean.

    >>> normal_scores(np.array([7.0, 900.0, 1.0])).round(2).tolist()
    [0.0, 0.67, -0.67]
    """
    _, tie, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = np.arange(1, len(values) + 1) / (len(values) + 1)
    by_rank = np.interp(shares, _SHARE_BELOW, _DEVIATIONS)
    sums = np.diff(by_rank.cumsum()[counts.cumsum() - 1], prepend=0)
    means = (sums / counts).round(12) + 0.0  # so that a tie of all the values scores a plain 0
    return np.asarray(means[tie])


def normal_tail(deviations: ArrayLike) -> Floats:
    """Return a lower bound on minus the log of the chance that a standard normal value is this high.

    >>> float(np.exp(-normal_tail(3.09)).round(4))
    0.0011
    """
    z = np.maximum(deviations, 0)
    return np.asarray(z * z / 2 + np.log(np.maximum(z * math.sqrt(2 * math.pi), 1)))
