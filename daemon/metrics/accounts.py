"""Metrics of where the time went, over the history of the last mining run."""

from collections.abc import Iterator

from prometheus_client import Metric

from daemon.metrics.families import gauge
from simulator.accounts.totals import TIME_KINDS, WAIT_KINDS
from simulator.model import Survey


def account_metrics(survey: Survey) -> Iterator[Metric]:
    """Yield each machine's accounts, the constraint and the lead time."""
    yield from _machines(survey)
    constraint = survey.constraint
    lead_time = survey.lead_time
    yield gauge(
        "constraint",
        "1 for the machine whose speeding up would shorten lead time most.",
        "machine",
        {name: name == constraint.machine for name in survey.machines} if constraint else {},
    )
    yield gauge(
        "lead_time_seconds",
        "The mean lead time of a product, by what it was spent on.",
        "part",
        lead_time.parts_s if lead_time else {},
    )


def _machines(survey: Survey) -> Iterator[Metric]:
    profiles = survey.machines
    accounts = {name: one.time_s for name, one in profiles.items() if one.time_s}
    waits = {name: one.waiting_s for name, one in profiles.items() if one.waiting_s}
    yield gauge(
        "pool_machines",
        "Machines that share the queue.",
        "machine",
        {name: len(one.members) for name, one in profiles.items()},
    )
    yield gauge(
        "utilisation_ratio",
        "The share of its hours that the machine ran or was set up.",
        "machine",
        {name: one.utilisation for name, one in accounts.items()},
    )
    yield gauge(
        "machine_time_seconds",
        "The machine's hours, by what they were spent on.",
        "machine state",
        {(name, kind): getattr(one, kind) for name, one in accounts.items() for kind in TIME_KINDS},
    )
    yield gauge(
        "waiting_seconds",
        "All waiting in front of the machine, by what it was spent on.",
        "machine reason",
        {(name, kind): getattr(one, kind) for name, one in waits.items() for kind in WAIT_KINDS},
    )
    yield gauge(
        "overtaken_seconds",
        "The waiting during which the machine worked on products that came later.",
        "machine",
        {name: one.overtaken for name, one in waits.items()},
    )
    yield gauge(
        "wait_median_seconds",
        "Half of the visits waited less.",
        "machine",
        {name: one.median_wait_s for name, one in profiles.items()},
    )
    yield gauge(
        "wait_p90_seconds",
        "Nine in ten visits waited less.",
        "machine",
        {name: one.p90_wait_s for name, one in profiles.items()},
    )
