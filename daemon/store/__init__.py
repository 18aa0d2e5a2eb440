"""All that the service keeps, in one SQLite file. Each module reads and writes a few of its tables."""

from daemon.store.database import Db, Store, StoreFull, back_up, reading

__all__ = ["Db", "Store", "StoreFull", "back_up", "reading"]
