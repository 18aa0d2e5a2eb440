"""Itemsets in bitsets: the one search, and counting its results elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rulemine import eclat
from rulemine.bitsets import Bits, pack
from rulemine.eclat import Ints, Items
from rulemine.measures import SLACK

Kind = Literal["frequent", "closed", "maximal"]
KINDS = {"frequent": eclat.FREQUENT, "closed": eclat.CLOSED, "maximal": eclat.MAXIMAL}
LIMIT = 5_000_000
VISITS_PER_RESULT = 100  # few nodes are maximal, so a limit on results alone would not bound the time
BLOCK_WORDS = 1024


@dataclass(frozen=True)
class Itemsets:
    """Itemset i is `items[offsets[i]:offsets[i + 1]]`: row numbers of the bitsets, ascending, at least one.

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
        offsets = np.cumsum([0, *map(len, itemsets)], dtype=np.int64)
        zeros = np.zeros(len(itemsets), np.int64)
        return cls(offsets, np.fromiter(chain.from_iterable(itemsets), np.int32), zeros, zeros)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def where(self, kept: NDArray[np.bool_]) -> "Itemsets":
        lengths = self.lengths
        offsets = np.concatenate([[0], np.cumsum(lengths[kept])])
        items = self.items[np.repeat(kept, lengths)]
        return Itemsets(offsets, items, self.counts[kept], self.blanks[kept], self.complete)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, index: int) -> tuple[int, ...]:
        index = range(len(self))[index]
        return tuple(self.items[self.offsets[index] : self.offsets[index + 1]].tolist())

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        items = self.items.tolist()
        return (tuple(items[start:end]) for start, end in pairwise(self.offsets.tolist()))


@dataclass(frozen=True)
class Missing:
    """For MSC: each item's rows in which its attribute is missing, and the support needed in the rest."""

    bits: Bits
    total: int
    min_support: float


def search(
    bits: Bits,
    min_count: int,
    max_length: int | None = None,
    *,
    kind: Kind = "frequent",
    weights: Ints | None = None,
    missing: Missing | None = None,
    limit: int = LIMIT,
) -> Itemsets:
    """Find the itemsets held by at least `min_count` rows, each row counting 1 or its whole `weights`.

    >>> found = search(pack(np.array([[1, 1, 0], [1, 1, 1]], bool)), min_count=2)
    >>> dict(zip(found, found.counts.tolist()))
    {(0,): 2, (0, 1): 2, (1,): 3}
    """
    bits, spans = _lay_out(bits, weights, missing)
    share, total = (missing.min_support * (1 - SLACK), int(missing.total)) if missing else (0.0, 0)
    longest = len(bits) if max_length is None else int(max_length)
    visits = VISITS_PER_RESULT * max(int(limit), 100_000)
    goal = eclat.Goal(max(int(min_count), 1), share, total, KINDS[kind], longest, visits)
    rows = np.empty((len(bits) + 2, bits.shape[1]), np.uint64)
    rows[0] = np.iinfo(np.uint64).max
    levels, perfect = np.zeros((len(bits) + 1, 5), np.int64), np.empty(len(bits), np.int64)
    cursor = np.zeros(3, np.int64)
    candidates, items = np.empty((4 * len(bits), 3), np.int64), np.empty(16_384, np.int32)
    found = np.empty((min(4096, limit + 1), 3), np.int64)
    found[0] = 0
    while True:
        needs = eclat.walk(bits, spans, goal, rows, levels, perfect, cursor, candidates, found, items)
        depth, last, visited = cursor.tolist()
        if depth < 0 or visited >= visits or needs[1] > limit + 1:
            offsets, counts, blanks = (column.copy() for column in found[: last + 1].T)
            return Itemsets(offsets, items[: offsets[-1]], counts[1:], blanks[1:], depth < 0)
        candidates = _grown(candidates, needs[0])
        found = _grown(found, needs[1])[: limit + 1]
        items = _grown(items, needs[2])


def shortest(find: Callable[[int | None], Itemsets], max_length: int | None) -> Itemsets:
    """Call `find(max_length)`. If that meets its limit, give all itemsets up to the length that fits."""
    found = find(max_length)
    if found.complete:
        return found
    found, length = find(1), 2
    while (longer := find(length)).complete:
        found, length = longer, length + 1
    return replace(found, complete=False)


def count(bits: Bits, itemsets: Itemsets) -> Ints:
    """Count the itemsets in other bitsets over the same items."""
    return _scan(bits, itemsets)[0]


def union(bits: Bits, itemsets: Itemsets) -> Bits:
    """Return the rows that hold at least one of the itemsets."""
    return _scan(bits, itemsets)[1]


def _scan(bits: Bits, itemsets: Itemsets) -> tuple[Ints, Bits]:
    counts, rows = np.zeros(len(itemsets), np.int64), np.zeros(bits.shape[1], np.uint64)
    block = np.empty(BLOCK_WORDS, np.uint64)
    eclat.scan(np.ascontiguousarray(bits), itemsets.offsets, itemsets.items, block, counts, rows)
    return counts, rows


def _lay_out(bits: Bits, weights: Ints | None, missing: Missing | None) -> tuple[Bits, Ints]:
    """Put side by side a copy of the bitsets for each binary digit of the weights, and the same for MSC."""
    parts = [(bits, 1, 0)] if missing is None else [(bits, 1, 0), (missing.bits, 0, 1)]
    if weights is not None:
        digits = range(max(int(weights.max(initial=0)).bit_length(), 1))
        planes = [(pack(weights >> digit & 1 == 1), 1 << digit) for digit in digits]
        parts = [(part & rows, a * worth, b * worth) for part, a, b in parts for rows, worth in planes]
    words = bits.shape[1]
    spans = np.array([(at * words, (at + 1) * words, a, b) for at, (_, a, b) in enumerate(parts)], np.int64)
    joined = parts[0][0] if len(parts) == 1 else np.hstack([part for part, _, _ in parts])
    return np.ascontiguousarray(joined), spans


def _grown(array: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(array):
        return array
    larger = np.empty((max(needed, 8 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
