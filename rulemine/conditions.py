"""A test on one attribute of a table: some of its values, or a range."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Condition:
    """Holds where the attribute has one of `values`, or lies in a range that includes both ends.

    A missing cell meets no condition, and neither does a table without the attribute.

    >>> tall = Condition("height", min=2330)
    >>> str(tall), tall.matches(pd.DataFrame({"height": [2100, 2330, None]})).tolist()
    ('height is at least 2330', [False, True, False])
    """

    attribute: str
    values: tuple[str, ...] | tuple[bool, ...] | tuple[float, ...] | None = None
    min: float | None = None
    max: float | None = None

    def matches(self, table: pd.DataFrame) -> NDArray[np.bool_]:
        if self.attribute not in table:
            return np.zeros(len(table), bool)
        column = table[self.attribute]
        if self.values is not None:
            return column.isin(self.values).to_numpy(bool)
        numbers = column.to_numpy(float, na_value=np.nan)
        low = -np.inf if self.min is None else self.min
        high = np.inf if self.max is None else self.max
        return (numbers >= low) & (numbers <= high)

    def __str__(self) -> str:
        if self.values is not None:
            return f"{self.attribute} is {' or '.join(map(_spelt, self.values))}"
        if self.max is None:
            return f"{self.attribute} is at least {_spelt(self.min)}"
        if self.min is None:
            return f"{self.attribute} is at most {_spelt(self.max)}"
        if self.min == self.max:
            return f"{self.attribute} is {_spelt(self.min)}"
        return f"{self.attribute} is {_spelt(self.min)} to {_spelt(self.max)}"


def matches(table: pd.DataFrame, conditions: Iterable[Condition]) -> NDArray[np.bool_]:
    """Return which rows meet every condition."""
    met = np.ones(len(table), bool)
    for condition in conditions:
        met &= condition.matches(table)
    return met


def _spelt(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
