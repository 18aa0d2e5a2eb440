"""Surges as the service remembers them: with an id, an explanation and the state of their alert."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from daemon.documents.surges import BatchOnMachine
from daemon.store.part import Db, StorePart
from simulator.surges.detector import Cause, Limit, Surge

_COLUMNS = """machine, start, "end", growth, queue_before, cause, threshold, window_s,
    drained, withdrawn, alert, lost_s, batches, id"""
_BATCHES = TypeAdapter(list[BatchOnMachine])


@dataclass(frozen=True)
class SurgeDetails:
    """What explains a surge. The batches stay JSON until asked for, as years of them are millions."""

    lost_s: Mapping[Cause, float]
    batches_json: str = "[]"

    @classmethod
    def of(cls, lost_s: Mapping[Cause, float], batches: list[BatchOnMachine]) -> Self:
        """Return the details with the batches as JSON."""
        return cls({cause: round(lost_s[cause]) for cause in lost_s}, _BATCHES.dump_json(batches).decode())


@dataclass(frozen=True)
class StoredSurge:
    """A surge with its limit, its explanation and the state of its alert."""

    surge: Surge
    limit: Limit
    drained: float | None = None  # when its queue was back near where it began
    withdrawn: bool = False  # later rows showed that it was none; kept so that it is not announced again
    alert: Literal["open", "closed"] | None = None
    details: SurgeDetails | None = None
    id: int | None = None

    @property
    def lost_s(self) -> Mapping[Cause, float]:
        """The time lost to each cause, or nothing while the surge is not explained."""
        return self.details.lost_s if self.details else {}

    @property
    def batches(self) -> list[BatchOnMachine]:
        """Those that were on the machine, costliest first."""
        return _BATCHES.validate_json(self.details.batches_json) if self.details else []

    @property
    def culprit(self) -> BatchOnMachine | None:
        """The batch that lost the most time to the surge's cause, if that is products or size."""
        match self.surge.cause:
            case "products":
                return max(self.batches, key=lambda one: one.lost_s - one.size_s, default=None)
            case "size":
                return max(self.batches, key=lambda one: one.size_s, default=None)
            case _:
                return None

    def other_batches_s(self, listed: int | None = None) -> float:
        """Return the time lost to products and size by the batches after the first that are `listed`."""
        all_s = self.lost_s.get("products", 0) + self.lost_s.get("size", 0)
        return max(all_s - sum(one.lost_s for one in self.batches[:listed]), 0)


class Surges(StorePart):
    """The surges of all queues."""

    def save(self, stored: StoredSurge) -> StoredSurge:
        """Store a surge under its id, or under a new one. Return it with that id."""
        values = (
            *astuple(stored.surge),
            *astuple(stored.limit),
            stored.drained,
            stored.withdrawn,
            stored.alert,
        )
        query = f"INSERT OR REPLACE INTO surges ({_COLUMNS}) VALUES ({', '.join('?' * 14)})"
        texts = (json.dumps(stored.lost_s), stored.details.batches_json) if stored.details else (None, None)
        return replace(stored, id=self._db.execute(query, (*values, *texts, stored.id)).lastrowid)

    def delete(self, stored: StoredSurge) -> None:
        """Delete a surge."""
        self._db.execute("DELETE FROM surges WHERE id = ?", (stored.id,))

    def hand_over(self, machine: str, heir: str) -> None:
        """Move a machine's surges to the queue that takes its place."""
        self._db.execute("UPDATE surges SET machine = ? WHERE machine = ?", (heir, machine))

    def by_id(self, id: int) -> StoredSurge | None:
        """Return the surge with this id, or None."""
        return next(iter(_select(self._db, "id = ?", id)), None)

    def started(
        self, since: float, until: float, machine: str | None = None, withdrawn: bool = False
    ) -> list[StoredSurge]:
        """Return the surges that start from `since` and before `until`, in order."""
        where = "start >= ?1 AND start < ?2 AND (?3 IS NULL OR +machine = ?3) AND withdrawn <= ?4"
        return _select(self._db, where, since, until, machine, withdrawn)

    def undrained(self, machine: str, at: float = float("inf")) -> list[StoredSurge]:
        """Return the machine's surges whose queue had not drained before `at`, later ones included."""
        ids = "SELECT id FROM surges WHERE machine = ?1 AND drained"
        return _select(self._db, f"id IN ({ids} IS NULL UNION ALL {ids} >= ?2)", machine, at)

    def any_undrained(self) -> bool:
        """Say whether any queue is still jammed."""
        return bool(
            self._db.execute("SELECT 1 FROM surges WHERE drained IS NULL AND NOT withdrawn").fetchone()
        )

    def to_close(self) -> list[StoredSurge]:
        """Return the surges whose queue has drained and whose alert is still open."""
        return _select(self._db, "alert = 'open' AND drained IS NOT NULL")


def _select(db: Db, where: str, *parameters: object) -> list[StoredSurge]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM surges WHERE {where} ORDER BY start, id", parameters)
    return [_stored(row) for row in rows]


def _stored(row: tuple[Any, ...]) -> StoredSurge:
    drained, withdrawn, alert, lost_s, batches, id = row[8:]
    details = SurgeDetails(json.loads(lost_s), batches or "[]") if lost_s else None
    return StoredSurge(Surge(*row[:6]), Limit(*row[6:8]), drained, bool(withdrawn), alert, details, id)
