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
    """Give each time in the repeated hour the reading that best follows the row before at its machine.

    `reached` holds the latest time of each machine before these rows. A row that comes again takes the
    reading under which it is `known`. Rows that were sorted by their local times cannot be told apart.
    """
    if not (timezone and parsed.ambiguous_times and parsed.local_times):
        return parsed
    rows = parsed.rows
    roles = [role for role in _LAST_FIRST if role in rows.column_names]
    by_role = np.array([both_readings(np.asarray(rows[role], float), timezone) for role in roles])
    early, late = by_role.swapaxes(0, 1)
    times = early.copy()
    for machine, own in _rows_by_machine(rows).items():
        is_ambiguous = (late[:, own] > early[:, own]).any(axis=0)
        for place in np.flatnonzero(is_ambiguous).tolist():
            row = own[place]
            product = rows["product"][row].as_py()
            pairs = zip(early[:, row].tolist(), late[:, row].tolist(), strict=True)
            readings = [_open_readings(product, machine, pair, known) for pair in pairs]
            before = times[:, own[place - 1]] if place else None
            times[:, row] = _following(readings, before, reached.get(machine, nan))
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


def _open_readings(
    product: str, machine: str, readings: tuple[float, ...], known: Collection[Sighting]
) -> tuple[float, ...]:
    """Return the one reading under which a row is known already, or else all of them."""
    return next(((time,) for time in readings if (product, machine, time) in known), readings)


def _following(readings: Sequence[tuple[float, ...]], before: Floats | None, reached: float) -> list[float]:
    """Choose a row's times, from its last to its first.

    The last is near the last time of the row `before`. The others make the row as long as that one.
    """
    latest = reached if before is None else float(np.fmax.reduce(before))
    chosen: list[float] = []
    after = nan  # the time that was chosen last
    after_role = 0
    for role, choices in enumerate(readings):
        if isnan(after):
            started = np.nanmax([0, *(one[0] for one in readings[role + 1 :])])
            choices = tuple(time for time in choices if not time < started) or choices
            is_near = choices[0] - HOUR <= latest <= choices[-1] + HOUR
            wanted = latest if is_near else choices[0]
        else:
            choices = tuple(time for time in choices if not time > after) or choices[:1]
            length_s = 0 if before is None else np.nan_to_num(before[after_role] - before[role])
            wanted = after - length_s
        chosen.append(choices[int(np.argmin(np.abs(np.subtract(choices, wanted))))])
        if not isnan(chosen[-1]):
            after = chosen[-1]
            after_role = role
    return chosen
