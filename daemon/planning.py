"""Forecasts and proposed orders as JSON, and a proposed order as a plan file."""

from dataclasses import asdict

import pyarrow as pa

from daemon.documents import Document, iso, number
from daemon.spreadsheet import csv_file
from simulator.log import Products
from simulator.plant.forecast import Forecast, MachineForecast, Range
from simulator.plant.learning.trust import Trust
from simulator.plant.ordering.resequence import Measure, Proposal
from simulator.reading import Plan


def forecast_document(forecast: Forecast, timezone: str) -> Document:
    return {
        "start": iso(forecast.start, timezone),
        "finish": _times(forecast.finish, timezone),
        "products": forecast.products,
        "replications": forecast.replications,
        "machines": [
            machine_forecast_document(one, timezone) | {"queue": _queue(one)} for one in forecast.machines
        ],
        "times": [iso(time, timezone) for time in forecast.times],
        "late": [{"batch": name, "probability": number(chance)} for name, chance in forecast.late.items()],
        "trust": _trust(forecast.trust),
        "notes": list(forecast.notes),
    }


def machine_forecast_document(machine: MachineForecast, timezone: str) -> Document:
    """Return the figures of one machine, without its queue over time."""
    return {
        "machine": machine.machine,
        "peak_queue": _numbers(machine.peak_queue),
        "surge_probability": number(machine.surge_probability),
        "surge_at": machine.surge_at and _times(machine.surge_at, timezone),
        "batches": list(machine.batches),
    }


def proposal_document(proposal: Proposal, plan: Products, timezone: str) -> Document:
    finish = proposal.finish
    return {
        "order": plan.ids[proposal.order].tolist(),
        "changed": bool(proposal.changes),
        "moves": [asdict(change) | {"sentence": str(change)} for change in proposal.changes],
        "surges": _measure(proposal.surges),
        "wait_s": _measure(proposal.wait_s),
        "late_batches": _measure(proposal.late_batches),
        "finish": {
            "before": iso(round(finish.before), timezone),
            "after": iso(round(finish.after), timezone),
            "gain_s": _numbers(finish.gain),
        },
        "replications": proposal.replications,
        "trust": _trust(proposal.trust),
        "notes": list(proposal.notes),
    }


def plan_file(plan: Plan, proposal: Proposal) -> bytes:
    """Return the plan's own rows in the new order, as CSV. Times of release stay with their places."""
    rows, release_header = plan.rows, plan.roles.get("release")
    columns = [
        column.take(proposal.given if header == release_header else proposal.order)
        for header, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    return csv_file(pa.table(columns, rows.column_names))


def _queue(machine: MachineForecast) -> Document:
    return {
        name: list(map(number, row)) for name, row in zip(Range._fields, machine.queue.tolist(), strict=True)
    }


def _measure(measure: Measure) -> Document:
    return {"before": number(measure.before), "after": number(measure.after), "gain": _numbers(measure.gain)}


def _trust(trust: Trust | None) -> Document | None:
    return None if trust is None else {"fit": trust.fit, **asdict(trust)}


def _numbers(values: Range) -> Document:
    return {name: number(value) for name, value in values._asdict().items()}


def _times(times: Range, timezone: str) -> Document:
    return {name: iso(round(time), timezone) for name, time in times._asdict().items()}
