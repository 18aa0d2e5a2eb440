"""Gaps: how long a product usually goes unheard of before its next row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.log import Floats
from simulator.thresholds.routing import (
    GAP_QUANTILES,
    GAP_TAIL_CHANCE,
    LEAST_GAP_COVERAGE,
    LEAST_PATIENCE_S,
    LONGEST_DRAWN_GAP,
    PATIENCE_GAPS,
)

_LEVELS = np.array(GAP_QUANTILES)


@dataclass(frozen=True)
class Gaps:
    """A distribution of durations, as some quantiles in the plant's working seconds.

    >>> Gaps.of(np.arange(101.0)).longer_than(np.array([0, 50, 200])).tolist()
    [1.0, 0.5, 0.02]
    """

    quantiles_s: tuple[float, ...]

    @classmethod
    def of(cls, gap_s: Floats, span_s: float = np.inf) -> Self:
        """Return the distribution of some gaps.

        A log of `span_s` shows a long gap only if that began early, so each long one counts for more.
        """
        weights = 1 / np.maximum(1 - gap_s / max(span_s, 1), LEAST_GAP_COVERAGE)
        quantiles_s = np.quantile(np.maximum(gap_s, 0), _LEVELS, weights=weights, method="inverted_cdf")
        return cls(tuple(quantiles_s.round().tolist()))

    @property
    def longest_s(self) -> float:
        """The longest gap that was seen."""
        return self.quantiles_s[-1]

    def longer_than(self, age_s: Floats) -> Floats:
        """Return the chance that a gap is longer than each of these."""
        as_seen = np.interp(np.log1p(age_s), np.log1p(self.quantiles_s), 1 - _LEVELS)
        tail = GAP_TAIL_CHANCE * np.minimum(1, max(self.longest_s, 1) / np.maximum(age_s, 1))
        return np.asarray(np.maximum(as_seen, tail))

    def draw(self, rng: np.random.Generator, age_s: Floats) -> Floats:
        """Draw what is left of gaps that have lasted so long already."""
        chance = np.maximum((1 - rng.random(len(age_s))) * self.longer_than(age_s), 1e-9)
        as_seen_s = np.expm1(np.interp(1 - chance, _LEVELS, np.log1p(self.quantiles_s)))
        tail_s = np.minimum(max(self.longest_s, 1) * GAP_TAIL_CHANCE / chance, LONGEST_DRAWN_GAP * age_s)
        gap_s = np.maximum(as_seen_s, tail_s * (chance < GAP_TAIL_CHANCE))
        return np.asarray(np.maximum(gap_s - age_s, 0))


def patience_s(gaps: Gaps | None) -> float:
    """Return the working time after which a product that has not shown at a machine is not coming."""
    return max(LEAST_PATIENCE_S, PATIENCE_GAPS * gaps.longest_s if gaps else 0)
