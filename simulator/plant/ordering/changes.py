"""The difference between two orders, as a short list of things for a planner to do."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulator.log import Ints, Mask
from simulator.plant.ordering.search import runs_of

_NUMBERS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2))


@dataclass(frozen=True)
class Part:
    """Some products of a batch, and where they go."""

    products: int
    before: str | None  # the batch that it goes directly ahead of; None at the end of the plan
    before_part: int | None = None  # from 1, if that batch stands in several parts

    def __str__(self) -> str:
        if self.before is None:
            return "last"
        part = f"part {self.before_part} of " if self.before_part else ""
        return f"before {part}{self.before}"


@dataclass(frozen=True)
class Change:
    """One batch taken out of the plan and put back, whole or in parts.

    >>> print(Change("B21", (Part(30, "B19"),)))
    run B21 before B19
    >>> print(Change("B17", (Part(12, "B9", 2), Part(11, None))))
    split B17 in two: 12 before part 2 of B9, 11 last
    """

    batch: str
    parts: tuple[Part, ...]

    def __str__(self) -> str:
        if len(self.parts) == 1:
            return f"run {self.batch} {self.parts[0]}"
        parts = ", ".join(f"{part.products} {part}" for part in self.parts)
        return f"split {self.batch} in {_NUMBERS.get(len(self.parts), len(self.parts))}: {parts}"


def changes_between(order: Ints, batch: Ints, names: Sequence[str]) -> tuple[Change, ...]:
    """Return changes that, made one after another, turn the given plan into `order`.

    `order` holds places in the given plan, and `batch` the batch at each of those places. A change
    refers only to batches that no later one moves. Whole batches go first, as they are easiest to refer to.
    """
    stretches = runs_of(batch[order])
    own = batch[order[stretches[:, 0]]]
    sizes = np.diff(stretches)[:, 0]
    settled = ~np.isin(own, own[~_unmoved(order[stretches[:, 0]], sizes, batch)])
    parts = np.bincount(own)

    def part(at: int) -> Part:
        later = at + np.flatnonzero(settled[at:])
        if not len(later):
            return Part(int(sizes[at]), None)
        mark = own[later[0]]
        nth = int(np.sum(own[: later[0] + 1] == mark))
        return Part(int(sizes[at]), names[mark], nth if parts[mark] > 1 else None)

    changes = []
    for number in sorted(dict.fromkeys(own[~settled].tolist()), key=parts.__getitem__):
        changes.append(Change(names[number], tuple(map(part, np.flatnonzero(own == number).tolist()))))
        settled |= own == number
    return tuple(changes)


def _unmoved(first: Ints, sizes: Ints, batch: Ints) -> Mask:
    """Mark the stretches that are as the given plan had them, and in its order."""
    given = dict(runs_of(batch).tolist())
    whole = np.array([given.get(begin) == begin + size for begin, size in zip(first, sizes, strict=True)])
    kept = np.zeros(len(first), bool)
    kept[whole] = _longest_rise(first[whole])
    return kept


def _longest_rise(values: Ints) -> Mask:
    """Mark a longest rising subsequence: the most that can be said to have stayed in place."""
    ends: list[int] = []  # of the best subsequence of each length
    previous = []
    for place, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [place]
    rises = np.zeros(len(values), bool)
    place = ends[-1] if ends else -1
    while place >= 0:
        rises[place] = True
        place = previous[place]
    return rises
