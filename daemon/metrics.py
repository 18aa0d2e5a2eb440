"""Prometheus metrics, read from the store at each scrape."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from daemon.alerts import outbox
from daemon.service import views
from daemon.service.core import HTTP, Service
from daemon.store import Db, journal, state

_OF_MACHINES = {
    "queue": ("queuewatch_queue_products", "Products that wait in front of the machine."),
    "growth": ("queuewatch_queue_growth_products", "Growth of the queue over one window."),
    "threshold": ("queuewatch_surge_threshold_products", "Growth above which a surge starts."),
}


def make_registry(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_ServiceCollector(service))
    return registry


class _ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> list[Metric]:
        with self._service.reading() as db:
            return [*self._machines(db), *self._health(db)]

    def _machines(self, db: Db) -> Iterator[Metric]:
        machines = views.queue_documents(self._service.site, db)
        for key, (name, meaning) in _OF_MACHINES.items():
            family = GaugeMetricFamily(name, meaning, labels=["machine"])
            for machine in (one for one in machines if one[key] is not None):
                family.add_metric([machine["machine"]], machine[key])
            yield family

    def _health(self, db: Db) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "queuewatch_events_stored", "Rows of the log in the store.", state.get(db, "events", 0)
        )
        yield GaugeMetricFamily(
            "queuewatch_alerts_pending", "Deliveries owed.", sum(outbox.pending(db).values())
        )
        rows = CounterMetricFamily(
            "queuewatch_rows", "Rows that sources brought.", labels=["source", "outcome"]
        )
        for name in (HTTP, *self._service.sources):
            record = journal.source(db, name)
            for outcome in ("accepted", "duplicates", "rejected"):
                rows.add_metric([name, outcome], getattr(record, outcome))
        yield rows
