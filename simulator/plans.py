"""A plan as a planner writes it, in the terms of the history that a model was learnt from."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.errors import InputError
from simulator.log import Floats, Mask, Products
from simulator.model import Model
from simulator.reading import Plan, ReadOptions, Table, load_plan, read_table
from simulator.reading.cells.dates import UnclearDates
from simulator.reading.cells.text import as_text
from simulator.reading.headers import find_header
from simulator.reading.roles import product_roles
from simulator.reading.rows import TOTALS
from simulator.reading.vocabulary import PRODUCT_ROLES
from simulator.wording import figure, full_stop, listed

MOST_PIECES = 1_000_000
_LINE, _BATCH = "line in the plan", "batch in the plan"
_REAL_BATCH = 3  # products, and also the rows from which a plan of lone products is suspect


def plan_for(model: Model, path: Path, given: ReadOptions, needed: Iterable[str] = ()) -> Plan:
    """Read a plan that has the `needed` headers as the log was read, unless `given` says otherwise.

    A planned product that cannot be read would go unjudged, so that is an error.
    """
    options = _like_the_log(given, model.reading)
    table = read_table(path, options.for_products())
    headers = table.data.column_names
    if missing := [header for header in needed if not find_header(header, headers)]:
        raise InputError(f"{table.name} has no column {missing[0]!r}, only {listed(headers, 30)}")
    load = _load if _has_ids(table, options, model.attributes) else _numbered
    plan = load(table, options, model)
    if unread := [row for row in plan.rejected if not row.reason.endswith(TOTALS)]:
        raise InputError(str(unread[0]))
    if not options.decimal and _out_of_range(plan, model):  # 2.040 may be two thousand and forty
        other = load(table, options.model_copy(update={"decimal": ","}), model)
        plan = plan if _out_of_range(other, model) else other
    return counted_as_logged(plan, model, table.name)


def counted_as_logged(plan: Plan, model: Model, name: str) -> Plan:
    """Give the plan a product a piece, if that is how the log counted."""
    if model.timing.quantity != 1 or "quantity" in model.reading.columns:
        return plan
    if plan.products.quantity is not None:
        return _in_pieces(plan, plan.products.quantities(1.0), name)
    _refuse_unsized_batches(plan, model, name)
    return plan


def absent_columns(plan: Plan, model: Model) -> list[str]:
    """Return the attributes that findings turn on, and that neither the plan nor an accepted rule gives."""
    needed = {
        one.attribute for finding in model.flagging for one in (*finding.conditions, *(finding.after or ()))
    }
    filled = {one.attribute for rule in model.accepted_rules for one in rule.consequent}
    return sorted(needed - filled - set(plan.products.attributes.dropna(axis=1, how="all")))


def absent_column_notes(plan: Plan, model: Model) -> list[str]:
    """Return a note that names the plan's `absent_columns`, or none if it has all."""
    if absent := absent_columns(plan, model):
        note = f"Findings turn on columns that the plan lacks, so they count as blank: {listed(absent)}"
        return [full_stop(note)]
    return []


def with_ids(table: Table, options: ReadOptions, attributes: Iterable[str]) -> Table:
    """Give each row of a plan that is to be stored an id. Read it by the options of `with_its_ids`.

    Where batches serve for ids and one is split, its later rows are `B7-part2` and so on. A plan with
    neither ids nor batches must have one of the `attributes`, and its products are called after their lines.
    """
    try:
        roles = product_roles(table.data.column_names, options.columns, table.name, options.without_role)
    except InputError:
        _has_ids(table, options, attributes)  # raises again if it is no plan at all
        return _with_lines(table)
    names = as_text(table.data[roles["product"]]).to_pandas()
    if roles["product"] != roles.get("batch") or not names.dropna().duplicated().any():
        return table
    part = names.groupby(names, dropna=False).cumcount() + 1
    ids = pa.array(names.where(part == 1, names + "-part" + part.astype(str)), pa.string())
    return replace(table, data=table.data.append_column(options.columns.get("product", "product"), ids))


def _out_of_range(plan: Plan, model: Model) -> bool:
    """Tell whether some column of numbers has none within the range that history has shown."""
    numbers = plan.products.attributes.select_dtypes(float)
    return any(
        (model.attributes[str(name)].unseen(column) | column.isna()).all() and column.notna().any()
        for name, column in numbers.items()
    )


def _load(table: Table, options: ReadOptions, model: Model) -> Plan:
    try:
        return load_plan(table, options, model.learnt)
    except UnclearDates:
        as_in_the_log = options.model_copy(update={"date_order": model.reading.date_order})
        return load_plan(table, as_in_the_log, model.learnt)


def _has_ids(table: Table, options: ReadOptions, attributes: Iterable[str]) -> bool:
    """A batch column serves for ids only while no batch has a second row."""
    headers = table.data.column_names
    try:
        roles = product_roles(headers, options.columns, table.name, options.without_role)
    except InputError:
        if any(find_header(name, headers) for name in attributes):
            return False
        raise
    ids = table.data[roles["product"]].drop_null()
    return roles["product"] != roles.get("batch") or len(ids.unique()) == len(ids)


