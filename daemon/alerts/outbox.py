"""The alerts that were raised, and which hook still owes which."""

import json
import logging
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from daemon.alerts.alert import Alert, HookError
from daemon.settings.hooks import Alerts, AlertType
from daemon.store import Db, state

FIRST_RETRY_S = 1
LONGEST_RETRY_S = 300

_ALERT = "a.id, a.type, a.subject, a.machine, a.at, a.data"
_DELIVERY = f"""
    SELECT d.alert, hook, state, attempts, due, tried, error, {_ALERT}
    FROM deliveries d JOIN alerts a ON a.number = d.alert
"""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Delivery:
    number: int
    hook: str
    state: str  # pending, sent or failed
    attempts: int
    due: float
    tried: float | None
    error: str | None
    alert: Alert


def enqueue(
    db: Db, settings: Alerts, type: AlertType, subject: str, data: dict[str, Any], now: float
) -> None:
    """Raise an alert, within the transaction that stores its cause."""
    machine = data.get("machine")
    values = (f"msg_{uuid4().hex}", type, subject, machine, now, json.dumps(data))
    number = db.execute("INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
    owed = [(number, name) for name, hook in settings.named_hooks().items() if hook.wants(type, machine)]
    db.executemany("INSERT INTO deliveries (alert, hook) VALUES (?, ?)", owed)
    _tally(db, type, data)
    log.info("%s: %r", type, data["summary"])


def was_raised(db: Db, subject: str) -> bool:
    return bool(db.execute("SELECT 1 FROM alerts WHERE subject = ?", (subject,)).fetchone())


def next_delivery(db: Db, hook: str) -> Delivery | None:
    """Return the one due soonest. One that keeps failing holds back only the later alerts of its subject."""
    query = f"""
        {_DELIVERY} WHERE hook = ?1 AND state = 'pending' AND NOT EXISTS (
            SELECT 1 FROM alerts b CROSS JOIN deliveries e ON e.alert = b.number
            WHERE b.subject = a.subject AND b.number < a.number AND e.hook = ?1 AND e.state = 'pending'
        ) ORDER BY due, d.alert LIMIT 1
    """
    return next((_delivery(row) for row in db.execute(query, (hook,))), None)


def record(db: Db, delivery: Delivery, error: HookError | None, give_up_after_s: float, now: float) -> str:
    """Mark an attempt as sent, as given up, or as due again after twice the last pause. Return which."""
    hopeless = error and (error.permanent or now - delivery.alert.at >= give_up_after_s)
    outcome = "sent" if error is None else "failed" if hopeless else "pending"
    due = now + min(FIRST_RETRY_S * 2 ** min(delivery.attempts, 20), LONGEST_RETRY_S)
    db.execute(
        """UPDATE deliveries SET state = ?, attempts = attempts + 1, due = ?, tried = ?, error = ?
        WHERE alert = ? AND hook = ?""",
        (outcome, due, now, error and str(error), delivery.number, delivery.hook),
    )
    return outcome


def resume(db: Db, hooks: list[str]) -> None:
    """After a start: try at once what is owed, and give up what is owed by hooks that are gone."""
    db.execute("UPDATE deliveries SET due = 0 WHERE state = 'pending'")
    db.execute(
        """UPDATE deliveries SET state = 'failed', error = 'the hook is no longer in the settings'
        WHERE state = 'pending' AND hook NOT IN (SELECT value FROM json_each(?))""",
        (json.dumps(hooks),),
    )


def pending(db: Db) -> dict[str, int]:
    return dict(db.execute("SELECT hook, count(*) FROM deliveries WHERE state = 'pending' GROUP BY hook"))


def raised(db: Db, type: AlertType) -> int:
    return int(state.get(db, f"raised {type}", 0))


def surges_raised(db: Db, machine: str, cause: str) -> int:
    return int(state.get(db, f"raised {cause} {machine}", 0))


def last_words(db: Db, hook: str) -> list[Delivery]:
    """Return what the hook has sent on subjects that have neither ended nor had an alert since."""
    later = "SELECT 1 FROM alerts b WHERE b.subject = a.subject AND b.number > a.number"
    query = (
        f"{_DELIVERY} WHERE hook = ? AND state = 'sent' AND type != 'surge.ended' AND NOT EXISTS ({later})"
    )
    return [_delivery(row) for row in db.execute(query, (hook,))]


def deliveries(db: Db, limit: int) -> list[Delivery]:
    """Return the latest first."""
    return [_delivery(row) for row in db.execute(f"{_DELIVERY} ORDER BY d.alert DESC LIMIT ?", (limit,))]


def alerts(db: Db, limit: int) -> list[Alert]:
    """Return the latest first."""
    rows = db.execute(f"SELECT {_ALERT} FROM alerts a ORDER BY number DESC LIMIT ?", (limit,))
    return [_alert(row) for row in rows]


def _tally(db: Db, type: AlertType, data: dict[str, Any]) -> None:
    """Count for the metrics, as the alerts themselves are not kept for ever."""
    state.add(db, f"raised {type}", 1)
    if type == "surge.started":
        state.add(db, f"raised {data['cause']} {data['machine']}", 1)


def _alert(row: tuple[Any, ...]) -> Alert:
    id, type, subject, machine, at, data = row
    return Alert(id, type, subject, machine, at, json.loads(data))


def _delivery(row: tuple[Any, ...]) -> Delivery:
    number, hook, outcome, attempts, due, tried, error = row[:7]
    return Delivery(number, hook, outcome, attempts, due, tried, error, _alert(row[7:]))
