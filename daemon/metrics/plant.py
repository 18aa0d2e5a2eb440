"""Metrics of the factory: queues, surges, findings and flagged batches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import inf
from typing import get_args

from prometheus_client import Metric

from daemon.metrics.accounts import account_metrics
from daemon.metrics.families import counter, gauge, single
from daemon.service import views
from daemon.service.flagging import EXPECTED_FOR_S
from daemon.service.site import Site
from daemon.store import Transaction
from simulator.mining.findings import Finding
from simulator.surges.detector import Cause
from simulator.units import DAY

MOST_FINDINGS = 20  # with a series of their own, as each one is a cost to Prometheus
_LONGEST_LABEL = 200  # characters, as a finding may list many values
_OF_MACHINES = {
    "queue": ("queue_products", "Products that wait in front of the machine."),
    "queue_work_s": ("queue_work_seconds", "Working time that the machine usually needs for such a queue."),
    "growth": ("queue_growth_products", "Growth of the queue over one window."),
    "lag_s": ("reporting_lag_seconds", "How far the machine's rows are usually behind the others'."),
    "threshold": ("surge_threshold_products", "Growth above which a surge starts."),
    "window_s": ("surge_window_seconds", "The window over which growth is measured."),
}


def plant_metrics(site: Site, tx: Transaction) -> Iterator[Metric]:
    """Yield the metrics of queues, surges, findings, flags, the forecast and the accounts."""
    queues = views.queue_documents(site, tx)
    model = site.knowledge(tx).model
    for key, (name, meaning) in _OF_MACHINES.items():
        yield gauge(name, meaning, "machine", {one.machine: getattr(one, key) for one in queues})
    yield single(
        "between_machines_products",
        "Products that have left a machine and not shown at the next.",
        views.between_machines(tx),
    )
    watched = [one.machine for one in queues if one.watched]
    yield from _surges(tx, watched)
    yield from _findings(model.open_findings if model else (), watched)
    yield from _flags(site, tx, watched)
    yield from _forecast(tx)
    yield from account_metrics(site.knowledge(tx).survey)


def _surges(tx: Transaction, machines: list[str]) -> Iterator[Metric]:
    pairs = list(product(machines, get_args(Cause)))
    yield gauge(
        "jammed",
        "1 from the alert of a surge until its queue has drained.",
        "machine",
        {name: any(one.alert == "open" for one in tx.surges.undrained(name)) for name in machines},
    )
    yield counter(
        "surges",
        "Surges that were announced, by the cause that was likely then.",
        "machine cause",
        {pair: tx.outbox.surges_raised(*pair) for pair in pairs},
    )
    week = tx.surges.started(tx.state.clock - 7 * DAY, inf)
    found = Counter((one.surge.machine, one.surge.cause) for one in week)
    yield gauge(
        "recent_surges",
        "Surges in the last week of the log, by their cause as it is known now.",
        "machine cause",
        {pair: found[pair] for pair in pairs},
    )


def _findings(findings: Sequence[Finding], machines: list[str]) -> Iterator[Metric]:
    active = sorted(findings, key=lambda one: -one.lost_s)
    found = Counter(one.machine for one in active)
    yield gauge(
        "findings",
        "Causes of surges that are still at work.",
        "machine",
        {one: found[one] for one in machines},
    )
    yield gauge(
        "finding_lost_seconds",
        f"Time lost in the mined history to each of the {MOST_FINDINGS} costliest findings.",
        "machine finding kind",
        {
            (one.machine, one.id, one.without_names().described()[:_LONGEST_LABEL]): one.lost_s
            for one in active[:MOST_FINDINGS]
        },
    )


def _flags(site: Site, tx: Transaction, machines: list[str]) -> Iterator[Metric]:
    batches = dict.fromkeys(product(machines, ("coming", "under way")), 0)
    extra_s = dict.fromkeys(machines, 0)
    for flag in tx.flags.flagged(site.now() - EXPECTED_FOR_S, made=False):
        if (key := (flag.document.machine or "", flag.progress)) in batches:
            batches[key] += 1
            extra_s[key[0]] += flag.document.extra_s
    yield gauge("flagged_batches", "Flagged batches that are not yet made.", "machine progress", batches)
    yield gauge("flagged_work_seconds", "Extra work that those batches will bring.", "machine", extra_s)


def _forecast(tx: Transaction) -> Iterator[Metric]:
    forecast = tx.state.forecast
    machines = forecast.machines if forecast and forecast.planned else []
    yield single(
        "open_products",
        "Products in the plant at the last forecast.",
        forecast.underway if forecast else None,
    )
    yield single(
        "late_products",
        "Open or planned products that are expected to be late.",
        forecast.late_products if forecast else None,
    )
    yield gauge(
        "forecast_surge_probability",
        "The chance that the current plan starts a surge.",
        "machine",
        {one.machine: one.surge_probability for one in machines},
    )
    yield gauge(
        "forecast_peak_queue_products",
        "The likely peak of the queue under the current plan.",
        "machine",
        {one.machine: one.peak_queue.p50 for one in machines},
    )
