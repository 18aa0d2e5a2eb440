"""Ids that come round again. Each use is a product; the latest has the id as its name."""

import numpy as np
import pyarrow as pa

from daemon.store.listings import Listings
from daemon.store.machines import MachineRows
from daemon.store.part import StorePart
from daemon.store.products import ProductRows
from daemon.store.rows import ONE_ROW, Rows
from daemon.store.selections import AMONG, id_list
from daemon.store.state import Span
from daemon.store.timeline import Timeline
from simulator.log import Floats, Ints
from simulator.reading.reuse.rule import Passages, earlier_name
from simulator.reading.reuse.splitting import uses_of

_PRODUCTS_AT_ONCE = 2000  # whose rows are in memory together
_NEAR = """
    SELECT first, last, id FROM products WHERE reused = ?1 AND first BETWEEN
        ifnull((SELECT max(first) FROM products WHERE reused = ?1 AND first <= ?2), 0)
        AND ifnull((SELECT min(first) FROM products WHERE reused = ?1 AND first > ?3), ?3)
    ORDER BY first
"""


class Uses(StorePart):
    """The products that share an id in the log."""

    def owners(self, names: pa.ChunkedArray, times: Floats) -> Ints:
        """Return the product of each row: of the uses of its id, the one nearest in time."""
        coded = names.combine_chunks().dictionary_encode()
        ids = ProductRows(self._db).ids(coded.dictionary.to_pylist())
        place = np.asarray(coded.indices)
        owners: Ints = ids[place]
        query = f"""
            SELECT id, name, first FROM products p
            WHERE {AMONG} AND EXISTS (SELECT 1 FROM products WHERE reused = p.name)
        """
        if not (reused := self._db.execute(query, (id_list(ids),)).fetchall()):
            return owners
        order = np.argsort(owners, kind="stable")
        in_order = owners[order]
        for id, name, first in reused:
            rows = order[slice(*np.searchsorted(in_order, [id, id + 1]))]
            if first is None or times[rows].min() < first:
                owners[rows] = self._nearest(id, name, first, times[rows])
        return owners

    def split(self, rows: Rows, new_from: int) -> tuple[Rows, int]:
        """Move the later uses among all the rows of some products to products of their own.

        Return the rows as they are then, and how many of the new ones went back to an entry all the same.
        """
        reuse = self._state.reuse
        names = MachineRows(self._db).names()
        machines = [names.get(id, "") for id in range(max(names, default=0) + 1)]
        holding = np.flatnonzero(~rows.replaced)
        use = np.zeros(len(rows), np.int64)
        use[holding] = uses_of(rows.bookings[holding], machines, reuse)
        if len(moved := np.flatnonzero(use)):
            rows = self._moved(rows, moved, use)
        if reuse.is_rule or not reuse.entries:
            return rows, 0
        passages = Passages.of(rows.bookings)
        return rows, int(
            (reuse.returns(passages, machines) & (rows.number[passages.order] >= new_from)).sum()
        )

    def split_all(self) -> list[Span]:
        """Apply the stored rule to all products. Return the spans of those that it splits."""
        ids = np.array([id for (id,) in self._db.execute("SELECT id FROM products")], np.int64)
        spans = []
        for first in range(0, len(ids), _PRODUCTS_AT_ONCE):
            before = Rows.of_products(self._db, ids[first : first + _PRODUCTS_AT_ONCE])
            after, _ = self.split(before, new_from=0)
            cut = np.isin(before.product, before.product[after.product != before.product])
            spans += Timeline(self._db).extend(after[cut], new_from=0)[0]
        if self._state.reuse.is_rule:
            Listings(self._db).show_present_uses()
        return spans

    def join_all(self) -> list[Span]:
        """Undo the splits, but for those of a product that was listed or planned in its own right."""
        db = self._db
        joined = []
        for (name,) in db.execute("SELECT DISTINCT reused FROM products WHERE reused IS NOT NULL").fetchall():
            (kept, _), *later = Listings(db).uses(name)
            for id, is_listed in later:
                if is_listed:
                    kept = id
                    continue
                db.execute("UPDATE OR REPLACE events SET product = ? WHERE product = ?", (kept, id))
                db.execute("DELETE FROM products WHERE id = ?", (id,))
                joined.append(kept)
            db.execute("UPDATE products SET name = ?, reused = NULL WHERE id = ?", (name, kept))
        Timeline(db).measure(np.unique(np.array(joined, np.int64)))
        return Timeline(db).reopen(joined)

    def open_next(self, id: int) -> int:
        """Give a product's id to a new one, which begins with the same attributes."""
        query = "SELECT ifnull(reused, name), reused IS NULL, cells FROM products WHERE id = ?"
        name, is_latest, cells = self._db.execute(query, (id,)).fetchone()
        if is_latest:
            self._set_aside(id, name)
        query = "INSERT INTO products (name, cells) VALUES (?, ?)"
        new = self._db.execute(query, (name if is_latest else "", cells)).lastrowid or 0
        if not is_latest:
            self._set_aside(new, name)
        return new

    def cancel_unbegun(self, ids: Ints) -> None:
        """Give each id back to its last use, where one of these products took it and has not begun."""
        query = f"""
            SELECT id, name, (SELECT id FROM products WHERE reused = p.name ORDER BY first DESC LIMIT 1)
            FROM products p WHERE {AMONG} AND +first IS NULL
        """
        for id, name, before in self._db.execute(query, (id_list(ids),)).fetchall():
            if before:
                self._db.execute("DELETE FROM products WHERE id = ?", (id,))
                self._db.execute("UPDATE products SET name = ?, reused = NULL WHERE id = ?", (name, before))

    def with_those_before(self, ids: Ints) -> Ints:
        """Add to some products the use of its id that came before each."""
        query = f"""
            SELECT (SELECT id FROM products WHERE reused = ifnull(p.reused, p.name) AND first < p.first
                ORDER BY first DESC LIMIT 1) FROM products p WHERE {AMONG}
        """
        before = [id for (id,) in self._db.execute(query, (id_list(ids),)) if id]
        return np.union1d(ids, np.array(before, np.int64))

    def ids_in_the_log(self, ids: Ints) -> list[str]:
        """Return what the log calls each of these products."""
        query = (
            "SELECT ifnull(reused, name) FROM json_each(?) j JOIN products p ON p.id = j.value ORDER BY j.key"
        )
        return [name for (name,) in self._db.execute(query, (id_list(ids),))]

    def _set_aside(self, id: int, name: str) -> None:
        query = "UPDATE products SET name = ?, reused = ? WHERE id = ?"
        self._db.execute(query, (earlier_name(name, id), name, id))

    def _nearest(self, latest: int, name: str, latest_first: float | None, times: Floats) -> Ints:
        """Return for each time the use of an id that is nearest to it.

        A use that is only planned takes the rows that follow the one before it.
        """
        uses = self._db.execute(_NEAR, (name, times.min(), times.max())).fetchall()
        if not uses:
            return np.full(len(times), latest)
        first, last, ids = np.array([*uses, (latest_first or uses[-1][1], np.inf, latest)]).T
        return np.asarray(ids[np.searchsorted((last[:-1] + first[1:]) / 2, times)], np.int64)

    def _moved(self, rows: Rows, moved: Ints, use: Ints) -> Rows:
        pairs, which = np.unique(np.c_[rows.product[moved], use[moved]], axis=0, return_inverse=True)
        ids: list[int] = []
        for product, number in pairs.tolist():
            before = product if number == 1 else ids[-1]
            ids.append(self.open_next(before))
            Listings(self._db).hand_on(before, ids[-1])
        values = rows.values.copy()
        values[moved, 0] = owners = np.array(ids)[which.ravel()]
        changes = ((owner, *key) for owner, key in zip(owners.tolist(), rows[moved].keys(), strict=True))
        self._db.executemany(f"UPDATE events SET product = ? WHERE {ONE_ROW}", changes)
        return Rows(values)
