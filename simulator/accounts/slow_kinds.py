"""Which kinds of product take much longer than the rest to get from one step to the next.

A kind is slow if even its shortest waits are long, beyond chance. All attributes are tried in one go.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.accounts import (
    FEWEST_TRANSFERS,
    SHORT_WAIT_QUANTILE,
    SHORTEST_TRANSFER_S,
    TRANSFER_CUT_QUANTILES,
    TRANSFER_EVIDENCE,
    WIDEST_TRANSFER,
)

Kinds = list[tuple[Condition, Mask]]  # each kind, with the products that are of it


@dataclass(frozen=True)
class AttributeTable:
    """The attributes of some products, as plain arrays. Taking products from it copies no attribute."""

    names: tuple[str, ...]  # of all attributes, in the order in which they win a tie
    categories: dict[str, "pd.Index[str]"]
    codes: dict[str, Ints]  # of the attributes that are text; -1 is blank
    numbers: dict[str, Floats]
    products: Ints  # the rows of those arrays that it holds

    @classmethod
    def of(cls, attributes: pd.DataFrame) -> Self:
        """Take the arrays of a table that has a row a product."""
        columns = {str(name): column.values for name, column in attributes.items()}
        texts = {name: one for name, one in columns.items() if isinstance(one, pd.Categorical)}
        return cls(
            names=tuple(columns),
            categories={name: one.categories for name, one in texts.items()},
            codes={name: one.codes for name, one in texts.items()},
            numbers={name: np.asarray(one) for name, one in columns.items() if name not in texts},
            products=np.arange(len(attributes), dtype=np.int32),
        )

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return replace(self, products=self.products[rows])


def slow_kinds(table: AttributeTable, wait_s: Floats) -> Kinds:
    """Return the slow values, or the slow range, of the attribute that has the most evidence.

    The table has the product of each wait, and the waits are sorted.
    """
    if not _could_tell(wait_s):
        return []
    found = _slow_values(table, wait_s) | _slow_ranges(table, wait_s)
    candidates = (found[name] for name in table.names if name in found)
    _, kinds = max(candidates, key=lambda one: one[0], default=(0, []))
    return kinds


def _could_tell(wait_s: Floats) -> bool:
    """Say whether a kind of product that had just the longest waits would be beyond chance."""
    count = np.arange(FEWEST_TRANSFERS, len(wait_s))
    return bool(_evidence(count, len(wait_s) - count + _low_rank(count), 1, wait_s).any())


def _slow_values(table: AttributeTable, wait_s: Floats) -> dict[str, tuple[float, Kinds]]:
    """Return, for each text attribute that has slow values, their evidence in all and the values."""
    if not table.codes:
        return {}
    codes = np.array([column[table.products] for column in table.codes.values()])
    order = np.argsort(codes, axis=1, kind="stable")  # by value, and within a value by wait
    in_order = np.take_along_axis(codes, order, axis=1)
    begins = np.flatnonzero(np.diff(in_order, axis=1, prepend=-2))
    count = np.diff(begins, append=codes.size)
    common = (count >= FEWEST_TRANSFERS) & (in_order.flat[begins] >= 0)
    begins = begins[common]
    count = count[common]
    attribute = begins // len(wait_s)
    low = order.flat[begins + _low_rank(count)]
    evidence = _evidence(count, low, np.bincount(attribute)[attribute], wait_s)
    found = {}
    for place, name in enumerate(table.codes if evidence.any() else ()):
        slow = (attribute == place) & (evidence > 0)
        values = in_order.flat[begins[slow]]
        kinds = [(Condition(name, (table.categories[name][one],)), codes[place] == one) for one in values]
        if kinds:
            found[name] = float(evidence[slow].sum()), kinds
    return found


def _slow_ranges(table: AttributeTable, wait_s: Floats) -> dict[str, tuple[float, Kinds]]:
    """Return, for each numeric attribute that has a slow range, the evidence and the best such range."""
    if not table.numbers:
        return {}
    numbers = np.array([column[table.products] for column in table.numbers.values()])
    last_known = np.count_nonzero(~np.isnan(numbers), axis=1)[:, None] - 1
    places = (np.array(TRANSFER_CUT_QUANTILES) * last_known).astype(int)
    cuts = np.take_along_axis(np.sort(numbers, axis=1), places, axis=1)
    tried = 2 * (1 + np.count_nonzero(np.diff(cuts, axis=1), axis=1))
    # The axes are attribute, range and wait: first the ranges from each cut up, then those up to it.
    meets = np.hstack([numbers[:, None] >= cuts[..., None], numbers[:, None] <= cuts[..., None]])
    so_far = meets.cumsum(axis=2, dtype=np.int32)
    count = so_far[..., -1]
    low = (so_far > _low_rank(count)[..., None]).argmax(axis=2)
    evidence = _evidence(count, low, tried[:, None], wait_s)
    found = {}
    for place, name in enumerate(table.numbers):
        best = int(evidence[place].argmax())  # ranges overlap, so only the best counts
        if evidence[place, best]:
            is_upper_end, cut = divmod(best, cuts.shape[1])
            end = float(cuts[place, cut])
            kind = Condition(name, max=end) if is_upper_end else Condition(name, min=end)
            found[name] = float(evidence[place, best]), [(kind, meets[place, best])]
    return found


def _low_rank(count: Ints) -> Ints:
    """Return the rank, among so many waits, of the one that stands for their shortest."""
    return (SHORT_WAIT_QUANTILE * count).astype(int)


def _evidence(count: Ints, low: Ints, tried: Ints | int, wait_s: Floats) -> Floats:
    """Return the nats that each kind is slow, or 0 if they are too few (a Chernoff bound).

    A kind has `count` waits, the low one among them is at `low` in all, and it is one of `tried` kinds.
    """
    few = SHORT_WAIT_QUANTILE
    share = np.maximum(low / len(wait_s), few)
    surprise = count * (few * np.log(few / share) + (1 - few) * np.log((1 - few) / (1 - share)))
    evidence = surprise - np.log(tried)
    beyond_s = WIDEST_TRANSFER * max(wait_s[int(few * len(wait_s))], SHORTEST_TRANSFER_S)
    slow = (count >= FEWEST_TRANSFERS) & (wait_s[low] > beyond_s) & (evidence > TRANSFER_EVIDENCE)
    return np.where(slow, evidence, 0)
