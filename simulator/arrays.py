"""Two operations on arrays that numpy lacks, or does slowly."""

from typing import TypeVar

import numpy as np

from simulator.log import Floats, Ints

Numbers = TypeVar("Numbers", Floats, Ints)


def expand_ranges(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return the number of the range and the position, for each of `counts` positions from each `first`.

    >>> [part.tolist() for part in expand_ranges(np.array([5, 9, 6]), np.array([2, 0, 1]))]
    [[0, 0, 2], [5, 6, 6]]
    """
    number = np.repeat(np.arange(len(first)), counts)
    return number, np.arange(len(number)) + (first - np.cumsum(counts) + counts)[number]


def sorted_distinct(values: Numbers) -> Numbers:
    """Return the distinct values in order, without NaN. `np.unique` would hash them, which is slower.

    >>> sorted_distinct(np.array([3, np.nan, 1, 3])).tolist()
    [1.0, 3.0]
    """
    in_order = np.sort(values)
    return in_order[np.append(in_order[:1] > -np.inf, in_order[1:] > in_order[:-1])]
