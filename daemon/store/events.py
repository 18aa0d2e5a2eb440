"""Storing the rows of the log, each once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daemon.store import state
from daemon.store.cells import store_cells
from daemon.store.database import Db
from daemon.store.products import AMONG, id_list, product_ids
from simulator.log import Ints
from simulator.reading.states import NO_PRODUCT

FOREVER = 1e18
Span = tuple[float, float]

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


def machines(db: Db) -> dict[str, bool]:
    """Return each machine that has a row, and whether it has ever reported work that had only begun."""
    return {name: bool(starts) for name, starts in db.execute("SELECT name, reports_starts FROM machines")}


def add_events(db: Db, rows: pa.Table, source: str) -> Added:
    """Store parsed rows. Their products bear on every later queue until `give_up` says otherwise."""
    names = rows["product"].combine_chunks().dictionary_encode()
    ids = product_ids(db, names.dictionary.to_pylist())
    times = [_times(rows, name) for name in _TIMES]
    machine = _machine_ids(db, rows["machine"], is_open=(times[0] != 0) & (times[1] == 0))
    own = {"product", "machine", "row_id", *_TIMES}
    cells = store_cells(db, rows.select([name for name in rows.column_names if name not in own]))
    row_ids, number, mark = _row_ids(rows), state.get(db, "next_row", 0), f"\x02{source}\x03"
    columns = [column.tolist() for column in (ids[np.asarray(names.indices)], machine, *times, cells)]
    values = [*columns, row_ids, range(number, number + len(rows)), [id and mark for id in row_ids]]
    added = db.executemany(_INSERT, zip(*values, strict=True)).rowcount
    state.put(db, "next_row", number + len(rows))
    shared = added < len(rows) and any(row_ids) and db.executemany(_SHARE, zip(*values, strict=True)).rowcount
    corrected = _replace_earlier(db, set(row_ids) - {""}, mark) if added or shared else []
    if not added and not corrected:
        return Added(0, [], [])
    state.add(db, "events", added)
    state.add(db, "rows_taken", added)
    spans = reopen(db, corrected) if corrected else []
    return _extend_products(db, np.union1d(ids, corrected).astype(np.int64), number, added, spans)


def reopen(db: Db, ids: Ints | list[int]) -> list[Span]:
    """Have these products looked at afresh. Return the spans of those that have events."""
    among = (id_list(ids),)
    db.execute(f"UPDATE products AS p SET until = {FOREVER} WHERE {AMONG} AND last IS NOT NULL", among)
    return db.execute(
        f"SELECT first, last FROM products p WHERE {AMONG} AND last IS NOT NULL", among
    ).fetchall()


def give_up(db: Db, ids: Ints, until: np.ndarray) -> None:
    pairs = zip(until.tolist(), ids.tolist(), strict=True)
    db.executemany("UPDATE products SET until = max(last, ?) WHERE id = ?", pairs)


def settle_machine_rows(db: Db) -> None:
    """Let the stand-ins for a product bear on no later queue: nothing follows a machine's own row."""
    query = f"UPDATE products SET until = last WHERE until = {FOREVER} AND substr(+name, 1, ?) = ?"
    db.execute(query, (len(NO_PRODUCT), NO_PRODUCT))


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
