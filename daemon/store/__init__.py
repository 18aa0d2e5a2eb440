"""All that the service keeps, in one SQLite file. It is read and written through a `Transaction`."""

from daemon.store.backup import back_up
from daemon.store.database import Store, StoreFault, StoreFull, reading
from daemon.store.transaction import Transaction

__all__ = ["Store", "StoreFault", "StoreFull", "Transaction", "back_up", "reading"]
