"""When each product was in the plant: from its first event until it bears on no queue any more."""

import numpy as np

from daemon.store.part import StorePart
from daemon.store.rows import Rows
from daemon.store.selections import AMONG, FOREVER, id_list
from daemon.store.state import Span
from simulator.log import Floats, Ints
from simulator.reading.states import NO_PRODUCT


class Timeline(StorePart):
    """The first and last event of each product, and until when it bears on a queue."""

    def extend(self, rows: Rows, new_from: int) -> tuple[list[Span], list[int]]:
        """Take the spans of some products from all their rows, of which those from a number on are new.

        Return the spans of time that this bears on, and the products that had no event before.
        """
        ids, place = np.unique(rows.product, return_inverse=True)
        earliest = np.fmin.reduce(rows.times)
        is_new = rows.number >= new_from
        first = np.full(len(ids), np.inf)
        first_new = np.full(len(ids), np.inf)
        last = np.zeros(len(ids))
        np.minimum.at(first, place, earliest)
        np.minimum.at(first_new, place[is_new], earliest[is_new])
        np.maximum.at(last, place, np.fmax.reduce(rows.times))
        query = f"SELECT ifnull(last, 0) FROM products p WHERE {AMONG} ORDER BY id"
        before = np.array([one for (one,) in self._db.execute(query, (id_list(ids),))])
        query = f"UPDATE products SET first = ?, last = ?, until = {FOREVER} WHERE id = ?"
        self._db.executemany(query, zip(first.tolist(), last.tolist(), ids.tolist(), strict=True))
        follows = (before > 0) & (before <= first_new) & (before <= last)  # and changes nothing before that
        spans = zip(np.where(follows, before, first).tolist(), np.maximum(last, before).tolist(), strict=True)
        return list(spans), ids[before == 0].tolist()

    def measure(self, ids: Ints) -> None:
        """Take the spans of these products afresh from their rows. One with no row and no listing goes."""
        among = (id_list(ids),)
        self._db.execute(
            f"UPDATE products AS p SET first = NULL, last = NULL, until = NULL WHERE {AMONG}", among
        )
        self.extend(Rows.of_products(self._db, ids), new_from=0)
        self._db.execute(
            f"DELETE FROM products AS p WHERE {AMONG} AND +last IS NULL AND listed IS NULL", among
        )

    def reopen(self, ids: Ints | list[int]) -> list[Span]:
        """Have these products looked at afresh. Return the spans of those that have events."""
        begun = f"{AMONG} AND last IS NOT NULL"
        among = (id_list(ids),)
        self._db.execute(f"UPDATE products AS p SET until = {FOREVER} WHERE {begun}", among)
        return self._db.execute(f"SELECT first, last FROM products p WHERE {begun}", among).fetchall()

    def give_up(self, ids: Ints, until: Floats) -> None:
        """Note for each product the time after which it is no longer presumed to wait."""
        pairs = zip(until.tolist(), ids.tolist(), strict=True)
        self._db.executemany("UPDATE products SET until = max(last, ?) WHERE id = ?", pairs)

    def settle_machine_rows(self) -> None:
        """Let the stand-ins for a product bear on no later queue: nothing follows a machine's own row."""
        query = f"UPDATE products SET until = last WHERE until = {FOREVER} AND substr(+name, 1, ?) = ?"
        self._db.execute(query, (len(NO_PRODUCT), NO_PRODUCT))

    def latest(self, skipped: int, before: float = FOREVER) -> float:
        """Return when the product was last seen that has this many seen after it, or 0 if there is none."""
        query = "SELECT last FROM products WHERE last <= ? ORDER BY last DESC LIMIT 1 OFFSET ?"
        return float((self._db.execute(query, (before, skipped)).fetchone() or (0,))[0])

    def earliest(self, since: float, until: float, skipped: int) -> float | None:
        """Return when the product was last seen that has this many before it in the span."""
        query = "SELECT last FROM products WHERE last BETWEEN ? AND ? ORDER BY last LIMIT 1 OFFSET ?"
        row = self._db.execute(query, (since, until, skipped)).fetchone()
        return None if row is None else float(row[0])

    def waiting_since(self, clock: float) -> float:
        """Return the earliest time at which a product that is still in the plant was last seen."""
        (since,) = self._db.execute("SELECT min(+last) FROM products WHERE until > ?", (clock,)).fetchone()
        return float(since or clock)

    def around(self, since: float, until: float) -> Span:
        """Return the span of all the events of the products that are active in this one."""
        query = "SELECT min(first), max(last) FROM products WHERE until >= ?1 AND first < ?2 AND last >= ?1"
        first, last = self._db.execute(query, (since, until)).fetchone()
        return first or since, last or since
