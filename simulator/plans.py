"""A plan as a planner writes it, in the terms of the history that a model was learnt from."""

from collections.abc import Iterable
from pathlib import Path

from simulator.errors import InputError
from simulator.model import Model
from simulator.reading import Plan, ReadOptions, load_plan, read_table
from simulator.reading.cells.times import UnclearDates
from simulator.reading.roles import PRODUCT_ROLES, find_header
from simulator.wording import listed


def plan_for(model: Model, path: Path, given: ReadOptions, needed: Iterable[str] = ()) -> Plan:
    """Read a plan that has the `needed` headers as the log was read, unless `given` says otherwise.

    A planned product that cannot be read would go unjudged, so that is an error.
    """
    options = _like_the_log(given, model.reading)
    table = read_table(path, options.for_products())
    headers = table.data.column_names
    if missing := [header for header in needed if not find_header(header, headers)]:
        raise InputError(f"{table.name} has no column {missing[0]!r}, only {listed(headers, 30)}")
    try:
        plan = load_plan(table, options, model.learnt)
    except UnclearDates:
        as_in_the_log = options.model_copy(update={"date_order": model.reading.date_order})
        plan = load_plan(table, as_in_the_log, model.learnt)
    if plan.rejected:
        raise InputError(str(plan.rejected[0]))
    return plan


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
