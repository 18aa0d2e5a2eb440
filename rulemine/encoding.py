"""From a table to items, and to the rows that hold each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulemine.arrays import Bits, Cells, Ints, Mask
from rulemine.bins import Bins
from rulemine.bitsets import pack, pack_common, unpack, words_for
from rulemine.checks import named
from rulemine.conditions import Condition
from rulemine.measures import min_count
from rulemine.search import Itemsets, union

Weights = Ints | None
FLAGS = (np.dtype(bool), pd.SparseDtype(bool, False))
SLAB_CELLS = 8_000_000  # copied at a time from boolean columns that are not one array


def encode(
    table: pd.DataFrame,
    bins: Bins,
    min_support: float,
    weights: Weights = None,
    msc: bool = False,
) -> tuple[list[Condition], Bits]:
    """Return the items that reach `min_support`, in column order, and the rows that hold each.

    A boolean column is one item, a binned one has an item for each range, and any other one for each
    value. A missing cell holds no item; with `msc` it does not count against the column's items either.
    """
    total = len(table) if weights is None else int(weights.sum())
    items: list[Condition] = []
    bitsets = [np.empty((0, words_for(len(table))), np.uint64)]
    names = table.columns.tolist()
    for is_flags, places, part in _parts(table):
        if is_flags:
            common, bits = _flags(part.to_numpy(bool).T, min_count(min_support, total), weights)
            items += [Condition(names[places[at]], (True,)) for at in common.tolist()]
            bitsets.append(bits)
        else:
            column = part.iloc[:, 0].rename(names[places[0]])
            known = _weigh(column.notna().to_numpy(), weights) if msc else total
            for item, held in _items(column, bins, min_count(min_support, known), weights):
                items.append(item)
                bitsets.append(pack(held[None]))
    return items, np.concatenate(bitsets)


def rows_of(table: pd.DataFrame, conditions: Sequence[Condition]) -> Bits:
    """Return the rows that meet each condition, reading each column once."""
    bits = np.zeros((len(conditions), words_for(len(table))), np.uint64)
    places = defaultdict(list)
    for place, condition in enumerate(conditions):
        if condition.values is None:
            bits[place] = pack(condition.matches(table))
        elif condition.attribute in table:
            places[condition.attribute].append(place)
    for attribute, group in places.items():
        codes, values = coded(table[attribute])
        distinct = pd.DataFrame({attribute: values})
        for place in group:
            for code in np.flatnonzero(conditions[place].matches(distinct)).tolist():
                bits[place] |= pack(codes == code)
    return bits


def numbered(itemsets: Iterable[Iterable[Condition]]) -> tuple[list[Condition], list[list[int]]]:
    """Return the distinct conditions, and the itemsets as places among them."""
    places: dict[Condition, int] = {}
    numbers = [[places.setdefault(item, len(places)) for item in itemset] for itemset in itemsets]
    return list(places), numbers


def matches_any(table: pd.DataFrame, itemsets: Iterable[Iterable[Condition]]) -> Mask:
    """Return which rows meet every condition of at least one itemset.

    >>> oak = Condition("material", ("oak",))
    >>> matches_any(pd.DataFrame({"material": ["oak", "pine"]}), [[oak]]).tolist()
    [True, False]
    """
    conditions, numbers = numbered(itemsets)
    if not all(numbers):
        return np.ones(len(table), bool)
    return unpack(union(rows_of(named(table), conditions), Itemsets.of(numbers)), len(table))


def _parts(table: pd.DataFrame) -> Iterator[tuple[bool, range, pd.DataFrame]]:
    """Cut the table into single columns and slabs of boolean ones, of which one-hot tables have thousands."""
    unnamed = table.set_axis(range(table.shape[1]), axis=1)  # names of text are slow to cut
    start = 0
    for dtype, run in groupby(table.dtypes.tolist()):
        end = start + len(list(run))
        is_flags = dtype in FLAGS
        step = _slab_width(unnamed.iloc[:, start:end]) if is_flags else 1
        for first in range(start, end, step):
            last = min(first + step, end)
            yield is_flags, range(first, last), unnamed.iloc[:, first:last]
        start = end


def _slab_width(flags: pd.DataFrame) -> int:
    """Return how many boolean columns to take at a time: all, if they are one array and need no copy."""
    width = SLAB_CELLS // (len(flags) + 1) + 1
    if width < flags.shape[1] and not flags.iloc[:1].to_numpy().flags.writeable:  # pandas marks a view so
        return flags.shape[1]
    return width


def _flags(held: Mask, least: int, weights: Weights) -> tuple[Ints, Bits]:
    """Return the places and the bitsets of the boolean columns that reach `least`."""
    if weights is None:
        return pack_common(held, least)
    common = np.flatnonzero([weights.sum(where=rows) >= least for rows in held])
    return common, pack(held[common])


def _items(column: pd.Series, bins: Bins, least: int, weights: Weights) -> Iterator[tuple[Condition, Mask]]:
    """Yield the items of one column that reach `least`, each with its rows."""
    name = str(column.name)
    if name in bins:
        for item in bins[name]:
            if _weigh(held := item.matches(column.to_frame()), weights) >= least:
                yield item, held
        return
    codes, values = coded(column)
    is_flag = pd.api.types.infer_dtype(values) == "boolean"
    counts = np.bincount(codes.astype(np.intp) + 1, weights, len(values) + 1)[1:]
    common = np.flatnonzero(counts >= least)
    for code, value in zip(common.tolist(), values[common].tolist(), strict=True):
        if not is_flag or value:
            yield Condition(name, (True if is_flag else value,)), codes == code


def coded(column: Cells) -> tuple[NDArray[np.integer], pd.Index]:
    """Return each cell's place among the distinct values, -1 if missing, and those values."""
    if isinstance(cells := column.array if isinstance(column, pd.Series) else column, pd.Categorical):
        return cells.codes, cells.categories
    if column.dtype == np.float64:  # sorting is quicker than hashing and then sorting
        numbers, codes = np.unique(np.asarray(column), return_inverse=True)
        known = np.count_nonzero(~np.isnan(numbers))
        return np.where(codes < known, codes, -1), pd.Index(numbers[:known] + 0.0)  # no -0
    column = pd.Series(column)
    try:
        codes, values = column.factorize(sort=True)
        return codes, pd.Index(values)
    except (TypeError, NotImplementedError):
        raise ValueError(
            f"column {column.name!r} has cells that are not single values; "
            "rulemine.from_transactions takes lists of items"
        ) from None


def _weigh(rows: Mask, weights: Weights) -> int:
    return int(np.count_nonzero(rows) if weights is None else weights @ rows)
