"""Marking the stored rows that a delivery corrects. They stay, so that a correction can be put back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from daemon.store.part import Db
from daemon.store.rows import COLUMNS, ONE_ROW, Rows
from simulator.reading.assembly.corrections import superseded

_FEW = 3  # rows of one id; where it has more, only those near the delivered row are fetched
_SELECT = f"SELECT {COLUMNS}, cells FROM events"
_OF_THE_ID = "row_id = :row_id AND row_id != '' AND instr(sources, :mark)"
_ANY = f"{_SELECT} WHERE {_OF_THE_ID} LIMIT {_FEW}"
_NEAR = f"""
    {_SELECT} WHERE product = :product AND +row_id = :row_id AND instr(sources, :mark)
    UNION {_SELECT} WHERE {_OF_THE_ID} AND machine = :machine AND start = :start AND "end" = :end
"""
_SHARE = """
    UPDATE events SET sources = sources || :mark WHERE NOT instr(sources, :mark) AND
    (product, machine, start, "end", arrival, cells, row_id)
    = (:product, :machine, :start, :end, :arrival, :cells, :row_id)
"""


class Delivered(NamedTuple):
    """A row that has just come, as the table `events` holds it."""

    product: int
    machine: int
    start: float
    end: float
    arrival: float
    cells: int
    row_id: str
    number: int


class Corrected(NamedTuple):
    """The stored rows that a delivery has replaced, and those that it has put back."""

    replaced: Rows
    restored: Rows


def correct(db: Db, delivered: Sequence[Delivered], mark: str, all_new: bool) -> Corrected:
    """Compare rows that are stored now with the others that the source with this `mark` gave their ids."""
    found: dict[float, tuple[str, tuple[float, ...]]] = {}  # by number
    for row in delivered:
        values = row._asdict() | {"mark": mark}
        if not all_new:  # a row that another source brought first is now this one's too
            db.execute(_SHARE, values)
        others = db.execute(_ANY, values).fetchall()
        others += db.execute(_NEAR, values).fetchall() if len(others) == _FEW else []
        found |= {one[5]: (row.row_id, one) for one in others if len(others) > 1}
    sent: dict[tuple[object, ...], int] = {row[:7]: row.number for row in delivered} if found else {}
    ranked = []
    for row_id, (*own, number, replaced, cells) in found.values():
        resent = sent.get((*own, cells, row_id))
        if resent is not None or not replaced:
            ranked.append((number if resent is None else resent, row_id, (*own, number, replaced)))
    ranked.sort()
    rows = Rows.of(row for *_, row in ranked)
    ids = pd.factorize(np.array([one[1] for one in ranked], object))[0]
    overtaken = superseded(ids, rows.bookings)
    lost = overtaken & ~rows.replaced
    back = ~overtaken & rows.replaced & np.isin(ids, ids[lost])
    db.executemany(f"UPDATE events SET replaced = 1 WHERE {ONE_ROW}", rows[lost].keys())
    db.executemany(f"UPDATE events SET replaced = 0 WHERE {ONE_ROW}", rows[back].keys())
    return Corrected(rows[lost], rows[back])
