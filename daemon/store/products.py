"""Products: their ids in the store, and the rows that describe them."""

import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from daemon.store import state
from daemon.store.cells import store_cells
from daemon.store.database import Db
from simulator.log import Ints, Mask

AMONG = "p.id IN (SELECT value FROM json_each(?))"


def id_list(ids: Iterable[int] | Ints) -> str:
    """Return the parameter of `AMONG`."""
    return json.dumps(ids.tolist() if isinstance(ids, np.ndarray) else list(ids))


def product_ids(db: Db, names: list[str]) -> Ints:
    """Return the id of each product, adding those that are new."""

    def one(name: str) -> int | None:
        found = db.execute("SELECT id FROM products WHERE name = ?", (name,)).fetchone()
        return found[0] if found else db.execute("INSERT INTO products (name) VALUES (?)", (name,)).lastrowid

    return np.fromiter(map(one, names), np.int64, len(names))


def have_begun(db: Db, names: list[str]) -> Mask:
    query = "SELECT 1 FROM products WHERE name = ? AND first IS NOT NULL"
    return np.array([bool(db.execute(query, (name,)).fetchone()) for name in names], bool)


def list_products(db: Db, rows: pa.Table, now: float) -> tuple[Ints, Ints]:
    """Store parsed rows. Return the ids of all, in order, and of those that are new or changed."""
    names = rows["product"].combine_chunks().dictionary_encode()
    ids = product_ids(db, names.dictionary.to_pylist())
    cells = np.zeros(len(ids), np.int64)
    cells[np.asarray(names.indices)] = store_cells(db, rows.drop_columns("product"))  # the last row holds
    known = dict(db.execute(f"SELECT id, cells FROM products p WHERE {AMONG} AND listed", (id_list(ids),)))
    changed = [
        (cell, id) for cell, id in zip(cells.tolist(), ids.tolist(), strict=True) if known.get(id) != cell
    ]
    db.executemany(f"UPDATE products SET cells = ?, listed = {float(now)} WHERE id = ?", changed)
    state.add(db, "rows_taken", len(changed))
    return ids, np.array([id for _, id in changed], np.int64)
