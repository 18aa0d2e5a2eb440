"""How well a plant model does on days that it was not learnt from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulator.log import Floats
from simulator.thresholds.model import FAIR_FIT_ERROR, GOOD_FIT_ERROR

FinishMethod = Literal["simulation", "simulation and past stays", "past stays"]


@dataclass(frozen=True)
class Correction:
    """Factors on the median of the time that a product has left, and on the spread around that."""

    bias: float = 1.0
    spread: float = 1.0

    def applied(self, left_s: Floats) -> Floats:
        """Correct some draws, with a column a product.

        >>> Correction(2, 2).applied(np.array([[5.0], [10], [20]])).ravel().tolist()
        [5.0, 20.0, 60.0]
        """
        median_s = np.maximum(np.median(left_s, axis=0), 1e-9)
        ratio = left_s / median_s
        widened = np.where(ratio < 1, ratio**self.spread, 1 + self.spread * (ratio - 1))
        return np.asarray(self.bias * median_s * widened)


@dataclass(frozen=True)
class FinishCheck:
    """Forecasts of the open products at some past moments, beside when those were really done."""

    method: FinishMethod  # the one that did best
    correction: Correction
    products: int
    error_s: float  # the mean of the median's, in clock time and before the correction
    within: float  # the share that was done from p10 to p90, before the correction


@dataclass(frozen=True)
class Validation:
    """How far a replay of the last days was from the log.

    Errors are medians over days or products, and do not count the failure to foresee a breakdown.
    """

    days: int
    products: int
    peak_error: float  # of the daily peak queues, as a share of them
    lead_time_error: float  # of a product's time in the plant, as a share of it
    queue_errors: dict[str, float]  # by machine: how far off the daily peak usually is
    finish: FinishCheck | None = None  # None if too few products were done in those days

    @property
    def fit(self) -> Literal["good", "fair", "poor"]:
        """The verdict, by the larger of the two errors."""
        error = max(self.peak_error, self.lead_time_error)
        if error <= GOOD_FIT_ERROR:
            return "good"
        return "fair" if error <= FAIR_FIT_ERROR else "poor"
