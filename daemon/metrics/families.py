"""A metric from a mapping of label values to numbers. What is not known, None, is left out."""

from collections.abc import Mapping
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

Values = Mapping[Any, float | None]  # a key is one label's value, or a tuple of several


def gauge(name: str, meaning: str, labels: str, values: Values) -> Metric:
    """Return a gauge. `labels` holds the labels' names, with spaces between them."""
    return _filled(GaugeMetricFamily(f"queuewatch_{name}", meaning, labels=labels.split()), values)


def single(name: str, meaning: str, value: float | None) -> Metric:
    """Return a gauge without labels."""
    return gauge(name, meaning, "", {(): value})


def counter(name: str, meaning: str, labels: str, values: Values) -> Metric:
    """Return a counter. `labels` is as for a gauge."""
    return _filled(CounterMetricFamily(f"queuewatch_{name}", meaning, labels=labels.split()), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Values) -> Metric:
    for key, value in values.items():
        if value is not None:
            family.add_metric(key if isinstance(key, tuple) else [key], float(value))
    return family
