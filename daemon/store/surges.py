"""Surges as the service remembers them: with an id, an explanation and the state of their alert."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal

from daemon.store.database import Db
from simulator.surges.detector import Limit, Surge

_COLUMNS = """machine, start, "end", growth, queue_before, cause, threshold, window_s,
    drained, withdrawn, alert, lost_s, batches, id"""
_DETAILS = ("lost_s", "batches")


@dataclass(frozen=True)
class Packed(Mapping[str, Any]):
    """Values kept as JSON until they are asked for. Years of surges would be millions of objects."""

    texts: dict[str, str]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Packed":
        return values if isinstance(values, cls) else cls({key: json.dumps(values[key]) for key in values})

    def __getitem__(self, key: str) -> Any:
        return json.loads(self.texts[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class StoredSurge:
    surge: Surge
    limit: Limit
    drained: float | None = None  # when its queue was back near where it began
    withdrawn: bool = False  # later rows showed that it was none; kept so that it is not announced again
    alert: Literal["open", "closed"] | None = None
    details: Mapping[str, Any] = field(default_factory=dict)  # `lost_s` by cause, and the `batches` there
    id: int | None = None

    def other_batches_s(self, listed: int | None = None) -> float:
        """Return the time lost to products and size by the batches after the first that are `listed`."""
        lost_s, batches = self.details.get("lost_s", {}), self.details.get("batches", [])[:listed]
        return float(
            max(lost_s.get("products", 0) + lost_s.get("size", 0) - sum(one["lost_s"] for one in batches), 0)
        )


def save(db: Db, stored: StoredSurge) -> StoredSurge:
    values = (*astuple(stored.surge), *astuple(stored.limit), stored.drained, stored.withdrawn, stored.alert)
    query = f"INSERT OR REPLACE INTO surges ({_COLUMNS}) VALUES ({', '.join('?' * 14)})"
    texts = map(Packed.of(stored.details).texts.get, _DETAILS)
    return replace(stored, id=db.execute(query, (*values, *texts, stored.id)).lastrowid)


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
    return [_stored(row) for row in rows]


def _stored(row: tuple[Any, ...]) -> StoredSurge:
    drained, withdrawn, alert, *texts, id = row[8:]
    details = Packed({key: text for key, text in zip(_DETAILS, texts, strict=True) if text})
    return StoredSurge(Surge(*row[:6]), Limit(*row[6:8]), drained, bool(withdrawn), alert, details, id)
