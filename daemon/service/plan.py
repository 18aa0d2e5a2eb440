"""The current plan, as the current model reads and judges it."""

import pyarrow as pa

from daemon.service.site import JudgedPlan, Site
from daemon.store import Transaction
from daemon.store.selections import begun_since
from daemon.store.state import PlanNote
from simulator.log import Mask
from simulator.model import Model
from simulator.plans import counted_as_logged, counts_by_batch, pieces_begun, with_its_ids, without_lines
from simulator.reading import Plan, ReadOptions, Table, load_plan
from simulator.units import WEEK


def plan_options(site: Site, table: Table, note: PlanNote | None) -> ReadOptions:
    """Return the options by which a stored plan is read."""
    options = with_its_ids(table, site.read_options)
    return options.changed(date_order=note.date_order) if note and note.date_order else options


def current_plan(site: Site, tx: Transaction) -> JudgedPlan | None:
    """Return the plan, or None if there is none or no model to read it by.

    Columns that it lacks are taken from what was listed of its products. It is read again only when the
    plan, the model or those columns have changed.
    """
    model = site.knowledge(tx).model
    table = tx.plan.table()
    known = site.judged_plan
    if model is None or table is None:
        return None
    options = plan_options(site, table, tx.state.plan)
    if known and not known.was_read_from(table, options, model):
        known = None
    as_sent = known.as_sent if known else load_plan(table, options, model.learnt)
    given = [*as_sent.rows.column_names, *as_sent.roles]
    listed = pa.table(tx.products.stored_columns(as_sent.products.ids.tolist(), given))
    if known is None or not known.listed.equals(listed):
        plan = _completed(as_sent, listed, table.name, options, model)
        site.judged_plan = known = JudgedPlan(table, options, model, as_sent, listed, plan)
    return known


def begun_of(site: Site, tx: Transaction, plan: Plan) -> Mask:
    """Return which products of the plan have begun."""
    begun = tx.products.status(tx.products.find(plan.products.ids.tolist())).begun
    note = tx.state.plan
    if note is None or not counts_by_batch(plan):
        return begun
    since = min(note.at, tx.state.clock) - WEEK if note.since is None else note.since
    loaded = tx.load.log(begun_since(since), site.read_options)
    return begun | pieces_begun(plan, loaded.log.products) if loaded else begun


def _completed(plan: Plan, listed: pa.Table, name: str, options: ReadOptions, model: Model) -> Plan:
    if listed.num_columns:
        headers = [*plan.rows.column_names, *listed.column_names]
        rows = pa.table([*plan.rows.columns, *listed.columns], headers)
        options = options.changed(columns=options.columns | plan.roles)
        plan = load_plan(Table.from_arrow(rows, name), options, model.learnt)
    return counted_as_logged(without_lines(plan), model, name)
