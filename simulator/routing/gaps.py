"""How long a product usually goes unheard of before its next row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.log import Floats
from simulator.units import DAY

PATIENCE_GAPS = 4  # times the longest that a product has ever taken to show: then it is given up
_LEVELS = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.96, 0.99, 1])
_TAIL = 0.04  # the chance of outlasting the longest gap so far; at twice that length it is half
_FURTHEST = 3  # times its age: the longest that such a gap is drawn


@dataclass(frozen=True)
class Gaps:
    """Some quantiles, in the plant's working seconds.

    >>> Gaps.of(np.arange(101.0)).longer_than(np.array([0, 50, 200])).tolist()
    [1.0, 0.5, 0.02]
    """

    quantiles_s: tuple[float, ...]

    @classmethod
    def of(cls, gap_s: Floats, span_s: float = np.inf) -> Self:
        """A log of `span_s` shows a long gap only if it began early, so each counts for more."""
        weights = 1 / np.maximum(1 - gap_s / max(span_s, 1), 0.25)
        quantiles_s = np.quantile(np.maximum(gap_s, 0), _LEVELS, weights=weights, method="inverted_cdf")
        return cls(tuple(quantiles_s.round().tolist()))

    def longer_than(self, age_s: Floats) -> Floats:
        """Return the chance that a gap is longer than each of these."""
        tail = _TAIL * np.minimum(1, max(self.quantiles_s[-1], 1) / np.maximum(age_s, 1))
        return np.asarray(
            np.maximum(np.interp(np.log1p(age_s), np.log1p(self.quantiles_s), 1 - _LEVELS), tail)
        )

    def draw(self, rng: np.random.Generator, age_s: Floats) -> Floats:
        """Draw what is left of gaps that have lasted so long already."""
        chance = np.maximum((1 - rng.random(len(age_s))) * self.longer_than(age_s), 1e-9)
        gap_s = np.expm1(np.interp(1 - chance, _LEVELS, np.log1p(self.quantiles_s)))
        beyond_s = np.minimum(max(self.quantiles_s[-1], 1) * _TAIL / chance, _FURTHEST * age_s)
        return np.asarray(np.maximum(np.maximum(gap_s, beyond_s * (chance < _TAIL)) - age_s, 0))


def patience_s(gaps: Gaps | None) -> float:
    """Return the working time after which a product that has not shown at a machine is not coming."""
    return max(DAY, PATIENCE_GAPS * gaps.quantiles_s[-1] if gaps else 0)
