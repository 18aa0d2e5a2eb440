"""The compiled depth-first search (Eclat, Zaki 2000).

A node is an itemset, the rows that hold it, and the candidates that could join it, rarest first. A
candidate that loses no row is *perfect*: it joins without being searched. A node is closed unless an
item already passed over is perfect too, and maximal if no item at all can join it.

Rows come in `spans` of words: (first word, end, weight in the count, weight among the blank rows).
Blank rows are those in which all of an itemset's attributes are missing. An itemset is frequent if its
count is at least `min_count`, and at least `share` of what the blank rows leave of `total`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulemine.bitsets import Bits, Ints, Items, popcount
from rulemine.compiled import kernel

FREQUENT, CLOSED, MAXIMAL = range(3)
ITEM, COUNT, BLANK = range(3)  # columns of `candidates`
# Columns of `levels`: its candidates, the item chosen, the height of `perfect`, and its parent's result.
FIRST, NEXT, END, CHOSEN, PERFECT, PARENT = range(6)
DEPTH, FOUND, VISITED = range(3)  # cells of `cursor`
VISITS_AT_A_TIME = 100_000  # between these, Python can notice Ctrl-C


class Goal(NamedTuple):
    min_count: int
    share: float
    total: int
    kind: int
    max_length: int


@kernel
def _tally(rows: Bits, depth: int, bits: Bits, item: int, spans: Ints, goal: Goal) -> tuple[int, int]:
    """Return the count and the blank rows of a node with one more item; the count is 0 if too low."""
    count = blank = 0
    for span in range(len(spans)):
        shared = 0
        # Unsigned indices spare the test for negative ones, which would keep the loop from vectorising.
        for word in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
            shared += popcount(rows[depth, word] & bits[item, word])
        count += shared * spans[span, 2]
        blank += shared * spans[span, 3]
    return count * (count >= goal.min_count and count >= goal.share * (goal.total - blank)), blank


@kernel
def _narrow(rows: Bits, source: int, target: int, bits: Bits, item: int) -> None:
    for word in range(bits.shape[1]):
        rows[target, word] = rows[source, word] & bits[item, word]


@kernel
def _enlist(candidates: Ints, first: int, at: int, item: int, count: int, blank: int) -> None:
    """Add a candidate to those in first:at, keeping the rarest in front."""
    while at > first and candidates[at - 1, COUNT] > count:
        for column in range(3):
            candidates[at, column] = candidates[at - 1, column]
        at -= 1
    candidates[at, ITEM], candidates[at, COUNT], candidates[at, BLANK] = item, count, blank


@kernel
def _insert(items: Items, start: int, end: int, target: int, item: int) -> int:
    """Copy the sorted items[start:end] to `target`, with one more item in its place. Return the new end."""
    place = target
    for index in range(end - start - 1, -1, -1):
        other = items[np.uint64(start + index)]
        items[np.uint64(target + index + (other > item))] = other
        place += other < item
    items[np.uint64(place)] = item
    return target + end - start + 1


@kernel
def _subsets(size: int, longest: int) -> float:
    """Return how many subsets of `size` things have at most `longest` members, capped against overflow."""
    ways = total = 1.0
    for taken in range(min(size, longest)):
        ways = ways * (size - taken) / (taken + 1)
        total += ways
    return min(total, 1e12)


@kernel
def walk(
    bits: Bits,
    spans: Ints,
    partners: NDArray[np.bool_],
    goal: Goal,
    rows: Bits,
    levels: Ints,
    perfect: Ints,
    cursor: Ints,
    candidates: Ints,
    ends: Ints,
    counts: Ints,
    blanks: Ints,
    items: Items,
) -> tuple[int, int, int]:
    """Search on from `cursor`. Return how long `candidates`, `ends` and `items` must be for it to go further.

    Results are numbered from 1. The search is over when the cursor's depth is -1. This is one long loop
    because each call that takes all these arrays would cost more than the node's own work.
    """
    depth, last, visited = cursor[DEPTH], cursor[FOUND], cursor[VISITED]
    if not visited:
        for item in range(len(bits)):
            count, blank = _tally(rows, depth, bits, item, spans, goal)
            if count:
                _enlist(candidates, levels[0, FIRST], levels[0, END], item, count, blank)
                levels[0, END] += 1
    needs = (0, 0, 0)
    while depth >= 0 and visited < cursor[VISITED] + VISITS_AT_A_TIME:
        node, end, stacked = levels[depth, NEXT], levels[depth, END], levels[depth, PERFECT]
        if node == end:
            depth -= 1
            continue
        visited += 1
        if end + len(bits) > len(candidates):
            needs = (end + len(bits), 0, 0)
            break
        levels[depth, CHOSEN] = candidates[node, ITEM]
        count, blank = candidates[node, COUNT], candidates[node, BLANK]

        # Which candidates can still join? Those passed over matter only to closed and maximal itemsets.
        first = levels[depth, FIRST]
        if goal.kind == FREQUENT:
            first = node + 1 if depth + 1 < goal.max_length else end
        if first < end:
            _narrow(rows, depth, depth + 1, bits, candidates[node, ITEM])
        passed = top = end
        closed = True
        for other in range(first, end):
            item = candidates[other, ITEM]
            if other == node or (not depth and len(partners) and not partners[levels[0, CHOSEN], item]):
                continue
            joint, joint_blank = _tally(rows, depth + 1, bits, item, spans, goal)
            if joint == count and joint_blank == blank:
                if other < node:
                    closed = False
                    break
                perfect[stacked] = item
                stacked += 1
            elif joint:
                _enlist(candidates, passed, top, item, joint, joint_blank)
                top += 1
                passed += other < node
        wanted = closed and (goal.kind != MAXIMAL or top == end)

        # If all candidates can join at once, no other itemset below this node is maximal.
        if closed and goal.kind == MAXIMAL and top - passed > 1:
            joint = joint_blank = 0
            for other in range(passed, top):
                source = depth + 1 + (other > passed)
                joint, joint_blank = _tally(rows, source, bits, candidates[other, ITEM], spans, goal)
                if not joint:
                    break
                _narrow(rows, source, depth + 2, bits, candidates[other, ITEM])
            if joint:
                count, blank, wanted = joint, joint_blank, True
                for other in range(end, passed):
                    wanted = (
                        wanted and not _tally(rows, depth + 2, bits, candidates[other, ITEM], spans, goal)[0]
                    )
                for other in range(passed, top):
                    perfect[stacked] = candidates[other, ITEM]
                    stacked += 1
                top = passed

        # Record the node. Any subset of its perfect items gives a frequent itemset; a closed one has all.
        optional = stacked if goal.kind == FREQUENT else 0
        length = depth + 1 + stacked - optional
        base = last + 1
        if wanted and length <= goal.max_length:
            start = stop = ends[last]
            sets = int(_subsets(optional, goal.max_length - length) + 0.5)
            needs = (0, base + sets, start + sets * min(length + optional, goal.max_length))
            if needs[1] > len(ends) or needs[2] > len(items):
                break
            if goal.kind == FREQUENT and depth:
                parent, item = levels[depth, PARENT], levels[depth, CHOSEN]
                stop = _insert(items, ends[parent - 1], ends[parent], start, item)
            else:
                for index in range(length):
                    item = levels[index, CHOSEN] if index <= depth else perfect[index - depth - 1]
                    stop = _insert(items, start, stop, start, item)
            last = base
            ends[last], counts[last], blanks[last] = stop, count, blank
            for index in range(optional):
                for earlier in range(base, last + 1):
                    start, finish = ends[earlier - 1], ends[earlier]
                    if finish - start < goal.max_length:
                        stop = _insert(items, start, finish, stop, perfect[index])
                        last += 1
                        ends[last], counts[last], blanks[last] = stop, count, blank

        levels[depth, NEXT] += 1
        if closed and passed < top and length < goal.max_length:
            depth += 1
            levels[depth, FIRST], levels[depth, NEXT], levels[depth, END] = end, passed, top
            levels[depth, PERFECT], levels[depth, PARENT] = stacked, base
    cursor[DEPTH], cursor[FOUND], cursor[VISITED] = depth, last, visited
    return needs
