"""Rows that repeat or correct an earlier one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints, Mask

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


def superseded(row_id: Ints, kind: Ints, current: Mask) -> Mask:
    """Mark the rows for which a later one, of the same id and kind, is a correction."""
    rows = np.flatnonzero(current & (row_id >= 0))
    replaced = np.zeros(len(row_id), bool)
    replaced[rows] = pd.DataFrame({"id": row_id[rows], "kind": kind[rows]}).duplicated(keep="last")
    return replaced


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
