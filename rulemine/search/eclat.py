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

from rulemine.arrays import Bits, Ints, Items, Mask
from rulemine.bitsets import popcount
from rulemine.compiled import kernel
from rulemine.search.projection import project_spans

FREQUENT, CLOSED, MAXIMAL = range(3)
ITEM, COUNT, BLANK = range(3)  # columns of `candidates`
# Columns of `levels`: its candidates, the item chosen, the height of `perfect`, and its parent's result.
FIRST, NEXT, END, CHOSEN, PERFECT, PARENT = range(6)
DEPTH, FOUND, VISITED = range(3)  # cells of `cursor`
VISITS_AT_A_TIME = 100_000  # between these, Python can notice Ctrl-C


class Goal(NamedTuple):
    """Which itemsets are wanted."""

    min_count: int
    share: float
    total: int
    kind: int
    max_length: int


class Table(NamedTuple):
    """What is searched: each item's rows, and which pairs of items may be frequent, if that is known."""

    bits: Bits
    spans: Ints
    partners: Mask


class Path(NamedTuple):
    """Where the search stands. `rows` and `levels` have a line for each depth; two stacks follow."""

    cursor: Ints
    rows: Bits
    levels: Ints
    perfect: Ints
    candidates: Ints
    spans: Ints  # those in use: the table's, or their projections on the rows of the first item chosen


class Found(NamedTuple):
    """The results, numbered from 1. Result i is `items[ends[i - 1]:ends[i]]`."""

    ends: Ints
    counts: Ints
    blanks: Ints  # empty unless the goal has a `share`
    items: Items


@kernel
def walk(table: Table, goal: Goal, path: Path, found: Found) -> tuple[int, int, int]:
    """Search on along `path`. Return the candidates, results and items that must fit for it to go further.

    The search is over when the cursor's depth is -1. Its five steps share one loop because, as functions of
    their own, they took three times as long: numba counts a reference for each array at each call.
    """
    bits, all_rows, partners = table
    cursor, rows, levels, perfect, candidates, spans = path
    ends, counts, blanks, items = found
    depth, last, visited = cursor[DEPTH], cursor[FOUND], cursor[VISITED]
    if not visited:
        _start(table, goal, path, depth)
    needs = (0, 0, 0)
    while depth >= 0 and visited < cursor[VISITED] + VISITS_AT_A_TIME:
        # 1. Take the level's next candidate, or go back up.
        node, end, stacked = levels[depth, NEXT], levels[depth, END], levels[depth, PERFECT]
        if node == end:
            depth -= 1
            continue
        visited += 1
        if end + len(bits) > len(candidates):
            needs = (end + len(bits), 0, 0)
            break
        chosen, count, blank = candidates[node, ITEM], candidates[node, COUNT], candidates[node, BLANK]
        levels[depth, CHOSEN] = chosen
        if not depth:
            _point(spans, all_rows)

        # 2. List the candidates that can still join: those passed over in end:passed, the rest in passed:top.
        first = levels[depth, FIRST]
        if goal.kind == FREQUENT:  # those passed over matter only to closed and maximal itemsets
            first = node + 1 if depth + 1 < goal.max_length else end
        if first < end:
            _narrow(rows, depth, depth + 1, bits, chosen, spans)
        passed = top = end
        closed = True
        for other in range(first, end):
            item = candidates[other, ITEM]
            if other == node or (len(partners) and not partners[chosen, item]):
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

        # 3. If all candidates can join at once, no other itemset below this node is maximal.
        if closed and goal.kind == MAXIMAL and top - passed > 1:
            joint, joint_blank = _join_all(rows, depth + 1, bits, candidates, passed, top, spans, goal)
            if joint:
                count, blank = joint, joint_blank
                wanted = not _any_joins(rows, depth + 2, bits, candidates, end, passed, spans, goal)
                for other in range(passed, top):
                    perfect[stacked] = candidates[other, ITEM]
                    stacked += 1
                top = passed

        # 4. Record the node. Any subset of its perfect items gives a frequent itemset; a closed one has all.
        optional = stacked if goal.kind == FREQUENT else 0
        length = depth + 1 + stacked - optional
        result = last + 1
        if wanted and length <= goal.max_length:
            start = stop = ends[last]
            sets = _subsets(optional, goal.max_length - length)
            needs = (0, result + sets, start + sets * min(length + optional, goal.max_length))
            if needs[1] > len(ends) or needs[2] > len(items):
                break
            if goal.kind == FREQUENT and depth:
                parent = levels[depth, PARENT]
                stop = _insert(items, ends[parent - 1], ends[parent], start, chosen)
            else:
                for index in range(length):
                    item = levels[index, CHOSEN] if index <= depth else perfect[index - depth - 1]
                    stop = _insert(items, start, stop, start, item)
            last = result
            ends[last] = stop
            for index in range(optional):
                for earlier in range(result, last + 1):
                    start, finish = ends[earlier - 1], ends[earlier]
                    if finish - start < goal.max_length:
                        stop = _insert(items, start, finish, stop, perfect[index])
                        last += 1
                        ends[last] = stop
            _fill(counts, result, last + 1, count)
            _fill(blanks, result, last + 1, blank)

        # 5. Go down to its candidates, if it has any.
        levels[depth, NEXT] += 1
        if closed and passed < top and length < goal.max_length:
            if not depth and project_spans(bits, chosen, candidates[end:top, ITEM], all_rows, spans):
                rows[1, spans[0, 0] :] = ~np.uint64(0)  # every row that is left has the chosen item
            depth += 1
            levels[depth, FIRST], levels[depth, NEXT], levels[depth, END] = end, passed, top
            levels[depth, PERFECT], levels[depth, PARENT] = stacked, result
    cursor[DEPTH], cursor[FOUND], cursor[VISITED] = depth, last, visited
    return needs


