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
    products: int
    before: str | None  # the batch that follows it; None at the end of the plan


@dataclass(frozen=True)
class Change:
    """One batch moved, or split into parts.

    >>> print(Change("B21", (Part(30, "B19"),)))
    run B21 before B19
    >>> print(Change("B17", (Part(12, "B9"), Part(11, None))))
    split B17 in two: 12 before B9, 11 last
    """

    batch: str
    parts: tuple[Part, ...]

    def __str__(self) -> str:
        places = ["last" if part.before is None else f"before {part.before}" for part in self.parts]
        if len(places) == 1:
            return f"run {self.batch} {places[0]}"
        parts = ", ".join(f"{part.products} {place}" for part, place in zip(self.parts, places, strict=True))
        return f"split {self.batch} in {_NUMBERS.get(len(places), len(places))}: {parts}"


def changes_between(order: Ints, batch: Ints, names: Sequence[str]) -> tuple[Change, ...]:
    """`order` holds places in the given plan, and `batch` the batch at each of those places."""
    stretches = runs_of(batch[order])
    first, own = order[stretches[:, 0]], batch[order[stretches[:, 0]]]
    given = set(map(tuple, runs_of(batch).tolist()))
    whole = np.array([(order[begin], order[begin] + stop - begin) in given for begin, stop in stretches])
    kept = np.zeros(len(stretches), bool)
    kept[whole] = _longest_rise(first[whole])
    following: list[str | None] = [*(names[number] for number in own[1:]), None]
    return tuple(
        Change(
            names[number],
            tuple(Part(int(np.ptp(stretches[at])), following[at]) for at in np.flatnonzero(own == number)),
        )
        for number in dict.fromkeys(own[~kept].tolist())
    )


def _longest_rise(values: Ints) -> Mask:
    """Mark a longest rising subsequence: the most that can be said to have stayed in place."""
    ends: list[int] = []  # of the best subsequence of each length
    previous = []
    for place, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [place]
    rises, place = np.zeros(len(values), bool), ends[-1] if ends else -1
    while place >= 0:
        rises[place], place = True, previous[place]
    return rises
