"""Frequent, closed and maximal itemsets of a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from rulemine.arrays import Floats, Ints
from rulemine.bins import Bins, resolve_bins
from rulemine.bitsets import pack
from rulemine.checks import check_share, check_whole, named
from rulemine.conditions import Condition, label
from rulemine.encoding import encode
from rulemine.measures import min_count
from rulemine.search import KINDS, LIMIT, Itemsets, Kind, Missing, search
from rulemine.thresholds import MIN_SUPPORT

_ALL = slice(None)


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
class TableItemsets:
    """The itemsets of a table, as places in `items`. `scale` units of their counts and `total` make a row."""

    items: list[Condition]
    itemsets: Itemsets
    total: int
    scale: float

    def labels(self) -> pd.api.extensions.ExtensionArray:
        """Return each itemset's labels, in Arrow: Python lists would cost more than the search."""
        names = pa.array([label(item) for item in self.items], pa.string())
        items = pa.DictionaryArray.from_arrays(self.itemsets.items, names, safe=False)
        return pd.arrays.ArrowExtensionArray(pa.LargeListArray.from_arrays(self.itemsets.offsets, items))

    def counts(self, which: Ints | slice = _ALL) -> Ints | Floats:
        """Return the rows, or their weight, that hold each of these itemsets."""
        return self.itemsets.counts[which] if self.scale == 1 else self.itemsets.counts[which] / self.scale

    def supports(self, which: Ints | slice = _ALL) -> Floats:
        """Return their shares of the rows, blank rows aside."""
        blanks = self.itemsets.blanks[which]
        return self.itemsets.counts[which] / (self.total - blanks if blanks.any() else self.total)


def frequent_itemsets(
    table: pd.DataFrame,
    min_support: float = MIN_SUPPORT,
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
) -> TableItemsets:
    """Check the arguments of `frequent_itemsets`, encode the table and search it."""
    check_share("min_support", min_support)
    check_whole("max_length", max_length)
    check_whole("limit", limit)
    if kind not in KINDS:
        raise ValueError(f"kind is {kind!r}; it must be 'frequent', 'closed' or 'maximal'")
    table = named(table)
    units, scale = (None, 1.0) if weights is None else _whole_weights(weights, len(table))
    total = len(table) if units is None else int(units.sum())
    items, bits = encode(table, resolve_bins(table, bins), min_support, units, msc)
    least = 1 if msc else min_count(min_support, total)
    missing = _missing(table, items, total, min_support) if msc else None
    found = search(bits, least, max_length, kind=kind, weights=units, missing=missing, limit=limit)
    if not found.complete:
        raise LimitError("itemsets", limit)
    return TableItemsets(items, found, total, scale)


def _missing(table: pd.DataFrame, items: list[Condition], total: int, min_support: float) -> Missing:
    columns = table.columns.get_indexer(pd.Index([item.attribute for item in items]))
    return Missing(pack(table.isna().to_numpy(bool).T)[columns], total, min_support)


def _whole_weights(weights: ArrayLike, rows: int) -> tuple[Ints, float]:
    """Scale weights by the least power of ten that makes them whole, or else keep 15 digits of their sum."""
    try:
        numbers = np.asarray(weights, float)
    except (TypeError, ValueError):
        raise ValueError("weights must be numbers, one for each row") from None
    if numbers.shape != (rows,):
        raise ValueError(f"there are {numbers.size} weights for {rows} rows")
    if (bad := numbers[~(np.isfinite(numbers) & (numbers >= 0))]).size:
        raise ValueError(f"one of the weights is {bad[0]:g}; each must be a number of 0 or more")
    most_decimals = 14 - int(np.floor(np.log10(numbers.sum() or 1)))
    for decimals in range(min(most_decimals, 0), most_decimals + 1):
        scaled = numbers * 10.0**decimals
        if np.allclose(scaled, scaled.round(), rtol=1e-14, atol=0):
            break
    return scaled.round().astype(np.int64), 10.0**decimals
