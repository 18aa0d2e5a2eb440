"""Ids for the rows of a plan that has none."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from simulator.errors import InputError
from simulator.reading import Plan, ReadOptions, Table
from simulator.reading.cells.text import as_text
from simulator.reading.headers import find_header
from simulator.reading.roles import product_roles

LINE = "line in the plan"  # the header of the column that is added


def has_ids(table: Table, options: ReadOptions, attributes: Iterable[str]) -> bool:
    """Say whether each row has an id. A batch column serves for ids only while no batch has a second row.

    Raise an `InputError` if the table has neither ids nor any of the `attributes`.
    """
    headers = table.data.column_names
    try:
        roles = product_roles(headers, options.columns, table.name, options.without_role)
    except InputError:
        if any(find_header(name, headers) for name in attributes):
            return False
        raise
    ids = table.data[roles["product"]].drop_null()
    return roles["product"] != roles.get("batch") or len(ids.unique()) == len(ids)


def with_ids(table: Table, options: ReadOptions, attributes: Iterable[str]) -> Table:
    """Give each row of a plan that is to be stored an id. Read it by the options of `with_its_ids`.

    Where batches serve for ids and one is split, its later rows are `B7-part2` and so on. A plan with
    neither ids nor batches must have one of the `attributes`, and its products are called after their lines.
    """
    try:
        roles = product_roles(table.data.column_names, options.columns, table.name, options.without_role)
    except InputError:
        has_ids(table, options, attributes)  # raises again if it is no plan at all
        return with_lines(table)
    names = as_text(table.data[roles["product"]]).to_pandas()
    if roles["product"] != roles.get("batch") or not names.dropna().duplicated().any():
        return table
    part = names.groupby(names, dropna=False).cumcount() + 1
    ids = pa.array(names.where(part == 1, names + "-part" + part.astype(str)), pa.string())
    return replace(table, data=table.data.append_column(options.columns.get("product", "product"), ids))


def with_lines(table: Table) -> Table:
    """Call each product after its line."""
    filled = np.any([np.asarray(column.is_valid()) for column in table.data.columns], axis=0)
    ids = pa.array([f"line {line}" for line in table.lines], pa.string(), mask=~filled)
    return replace(table, data=table.data.append_column(LINE, ids))


def is_numbered(table: Table) -> bool:
    """Say whether the table's products are called after their lines."""
    return LINE in table.data.column_names


def with_its_ids(table: Table, options: ReadOptions) -> ReadOptions:
    """Return the options by which to read a table that `with_ids` gave."""
    return options.changed(columns=options.columns | {"product": LINE}) if is_numbered(table) else options


def without_lines(plan: Plan) -> Plan:
    """Return the plan with its rows as they were given."""
    return replace(plan, rows=plan.rows.drop_columns(LINE)) if LINE in plan.rows.column_names else plan
