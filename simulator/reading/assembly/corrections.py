"""Rows that correct an earlier one: they have its row id, and are plainly about the same work.

An id alone says nothing, as exports and tables often number their rows from 1.
"""

import numpy as np

from simulator.log import Ints, Mask
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.assembly.repeats import duplicates
from simulator.thresholds.reading import FURTHEST_CORRECTION_S
from simulator.units import MINUTE


def superseded(row_id: Ints, rows: Bookings) -> Mask:
    """Mark the rows that a later one corrects. Those with an id of -1 have none.

    Of the product, the machine and the time, a correction changes one:

    >>> times = np.array([0.0, 0, 600]), np.array([300.0, 300, 900])
    >>> superseded(np.ones(3, int), Bookings(np.array([1, 1, 1]), np.array([1, 2, 3]), *times)).tolist()
    [True, False, False]
    """
    replaced = np.zeros(len(rows), bool)
    shared = np.flatnonzero((row_id >= 0) & (np.bincount(row_id + 1)[row_id + 1] > 1))
    if not len(shared):
        return replaced
    ids = row_id[shared].astype(np.int64)
    rows = rows[shared]
    times = np.nan_to_num(rows.start), np.nan_to_num(rows.end)
    other_product = _all_but_last([ids, rows.machine, *times])
    # A lone time on the minute proves nothing, as a product may pass several machines in one.
    is_precise = (rows.end > rows.start) | (rows.last % MINUTE > 0)
    other_machine = _all_but_last([ids, rows.product, *times]) & is_precise
    replaced[shared] = _retimed(ids, rows) | other_product | other_machine
    return replaced


def _retimed(ids: Ints, rows: Bookings) -> Mask:
    """Mark those whose product and machine come again at a time that overlaps, or is only a little moved."""
    order = np.lexsort((rows.first, rows.machine, rows.product, ids))
    earlier = rows[order[:-1]]
    later = rows[order[1:]]
    overlaps = (later.first < earlier.last) | (later.first == earlier.first) | (later.end == earlier.end)
    versions = np.bincount(ids, ~duplicates([ids, rows.product, rows.machine, rows.start, rows.end]))
    moved = (later.first - earlier.first <= FURTHEST_CORRECTION_S) & (later.start != earlier.end)
    moved &= versions[ids[order[1:]]] == 2  # an id that is used a third time comes round
    same = np.diff(ids[order]) == 0
    same &= (later.product == earlier.product) & (later.machine == earlier.machine)
    group = np.empty(len(rows), np.int64)
    group[order] = np.cumsum(np.r_[True, ~(same & (overlaps | moved))])
    return _all_but_last([group])


def _all_but_last(columns: list[np.ndarray]) -> Mask:
    """Mark the rows that equal a later one in every column."""
    return duplicates([column[::-1].copy() for column in columns])[::-1]
