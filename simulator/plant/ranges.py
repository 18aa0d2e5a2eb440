"""The range of a figure over some replications."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from simulator.thresholds.plant import RANGE_QUANTILES


class Range(NamedTuple):
    """Eight in ten replications lie between `p10` and `p90`."""

    p10: float
    p50: float
    p90: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Return the range of some values. Its three figures are among them."""
        return cls(*np.quantile(np.asarray(values, float), RANGE_QUANTILES, method="nearest").tolist())
