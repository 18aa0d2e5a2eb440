"""Products: their ids in the store, and the rows that describe them."""

import json
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daemon.store.cells import load_cells, store_cells
from daemon.store.part import Db, StorePart
from daemon.store.selections import AMONG, ProductFilter, id_list
from simulator.log import Ints, Mask
from simulator.reading import NUMBER_COLUMNS
from simulator.reading.headers import find_header
from simulator.reading.rows import OTHER


class ProductStatus(NamedTuple):
    """How far some products have come."""

    cells: Ints
    listed: Mask  # in its own right, and not only by an earlier use of its id
    begun: Mask
    finished: Mask


class ProductRows(StorePart):
    """The products, each with what is listed of it."""

    def ids(self, names: list[str]) -> Ints:
        """Return the id of each product, adding those that are new."""

        def one(name: str) -> int | None:
            found = self._db.execute("SELECT id FROM products WHERE name = ?", (name,)).fetchone()
            return (
                found[0]
                if found
                else self._db.execute("INSERT INTO products (name) VALUES (?)", (name,)).lastrowid
            )

        return np.fromiter(map(one, names), np.int64, len(names))

    def selected(self, selection: ProductFilter) -> Ints:
        """Return the ids of the selected products, in the order in which they became known."""
        rows = self._db.execute(f"SELECT id FROM products p WHERE {selection.where}", selection.parameters)
        return np.array(sorted(id for (id,) in rows), np.int64)

    def expect(self, ids: Ints, now: float) -> None:
        """Note that these products are still to be made."""
        self._db.execute(f"UPDATE products AS p SET expected = ? WHERE {AMONG}", (now, id_list(ids)))

    def find(self, names: list[str]) -> Ints:
        """Return the id of each product, or 0."""
        query = (
            "SELECT ifnull(p.id, 0) FROM json_each(?) j LEFT JOIN products p ON name = j.value ORDER BY j.key"
        )
        return np.array([id for (id,) in self._db.execute(query, (json.dumps(names),))], np.int64)

    def status(self, ids: Ints) -> ProductStatus:
        """Return each product's cells, and whether it is listed, begun and finished."""
        query = """
            SELECT ifnull(cells, 0), listed IS NOT NULL, first IS NOT NULL, ifnull(until <= ?, 0)
            FROM json_each(?) j LEFT JOIN products p ON p.id = j.value ORDER BY j.key
        """
        rows = self._db.execute(query, (self._state.clock, id_list(ids))).fetchall()
        cells, *marks = np.array(rows, np.int64).reshape(-1, 4).T
        return ProductStatus(cells, *(one > 0 for one in marks))

    def cells_of(self, rows: pa.Table, stored: Ints, changing: Collection[str] | None = None) -> Ints:
        """Return the cells of parsed rows, with those `stored` for each in the columns that they lack.

        With `changing`, what is stored holds in all other columns too.
        """
        rows = rows.drop_columns("product")
        given = [name for name in rows.column_names if changing is None or name in changing]
        for name, column in _other_columns(self._db, stored, given).items():
            if own := find_header(name, rows.column_names):
                column = pc.coalesce(column, rows[own])
                rows = rows.drop_columns(own)
            rows = rows.append_column(name, column)
        return store_cells(self._db, rows)

    def describe(self, ids: Ints, cells: Ints, now: float) -> None:
        """Give each product these cells as its only description."""
        values = zip(cells.tolist(), ids.tolist(), strict=True)
        self._db.executemany(f"UPDATE products SET cells = ?, listed = {float(now)} WHERE id = ?", values)
        self._db.execute(
            "DELETE FROM listings WHERE product IN (SELECT value FROM json_each(?))", (id_list(ids),)
        )

    def stored_columns(self, names: list[str], but: list[str]) -> dict[str, pa.Array]:
        """Return what is listed of these products, as text under the headers that it came with."""
        columns = _other_columns(self._db, self.status(self.find(names)).cells, but)
        return {name.removeprefix(OTHER): one for name, one in columns.items() if name not in NUMBER_COLUMNS}


def _other_columns(db: Db, cells: Ints, given: list[str]) -> dict[str, pa.Array]:
    headers = [name.removeprefix(OTHER) for name in given]
    columns = load_cells(db, cells, lambda name: not find_header(name.removeprefix(OTHER), headers))
    return {name: one if name in NUMBER_COLUMNS else one.dictionary_decode() for name, one in columns.items()}
