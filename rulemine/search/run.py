"""Setting up the search, and giving it room for its results as it goes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rulemine.bitsets import Bits, Ints, pack
from rulemine.measures import SLACK
from rulemine.search import eclat
from rulemine.search.results import Itemsets
from rulemine.search.sparse import partners

Kind = Literal["frequent", "closed", "maximal"]
KINDS = {"frequent": eclat.FREQUENT, "closed": eclat.CLOSED, "maximal": eclat.MAXIMAL}
LIMIT = 5_000_000
VISITS_PER_RESULT = 100  # few nodes are maximal, so a limit on results alone would not bound the time
LINE_WORDS = 8  # a cache line and the widest vector; a load that straddles two lines costs double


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
    min_count = max(int(min_count), 1)
    pairs = partners(bits, min_count, weights)
    bits, spans = _lay_out(bits, weights, missing)
    share, total = (missing.min_support * (1 - SLACK), int(missing.total)) if missing else (0.0, 0)
    longest = len(bits) if max_length is None else int(max_length)
    visits = VISITS_PER_RESULT * max(int(limit), 100_000)
    goal = eclat.Goal(min_count, share, total, KINDS[kind], longest)
    rows = _aligned(len(bits) + 2, bits.shape[1])
    rows[0] = np.iinfo(np.uint64).max
    levels, perfect = np.zeros((len(bits) + 1, 6), np.int64), np.empty(len(bits), np.int64)
    cursor = np.zeros(3, np.int64)
    candidates, items = np.empty((4 * len(bits), 3), np.int64), np.empty(16_384, np.int32)
    ends, counts, blanks = np.zeros((3, min(1024, limit + 1)), np.int64)
    while True:
        needs = eclat.walk(
            bits, spans, pairs, goal, rows, levels, perfect, cursor, candidates, ends, counts, blanks, items
        )
        depth, last, visited = cursor.tolist()
        if depth < 0 or visited >= visits or needs[1] > limit + 1:
            found = slice(1, last + 1)
            return Itemsets(ends[: last + 1], items[: ends[last]], counts[found], blanks[found], depth < 0)
        candidates = _grown(candidates, needs[0])
        ends, counts, blanks = (_grown(column, needs[1])[: limit + 1] for column in (ends, counts, blanks))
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


def _lay_out(bits: Bits, weights: Ints | None, missing: Missing | None) -> tuple[Bits, Ints]:
    """Put side by side a copy of the bitsets for each binary digit of the weights, and the same for MSC."""
    parts = [(bits, 1, 0)] if missing is None else [(bits, 1, 0), (missing.bits, 0, 1)]
    if weights is not None:
        digits = range(max(int(weights.max(initial=0)).bit_length(), 1))
        planes = [(pack(weights >> digit & 1 == 1), 1 << digit) for digit in digits]
        parts = [(part & rows, a * worth, b * worth) for part, a, b in parts for rows, worth in planes]
    words = -(-bits.shape[1] // LINE_WORDS) * LINE_WORDS
    spans = np.array([(at * words, (at + 1) * words, a, b) for at, (_, a, b) in enumerate(parts)], np.int64)
    joined = _aligned(len(bits), words * len(parts))
    for at, (part, _, _) in enumerate(parts):
        joined[:, at * words : at * words + bits.shape[1]] = part
    return joined, spans


def _aligned(rows: int, words: int) -> Bits:
    """Return empty bitsets that begin on a cache line."""
    memory = np.zeros(rows * words + LINE_WORDS, np.uint64)
    skip = -memory.ctypes.data // 8 % LINE_WORDS
    return memory[skip : skip + rows * words].reshape(rows, words)


def _grown(array: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(array):
        return array
    larger = np.empty((max(needed, 8 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
