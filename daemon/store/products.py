"""Products: their ids in the store, and the rows that describe them."""

import numpy as np
import pyarrow as pa

from daemon.store.cells import load_cells, store_cells
from daemon.store.part import Db, Part
from daemon.store.selections import AMONG, Selection, id_list
from simulator.log import Ints, Mask
from simulator.reading import NUMBER_COLUMNS
from simulator.reading.roles import find_header
from simulator.reading.rows import OTHER


class ProductRows(Part):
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

    def selected(self, selection: Selection) -> Ints:
        """Return the ids of the selected products, in the order in which they became known."""
        rows = self._db.execute(f"SELECT id FROM products p WHERE {selection.where}", selection.parameters)
        return np.array(sorted(id for (id,) in rows), np.int64)

    def expect(self, ids: Ints, now: float) -> None:
        """Note that these products are still to be made."""
        self._db.execute(f"UPDATE products AS p SET expected = ? WHERE {AMONG}", (now, id_list(ids)))

    def have_begun(self, names: list[str]) -> Mask:
        query = "SELECT 1 FROM products WHERE name = ? AND first IS NOT NULL"
        return np.array([bool(self._db.execute(query, (name,)).fetchone()) for name in names], bool)

    def describe(self, rows: pa.Table, now: float) -> tuple[Ints, Ints]:
        """Store parsed rows. Return the ids of all, in order, and of those that are new or changed.

        A product keeps what it has in columns that the rows lack, as a plan may be a mere list of ids.
        """
        names = rows["product"].combine_chunks().dictionary_encode()
        ids, place = self.ids(names.dictionary.to_pylist()), np.asarray(names.indices)
        known = dict(
            self._db.execute(f"SELECT id, cells FROM products p WHERE {AMONG} AND listed", (id_list(ids),))
        )
        cells = np.array([known.get(id, 0) for id in ids.tolist()], np.int64)
        for name, column in _other_columns(self._db, cells[place], rows.column_names).items():
            rows = rows.append_column(name, column)
        cells[place] = store_cells(self._db, rows.drop_columns("product"))  # the last row holds
        changed = [
            (cell, id) for cell, id in zip(cells.tolist(), ids.tolist(), strict=True) if known.get(id) != cell
        ]
        self._db.executemany(f"UPDATE products SET cells = ?, listed = {float(now)} WHERE id = ?", changed)
        self._state.rows_taken += len(changed)
        return ids, np.array([id for _, id in changed], np.int64)

    def stored_columns(self, names: list[str], but: list[str]) -> dict[str, pa.Array]:
        """Return what is listed of these products, as text under the headers that it came with."""
        query = "SELECT ifnull(max(cells), 0) FROM products WHERE name = ?"
        cells = np.array([self._db.execute(query, (name,)).fetchone()[0] for name in names], np.int64)
        columns = _other_columns(self._db, cells, but)
        return {name.removeprefix(OTHER): one for name, one in columns.items() if name not in NUMBER_COLUMNS}


def _other_columns(db: Db, cells: Ints, given: list[str]) -> dict[str, pa.Array]:
    headers = [name.removeprefix(OTHER) for name in given]
    columns = load_cells(db, cells, lambda name: not find_header(name.removeprefix(OTHER), headers))
    return {name: one if name in NUMBER_COLUMNS else one.dictionary_decode() for name, one in columns.items()}
