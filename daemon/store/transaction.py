"""The one way to the store's content. No SQL is written outside this package."""

from daemon.store.decisions import Decisions
from daemon.store.events import Events
from daemon.store.flags import Flags
from daemon.store.journal import Journal
from daemon.store.listings import Listings
from daemon.store.loading import Loader
from daemon.store.machines import MachineRows
from daemon.store.orders import ProductSearch
from daemon.store.outbox import Outbox
from daemon.store.part import Db
from daemon.store.plan import PlanRows
from daemon.store.products import ProductRows
from daemon.store.queues import Queues
from daemon.store.retention import Retention
from daemon.store.state import ServiceState
from daemon.store.surges import Surges
from daemon.store.timeline import Timeline
from daemon.store.uses import Uses
from daemon.store.zone import Zone


class Transaction:
    """The store at one moment. `Store.writing` gives one that may change it; `reading` does not."""

    def __init__(self, db: Db) -> None:
        self.state = ServiceState(db)
        self.decisions = Decisions(db)
        self.events = Events(db)
        self.products = ProductRows(db)
        self.listings = Listings(db)
        self.uses = Uses(db)
        self.machines = MachineRows(db)
        self.zone = Zone(db)
        self.orders = ProductSearch(db)
        self.timeline = Timeline(db)
        self.load = Loader(db)
        self.queues = Queues(db)
        self.surges = Surges(db)
        self.plan = PlanRows(db)
        self.flags = Flags(db)
        self.outbox = Outbox(db)
        self.journal = Journal(db)
        self.retention = Retention(db)
