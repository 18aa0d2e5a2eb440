"""Forgetting what is older than the retention period, in steps short enough not to hold up intake."""

from daemon.store.part import StorePart
from daemon.store.selections import AMONG, id_list
from simulator.units import DAY, HOUR

ALERTS_KEPT_S = 90 * DAY  # far longer than any is retried, and a quarter's record for the admin
_PRODUCTS_AT_ONCE = 5000  # deleted in one transaction, for which intake waits
_PAGES_AT_ONCE = 2000  # of 4 kB, given back in one transaction
_SWEEP_FROM = 0.05  # of the events: finding unused cells reads them all, so it waits until this many are gone


class Retention(StorePart):
    """Deletes what is too old, and gives the room back."""

    def prune_some(self, retention_s: float, now: float) -> bool:
        """Take one step, and return whether more may follow.

        Events age by the event clock, so a plant that stands still, or a wrong system clock, loses none.
        """
        cutoff = (self._state.clock - retention_s) // HOUR * HOUR
        if any(self._drop_products(one, cutoff) for one in ("last < ?1", "last IS NULL AND listed < ?1")):
            return True
        self._db.execute("DELETE FROM alerts WHERE at < ?", (now - ALERTS_KEPT_S,))
        self._drop_summaries(cutoff)
        self._sweep_cells()
        return False

    def shrink_some(self) -> bool:
        """Give some free pages back to the disk, and return whether that was worth it."""
        free = self._free_pages()
        if free >= _PAGES_AT_ONCE:  # new rows will soon fill fewer
            self._db.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
        return self._free_pages() < free

    def _free_pages(self) -> int:
        return int(self._db.execute("PRAGMA freelist_count").fetchone()[0])

    def _drop_products(self, expired: str, cutoff: float) -> bool:
        query = f"SELECT id FROM products WHERE {expired} LIMIT {_PRODUCTS_AT_ONCE}"
        ids = [id for (id,) in self._db.execute(query, (cutoff,))]
        if ids:
            among = (id_list(ids),)
            query = "DELETE FROM events WHERE product IN (SELECT value FROM json_each(?))"
            gone = self._db.execute(query, among).rowcount
            self._db.execute(f"DELETE FROM products AS p WHERE {AMONG}", among)
            self._state.events -= gone
            self._state.unswept += gone + len(ids)
        return bool(ids)

    def _drop_summaries(self, cutoff: float) -> None:
        db = self._db
        for table in ("hours", "steps"):
            query = f"DELETE FROM {table} WHERE machine IN (SELECT machine FROM queues) AND hour < ?"
            db.execute(query, (cutoff // HOUR,))
        db.execute("DELETE FROM queues WHERE NOT EXISTS (SELECT 1 FROM hours WHERE machine = queues.machine)")
        db.execute("DELETE FROM surges WHERE start < ? AND alert IS NOT 'open'", (cutoff,))
        db.execute(
            "DELETE FROM flags WHERE NOT EXISTS (SELECT 1 FROM products WHERE flag = flags.id AND flag > 0)"
        )

    def _sweep_cells(self) -> None:
        if self._state.unswept > _SWEEP_FROM * self._state.events:
            used = (
                "SELECT cells FROM products UNION SELECT cells FROM events UNION SELECT cells FROM listings"
            )
            self._db.execute(f"DELETE FROM cells WHERE id NOT IN ({used})")
            self._db.execute("DELETE FROM machines WHERE id NOT IN (SELECT DISTINCT machine FROM events)")
            self._state.unswept = 0
