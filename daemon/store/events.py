"""Storing the rows of the log, each once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daemon.store.cells import store_cells
from daemon.store.part import Db, Part
from daemon.store.products import ProductRows
from daemon.store.selections import AMONG, FOREVER, id_list
from daemon.store.state import Span
from daemon.store.timeline import Timeline
from simulator.log import Ints

_TIMES = ("start", "end", "arrival")
_EARLIEST = 'min(iif(start, start, 1e18), iif("end", "end", 1e18), iif(arrival, arrival, 1e18))'
_LATEST = 'max(start, "end", arrival)'
_INSERT = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)"
# A row that another source brought first is now this one's too, and its latest under that id.
_SHARE = """
    UPDATE events SET number = ?8, sources = sources || ?9
    WHERE (product, machine, start, "end", arrival, cells, row_id) = (?1, ?2, ?3, ?4, ?5, ?6, ?7)
        AND row_id != '' AND NOT instr(sources, ?9)
"""


@dataclass(frozen=True)
class Added:
    rows: int
    spans: list[Span]  # of time, in which queues may have changed
    begun: list[int]  # the products that had no event before


class Events(Part):
    """The rows of the log."""

    def machines(self) -> dict[str, bool]:
        """Return each machine that has a row, and whether it has ever reported work that had only begun."""
        return {
            name: bool(starts)
            for name, starts in self._db.execute("SELECT name, reports_starts FROM machines")
        }

    def add(self, rows: pa.Table, source: str) -> Added:
        """Store parsed rows. Their products bear on every later queue until `give_up` says otherwise."""
        names = rows["product"].combine_chunks().dictionary_encode()
        ids = ProductRows(self._db).ids(names.dictionary.to_pylist())
        times = [_times(rows, name) for name in _TIMES]
        machine = _machine_ids(self._db, rows["machine"], is_open=(times[0] != 0) & (times[1] == 0))
        own = {"product", "machine", "row_id", *_TIMES}
        cells = store_cells(self._db, rows.select([name for name in rows.column_names if name not in own]))
        row_ids, number, mark = _row_ids(rows), self._state.next_row, f"\x02{source}\x03"
        columns = [column.tolist() for column in (ids[np.asarray(names.indices)], machine, *times, cells)]
        values = [*columns, row_ids, range(number, number + len(rows)), [id and mark for id in row_ids]]
        added = self._db.executemany(_INSERT, zip(*values, strict=True)).rowcount
        self._state.next_row = number + len(rows)
        shared = (
            added < len(rows)
            and any(row_ids)
            and self._db.executemany(_SHARE, zip(*values, strict=True)).rowcount
        )
        corrected = _replace_earlier(self._db, set(row_ids) - {""}, mark) if added or shared else []
        if not added and not corrected:
            return Added(0, [], [])
        self._state.events += added
        self._state.rows_taken += added
        spans = Timeline(self._db).reopen(corrected) if corrected else []
        return _extend_products(self._db, np.union1d(ids, corrected).astype(np.int64), number, added, spans)


def _times(rows: pa.Table, name: str) -> np.ndarray:
    return np.asarray(rows[name].fill_null(0.0)) if name in rows.column_names else np.zeros(len(rows))


def _machine_ids(db: Db, column: pa.ChunkedArray, is_open: np.ndarray) -> Ints:
    coded = column.combine_chunks().dictionary_encode()
    names, codes = coded.dictionary.to_pylist(), np.asarray(coded.indices)
    db.executemany("INSERT OR IGNORE INTO machines (name) VALUES (?)", zip(names))
    starting = [(names[code],) for code in np.unique(codes[is_open])]
    db.executemany("UPDATE machines SET reports_starts = 1 WHERE name = ? AND NOT reports_starts", starting)
    ids = dict(db.execute("SELECT name, id FROM machines"))
    return np.take(np.array([ids[name] for name in names], np.int64), codes)


def _row_ids(rows: pa.Table) -> list[str]:
    """The start and the end of one job may share an id, and do not correct each other."""
    if "row_id" not in rows.column_names:
        return [""] * len(rows)
    ids = rows["row_id"]
    if "lifecycle" in rows.column_names:
        ids = pc.binary_join_element_wise(ids, rows["lifecycle"].fill_null(""), "\x1f")
    return list(ids.fill_null("").to_pylist())


def _replace_earlier(db: Db, row_ids: set[str], mark: str) -> list[int]:
    """Return the products that lost a row. It stays stored, so sending it again undoes nothing.

    Only the rows of the source with this mark count, as two tables may both number theirs from 1.
    """
    current = "row_id = ?1 AND row_id != '' AND NOT replaced AND instr(sources, ?2)"
    outdated = f"{current} AND number < (SELECT max(number) FROM events WHERE {current})"
    products = []
    for row_id in row_ids:
        if found := db.execute(f"SELECT product FROM events WHERE {outdated}", (row_id, mark)).fetchall():
            db.execute(f"UPDATE events SET replaced = 1 WHERE {outdated}", (row_id, mark))
            products += [product for (product,) in found]
    return products


def _extend_products(db: Db, ids: Ints, number: int, added: int, spans: list[Span]) -> Added:
    """A row that follows all of its product's others changes nothing before the last of those."""
    query = f"""
        SELECT p.id, p.first, p.last, min({_EARLIEST}), max({_LATEST}),
            min(iif(number >= ?, {_EARLIEST}, NULL))
        FROM products p JOIN events ON product = p.id WHERE {AMONG} GROUP BY p.id
    """
    changed, begun = [], []
    for id, old_first, old_last, first, last, new_first in db.execute(
        query, (number, id_list(ids))
    ).fetchall():
        if new_first is not None:
            changed.append((first, last, id))
            spans.append((old_last if old_last is not None and new_first >= old_last else first, last))
            begun += [id] if old_first is None else []
    db.executemany(f"UPDATE products SET first = ?, last = ?, until = {FOREVER} WHERE id = ?", changed)
    return Added(added, spans, begun)
