"""Itemsets as arrays, and finding them again in other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from rulemine.arrays import Bits, Ints, Items, Mask
from rulemine.bitsets import popcount
from rulemine.compiled import kernel

Item = TypeVar("Item")
BLOCK_WORDS = 1024


@dataclass(frozen=True)
class Itemsets:
    """Many itemsets and their counts, held in a few arrays.

    Itemset i is `items[offsets[i]:offsets[i + 1]]`: row numbers of the bitsets, ascending, at least one.
    `blanks` counts the rows in which all its attributes are missing, if the search was told of them.
    `complete` is false if the search met its limit.
    """

    offsets: Ints
    items: Items
    counts: Ints
    blanks: Ints
    complete: bool = True

    @classmethod
    def of(cls, itemsets: Sequence[Sequence[int]]) -> "Itemsets":
        """Return these itemsets, not yet counted."""
        offsets = _offsets(np.fromiter(map(len, itemsets), np.int64))
        zeros = np.zeros(len(itemsets), np.int64)
        items = np.fromiter(chain.from_iterable(itemsets), np.int32)
        return cls(offsets, items.astype(item_type(items.max(initial=0))), zeros, zeros)

    @classmethod
    def joined(cls, parts: Sequence["Itemsets"]) -> "Itemsets":
        """Return the itemsets of several searches, one after another."""
        columns = zip(*((part.lengths, part.items, part.counts, part.blanks) for part in parts), strict=True)
        lengths, items, counts, blanks = map(np.concatenate, columns)
        return cls(_offsets(lengths), items, counts, blanks, all(part.complete for part in parts))

    @property
    def lengths(self) -> Ints:
        """The number of items in each itemset."""
        return np.diff(self.offsets)

    def take(self, which: Ints | Mask) -> "Itemsets":
        """Return the itemsets at these places, or those where this mask is true."""
        lengths = self.lengths[which]
        offsets = _offsets(lengths)
        shifts = self.offsets[:-1][which] - offsets[:-1]
        items = self.items[np.arange(offsets[-1]) + np.repeat(shifts, lengths)]
        return Itemsets(offsets, items, self.counts[which], self.blanks[which], self.complete)

    def reduce(self, operation: np.ufunc, values: Ints) -> Ints:
        """Combine for each itemset the `values` of its items."""
        return operation.reduceat(values[self.items], self.offsets[:-1])

    def spelt_out(self, names: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
        """Yield each itemset with the `names` of its items in place of their numbers."""
        return self._cut(np.fromiter(names, object)[self.items].tolist())

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return self._cut(self.items.tolist())

    def _cut(self, items: list[Item]) -> Iterator[tuple[Item, ...]]:
        return (tuple(items[start:end]) for start, end in pairwise(self.offsets.tolist()))


def item_type(items: int) -> type[np.int16 | np.int32]:
    """Return the type for the numbers of so many items. Writing them is much of a search's time."""
    return np.int16 if items <= np.iinfo(np.int16).max else np.int32


def count(bits: Bits, itemsets: Itemsets) -> Ints:
    """Count the itemsets in other bitsets over the same items."""
    return _count_and_union(bits, itemsets)[0]


def union(bits: Bits, itemsets: Itemsets) -> Bits:
    """Return the rows that hold at least one of the itemsets."""
    return _count_and_union(bits, itemsets)[1]


def _count_and_union(bits: Bits, itemsets: Itemsets) -> tuple[Ints, Bits]:
    counts, rows = np.zeros(len(itemsets), np.int64), np.zeros(bits.shape[1], np.uint64)
    block = np.empty(BLOCK_WORDS, np.uint64)
    _scan(np.ascontiguousarray(bits), itemsets.offsets, itemsets.items, block, counts, rows)
    return counts, rows


def _offsets(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)])


@kernel
def _scan(bits: Bits, offsets: Ints, items: Items, block: Bits, counts: Ints, union: Bits) -> None:
    """Add each itemset's rows to its count and to `union`, a block of words at a time to stay in cache."""
    for first in range(0, bits.shape[1], len(block)):
        start, words = np.uint64(first), np.uint64(min(len(block), bits.shape[1] - first))
        for itemset in range(len(counts)):
            item = items[offsets[itemset]]
            for word in range(words):
                block[word] = bits[item, start + word]
            for index in range(offsets[itemset] + 1, offsets[itemset + 1]):
                item = items[index]
                for word in range(words):
                    block[word] &= bits[item, start + word]
            count = 0
            for word in range(words):
                count += popcount(block[word])
                union[start + word] |= block[word]
            counts[itemset] += count
