"""Single values that the service remembers: counters, the event clock, the model."""

import json
from typing import Any

from daemon.store.database import Db


def get(db: Db, key: str, default: Any = None) -> Any:
    """Return what was put: bytes as they were, anything else by way of JSON."""
    row = db.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
    if row is None:
        return default
    return row[0] if isinstance(row[0], bytes) else json.loads(row[0])


def put(db: Db, key: str, value: object) -> None:
    stored = value if isinstance(value, bytes) else json.dumps(value)
    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, stored))


def add(db: Db, key: str, amount: int) -> None:
    put(db, key, get(db, key, 0) + amount)
