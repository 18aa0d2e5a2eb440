"""The values that history has shown, so that a product unlike any before it is not passed as safe."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Mask

_OFTEN_NEW = 0.02  # of batches bring a value seen nowhere else: more, and a new value is no news


@dataclass(frozen=True)
class Domain:
    """An attribute's values with the share of batches that have each, or its numbers' quantiles."""

    shares: dict[str, float] | None = None
    quantiles: tuple[float, ...] = ()
    often_new: bool = False  # as order and customer numbers are

    @property
    def numeric(self) -> bool:
        return self.shares is None

    def unseen(self, column: pd.Series) -> Mask:
        if self.shares is not None:
            return (column.notna() & ~column.isin(self.shares)).to_numpy(bool)
        low, high = (self.quantiles[0], self.quantiles[-1]) if self.quantiles else (np.inf, -np.inf)
        return ((column < low) | (column > high)).to_numpy(bool)

    def sample(self) -> tuple[list[str] | list[float], list[float]]:
        """Return values that stand for the attribute, and the share of each."""
        if self.shares is not None:
            return list(self.shares), list(self.shares.values())
        return list(self.quantiles), [1 / len(self.quantiles) for _ in self.quantiles]


def as_learnt(domains: dict[str, Domain]) -> dict[str, type[float] | list[str]]:
    """Say how new rows must be read, for their columns to mean what they meant in the history."""
    return {name: float if one.shares is None else list(one.shares) for name, one in domains.items()}


def learn_domains(history: History) -> dict[str, Domain]:
    """Products that are only planned teach nothing."""
    attributes, made, batches = history.products.attributes, history.made, history.batches
    by_batch = attributes.iloc[batches.first[made[batches.first]]]
    varying = {*batches.flipping, *batches.mixed, *batches.with_blanks}
    return {
        str(name): _domain(attributes[name][made] if name in varying else column, column)
        for name, column in by_batch.items()
    }


def _domain(column: pd.Series, by_batch: pd.Series) -> Domain:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        if column.isna().all():
            return Domain()
        inner = by_batch.quantile(np.linspace(0, 1, 21)[1:-1], interpolation="nearest").dropna()
        return Domain(quantiles=(float(column.min()), *inner.tolist(), float(column.max())))
    counts = by_batch.value_counts(sort=False)
    seen = np.bincount(column.cat.codes.to_numpy().astype(np.int32) + 1, minlength=len(counts) + 1)[1:] > 0
    shares = counts[seen] / max(counts.sum(), 1)
    lone = int((counts == 1).sum())
    often_new = lone > max(_OFTEN_NEW * len(by_batch), 20)
    return Domain({str(value): round(share, 6) for value, share in shares.items()}, often_new=often_new)