def _numbered(table: Table, options: ReadOptions, model: Model) -> Plan:
    table = _with_lines(table)
    return without_lines(_load(table, with_its_ids(table, options), model))


def _with_lines(table: Table) -> Table:
    """Call each product after its line."""
    filled = np.any([np.asarray(column.is_valid()) for column in table.data.columns], axis=0)
    ids = pa.array([f"line {line}" for line in table.lines], pa.string(), mask=~filled)
    return replace(table, data=table.data.append_column(_LINE, ids))


def is_numbered(table: Table) -> bool:
    return _LINE in table.data.column_names


def with_its_ids(table: Table, options: ReadOptions) -> ReadOptions:
    return options.changed(columns=options.columns | {"product": _LINE}) if is_numbered(table) else options


def without_lines(plan: Plan) -> Plan:
    """Return the plan with its rows as they were given."""
    return replace(plan, rows=plan.rows.drop_columns(_LINE)) if _LINE in plan.rows.column_names else plan


def _in_pieces(plan: Plan, quantity: Floats, name: str) -> Plan:
    """The log had a row a piece, and pieces flow through the plant one by one, not as a block."""
    if quantity.sum() > MOST_PIECES or not quantity.any():
        raise InputError(
            f"the quantities in {name} add up to {figure(quantity.sum())}; "
            f"from 1 to {MOST_PIECES:,} pieces can be planned"
        )
    if (quantity == 1).all() or (quantity % 1).any():  # metres or tonnes are no pieces
        return plan
    row = np.repeat(np.arange(len(quantity)), quantity.astype(int))
    pieces, opens = plan.products.take(row), np.diff(row, prepend=-1) > 0
    pieces = replace(
        pieces,
        batch=pd.Categorical(pieces.ids) if pieces.batch is None else pieces.batch,
        quantity=None,
        release=None if pieces.release is None else np.where(opens, pieces.release, np.nan),
    )
    notes = [f"Each row stands for as many pieces as {plan.roles['quantity']!r} says, {len(row):,} in all."]
    if len(empty := plan.products.ids[quantity == 0]):
        notes.append(f"Left out, as their quantity is 0: {listed(empty, 5)}.")
    return replace(plan, products=pieces, rows=plan.rows.take(row), row=row, notes=[*plan.notes, *notes])


def _refuse_unsized_batches(plan: Plan, model: Model, name: str) -> None:
    """Batches of one piece each would all pass as harmless."""
    batch = plan.products.batch
    if (
        batch is not None
        and min(model.batch_size, len(batch)) >= _REAL_BATCH
        and len(batch.unique()) == len(batch)
    ):
        raise InputError(
            f"{name} has one row a batch and no quantity, while a batch of the log has about "
            f"{figure(model.batch_size)} products. Add a column 'quantity', "
            "or name it with --column quantity=HEADER."
        )


def _like_the_log(given: ReadOptions, log: ReadOptions) -> ReadOptions:
    """Take over what columns mean. How a file is saved may well differ between a log and a plan."""
    columns = {role: header for role, header in log.columns.items() if role in PRODUCT_ROLES}
    return given.model_copy(
        update={
            "columns": columns | given.columns,
            "decimal": given.decimal or log.decimal,
            "include": (*given.include, *log.include),
            "exclude": (*given.exclude, *log.exclude),
        }
    )


def other_products(planned: Products, made: Products) -> Mask:
    """Mark the planned products whose id was made in another batch, or with other attributes."""
    place = made.ids.get_indexer(planned.ids)
    known, differs = np.flatnonzero(place >= 0), np.zeros(len(planned), bool)
    new, old = (
        products.attributes.assign(**{_BATCH: products.batch})
        .iloc[rows]
        .reset_index(drop=True)
        .astype(object)
        for products, rows in ((planned, known), (made, place[known]))
    )
    both = new.columns.intersection(old.columns)
    differs[known] = (new[both].ne(old[both]) & new[both].notna() & old[both].notna()).any(axis=1)
    return differs


def counts_by_batch(plan: Plan) -> bool:
    """Say whether the plan lacks the ids that its pieces will have in the log."""
    return plan.products.batch is not None and (plan.row is not None or plan.roles["product"] == _LINE)


def pieces_begun(plan: Plan, made: Products) -> Mask:
    """Mark the pieces of a plan that are among those `made`.

    A row that stands for many pieces has none of their ids, so they are counted by their batch.
    """
    if not counts_by_batch(plan) or made.batch is None:
        return np.zeros(len(plan.products), bool)
    planned = pd.Series(plan.products.batch).astype("str")
    counts = pd.Series(made.batch).astype("str").value_counts()
    return (planned.groupby(planned).cumcount() < planned.map(counts)).to_numpy(bool)
