"""Frequent, closed and maximal itemsets of a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rulemine.arrays import Ints
from rulemine.bins import Bins, resolve
from rulemine.bitsets import pack
from rulemine.checks import check_share, check_whole, named
from rulemine.conditions import Condition
from rulemine.encoding import encode, label
from rulemine.measures import min_count
from rulemine.search import KINDS, LIMIT, Itemsets, Kind, Missing, search

ALL = slice(None)


class LimitError(ValueError):
    """There are more results than the limit allows."""

    def __init__(self, what: str, limit: int) -> None:
        super().__init__(what, limit)

    def __str__(self) -> str:
        what, limit = self.args
        remedy = "raise the minimum confidence" if what == "rules" else "list closed itemsets instead"
        return (
            f"the search passed its limit of {limit:,} {what}; "
            f"raise the minimum support, set a maximum length, {remedy}, or raise the limit"
        )


@dataclass(frozen=True)
class Mined:
    """Itemsets as places in `items`. Their counts and `total` are in units of which `scale` make a row."""

    items: list[Condition]
    itemsets: Itemsets
    total: int
    scale: float

    def labels(self) -> pd.api.extensions.ExtensionArray:
        """Return Arrow lists over the search's own arrays: Python lists would cost more than the search."""
        names = pa.array([label(item) for item in self.items], pa.string())
        items = pa.DictionaryArray.from_arrays(self.itemsets.items, names, safe=False)
        return pd.arrays.ArrowExtensionArray(pa.LargeListArray.from_arrays(self.itemsets.offsets, items))

    def counts(self, which: Ints | slice = ALL) -> Ints | NDArray[np.float64]:
        return self.itemsets.counts[which] if self.scale == 1 else self.itemsets.counts[which] / self.scale

    def supports(self, which: Ints | slice = ALL) -> NDArray[np.float64]:
        blanks = self.itemsets.blanks[which]
        return self.itemsets.counts[which] / (self.total - blanks if blanks.any() else self.total)


def frequent_itemsets(
    table: pd.DataFrame,
    min_support: float = 0.1,
    max_length: int | None = None,
    *,
    kind: Kind = "frequent",
    bins: int | Bins | None = None,
    weights: ArrayLike | None = None,
    msc: bool = False,
    limit: int = LIMIT,
) -> pd.DataFrame:
    """Return each itemset that at least `min_support` of the rows hold, with its count and support.

    A boolean column is one item; any other gives `attribute=value` items, or ranges if `bins` says so.
    `kind` "closed" leaves out itemsets with a superset of the same support, and "maximal" those with any
    frequent superset. With `msc`, rows in which all of an itemset's attributes are missing do not count
    against it (Miani and Hruschka 2018). More than `limit` itemsets raise `LimitError`.

    >>> doors = pd.DataFrame({"material": ["oak", "oak", "pine"], "glazed": [True, True, False]})
    >>> frequent_itemsets(doors, min_support=0.5, kind="closed")
                         itemset  count   support
    0  ['material=oak' 'glazed']      2  0.666667
    """
    mined = mine(table, min_support, max_length, kind=kind, bins=bins, weights=weights, msc=msc, limit=limit)
    columns = {"itemset": mined.labels(), "count": mined.counts(), "support": mined.supports()}
    return pd.DataFrame(columns, copy=False)


def mine(
    table: pd.DataFrame,
    min_support: float,
    max_length: int | None,
    *,
    kind: Kind,
    bins: int | Bins | None,
    weights: ArrayLike | None,
    msc: bool,
    limit: int,
) -> Mined:
    """Check the arguments of `frequent_itemsets`, encode the table and search it."""
    check_share("min_support", min_support)
    check_whole("max_length", max_length)
    check_whole("limit", limit)
    if kind not in KINDS:
        raise ValueError(f"kind is {kind!r}; it must be 'frequent', 'closed' or 'maximal'")
    table = named(table)
    units, scale = (None, 1.0) if weights is None else _whole_weights(weights, len(table))
    total = len(table) if units is None else int(units.sum())
    items, bits = encode(table, resolve(table, bins), min_support, units, msc)
    missing, least = None, min_count(min_support, total)
    if msc:
        columns = table.columns.get_indexer(pd.Index([item.attribute for item in items]))
        missing, least = Missing(pack(table.isna().to_numpy(bool).T)[columns], total, min_support), 1
    found = search(bits, least, max_length, kind=kind, weights=units, missing=missing, limit=limit)
    if not found.complete:
        raise LimitError("itemsets", limit)
    return Mined(items, found, total, scale)


def _whole_weights(weights: ArrayLike, rows: int) -> tuple[NDArray[np.int64], float]:
    """Scale weights by the least power of ten that makes them whole, or else keep 15 digits of their sum."""
    try:
        numbers = np.asarray(weights, float)
    except (TypeError, ValueError):
        raise ValueError("weights must be numbers, one for each row") from None
    if numbers.shape != (rows,):
        raise ValueError(f"there are {numbers.size} weights for {rows} rows")
    if (bad := numbers[~(np.isfinite(numbers) & (numbers >= 0))]).size:
        raise ValueError(f"one of the weights is {bad[0]:g}; each must be a number of 0 or more")
    most = 14 - int(np.floor(np.log10(numbers.sum() or 1)))
    for digits in range(min(most, 0), most + 1):
        scaled = numbers * 10.0**digits
        if np.allclose(scaled, scaled.round(), rtol=1e-14, atol=0):
            break
    return scaled.round().astype(np.int64), 10.0**digits
