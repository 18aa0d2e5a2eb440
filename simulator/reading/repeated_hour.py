"""The hour that occurs twice when clocks go back. Only the order of the rows tells the two apart."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import isnan, nan

import numpy as np
import pyarrow as pa

from simulator.log import Floats
from simulator.reading.cells.text import as_text
from simulator.reading.cells.times import both_readings
from simulator.reading.rows import Parsed
from simulator.units import HOUR

Sighting = tuple[str, str, float]  # a product, a machine and a time
_LAST_FIRST = ("end", "start", "arrival")


def in_order_of_arrival(
    parsed: Parsed,
    timezone: str | None,
    reached: Mapping[str, float],
    known: Collection[Sighting] = (),
) -> Parsed:
    """Give each such time the reading that best follows on from the row before at its machine.

    `reached` holds the latest time of each machine before these rows. A row that comes again takes the
    reading under which it is `known`. Rows that were sorted by their local times cannot be told apart.
    """
    if not (timezone and parsed.ambiguous_times and parsed.local_times):
        return parsed
    rows = parsed.rows
    roles = [role for role in _LAST_FIRST if role in rows.column_names]
    early, late = np.array(
        [both_readings(np.asarray(rows[role], float), timezone) for role in roles]
    ).swapaxes(0, 1)
    times = early.copy()
    for name, own in _rows_by_machine(rows).items():
        for place in np.flatnonzero((late[:, own] > early[:, own]).any(axis=0)).tolist():
            row, before = own[place], times[:, own[place - 1]] if place else None
            both = list(zip(early[:, row].tolist(), late[:, row].tolist(), strict=True))
            product = rows["product"][row].as_py()
            readings = [next(((one,) for one in two if (product, name, one) in known), two) for two in both]
            times[:, row] = _following(readings, before, reached.get(name, nan))
    for role, column in zip(roles, times, strict=True):
        rows = rows.set_column(rows.column_names.index(role), role, pa.array(column, from_pandas=True))
    return replace(parsed, rows=rows)


def last_times(rows: pa.Table) -> dict[str, float]:
    """Return the latest time in the last row of each machine."""
    times = np.fmax.reduce(
        [np.asarray(rows[role], float) for role in _LAST_FIRST if role in rows.column_names]
    )
    return {name: float(times[own[-1]]) for name, own in _rows_by_machine(rows).items()}


def _rows_by_machine(rows: pa.Table) -> dict[str, np.ndarray]:
    names = as_text(rows["machine"]).to_pandas()
    return dict(names.groupby(names).indices)


def _following(readings: Sequence[tuple[float, ...]], before: Floats | None, reached: float) -> list[float]:
    """Choose a row's last time near the last of the row `before`, and the others for like lengths."""
    latest = reached if before is None else float(np.fmax.reduce(before))
    chosen: list[float] = []
    after, after_role = nan, 0
    for role, options in enumerate(readings):
        if isnan(after):
            soonest = np.nanmax(
                [0, *(one[0] for one in readings[role + 1 :])]
            )  # it cannot end before it starts
            options = tuple(one for one in options if not one < soonest) or options
            is_near = options[0] - HOUR <= latest <= options[-1] + HOUR
            wanted = latest if is_near else options[0]
        else:
            options = tuple(one for one in options if not one > after) or options[:1]
            wanted = after - (0 if before is None else np.nan_to_num(before[after_role] - before[role]))
        chosen.append(options[int(np.argmin(np.abs(np.subtract(options, wanted))))])
        if not isnan(chosen[-1]):
            after, after_role = chosen[-1], role
    return chosen
