"""Tables for a spreadsheet: the contrast dataset and the visit table."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simulator.accounts.machine import Machine
from simulator.analysis import Analysis
from simulator.history import History
from simulator.log import Floats
from simulator.methods import METHODS
from simulator.mining.contrast import contrast_table


def contrast_sheet(analysis: Analysis) -> pa.Table:
    table = contrast_table(analysis.history, analysis.explanations, METHODS[analysis.model.method].snapshot)
    columns = [pa.array(column) for _, column in table.items()]
    for place in (1, 3):  # the starts of the surge and of the visit
        columns[place] = _iso(table.iloc[:, place].to_numpy(), analysis.model.timezone)
    return pa.table(columns, list(table.columns))


def visit_sheet(history: History, timezone: str) -> pa.Table:
    """Return a row for each visit that has started, pool by pool."""
    return pa.concat_tables(_visits(machine, history, timezone) for machine in history.machines.values())


def _visits(machine: Machine, history: History, timezone: str) -> pa.Table:
    visits, workload = machine.visits, machine.workload
    pools = pa.array(history.pools.names)
    before = pa.array(history.visits.pool[visits.previous], mask=visits.previous < 0)
    described: dict[str, Any] = {
        "product": history.products.ids[visits.product],
        "machine": pa.array(history.pools.machines).take(visits.machine),
        "pool": pools.take(visits.pool),
        "operation": visits.operation,
        "previous_pool": pools.take(before),
        **{name: _iso(getattr(visits, name), timezone) for name in ("arrival", "start", "end")},
        "quantity": visits.quantity,
        "planned_s": visits.planned_s,
    }
    seconds = {
        "usual": machine.usual_s,
        "run": workload.run_s,
        "setup": workload.setup_s,
        "down": workload.down_s,
    }
    seconds |= {f"wait_{kind}": column for kind, column in vars(machine.waits()).items()}
    columns = [
        *((name, column) for name, column in described.items() if column is not None),
        *((f"{name}_s", np.round(column, 1)) for name, column in seconds.items()),
        *visits.context.items(),
    ]
    return pa.table(
        [pa.array(column, from_pandas=True) for _, column in columns], [name for name, _ in columns]
    )


def _iso(times: Floats, timezone: str) -> pa.Array:
    local = pa.array(pd.to_datetime(np.round(times), unit="s", utc=True).tz_convert(timezone).as_unit("s"))
    return pc.strftime(local, "%Y-%m-%dT%H:%M:%S%Ez")
