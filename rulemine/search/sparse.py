"""A head start for the search on sparse tables, such as shopping baskets.

There, nearly all of the search would go into finding that two items are rare together. Counting the
pairs row by row is far cheaper, and tells it which ones to skip.
"""

import numpy as np
from numpy.typing import NDArray

from rulemine.bitsets import Bits, Ints, Items, popcount
from rulemine.compiled import kernel

WORDS_PER_STEP = 16  # how many words the search compares in the time that one pair in one row is counted
LEAST_WORK = 10**7  # in words; below this there is nothing to save
MOST_ITEMS = 20_000  # the answer takes a byte for each pair


def partners(bits: Bits, min_count: int, weights: Ints | None) -> NDArray[np.bool_]:
    """Return which pairs of items reach `min_count`, or an empty array if asking would not pay."""
    items, rows = len(bits), 64 * bits.shape[1]
    work = items * bits.size / 2
    if work > LEAST_WORK and items <= MOST_ITEMS:
        cells = int(np.bitwise_count(bits).sum())
        if WORDS_PER_STEP * cells * (cells / rows + 10) < work:
            item_of, row_of = np.empty((2, cells), np.int32)
            _list_cells(np.ascontiguousarray(bits), item_of, row_of)
            starts = np.concatenate([[0], np.cumsum(np.bincount(row_of, minlength=rows))])
            worth = np.ones(rows, np.int64) if weights is None else np.ascontiguousarray(weights, np.int64)
            frequent = np.zeros((items, items), bool)
            _pair_up(item_of, row_of, starts, worth, min_count, frequent)
            return frequent
    return np.empty((0, 0), bool)


@kernel
def _list_cells(bits: Bits, item_of: Items, row_of: Items) -> None:
    cell = 0
    for item in range(len(bits)):
        for word in range(bits.shape[1]):
            left = bits[item, word]
            while left:
                below = left - np.uint64(1)
                item_of[cell], row_of[cell] = item, 64 * word + popcount(below & ~left)
                left &= below
                cell += 1


@kernel
def _pair_up(
    item_of: Items,
    row_of: Items,
    starts: Ints,
    weights: Ints,
    min_count: int,
    frequent: NDArray[np.bool_],
) -> None:
    """Add the cells to their rows item by item, counting each with the items that the row has so far."""
    baskets, ends, counts = np.empty_like(item_of), starts.copy(), np.zeros(len(frequent), np.int64)
    for cell in range(len(item_of)):
        item, row = item_of[cell], row_of[cell]
        for earlier in range(starts[row], ends[row]):
            counts[baskets[earlier]] += weights[row]
        baskets[ends[row]] = item
        ends[row] += 1
        if cell + 1 == len(item_of) or item_of[cell + 1] != item:
            for other in range(item):
                if counts[other] >= min_count:
                    frequent[item, other] = frequent[other, item] = True
                counts[other] = 0
