"""What the parts of a transaction have in common. Each reads and writes a few of the tables."""

import sqlite3

from daemon.store.state import ServiceState

Db = sqlite3.Connection


class StorePart:
    """A few tables, within one transaction."""

    def __init__(self, db: Db) -> None:
        self._db = db
        self._state = ServiceState(db)
