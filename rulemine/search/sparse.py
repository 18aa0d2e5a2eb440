"""A head start for the search on sparse tables, such as shopping baskets.

There, nearly all of the search would go into finding that two rare items are rarer still together.
Counting their pairs row by row is far cheaper, and tells it which ones to skip.
"""

import numpy as np
from numpy.typing import NDArray

from rulemine.arrays import Bits, Ints, Mask
from rulemine.bitsets import lowest_bit
from rulemine.compiled import kernel

WORDS_PER_STEP = 8  # how many words the search compares in the time that one pair in one row is counted
STEPS_PER_CELL = 20  # what listing a cell costs, in the same steps
LEAST_WORK = 10**6  # in words; below this there is nothing to save
MOST_ITEMS = 20_000  # the answer takes a byte for each pair

Places = NDArray[np.uint32]
Baskets = NDArray[np.uint16]  # for each row, how many items it has so far and then room for all of them


def partners(bits: Bits, sizes: Ints, min_count: int, weights: Ints | None) -> Mask:
    """Return which pairs of items may reach `min_count`, or an empty array if asking would not pay.

    `sizes` has the number of rows of each item.
    """
    rare = _rare_items(bits, sizes)
    if len(rare) ** 2 * bits.shape[1] < 2 * LEAST_WORK or len(bits) > MOST_ITEMS:
        return np.empty((0, 0), bool)
    ends = np.cumsum(sizes[rare])
    rows = np.empty(ends[-1], np.uint32)
    room = np.ones(64 * bits.shape[1], np.uint32)
    _list_rows(np.ascontiguousarray(bits), rare, rows, room)
    starts = np.cumsum(room, dtype=np.uint32) - room
    baskets = np.zeros(len(rows) + len(room), np.uint16)
    worths = np.empty(0, np.int64) if weights is None else weights[rows].astype(np.int64)
    common = np.delete(np.arange(len(bits)), rare)
    frequent = np.zeros((len(bits), len(bits)), bool)
    frequent[common] = True
    frequent[:, common] = True
    _pair_up(rare, ends, starts.take(rows), worths, baskets, min_count, frequent)
    return frequent


def _rare_items(bits: Bits, sizes: Ints) -> Ints:
    """Return the items whose pairs are counted quicker by rows than by words, the commonest first."""
    items_a_row = sizes.sum() / max(64 * bits.shape[1], 1)
    by_rows = WORDS_PER_STEP * sizes * (items_a_row / 2 + STEPS_PER_CELL)
    rare = np.flatnonzero(by_rows < bits.size / 2)
    return rare[np.argsort(-sizes[rare])]


@kernel
def _list_rows(bits: Bits, items: Ints, rows: Places, room: Places) -> None:
    """List the rows of each item in turn, and add to each row's `room` the items that it has."""
    cell = 0
    filled = np.empty(bits.shape[1], np.uint32)
    for item in items:
        words = 0
        for word in range(bits.shape[1]):  # without a branch, which would often be guessed wrong
            filled[words] = word
            words += bits[item, word] != 0
        for word in filled[:words]:
            left = bits[item, word]
            while left:
                rows[cell] = 64 * word + lowest_bit(left)
                left &= left - np.uint64(1)
                cell += 1
    for row in rows:
        room[row] += 1


@kernel
def _pair_up(
    items: Ints, ends: Ints, starts: Places, worths: Ints, baskets: Baskets, min_count: int, frequent: Mask
) -> None:
    """Put each item in turn into the baskets of its rows, and count it with those that are there already.

    The cells of item i end at `ends[i]`. Each cell has the start of its basket and, if given, a worth.
    """
    counts = np.zeros(len(items), np.int64)
    for place in range(len(items)):
        cells = range(ends[place - 1] if place else 0, ends[place])
        # A loop without a branch lets the processor fetch many baskets from memory at once.
        for cell in cells:
            baskets[starts[cell]] += 1
            baskets[starts[cell] + baskets[starts[cell]]] = place
        for cell in cells:
            start = np.uint64(starts[cell])
            worth = worths[cell] if len(worths) else 1
            for earlier in range(start + np.uint64(1), start + baskets[start]):
                counts[baskets[earlier]] += worth
        for other in range(place):
            if counts[other] >= min_count:
                frequent[items[place], items[other]] = True
                frequent[items[other], items[place]] = True
        counts[:place] = 0
