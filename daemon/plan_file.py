"""A proposed order as a plan file."""

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.spreadsheet import csv_file
from simulator.log import Ints
from simulator.plant.ordering.resequence import Proposal
from simulator.reading import Plan
from simulator.reading.cells.text import as_text


def plan_file(plan: Plan, proposal: Proposal) -> bytes:
    """Return the plan's own rows in the new order, as CSV. Times of release stay with their places."""
    rows = plan.rows
    release_header = plan.roles.get("release")
    columns = [
        column.take(proposal.given if header == release_header else proposal.order)
        for header, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    table = pa.table(columns, rows.column_names)
    return csv_file(table if plan.row is None else _rejoined(table, plan, plan.row[proposal.order], proposal))


def _rejoined(pieces: pa.Table, plan: Plan, row: Ints, proposal: Proposal) -> pa.Table:
    """Join neighbouring pieces of a row again, unless a time of release falls between them."""
    release = plan.products.release
    roles = plan.roles
    timed = np.zeros(len(row), bool) if release is None else ~np.isnan(release[proposal.given])
    heads = np.flatnonzero((np.diff(row, prepend=-1) != 0) | timed)
    table = pd.DataFrame(
        {name: as_text(pieces[name]).take(heads).to_pandas() for name in pieces.column_names}
    )
    table[roles["quantity"]] = np.diff(heads, append=len(row))
    if release is not None:
        table[roles["release"]] = table[roles["release"]].where(timed[heads])
    if roles["product"] in table and roles["product"] != roles.get("batch"):
        ids = table[roles["product"]]
        part = table.groupby(row[heads]).cumcount() + 1
        while (taken := (part > 1) & (ids + "/" + part.astype(str)).isin(ids)).any():  # by an earlier split
            part += part.gt(1) & ids.isin(ids[taken])
        table[roles["product"]] = ids.where(part == 1, ids + "/" + part.astype(str))
    return pa.Table.from_pandas(table, preserve_index=False)
