"""The columns that name something: the product, the machine, the next machine, the batch and the row."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import State
from simulator.reading.cells.text import Coded, as_text, matches, trim
from simulator.reading.options import ReadOptions
from simulator.reading.rejections import Rejections
from simulator.reading.shapes import empty_rows
from simulator.reading.states import NO_PRODUCT, find_state_column, read_states
from simulator.reading.table import Table
from simulator.reading.vocabulary import DATE_ROLES, TIME_ROLES
from simulator.thresholds.reading import LONGEST_NAME, ROUNDED_ID_SAMPLE

_SCIENTIFIC = r"^\d([.,]\d+)?E\+\d\d$"


def read_names(
    table: Table, roles: Mapping[str, str], options: ReadOptions, rejections: Rejections
) -> dict[str, pa.Array]:
    """Return the names of each role, and reject the rows whose product or machine cannot be used."""
    columns = {}
    for role in ("product", "machine", "next_machine", "batch", "row_id"):
        if role not in roles:
            continue
        names = Coded.of(table.data[roles[role]]).trimmed()
        _reject_long(role, names, rejections)
        if role == "product":
            if "machine" in roles and (names.codes < 0).any():
                names = _with_stand_ins(names, table.data, roles, options)
            _check_products(names, table.data, rejections)
        elif role == "machine":
            _check_machines(names, roles, options, rejections)
        columns[role] = names.to_arrow()
    return columns


def _reject_long(role: str, names: Coded, rejections: Rejections) -> None:
    if (pc.max(pc.binary_length(names.values)).as_py() or 0) > LONGEST_NAME:
        is_long = np.asarray(pc.utf8_length(names.values)) > LONGEST_NAME
        reason = f"{{}} has over {LONGEST_NAME} characters, so it is no name"
        rejections.reject(names.per_row(is_long, False), role, reason)


def _check_products(ids: Coded, data: pa.Table, rejections: Rejections) -> None:
    """Skip empty rows, and reject those whose id is blank or has been rounded."""
    blank = np.flatnonzero(ids.codes < 0)
    if len(blank):
        rejections.dropped[blank[empty_rows(data.take(blank))]] = True
        rejections.reject(ids.codes < 0, "product", "the product is blank")
    if matches(ids.values[:ROUNDED_ID_SAMPLE], r"^\d[.,]").any():
        rounded = matches(ids.values, _SCIENTIFIC)
        reason = "{} is a long id that a spreadsheet has rounded; export the column as text"
        rejections.reject(ids.per_row(rounded, False), "product", reason)


def _check_machines(
    machines: Coded, roles: Mapping[str, str], options: ReadOptions, rejections: Rejections
) -> None:
    """Reject the rows whose machine is blank, or records only dates."""
    rejections.reject(machines.codes < 0, "machine", "the machine is blank")
    if options.decided.dated and not options.keep_dates:
        dated = np.asarray(pc.is_in(machines.values, pa.array(options.decided.dated, pa.string())))
        header = next(roles[role] for role in TIME_ROLES if role in roles)
        reason = f"at {{}}, {header} has dates without times of day; --read keep_dates=true uses them"
        rejections.reject(machines.per_row(dated, False), "machine", reason)


def _with_stand_ins(ids: Coded, data: pa.Table, roles: Mapping[str, str], options: ReadOptions) -> Coded:
    """Give an id of its own to each finished set-up or breakdown that names no product."""
    others = {one: Coded.of(data[one]).trimmed() for one in data.column_names if one not in roles.values()}
    header = find_state_column(others, options)
    if header is None or not {"start", "end"} <= roles.keys():
        return ids
    needs_one = (ids.codes < 0) & (read_states(header, others[header], options) != State.RUN)
    needs_one &= np.asarray(trim(as_text(data[roles["end"]])).is_valid())
    parts = [as_text(data[roles[role]]) for role in ("machine", *DATE_ROLES, "start") if role in roles]
    stand_ins = pc.binary_join_element_wise(NO_PRODUCT.rstrip(), *parts, " ")
    return Coded.of(pc.if_else(needs_one, stand_ins, as_text(ids.to_arrow())))
