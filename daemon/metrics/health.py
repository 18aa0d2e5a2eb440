"""Metrics of the service itself: its store, sources, jobs and hooks."""

import shutil
from collections.abc import Iterator
from importlib.metadata import version
from typing import get_args

from prometheus_client import Metric

from daemon.metrics.families import counter, gauge, single
from daemon.service.core import Service
from daemon.service.intake import HTTP
from daemon.settings.hooks import AlertType
from daemon.store import Store, Transaction

_VERSION = version("queuewatch")
_ROW_OUTCOMES = ("accepted", "duplicates", "rejected", "replaced")
_ATTEMPT_OUTCOMES = {"sent": "sent", "pending": "retried", "failed": "given_up"}


def health_metrics(service: Service, tx: Transaction) -> Iterator[Metric]:
    """Yield the metrics of the store, the sources, the jobs, mining and the hooks."""
    yield gauge("build_info", "The release that is running.", "version", {_VERSION: 1})
    yield from _store(service.store, tx)
    yield from _sources(service, tx)
    yield from _jobs(service)
    yield from _mining(tx)
    yield from _alerts(service, tx)


def _store(store: Store, tx: Transaction) -> Iterator[Metric]:
    yield single("events_stored", "Rows of the log in the store.", tx.state.events)
    yield single("last_event_timestamp_seconds", "The time that the log has reached.", tx.state.clock or None)
    yield single(
        "store_writable", "0 while rows are refused by a full or damaged store.", store.fault is None
    )
    yield single("store_size_bytes", "Size of the store's file.", store.path.stat().st_size)
    yield single("store_free_bytes", "Room left on its disk.", shutil.disk_usage(store.folder).free)


def _sources(service: Service, tx: Transaction) -> Iterator[Metric]:
    records = [tx.journal.source(name) for name in (HTTP, *service.sources)]
    up = {name: service.jobs[f"source {name}"].error is None for name in service.sources}
    yield gauge("source_up", "0 if the source's last poll failed.", "source", {HTTP: True} | up)
    silent = {one.name: one.silent for one in records}
    yield gauge("source_silent", "1 if it has brought nothing for too long a working time.", "source", silent)
    last = {one.name: one.rows_at for one in records}
    yield gauge("source_last_rows_timestamp_seconds", "When it last brought new rows.", "source", last)
    rows = {(one.name, outcome): getattr(one, outcome) for one in records for outcome in _ROW_OUTCOMES}
    yield counter("rows", "Rows that sources brought.", "source outcome", rows)


def _jobs(service: Service) -> Iterator[Metric]:
    """Yield the jobs' metrics. The label is `task`, as Prometheus takes `job` for itself."""
    jobs = service.jobs.values()
    yield counter("job_runs", "Runs of each periodic job.", "task", {one.name: one.runs for one in jobs})
    yield counter("job_failures", "Runs that failed.", "task", {one.name: one.failures for one in jobs})
    yield gauge("job_stuck", "1 if the job no longer gets on.", "task", {one.name: one.stuck for one in jobs})
    last = {one.name: one.succeeded_at for one in jobs}
    yield gauge("job_last_success_timestamp_seconds", "When a run last succeeded.", "task", last)


def _mining(tx: Transaction) -> Iterator[Metric]:
    for run in tx.journal.mining_runs(1):
        yield single("mining_succeeded", "0 if the last mining run failed.", run.error is None)
        yield single("mining_last_run_timestamp_seconds", "When the last mining run began.", run.at)
        yield single("mining_duration_seconds", "How long it took.", run.took_s)


def _alerts(service: Service, tx: Transaction) -> Iterator[Metric]:
    couriers = service.couriers
    owed = tx.outbox.pending()
    raised = {type: tx.outbox.raised(type) for type in get_args(AlertType)}
    yield counter("alerts", "Alerts that were raised.", "type", raised)
    up = {one.name: one.error is None for one in couriers}
    yield gauge("hook_up", "0 if the hook's last attempt failed.", "hook", up)
    yield gauge(
        "alerts_pending", "Deliveries owed.", "hook", {one.name: owed.get(one.name, 0) for one in couriers}
    )
    attempts = {
        (one.name, outcome): one.outcomes[left]
        for one in couriers
        for left, outcome in _ATTEMPT_OUTCOMES.items()
    }
    yield counter("hook_attempts", "Attempts to deliver an alert.", "hook outcome", attempts)
