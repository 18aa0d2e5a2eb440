"""A test on one attribute of a table: some of its values, or a range."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine.arrays import Mask


@dataclass(frozen=True)
class Condition:
    """A test that holds where the attribute has one of `values`, or lies in a range that includes both ends.

    A missing cell meets no condition, and neither does a table without the attribute.

    >>> tall = Condition("height", min=2330)
    >>> str(tall), tall.matches(pd.DataFrame({"height": [2100, 2330, None]})).tolist()
    ('height is at least 2330', [False, True, False])
    """

    attribute: str
    values: tuple[str, ...] | tuple[bool, ...] | tuple[float, ...] | None = None
    min: float | None = None
    max: float | None = None

    def matches(self, table: pd.DataFrame) -> Mask:
        """Return which rows of a table meet the condition."""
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
            return f"{self.attribute} is {' or '.join(map(_spell, self.values))}"
        if self.max is None:
            return f"{self.attribute} is at least {_spell(self.min)}"
        if self.min is None:
            return f"{self.attribute} is at most {_spell(self.max)}"
        if self.min == self.max:
            return f"{self.attribute} is {_spell(self.min)}"
        return f"{self.attribute} is {_spell(self.min)} to {_spell(self.max)}"


def matches(table: pd.DataFrame, conditions: Iterable[Condition]) -> Mask:
    """Return which rows meet every condition."""
    met = np.ones(len(table), bool)
    for condition in conditions:
        met &= condition.matches(table)
    return met


def label(item: Condition) -> str:
    """Spell an item briefly, as `glazed`, `material=oak` or `width=800..850`."""
    if item.values is None:
        ends = ("" if end is None else _spell(end) for end in (item.min, item.max))
        return f"{item.attribute}={'..'.join(ends)}"
    if item.values[0] is True:
        return item.attribute
    return f"{item.attribute}={'|'.join(map(_spell, item.values))}"


def _spell(value: object) -> str:
    """Spell a value. A number keeps the 15 digits that a float is sure of, so long codes stay apart.

    >>> _spell(0.1 + 0.2), _spell(4006381333931.0), _spell(np.nextafter(0, 1))
    ('0.3', '4006381333931', '0')
    """
    if not isinstance(value, float):
        return str(value)
    return "0" if abs(value) < sys.float_info.min else f"{value:.15g}"
