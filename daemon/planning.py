"""Forecasts and proposed orders as JSON, and a proposed order as a plan file."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.documents import Document, iso, number
from daemon.spreadsheet import csv_file
from simulator.log import Ints, Products
from simulator.model.validation import Validation
from simulator.plant.advice import Advice
from simulator.plant.finishes import ProductForecast
from simulator.plant.forecast import Forecast, MachineForecast, Range
from simulator.plant.ordering.resequence import Measure, Proposal
from simulator.plant.prospects import Prospects
from simulator.reading import Plan
from simulator.reading.cells.text import as_text


def forecast_document(prospects: Prospects, timezone: str) -> Document:
    forecast, before = prospects.forecast, prospects.before
    return {
        "start": iso(forecast.start, timezone),
        **_totals(forecast, timezone),
        "planned": forecast.planned,
        "underway": number(forecast.underway),
        "products": _products(forecast.products, timezone),
        "method": forecast.method,
        "replications": forecast.replications,
        "machines": [
            machine_forecast_document(one, timezone) | {"queue": _queue(one)} for one in forecast.machines
        ],
        "times": [iso(time, timezone) for time in forecast.times],
        "late": [{"batch": name, "probability": number(chance)} for name, chance in forecast.late.items()],
        "trust": _trust(forecast.trust),
        "notes": list(forecast.notes),
        "changes": list(prospects.changes),
        "before": before
        and _totals(before, timezone)
        | {"machines": [machine_forecast_document(one, timezone) for one in before.machines]},
        "advice": prospects.advice and _advice(prospects.advice),
    }


def _totals(forecast: Forecast, timezone: str) -> Document:
    return {
        "finish": _times(forecast.finish, timezone),
        "time_left_s": round(forecast.time_left_s),
        "wait_s": round(forecast.wait_s),
        "late_products": number(forecast.late_products),
    }


def _products(products: Sequence[ProductForecast], timezone: str) -> list[Document]:
    @cache
    def spelt(time: float | None) -> str | None:
        return None if time is None else iso(round(time), timezone)

    return [
        {
            "product": one.product,
            "batch": one.batch,
            "finish": dict(zip(Range._fields, map(spelt, one.finish), strict=True)),
            "due": spelt(one.due),
            "late_probability": one.late_probability and number(one.late_probability),
            "open_probability": number(one.open_probability),
            "state": one.state,
            "machine": one.place and one.place.machine,
            "machine_probability": one.place and number(one.place.probability),
            "since": one.place and spelt(one.place.since),
            "there_s": one.place and round(one.place.there_s),
        }
        for one in products
    ]


def _advice(advice: Advice) -> Document:
    remedies = [
        asdict(one)
        | {
            "lead_time_s": round(one.lead_time_s),
            "interval_s": list(map(round, one.interval_s)),
            "wait_s": round(one.wait_s),
            "sentence": str(one),
        }
        for one in advice.remedies
    ]
    return {
        "remedies": remedies,
        "lead_time_s": advice.lead_time_s and round(advice.lead_time_s),
        "why_none": advice.why_none,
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
        "order_matters": proposal.order_matters,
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
