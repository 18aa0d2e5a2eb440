"""The batches that were flagged."""

from dataclasses import dataclass

from daemon.documents.flags import BatchDocument, Progress
from daemon.store.part import Part
from daemon.store.selections import AMONG, id_list
from simulator.log import Ints


@dataclass(frozen=True)
class StoredFlag:
    id: int
    at: float  # when it was first flagged, by the wall clock
    progress: Progress
    document: BatchDocument


class Flags(Part):
    """Each flag, and the products that it is on."""

    def flag_of(self, products: Ints, batch: str | None, since: float) -> int | None:
        """Find the flag that any of these products has, or that a batch of this name got since some time."""
        query = f"SELECT max(flag) FROM products p WHERE {AMONG}"
        found = self._db.execute(query, (id_list(products),)).fetchone()[0]
        found = (
            found
            or self._db.execute(
                "SELECT max(id) FROM flags WHERE batch = ? AND at >= ?", (batch, since)
            ).fetchone()[0]
        )
        return int(found) if found else None

    def save(self, id: int | None, products: Ints, document: BatchDocument, now: float) -> int:
        values = (document.batch, document.flagged, document.model_dump_json())
        if id is None:
            query = "INSERT INTO flags (batch, flagged, document, at) VALUES (?, ?, ?, ?)"
            id = self._db.execute(query, (*values, now)).lastrowid or 0
        else:
            self._db.execute(
                "UPDATE flags SET batch = ?, flagged = ?, document = ? WHERE id = ?", (*values, id)
            )
        self._db.execute(f"UPDATE products AS p SET flag = ? WHERE {AMONG}", (id, id_list(products)))
        return id

    def mark_judged(self, products: Ints) -> None:
        self._db.execute(
            f"UPDATE products AS p SET flag = 0 WHERE {AMONG} AND flag IS NULL", (id_list(products),)
        )

    def flagged(self, since: float, made: bool = True) -> list[StoredFlag]:
        """Return the batches that are flagged now and were first flagged after `since`, in that order.

        Without those that are `made`, the cost does not grow with history.
        """
        unmade = """AND f.id IN (
            SELECT flag FROM products WHERE flag > 0 AND first IS NULL
            UNION SELECT flag FROM products WHERE until > ?1
        )"""
        query = f"""
            SELECT f.id, at, count(first), max(first IS NULL OR until > ?1), document
            FROM flags f CROSS JOIN products p ON p.flag = f.id AND p.flag > 0
            WHERE flagged AND at >= ?2 {"" if made else unmade} GROUP BY f.id
        """
        return [
            StoredFlag(
                id,
                at,
                "coming" if not begun else "under way" if busy else "made",
                BatchDocument.model_validate_json(document),
            )
            for id, at, begun, busy, document in self._db.execute(query, (self._state.clock, since))
        ]

    def follow_plan(self, products: Ints) -> None:
        """A plan that shares unbegun products with the last revises it, so what it leaves out is not coming.

        One that shares none is the next day's, and leaves the flags of the last as they are.
        """
        query = f"SELECT id FROM products p WHERE {AMONG} AND first IS NULL"
        earlier = {id for (id,) in self._db.execute(query, (id_list(self._state.plan_products),))}
        if not earlier.isdisjoint(planned := products.tolist()):
            dropped = id_list(earlier.difference(planned))
            self._db.execute(
                f"UPDATE products AS p SET flag = NULL, expected = NULL WHERE {AMONG}", (dropped,)
            )
        self._state.plan_products = planned
