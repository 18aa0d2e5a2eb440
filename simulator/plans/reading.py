"""Reading a plan file in the terms of the history that a model was learnt from."""

from collections.abc import Iterable
from pathlib import Path

from simulator.errors import InputError
from simulator.model import Model
from simulator.plans.ids import has_ids, with_its_ids, with_lines, without_lines
from simulator.plans.pieces import counted_as_logged
from simulator.reading import Plan, ReadOptions, Table, load_plan, read_table
from simulator.reading.cells.dates import UnclearDates
from simulator.reading.headers import find_header
from simulator.reading.rows import TOTALS
from simulator.reading.vocabulary import PRODUCT_ROLES
from simulator.wording import full_stop, listed


def plan_for(model: Model, path: Path, given: ReadOptions, needed: Iterable[str] = ()) -> Plan:
    """Read a plan that has the `needed` headers as the log was read, unless `given` says otherwise.

    A planned product that cannot be read would go unjudged, so that is an error.
    """
    options = _like_the_log(given, model.reading)
    table = read_table(path, options.for_products())
    headers = table.data.column_names
    if missing := [header for header in needed if not find_header(header, headers)]:
        raise InputError(f"{table.name} has no column {missing[0]!r}, only {listed(headers, 30)}")
    load = _load if has_ids(table, options, model.attributes) else _numbered
    plan = load(table, options, model)
    if unread := [row for row in plan.rejected if not row.reason.endswith(TOTALS)]:
        raise InputError(str(unread[0]))
    if not options.decimal and _out_of_range(plan, model):  # 2.040 may be two thousand and forty
        other = load(table, options.model_copy(update={"decimal": ","}), model)
        plan = plan if _out_of_range(other, model) else other
    return counted_as_logged(plan, model, table.name)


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


def _out_of_range(plan: Plan, model: Model) -> bool:
    """Tell whether some column of numbers has none within the range that history has shown."""
    numbers = plan.products.attributes.select_dtypes(float)
    return any(
        (model.attributes[str(name)].unseen(column) | column.isna()).all() and column.notna().any()
        for name, column in numbers.items()
    )


def _load(table: Table, options: ReadOptions, model: Model) -> Plan:
    """Load a plan. Dates that fit either order are read as the log's were."""
    try:
        return load_plan(table, options, model.learnt)
    except UnclearDates:
        as_in_the_log = options.model_copy(update={"date_order": model.reading.date_order})
        return load_plan(table, as_in_the_log, model.learnt)


def _numbered(table: Table, options: ReadOptions, model: Model) -> Plan:
    """Load a plan that has no ids."""
    table = with_lines(table)
    return without_lines(_load(table, with_its_ids(table, options), model))


def _like_the_log(given: ReadOptions, log: ReadOptions) -> ReadOptions:
    """Return the given options with the log's meaning of columns. How a file is saved may well differ."""
    columns = {role: header for role, header in log.columns.items() if role in PRODUCT_ROLES}
    return given.model_copy(
        update={
            "columns": columns | given.columns,
            "decimal": given.decimal or log.decimal,
            "include": (*given.include, *log.include),
            "exclude": (*given.exclude, *log.exclude),
        }
    )
