"""Setting up the search, and giving it room for its results as it goes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rulemine.arrays import Bits, Ints
from rulemine.bitsets import pack, sizes_of
from rulemine.measures import SLACK
from rulemine.search import eclat
from rulemine.search.projection import spare_words
from rulemine.search.results import Itemsets, item_type
from rulemine.search.sparse import partners
from rulemine.thresholds import LEAST_VISITS, LIMIT, VISITS_PER_RESULT

Kind = Literal["frequent", "closed", "maximal"]
KINDS = {"frequent": eclat.FREQUENT, "closed": eclat.CLOSED, "maximal": eclat.MAXIMAL}
FIRST_ROOM = 32_768  # results, and items in them
SECOND_ROOM_BYTES = 5_000_000  # one leap, so that few results are ever copied
LINE_WORDS = 8  # a cache line and the widest vector; a load that straddles two lines costs double


@dataclass(frozen=True)
class Missing:
    """For each item, the rows in which its attribute is missing, and the support needed in the rest (MSC)."""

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
    goal = eclat.Goal(
        min_count=max(int(min_count), 1),
        share=missing.min_support * (1 - SLACK) if missing else 0.0,
        total=int(missing.total) if missing else 0,
        kind=KINDS[kind],
        max_length=len(bits) if max_length is None else int(max_length),
    )
    sizes = sizes_of(bits)
    table = eclat.Table(*_lay_out(bits, weights, missing), partners(bits, sizes, goal.min_count, weights))
    return _run(table, goal, _root(table, sizes), int(limit))


def shortest(find: Callable[[int | None], Itemsets], max_length: int | None) -> Itemsets:
    """Return `find(max_length)` or, if that meets its limit, all itemsets up to the length that fits."""
    found = find(max_length)
    if found.complete:
        return found
    found = find(1)
    length = 2
    while (longer := find(length)).complete:
        found = longer
        length += 1
    return replace(found, complete=False)


def _root(table: eclat.Table, sizes: Ints) -> eclat.Path:
    """Return the path before the first step: all rows, and every item a candidate."""
    items = len(sizes)
    rows = _aligned(items + 2, table.bits.shape[1])
    rows[0] = np.iinfo(np.uint64).max
    candidates = np.empty((16 * items, 3), np.int64)
    candidates[:items, eclat.ITEM] = np.argsort(sizes, kind="stable")
    levels = np.zeros((items + 1, 6), np.int64)
    cursor = np.zeros(3, np.int64)
    return eclat.Path(cursor, rows, levels, np.empty(items, np.int64), candidates, table.spans.copy())


def _run(table: eclat.Table, goal: eclat.Goal, path: eclat.Path, limit: int) -> Itemsets:
    """Walk until the search is over or meets its limit, making room whenever it asks."""
    most_visits = max(VISITS_PER_RESULT * limit, LEAST_VISITS)
    ends, counts, blanks = np.zeros((3, min(FIRST_ROOM, limit + 1)), np.int64)
    first_items = np.empty(FIRST_ROOM, item_type(len(table.bits)))
    found = eclat.Found(ends, counts, blanks if goal.share else blanks[:0], first_items)
    while True:
        candidates, results, items = eclat.walk(table, goal, path, found)
        depth, last, visited = path.cursor.tolist()
        if depth < 0 or visited >= most_visits or results > limit + 1:
            break
        path = path._replace(candidates=_grown(path.candidates, candidates))
        ends, counts, blanks = (_grown(column, results)[: limit + 1] for column in found[:3])
        found = eclat.Found(ends, counts, blanks, _grown(found.items, items))
    counts = found.counts[1 : last + 1]
    blanks = found.blanks[1 : last + 1] if goal.share else np.broadcast_to(np.int64(0), last)
    return Itemsets(found.ends[: last + 1], found.items[: found.ends[last]], counts, blanks, depth < 0)


def _lay_out(bits: Bits, weights: Ints | None, missing: Missing | None) -> tuple[Bits, Ints]:
    """Return the bitsets of all spans side by side, and the spans.

    There is a copy of the rows for each binary digit of the weights, and the same again for blank rows.
    Room for projections follows.
    """
    parts = [(bits, 1, 0)]  # bitsets, with the worth of a row in the count and among the blank rows
    if missing is not None:
        parts.append((missing.bits, 0, 1))
    if weights is not None:
        digits = range(max(int(weights.max(initial=0)).bit_length(), 1))
        planes = [(pack(weights >> digit & 1 == 1), 1 << digit) for digit in digits]
        parts = [
            (part & rows, in_count * worth, in_blanks * worth)
            for part, in_count, in_blanks in parts
            for rows, worth in planes
        ]
    words = math.ceil(bits.shape[1] / LINE_WORDS) * LINE_WORDS
    joined = _aligned(len(bits), (words + spare_words(words)) * len(parts))
    spans = []
    for place, (part, in_count, in_blanks) in enumerate(parts):
        first = place * words
        joined[:, first : first + bits.shape[1]] = part
        spans.append((first, first + words, in_count, in_blanks))
    return joined, np.array(spans, np.int64)


def _aligned(rows: int, words: int) -> Bits:
    """Return empty bitsets that begin on a cache line."""
    memory = np.zeros(rows * words + LINE_WORDS, np.uint64)
    skip = -memory.ctypes.data // 8 % LINE_WORDS
    return memory[skip : skip + rows * words].reshape(rows, words)


def _grown(array: NDArray[Any], needed: int) -> NDArray[Any]:
    """Return the array, or a longer copy if it is in use and too short. Unwritten room takes no memory."""
    if needed <= len(array) or not len(array):
        return array
    length = max(needed, 4 * len(array), SECOND_ROOM_BYTES // array[:1].nbytes)
    larger = np.empty((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
