"""Tables for a spreadsheet: the contrast dataset and the visit table."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.accounts.machine import Machine
from simulator.analysis import Analysis
from simulator.history import History
from simulator.log import Floats
from simulator.methods import METHODS
from simulator.mining.causes import Explanation
from simulator.mining.contrast import contrast_table

TimeColumn = Callable[[Floats], pa.Array]
DurationColumn = Callable[[str, Floats], tuple[str, Any]]  # from a name and seconds, a header and its cells


def contrast_sheet(analysis: Analysis) -> pa.Table:
    """Return the contrast dataset for a CSV file, with its times as text."""
    table = contrast_table(analysis.history, analysis.explanations, METHODS[analysis.summary.method].snapshot)
    columns = [pa.array(column) for _, column in table.items()]
    for place in (1, 3):  # the starts of the surge and of the visit
        columns[place] = _iso(table.iloc[:, place].to_numpy(), analysis.summary.timezone)
    return pa.table(columns, list(table.columns))


def visit_sheet(history: History, timezone: str) -> pa.Table:
    """Return the visit table for a CSV file: its times as text, and its durations in seconds."""
    return visit_table(
        history,
        lambda times: _iso(times, timezone),
        lambda name, seconds: (f"{name}_s", np.round(seconds, 1)),
    )


def visit_table(history: History, time_column: TimeColumn, duration_column: DurationColumn) -> pa.Table:
    """Return a row for each visit that has started, pool by pool."""
    machines = history.machines.values()
    return pa.concat_tables(_visits(one, history, time_column, duration_column) for one in machines)


def table_of(columns: Iterable[tuple[str, Any]]) -> pa.Table:
    """Return a table of the columns that are not None. A user's header may repeat one of ours."""
    given = [(name, column) for name, column in columns if column is not None]
    arrays = [one if isinstance(one, pa.Array) else pa.array(one, from_pandas=True) for _, one in given]
    return pa.table(arrays, [name for name, _ in given])


def as_times(times: Floats | list[Any], timezone: str) -> pa.Array:
    """Return seconds since 1970 as times in the zone, and None or NaN as null."""
    return _rounded(times).cast(pa.timestamp("s", timezone))


def as_durations(seconds: Floats | list[Any]) -> pa.Array:
    """Return durations to the millisecond, as a piece may take only some seconds."""
    return _rounded(1000 * np.asarray(seconds, float)).cast(pa.duration("ms"))


def culprit_batch(history: History, explanation: Explanation) -> str | None:
    """Return the name of the batch that lost the most time, if products or size caused the surge."""
    if (run := explanation.culprit) is None:
        return None
    machine = history.machines[explanation.surge.machine]
    products = history.products
    visit = explanation.visits[machine.runs.of_visit[explanation.visits] == run][0]
    product = machine.visits.product[visit]
    batch = None if products.batch is None else products.batch[product]
    return batch if isinstance(batch, str) else str(products.ids[product])


def _visits(
    machine: Machine, history: History, time_column: TimeColumn, duration_column: DurationColumn
) -> pa.Table:
    visits = machine.visits
    workload = machine.workload
    pools = pa.array(history.pools.names)
    before = pa.array(history.visits.pool[visits.previous], mask=visits.previous < 0)
    described: dict[str, Any] = {
        "product": history.products.ids[visits.product],
        "machine": pa.array(history.pools.machines).take(visits.machine),
        "pool": pools.take(visits.pool),
        "operation": visits.operation,
        "previous_pool": pools.take(before),
        **{name: time_column(getattr(visits, name)) for name in ("arrival", "start", "end")},
        "quantity": visits.quantity,
    }
    seconds = {
        "planned": visits.planned_s,
        "usual": machine.usual_s,
        "run": workload.run_s,
        "setup": workload.setup_s,
        "down": workload.down_s,
    }
    seconds |= {f"wait_{kind}": column for kind, column in vars(machine.waits()).items()}
    durations = (duration_column(name, column) for name, column in seconds.items() if column is not None)
    return table_of([*described.items(), *durations, *visits.context.items()])


def _rounded(numbers: Floats | list[Any]) -> pa.Array:
    values = np.round(np.asarray(numbers, float))
    return pa.array(values, mask=~np.isfinite(values)).cast(pa.int64())


def _iso(times: Floats, timezone: str) -> pa.Array:
    return pc.strftime(as_times(times, timezone), "%Y-%m-%dT%H:%M:%S%Ez")
