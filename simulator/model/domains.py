"""The values that history has shown, so that a product unlike any before it is not passed as safe."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Mask
from simulator.thresholds.model import DOMAIN_STEPS, OFTEN_NEW_FROM, OFTEN_NEW_SHARE


@dataclass(frozen=True)
class Domain:
    """An attribute's values with the share of batches that have each, or its numbers' quantiles."""

    shares: dict[str, float] | None = None
    quantiles: tuple[float, ...] = ()
    often_new: bool = False  # as order and customer numbers are

    @property
    def numeric(self) -> bool:
        """Whether the attribute holds numbers."""
        return self.shares is None

    def unseen(self, column: pd.Series) -> Mask:
        """Mark the cells with a label that history never had, or a number outside its range."""
        if self.shares is not None:
            return (column.notna() & ~column.isin(self.shares)).to_numpy(bool)
        if not self.quantiles:
            return column.notna().to_numpy(bool)
        return ((column < self.quantiles[0]) | (column > self.quantiles[-1])).to_numpy(bool)

    def sample(self) -> tuple[list[str] | list[float], list[float]]:
        """Return values that stand for the attribute, and the share of each."""
        if self.shares is not None:
            return list(self.shares), list(self.shares.values())
        return list(self.quantiles), [1 / len(self.quantiles) for _ in self.quantiles]


def learn_domains(history: History) -> dict[str, Domain]:
    """Return the domain of each attribute. Products that are only planned teach nothing."""
    attributes = history.products.attributes
    batches = history.batches
    by_batch = attributes.iloc[batches.first[history.made[batches.first]]]
    varying = {*batches.flipping, *batches.mixed, *batches.with_blanks}
    domains = {}
    for name, of_batches in by_batch.items():
        of_products = attributes[name][history.made] if name in varying else of_batches
        describe = _of_labels if isinstance(of_batches.dtype, pd.CategoricalDtype) else _of_numbers
        domains[str(name)] = describe(of_products, of_batches)
    return domains


def _of_numbers(of_products: pd.Series, of_batches: pd.Series) -> Domain:
    if of_products.isna().all():
        return Domain()
    inner = of_batches.quantile(np.linspace(0, 1, DOMAIN_STEPS + 1)[1:-1], interpolation="nearest").dropna()
    return Domain(quantiles=(float(of_products.min()), *inner.tolist(), float(of_products.max())))


def _of_labels(of_products: pd.Series, of_batches: pd.Series) -> Domain:
    counts = of_batches.value_counts(sort=False)
    codes = of_products.cat.codes.to_numpy().astype(np.int32)
    seen = np.bincount(codes + 1, minlength=len(counts) + 1)[1:] > 0
    shares = counts[seen] / max(counts.sum(), 1)
    seen_once = int((counts == 1).sum())
    often_new = seen_once > max(OFTEN_NEW_SHARE * len(of_batches), OFTEN_NEW_FROM)
    return Domain({str(value): round(share, 6) for value, share in shares.items()}, often_new=often_new)
