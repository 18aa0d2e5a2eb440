"""An analysis as a workbook: its machines, products, visits, surges and findings."""

from collections.abc import Iterable
from typing import get_args

import numpy as np
import pyarrow as pa

from daemon.documents.findings import verdict_document
from daemon.sheets import as_durations, as_times, culprit_batch, table_of, visit_table
from daemon.workbook import MOST_ROWS, workbook_file
from simulator.accounts.totals import TIME_KINDS, WAIT_KINDS, recorded_kinds
from simulator.analysis import Analysis
from simulator.history import History
from simulator.log import Floats
from simulator.mining.sentences import certainty, sentence
from simulator.model import Model
from simulator.surges.detector import Cause

_LATEST_BY = {"products": "first_arrival", "visits": "start", "surges": "start"}


def export_file(analysis: Analysis, most_rows: int = MOST_ROWS) -> tuple[bytes, list[str]]:
    """Return the workbook, and a note on each table that was too long. Those are on a last sheet too."""
    history = analysis.history
    model = analysis.summary
    sheets = {
        "machines": _machines(analysis),
        "products": _products(history, model.timezone),
        "visits": visit_table(history, lambda times: as_times(times, model.timezone), _duration_column),
        "surges": _surges(analysis),
        "findings": _findings(model),
    }
    for name in ("machines", "visits"):
        sheets[name] = _blank_unrecorded(sheets[name], model)
    notes = []
    for name, header in _LATEST_BY.items():
        if (count := len(sheets[name])) > most_rows:
            place = sheets[name].column_names.index(header)
            sheets[name] = sheets[name].take(np.argsort(sheets[name][place].to_numpy())[-most_rows:])
            notes.append(
                f"The sheet {name} holds the latest {most_rows:,} of {count:,} {name}, as no more fit on a "
                f"sheet. It begins at {sheets[name][place][0].as_py():%Y-%m-%d %H:%M}."
            )
    return workbook_file(sheets | ({"notes": pa.table({"note": notes})} if notes else {})), notes


def _blank_unrecorded(sheet: pa.Table, model: Model) -> pa.Table:
    """Empty the column of set-ups or breakdowns if the log records none, as a zero would mislead."""
    recorded = recorded_kinds(one.time_s for one in model.machines.values() if one.time_s)
    for kind in set(TIME_KINDS) - set(recorded):
        place = sheet.column_names.index(kind)
        sheet = sheet.set_column(place, kind, pa.nulls(len(sheet), sheet[place].type))
    return sheet


def _duration_column(name: str, seconds: Floats) -> tuple[str, pa.Array]:
    return name, as_durations(seconds)


def _machines(analysis: Analysis) -> pa.Table:
    model = analysis.summary
    profiles = list(model.machines.values())
    constraint = model.constraint
    accounts = [one.time_s for one in profiles]
    waits = [one.waiting_s for one in profiles]
    saves_s = dict(constraint.saves_s) if constraint else {}
    surged = [surge.machine for surge in analysis.surges]

    def part(totals: Iterable[object], kind: str) -> pa.Array:
        return as_durations([one and getattr(one, kind) for one in totals])

    columns = {
        "machine": [one.machine for one in profiles],
        "members": [", ".join(one.members) for one in profiles],
        "constraint": [bool(constraint and one.machine == constraint.machine) for one in profiles],
        "saved_if_a_fifth_faster": as_durations([saves_s.get(one.machine) for one in profiles]),
        "visits": [one.visits for one in profiles],
        "utilisation": [one and round(one.utilisation, 3) for one in accounts],
        **{kind: part(accounts, kind) for kind in TIME_KINDS},
        "wait": as_durations([one.wait_s for one in profiles]),
        **{f"wait_{kind}": part(waits, kind) for kind in WAIT_KINDS},
        "median_wait": as_durations([one.median_wait_s for one in profiles]),
        "p90_wait": as_durations([one.p90_wait_s for one in profiles]),
        "peak_queue": [one.peak_queue for one in profiles],
        "surges": [None if name in analysis.unwatched else surged.count(name) for name in model.machines],
        "threshold": [one.limit.threshold for one in profiles],
        "window": as_durations([one.limit.window_s for one in profiles]),
    }
    return table_of(columns.items())


def _products(history: History, timezone: str) -> pa.Table:
    """Return a row for each product that has begun. Overlapping visits each count in full."""
    products = history.products
    begun, done = history.product_spans
    sums = {name: np.zeros(len(products)) for name in ("visits", "work", *WAIT_KINDS)}
    for machine in history.machines.values():
        own = {"visits": None, "work": machine.net_work_s(), **vars(machine.waits())}
        for name, total in sums.items():
            total += np.bincount(machine.visits.product, own[name], len(products))
    rows = np.flatnonzero(done >= begun)
    columns = [
        ("product", products.ids[rows]),
        ("batch", None if products.batch is None else products.batch[rows]),
        ("first_arrival", as_times(begun[rows], timezone)),
        ("last_end", as_times(done[rows], timezone)),
        ("due", None if products.due is None else as_times(products.due[rows], timezone)),
        ("lead_time", as_durations(done[rows] - begun[rows])),
        ("visits", sums["visits"][rows]),
        ("work", as_durations(sums["work"][rows])),
        *((f"wait_{kind}", as_durations(sums[kind][rows])) for kind in WAIT_KINDS),
        *((str(name), column.iloc[rows]) for name, column in products.attributes.items()),
    ]
    return table_of(columns)


def _surges(analysis: Analysis) -> pa.Table:
    surges = analysis.surges
    explanations = analysis.explanations
    timezone = analysis.summary.timezone
    columns = {
        "machine": [one.machine for one in surges],
        "start": as_times([one.start for one in surges], timezone),
        "end": as_times([one.end for one in surges], timezone),
        "queue_before": [one.queue_before for one in surges],
        "growth": [one.growth for one in surges],
        "cause": [one.cause for one in surges],
        "batch": [culprit_batch(analysis.history, one) for one in explanations],
        **{
            f"lost_to_{cause}": as_durations([one.lost_s.get(cause) for one in explanations])
            for cause in get_args(Cause)
        },
    }
    return table_of(columns.items())


def _findings(model: Model) -> pa.Table:
    found = model.found
    timezone = model.timezone
    verdicts = [verdict_document(one.id, model) for one in found]
    columns = {
        "id": [one.id for one in found],
        "kind": ["finding"] * len(model.findings) + ["slowdown"] * len(model.slowdowns),
        "machine": [one.machine for one in found],
        "sentence": [sentence(one, timezone) for one in found],
        "loses": [one.loses for one in found],
        "active": [one.active for one in found],
        "since": as_times([one.since for one in found], timezone),
        "until": as_times([one.until for one in found], timezone),
        "times_as_long": [round(one.slowdown, 2) for one in found],
        "extra_setup": as_durations([one.extra_setup_s for one in found]),
        "time_lost": as_durations([one.lost_s for one in found]),
        "waiting_caused": as_durations([one.waiting_s for one in found]),
        "batches": [one.batches for one in found],
        "surges": [one.surges for one in found],
        "share_before_surges": [one.support for one in found],
        "share_of_all_work": [one.baseline_support for one in found],
        "p_value": [one.p_value for one in found],
        "certainty": [certainty(one) for one in found],
        "verdict": [one.verdict for one in verdicts],
        "note": [one.note for one in verdicts],
    }
    return table_of(columns.items())
