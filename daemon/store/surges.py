"""Surges as the service remembers them: with an id, an explanation and the state of their alert."""

import json
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal

from daemon.store.database import Db
from simulator.flow.surges import Limit, Surge

_COLUMNS = """machine, start, "end", growth, queue_before, cause, threshold, window_s,
    drained, withdrawn, alert, details, id"""


@dataclass(frozen=True)
class StoredSurge:
    surge: Surge
    limit: Limit
    drained: float | None = None  # when its queue was back near where it began
    withdrawn: bool = False  # later rows showed that it was none; kept so that it is not announced again
    alert: Literal["open", "closed"] | None = None
    details: dict[str, Any] = field(default_factory=dict)  # time lost by cause, and what was on the machine
    id: int | None = None


def save(db: Db, stored: StoredSurge) -> StoredSurge:
    values = (*astuple(stored.surge), *astuple(stored.limit), stored.drained, stored.withdrawn, stored.alert)
    query = f"INSERT OR REPLACE INTO surges ({_COLUMNS}) VALUES ({', '.join('?' * 13)})"
    return replace(stored, id=db.execute(query, (*values, json.dumps(stored.details), stored.id)).lastrowid)


def delete(db: Db, stored: StoredSurge) -> None:
    db.execute("DELETE FROM surges WHERE id = ?", (stored.id,))


def by_id(db: Db, id: int) -> StoredSurge | None:
    return next(iter(_select(db, "id = ?", id)), None)


def started(
    db: Db, since: float, until: float, machine: str | None = None, withdrawn: bool = False
) -> list[StoredSurge]:
    """Return the surges that start from `since` and before `until`, in order."""
    where = "start >= ?1 AND start < ?2 AND (?3 IS NULL OR +machine = ?3) AND withdrawn <= ?4"
    return _select(db, where, since, until, machine, withdrawn)


def undrained(db: Db, machine: str, at: float = float("inf")) -> list[StoredSurge]:
    """Return the machine's surges whose queue had not drained before `at`, later ones included."""
    ids = "SELECT id FROM surges WHERE machine = ?1 AND drained"
    return _select(db, f"id IN ({ids} IS NULL UNION ALL {ids} >= ?2)", machine, at)


def to_close(db: Db) -> list[StoredSurge]:
    """Return the surges whose queue has drained and whose alert is still open."""
    return _select(db, "alert = 'open' AND drained IS NOT NULL")


def _select(db: Db, where: str, *parameters: object) -> list[StoredSurge]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM surges WHERE {where} ORDER BY start, id", parameters)
    return [
        StoredSurge(
            Surge(*row[:6]), Limit(*row[6:8]), row[8], bool(row[9]), row[10], json.loads(row[11]), row[12]
        )
        for row in rows
    ]
