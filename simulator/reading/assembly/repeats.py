"""Rows that repeat another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulemine.compiled import lazy_kernel
from simulator.log import Floats, Ints, Mask
from simulator.reading.assembly.bookings import Bookings
from simulator.thresholds.reading import FEWEST_ROUNDED_ROWS
from simulator.units import MINUTE

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_STRIDE = 2**16  # rows hashed at once: they stay in the processor's cache


def duplicates(columns: Sequence[Ints | Floats]) -> Mask:
    """Mark the rows that equal an earlier one in every column.

    Sorting hashes finds the few suspects quickly; only they are compared in full.

    >>> duplicates([np.array([1, 1, 1]), np.array([np.nan, 2.0, np.nan])]).tolist()
    [False, False, True]
    """
    repeated = np.zeros(len(columns[0]), bool)
    hashes = _hashes(columns)
    hashes.sort()
    shared = hashes[1:][hashes[1:] == hashes[:-1]]
    if len(shared):
        suspects = np.flatnonzero(pd.Series(_hashes(columns), copy=False).isin(shared))
        repeated[suspects] = pd.DataFrame(dict(enumerate(one[suspects] for one in columns))).duplicated()
    return repeated


def rounded_copies(rows: Bookings) -> Mask:
    """Mark the rows that repeat another without its seconds or their fractions, as after a spreadsheet.

    >>> ids = np.zeros(2, int)
    >>> rounded_copies(Bookings(ids, ids, np.array([60.0, 75]), np.array([120.0, 130]))).tolist()
    [True, False]
    """
    copies = np.zeros(len(rows), bool)
    for unit_s in (1.0, float(MINUTE)):
        round_rows = _on_the_unit(rows.start, rows.end, unit_s)
        if round_rows.all() or not round_rows.any():
            continue
        suspects = np.flatnonzero(round_rows)
        one_time = np.isnan(rows.start[suspects] + rows.end[suspects])
        suspects = suspects[~one_time | _in_a_run(suspects)]
        suspected = np.zeros(rows.product.max() + 1, bool)
        suspected[rows.product[suspects]] = True
        exact = rows[~round_rows & suspected[rows.product]]
        doubted = rows[suspects]
        keys = _hashes([doubted.product, doubted.machine, doubted.start, doubted.end])
        for half in (0, 0.5):  # cut off, or rounded
            times = (np.floor(one / unit_s + half) * unit_s for one in (exact.start, exact.end))
            copies[suspects] |= np.isin(keys, _hashes([exact.product, exact.machine, *times]))
    return copies


@lazy_kernel
def _on_the_unit(start: Floats, end: Floats, unit_s: float) -> Mask:
    """Mark the rows whose times are all whole multiples of a unit."""
    is_round = np.empty(len(start), np.bool_)
    for row in range(len(start)):
        begun = start[row] / unit_s
        ended = end[row] / unit_s
        is_round[row] = not (begun > np.floor(begun) or ended > np.floor(ended))
    return is_round


def _in_a_run(rows: Ints) -> Mask:
    """Say of each of these sorted rows whether it is in a long run of consecutive ones."""
    run = np.cumsum(np.diff(rows, prepend=-2) > 1)
    return np.asarray(np.bincount(run)[run] >= FEWEST_ROUNDED_ROWS)


def _hashes(columns: Sequence[Ints | Floats]) -> Ints:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for first in range(0, len(hashes), _STRIDE):
        part = hashes[first : first + _STRIDE]
        for column in columns:
            cells = column[first : first + _STRIDE]
            # fmax gives every NaN the same bits.
            part ^= (
                np.fmax(cells, -1.0).view(np.uint64) if cells.dtype.kind == "f" else cells.astype(np.uint64)
            )
            part *= _MIXER
            part ^= part >> np.uint64(32)
    return hashes.view(np.int64)
