"""The batches that were flagged."""

from dataclasses import dataclass

from daemon.documents.flags import BatchDocument, BatchProgress
from daemon.store.part import StorePart
from daemon.store.selections import AMONG, id_list
from simulator.log import Ints
from simulator.units import HOUR

_REPLANNED_WITHIN_S = 12 * HOUR  # a batch that leaves the plan and is back sooner is not announced again


@dataclass(frozen=True)
class StoredFlag:
    """A flagged batch, and how far it has come."""

    id: int
    at: float  # when it was first flagged, by the wall clock
    progress: BatchProgress
    document: BatchDocument


class Flags(StorePart):
    """Each flag, and the products that it is on."""

    def on(self, products: Ints, batch: str | None) -> int | None:
        """Find the flag that any of these products has; with the name of a `batch`, only one for that."""
        query = f"""
            SELECT max(f.id) FROM products p CROSS JOIN flags f ON f.id = p.flag
            WHERE {AMONG} AND batch = ifnull(?, batch)
        """
        found: int | None = self._db.execute(query, (id_list(products), batch)).fetchone()[0]
        return found

    def named(self, batch: str, now: float, may_have_begun: bool) -> int | None:
        """Find the flag of an unfinished batch of this name. One that is made has given its name up."""
        query = """
            SELECT f.id, at, count(p.id), count(first), max(first IS NULL OR until > ?)
            FROM flags f LEFT JOIN products p ON p.flag = f.id AND p.flag > 0
            WHERE f.id = (SELECT max(id) FROM flags WHERE batch = ?) GROUP BY f.id
        """
        for id, at, products, begun, busy in self._db.execute(query, (self._state.clock, batch)):
            if (busy and (may_have_begun or not begun)) if products else now - at < _REPLANNED_WITHIN_S:
                return int(id)
        return None

    def take_off(self, products: Ints) -> None:
        """Have those of these products that have not begun judged as new, when they are next known."""
        query = f"UPDATE products AS p SET flag = NULL, expected = NULL WHERE {AMONG} AND +first IS NULL"
        self._db.execute(query, (id_list(products),))

    def save(self, id: int | None, products: Ints, document: BatchDocument, now: float) -> int:
        """Store a batch's judgement under its flag's `id`, or under a new one. Return the id."""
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
        """Note that these products were judged, so that their first event does not do so again."""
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
