"""Prometheus metrics, read from the store at each scrape. docs/metrics.md lists them."""

from daemon.metrics.registry import make_registry

__all__ = ["make_registry"]
