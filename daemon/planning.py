"""Forecasts and proposed orders as JSON, and a proposed order as a plan file."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.documents import Document, iso, number
from daemon.spreadsheet import csv_file
from simulator.log import Ints, Products
from simulator.model.validation import Validation
from simulator.plant.forecast import Forecast, MachineForecast, Range
from simulator.plant.ordering.resequence import Measure, Proposal
from simulator.reading import Plan
from simulator.reading.cells.text import as_text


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
    table = pa.table(columns, rows.column_names)
    return csv_file(table if plan.row is None else _rejoined(table, plan, plan.row[proposal.order], proposal))


def _rejoined(pieces: pa.Table, plan: Plan, row: Ints, proposal: Proposal) -> pa.Table:
    """Join neighbouring pieces of a row again, unless a time of release falls between them."""
    release, roles = plan.products.release, plan.roles
    timed = np.zeros(len(row), bool) if release is None else ~np.isnan(release[proposal.given])
    heads = np.flatnonzero((np.diff(row, prepend=-1) != 0) | timed)
    table = pd.DataFrame(
        {name: as_text(pieces[name]).take(heads).to_pandas() for name in pieces.column_names}
    )
    table[roles["quantity"]] = np.diff(heads, append=len(row))
    if release is not None:
        table[roles["release"]] = table[roles["release"]].where(timed[heads])
    if roles["product"] in table and roles["product"] != roles.get("batch"):
        ids, part = table[roles["product"]], table.groupby(row[heads]).cumcount() + 1
        while (taken := (part > 1) & (ids + "/" + part.astype(str)).isin(ids)).any():  # by an earlier split
            part += part.gt(1) & ids.isin(ids[taken])
        table[roles["product"]] = ids.where(part == 1, ids + "/" + part.astype(str))
    return pa.Table.from_pandas(table, preserve_index=False)


def _queue(machine: MachineForecast) -> Document:
    return {
        name: list(map(number, row)) for name, row in zip(Range._fields, machine.queue.tolist(), strict=True)
    }


def _measure(measure: Measure) -> Document:
    return {"before": number(measure.before), "after": number(measure.after), "gain": _numbers(measure.gain)}


def _trust(trust: Validation | None) -> Document | None:
    return None if trust is None else {"fit": trust.fit, **asdict(trust)}


def _numbers(values: Range) -> Document:
    return {name: number(value) for name, value in values._asdict().items()}


def _times(times: Range, timezone: str) -> Document:
    return {name: iso(round(time), timezone) for name, time in times._asdict().items()}
