"""How surprising it is that so many of some rows are hits. Evidence is in nats: minus a log chance."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Evidence:
    """Fisher's exact test, for up to `rows` rows.

    >>> round(np.exp(Evidence(8).of(hits=4, rows=4, all_hits=4, all_rows=8)))  # the chance is 1 in
    70
    """

    def __init__(self, rows: int) -> None:
        self._log_factorial = np.r_[0, np.cumsum(np.log(np.arange(1, rows + 1)))]

    def of(
        self, hits: ArrayLike, rows: ArrayLike, all_hits: ArrayLike, all_rows: ArrayLike
    ) -> NDArray[np.float64]:
        """Return a lower bound on the evidence from at least that many hits; 0 if no more than usual."""
        k, n, big_k, big_n = (np.asarray(count, np.int64) for count in (hits, rows, all_hits, all_rows))
        exactly = (
            self.log_choose(big_n, n) - self.log_choose(big_k, k) - self.log_choose(big_n - big_k, n - k)
        )
        # Each further hit is less likely by at least this ratio, so the tail is under a geometric series.
        ratio = (big_k - k) * (n - k) / ((k + 1) * (big_n - big_k - n + k + 1))
        evidence = exactly + np.log1p(-np.minimum(ratio, 1 - 1e-12))
        return np.where(k * big_n > big_k * n, np.maximum(evidence, 0), 0.0)

    def log_choose(self, n: ArrayLike, k: ArrayLike) -> NDArray[np.float64]:
        table, n, k = self._log_factorial, np.asarray(n), np.asarray(k)
        return np.asarray(table[n] - table[k] - table[n - k])
