"""The columns that describe the work: its operation, its state, its planned time and its work centre."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import Floats, Ints, State
from simulator.reading.cells.lengths import UNITS_S, read_lengths
from simulator.reading.cells.text import Coded, one_spelling
from simulator.reading.headers import find_header
from simulator.reading.options import ReadOptions
from simulator.reading.roles import candidates
from simulator.reading.states import find_state_column, meanings, read_states
from simulator.units import MINUTE


@dataclass(frozen=True)
class Details:
    """Each row's operation, state and planned time, and each machine's work centre, where known."""

    headers: dict[str, str] = field(default_factory=dict)  # by role
    operation: pd.Categorical | None = None
    state: Ints | None = None
    planned_s: Floats | None = None
    centres: dict[str, str] = field(default_factory=dict)  # by machine


def read_details(
    columns: Mapping[str, Coded], machine: Coded, took_s: Floats, options: ReadOptions
) -> Details:
    """Read the details from the `columns` that have no role. `took_s` is each row's length."""
    headers = _headers(columns, options)
    found = {role: columns[header].trimmed() for role, header in headers.items()}
    operation = found.get("operation")
    if operation and headers["operation"] == headers.get("state"):
        operation = _without_states(headers["state"], operation, options)
    planned_s = None
    if "planned" in found:
        planned_s = _planned_s(headers["planned"], found["planned"], took_s, options)
    return Details(
        headers={role: one for role, one in headers.items() if role != "planned" or planned_s is not None},
        operation=one_spelling(operation)[0].to_pandas() if operation else None,
        state=read_states(headers["state"], found["state"], options) if "state" in found else None,
        planned_s=planned_s,
        centres=_centres(machine, one_spelling(found["pool"])[0]) if "pool" in found else {},
    )


def _headers(columns: Mapping[str, Coded], options: ReadOptions) -> dict[str, str]:
    free = [header for header in columns if not find_header(header, options.without_role)]
    headers = {"state": find_state_column(columns, options)}
    for role in ("operation", "pool", "planned"):
        if named := options.columns.get(role):
            headers[role] = find_header(named, list(columns))
        else:
            headers[role] = next(iter(candidates(role, free)), None)
    return {role: header for role, header in headers.items() if header}


def _without_states(header: str, operation: Coded, options: ReadOptions) -> Coded:
    """Blank the operations that only say "set-up" or "breakdown", so that they split no visit."""
    is_state = [state in (State.SETUP, State.DOWN) for state in meanings(header, operation, options)]
    return operation.renamed(pc.if_else(pa.array(is_state, pa.bool_()), None, operation.values))


def _planned_s(header: str, column: Coded, took_s: Floats, options: ReadOptions) -> Floats | None:
    """Read numbers, or lengths like 1:30. Without a unit in the header, the one that fits is taken."""
    planned, unit_s = read_lengths(column, header, options)
    if not (planned > 0).any():
        return None
    if unit_s is None:
        both = (planned > 0) & (took_s > 0)
        ratio = np.median(took_s[both] / planned[both]) if both.any() else MINUTE
        unit_s = min(UNITS_S.values(), key=lambda unit_s: abs(np.log(ratio / unit_s)))
    return np.where(planned > 0, planned * unit_s, np.nan)


def _centres(machine: Coded, centre: Coded) -> dict[str, str]:
    """Return the work centre under which each machine has most of its rows."""
    pairs = pd.DataFrame({"machine": machine.codes, "centre": centre.codes})[centre.codes >= 0]
    commonest = pairs.value_counts().reset_index().drop_duplicates("machine")
    machines = machine.values.to_pylist()
    centres = centre.values.to_pylist()
    return {
        machines[one]: centres[its]
        for one, its in zip(commonest["machine"], commonest["centre"], strict=True)
    }