@kernel
def _start(table: Table, goal: Goal, path: Path, depth: int) -> None:
    """Keep the frequent ones of the items that `candidates` lists. They sort quickest if rarest first."""
    level = path.levels[depth]
    for place in range(len(table.bits)):
        item = path.candidates[place, ITEM]
        count, blank = _tally(path.rows, depth, table.bits, item, table.spans, goal)
        if count:
            _enlist(path.candidates, level[FIRST], level[END], item, count, blank)
            level[END] += 1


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
def _join_all(
    rows: Bits, depth: int, bits: Bits, candidates: Ints, first: int, end: int, spans: Ints, goal: Goal
) -> tuple[int, int]:
    """Tally a node with all the candidates in first:end, and leave the rows of that one level deeper."""
    count = blank = 0
    for place in range(first, end):
        source = depth + (place > first)
        count, blank = _tally(rows, source, bits, candidates[place, ITEM], spans, goal)
        if not count:
            break
        _narrow(rows, source, depth + 1, bits, candidates[place, ITEM], spans)
    return count, blank


@kernel
def _any_joins(
    rows: Bits, depth: int, bits: Bits, candidates: Ints, first: int, end: int, spans: Ints, goal: Goal
) -> bool:
    """Tell whether a node stays frequent with any of the candidates in first:end."""
    place = first
    while place < end and not _tally(rows, depth, bits, candidates[place, ITEM], spans, goal)[0]:
        place += 1
    return place < end


@kernel
def _point(spans: Ints, others: Ints) -> None:
    for span in range(len(spans)):
        spans[span, 0], spans[span, 1] = others[span, 0], others[span, 1]


@kernel
def _fill(column: Ints, start: int, end: int, value: int) -> None:
    for place in range(np.uint64(start), np.uint64(min(end, len(column)))):
        column[place] = value


@kernel
def _narrow(rows: Bits, source: int, target: int, bits: Bits, item: int, spans: Ints) -> None:
    for word in range(np.uint64(spans[0, 0]), np.uint64(spans[-1, 1])):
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
def _subsets(size: int, longest: int) -> int:
    """Return how many subsets of `size` things have at most `longest` members, capped against overflow."""
    ways = total = 1.0
    for taken in range(min(size, longest)):
        ways = ways * (size - taken) / (taken + 1)
        total += ways
    return int(min(total, 1e12) + 0.5)
