"""How well some ids behave as products do: they go from machine to machine, and are at one at a time."""

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints


def linked_share(product: Ints, machine: Ints) -> float:
    """Return the share of the products that are seen at more than one machine."""
    known = (product >= 0) & (machine >= 0)
    machines = pd.Series(machine[known]).groupby(product[known]).nunique()
    return float((machines > 1).mean()) if len(machines) else 0.0


def gaps_s(product: Ints, machine: Ints | None, start: Floats, end: Floats) -> Floats:
    """Return the time from each row's end to the start of its product's next, at another `machine` if given.

    >>> gaps_s(np.array([0, 0, 1]), None, np.array([0.0, 5, 9]), np.array([7.0, 8, 9])).tolist()
    [-2.0]
    """
    rows = np.flatnonzero((product >= 0) & ~np.isnan(start + end))
    rows = rows[np.lexsort((start[rows], product[rows]))]
    earlier = rows[:-1]
    later = rows[1:]
    follows = product[earlier] == product[later]
    if machine is not None:
        follows &= machine[earlier] != machine[later]
    return np.asarray((start[later] - end[earlier])[follows])


def overlap_share(product: Ints, machine: Ints | None, start: Floats, end: Floats) -> float:
    """Return the share of `gaps_s` that are negative: the next job starts before the last has ended."""
    gap_s = gaps_s(product, machine, start, end)
    return float((gap_s < 0).mean()) if len(gap_s) else 0.0


def joined_ids(first: Ints, second: Ints) -> Ints:
    """Return a code for each pair of codes, or -1 where the first is missing."""
    pairs = first.astype(np.int64) * (int(second.max(initial=0)) + 2) + second
    return np.where(first < 0, -1, pd.factorize(pairs)[0])
