"""All the metrics of one service."""

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.registry import Collector

from daemon.metrics.health import health_metrics
from daemon.metrics.plant import plant_metrics
from daemon.service.core import Service


def make_registry(service: Service) -> CollectorRegistry:
    """Return a registry with the metrics of the service and of its process."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_ServiceCollector(service))
    return registry


class _ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> list[Metric]:
        with self._service.reading() as tx:
            return [*plant_metrics(self._service.site, tx), *health_metrics(self._service, tx)]
