"""The alerts that were raised, and which hook still owes which."""

import json
import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from daemon.documents.service import DeliveryState
from daemon.settings.hooks import Alerts, AlertType
from daemon.store.part import StorePart

_ALERT = "a.id, a.type, a.subject, a.machine, a.at, a.data"
_DELIVERY = f"""
    SELECT d.alert, hook, state, attempts, due, tried, error, {_ALERT}
    FROM deliveries d JOIN alerts a ON a.number = d.alert
"""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Alert:
    """Something that the hooks are to tell."""

    id: str  # the same on every attempt, so that a receiver can ignore a repeat
    type: str
    subject: str  # the surge, batch, finding or source; the alerts of one subject are sent in order
    machine: str | None
    at: float
    data: dict[str, Any]  # the subject's document, with a `summary` in plain words and the `url` of its page

    def body(self) -> bytes:
        """Return the JSON that a webhook or a command gets."""
        timestamp = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="seconds")
        return json.dumps({"type": self.type, "timestamp": timestamp, "data": self.data}).encode()


@dataclass(frozen=True)
class Delivery:
    """One alert at one hook, with its attempts so far."""

    number: int
    hook: str
    state: DeliveryState
    attempts: int
    due: float
    tried: float | None
    error: str | None
    alert: Alert


class Outbox(StorePart):
    """Alerts and their deliveries."""

    def enqueue(
        self, settings: Alerts, type: AlertType, subject: str, data: dict[str, Any], now: float
    ) -> None:
        """Raise an alert, within the transaction that stores its cause."""
        machine = self._started_at(subject) if type == "surge.ended" else None
        machine = machine or data.get("machine")
        values = (f"msg_{uuid4().hex}", type, subject, machine, now, json.dumps(data))
        number = self._db.execute("INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
        owed = [(number, name) for name, hook in settings.named_hooks().items() if hook.wants(type, machine)]
        self._db.executemany("INSERT INTO deliveries (alert, hook) VALUES (?, ?)", owed)
        self._count(type)
        if type == "surge.started":
            self._count(f"{data['cause']} {machine}")
        log.info("%s: %r", type, data["summary"])

    def _started_at(self, subject: str) -> str | None:
        """Return the machine that a surge was announced at. Its end must reach the same receivers."""
        query = "SELECT machine FROM alerts WHERE subject = ? ORDER BY number DESC LIMIT 1"
        return next((machine for (machine,) in self._db.execute(query, (subject,))), None)

    def was_raised(self, subject: str) -> bool:
        """Say whether an alert on this subject is still on record."""
        return bool(self._db.execute("SELECT 1 FROM alerts WHERE subject = ?", (subject,)).fetchone())

    def next_delivery(self, hook: str) -> Delivery | None:
        """Return the one due soonest. One that fails holds back only the later alerts of its subject."""
        query = f"""
            {_DELIVERY} WHERE hook = ?1 AND state = 'pending' AND NOT EXISTS (
                SELECT 1 FROM alerts b CROSS JOIN deliveries e ON e.alert = b.number
                WHERE b.subject = a.subject AND b.number < a.number AND e.hook = ?1 AND e.state = 'pending'
            ) ORDER BY due, d.alert LIMIT 1
        """
        return next((_delivery(row) for row in self._db.execute(query, (hook,))), None)

    def record(
        self, delivery: Delivery, outcome: DeliveryState, error: str | None, now: float, due: float
    ) -> None:
        """Note an attempt. One that is still pending is made again when `due`."""
        self._db.execute(
            """UPDATE deliveries SET state = ?, attempts = attempts + 1, due = ?, tried = ?, error = ?
            WHERE alert = ? AND hook = ?""",
            (outcome, due, now, error, delivery.number, delivery.hook),
        )

    def give_up(self, hook: str, raised_by: float, error: str) -> int:
        """Give up what a hook owes of the alerts up to a time. Return how many they were."""
        return self._db.execute(
            """UPDATE deliveries SET state = 'failed', error = ?
            WHERE hook = ? AND state = 'pending' AND (SELECT at FROM alerts WHERE number = alert) <= ?""",
            (error, hook, raised_by),
        ).rowcount

    def resume(self, hooks: list[str]) -> None:
        """After a start: try at once what is owed, and give up what is owed by hooks that are gone."""
        self._db.execute("UPDATE deliveries SET due = 0 WHERE state = 'pending'")
        self._db.execute(
            """UPDATE deliveries SET state = 'failed', error = 'the hook is no longer in the settings'
            WHERE state = 'pending' AND hook NOT IN (SELECT value FROM json_each(?))""",
            (json.dumps(hooks),),
        )

    def pending(self) -> dict[str, int]:
        """Return how many deliveries each hook owes."""
        return dict(
            self._db.execute("SELECT hook, count(*) FROM deliveries WHERE state = 'pending' GROUP BY hook")
        )

    def raised(self, type: AlertType) -> int:
        """Return how many alerts of a type were ever raised."""
        return self._counted(type)

    def surges_raised(self, machine: str, cause: str) -> int:
        """Return how many surges of a cause were ever announced at a machine."""
        return self._counted(f"{cause} {machine}")

    def latest_sent(self, hook: str) -> list[Delivery]:
        """Return what the hook has sent on subjects that have neither ended nor had an alert since."""
        later = "SELECT 1 FROM alerts b WHERE b.subject = a.subject AND b.number > a.number"
        query = f"""
            {_DELIVERY} WHERE hook = ? AND state = 'sent' AND type != 'surge.ended' AND NOT EXISTS ({later})
        """
        return [_delivery(row) for row in self._db.execute(query, (hook,))]

    def deliveries(self, limit: int) -> list[Delivery]:
        """Return the deliveries, the latest first."""
        return [
            _delivery(row) for row in self._db.execute(f"{_DELIVERY} ORDER BY d.alert DESC LIMIT ?", (limit,))
        ]

    def alerts(self, limit: int) -> list[Alert]:
        """Return the alerts, the latest first."""
        rows = self._db.execute(f"SELECT {_ALERT} FROM alerts a ORDER BY number DESC LIMIT ?", (limit,))
        return [_alert(row) for row in rows]

    def _count(self, what: str) -> None:
        """Count for the metrics, as the alerts themselves are not kept for ever."""
        self._db.execute(
            "INSERT OR REPLACE INTO state VALUES (?, ?)", (f"raised {what}", self._counted(what) + 1)
        )

    def _counted(self, what: str) -> int:
        row = self._db.execute("SELECT value FROM state WHERE key = ?", (f"raised {what}",)).fetchone()
        return int(row[0]) if row else 0


def _alert(row: tuple[Any, ...]) -> Alert:
    id, type, subject, machine, at, data = row
    return Alert(id, type, subject, machine, at, json.loads(data))


def _delivery(row: tuple[Any, ...]) -> Delivery:
    number, hook, outcome, attempts, due, tried, error = row[:7]
    return Delivery(number, hook, outcome, attempts, due, tried, error, _alert(row[7:]))
