"""The orders that are open, and one order's way through the plant so far."""

from dataclasses import dataclass
from datetime import datetime

from daemon.documents.forecasts import OrderDocument
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.orders import ProductSpan
from daemon.store.selections import bearing_on
from simulator.overview.way import Step, way_of
from simulator.thresholds.plant import LIKELY_OPEN_CHANCE


@dataclass(frozen=True)
class ForecastOrder:
    """A product of the latest forecast."""

    document: OrderDocument
    seen: ProductSpan | None  # None if it has not begun

    @property
    def is_open(self) -> bool:
        """Whether it is more likely in the plant or planned than done."""
        return self.document.open_probability >= LIKELY_OPEN_CHANCE

    @property
    def late_s(self) -> float | None:
        """By how much its likely finish misses its due time; below zero if it has time to spare."""
        if self.document.due is None:
            return None
        finish, due = map(datetime.fromisoformat, (self.document.finish.p50, self.document.due))
        return (finish - due).total_seconds()


def forecast_orders(tx: Transaction) -> list[ForecastOrder]:
    """Return the open and the planned products: the likeliest to be late first, and then the oldest."""
    documents = [one for one in tx.state.forecast_products if one.open_probability >= LIKELY_OPEN_CHANCE]
    seen = tx.orders.seen([one.product for one in documents if one.state != "planned"])
    return sorted((ForecastOrder(one, seen.get(one.product)) for one in documents), key=_worst_first)


def way_so_far(site: Site, tx: Transaction, seen: ProductSpan) -> list[Step]:
    """Return a product's visits. It loads all that was in the plant meanwhile, to tell why it waited."""
    known = site.knowledge(tx)
    loaded = tx.load.log(bearing_on(seen.first, seen.last + 1), site.read_options, known.for_routes)
    if loaded is None or seen.name not in loaded.log.products.ids:
        return []
    return way_of(known.survey.window(loaded.log, site.options), seen.name)


def _worst_first(order: ForecastOrder) -> tuple[float, float, float]:
    chance = round(100 * (order.document.late_probability or 0))  # as it is shown
    return -chance, -(order.late_s or 0) if chance else 0, order.seen.first if order.seen else float("inf")
