"""A production log in compact columns: what every later step starts from.

A time is seconds since 1970 in UTC, as a float, and NaN where it was not recorded.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Products:
    """What is known of each product before it is made. A plan is products in planned order."""

    ids: pd.Index
    attributes: pd.DataFrame  # a row a product; each column holds categories of text, or floats
    batch: pd.Categorical | None = None
    quantity: Floats | None = None
    release: Floats | None = None
    due: Floats | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def quantities(self, usual: float) -> Floats:
        """Return each product's quantity, and `usual` where it has none."""
        return np.full(len(self), usual) if self.quantity is None else np.nan_to_num(self.quantity, nan=usual)

    def take(self, positions: Ints) -> Self:
        taken = _taken(self, positions)
        return replace(
            self,
            ids=self.ids[positions],
            attributes=self.attributes.iloc[positions].reset_index(drop=True),
            **taken,
        )


@dataclass(frozen=True)
class Log:
    """Rows in file order, each one product at one machine, with no duplicates.

    A row has a start, an end or an arrival. One with only an arrival is a product that still waits.
    """

    products: Products
    machines: tuple[str, ...]
    product: Ints  # positions in `products`
    machine: Ints  # positions in `machines`
    start: Floats
    end: Floats
    arrival: Floats | None = None
    next_machine: Ints | None = None  # -1 where a row does not say
    quantity: Floats | None = None
    step: Floats | None = None

    def __len__(self) -> int:
        return len(self.product)

    def take(self, rows: Ints | Mask) -> Self:
        return replace(self, **_taken(self, rows))

    def without_rows(self) -> Self:
        return self.take(np.empty(0, np.intp))

    def until(self, now: float) -> Self:
        """Return the rows that were finished by `now`, or begun if they have no end."""
        return self.take(np.fmax(self.start, self.end) <= now)


def _taken(columns: Products | Log, positions: Ints | Mask) -> dict[str, Any]:
    values = {field.name: getattr(columns, field.name) for field in fields(columns)}
    return {
        name: value[positions]
        for name, value in values.items()
        if isinstance(value, np.ndarray | pd.Categorical)
    }
