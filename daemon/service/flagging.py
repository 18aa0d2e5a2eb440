"""Judging each batch as soon as it is known, and again with each new model. Each is announced once."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from daemon.documents import flag_document
from daemon.service import messages
from daemon.service.site import Site
from daemon.store import Db, flags, state
from daemon.store.loading import Selection, active_since, among, load_log, load_products
from daemon.store.products import AMONG, have_begun, id_list, product_ids, stored_columns
from simulator.errors import InputError
from simulator.flagging.flags import Flag, flag_batches
from simulator.flow.batches import group_batches
from simulator.log import Ints, Mask, Products
from simulator.model import Model
from simulator.plans import counted_as_logged, pieces_begun
from simulator.reading import Plan, Table, load_plan
from simulator.units import DAY, WEEK

EXPECTED_FOR_S = 30 * DAY  # a product that has not begun by then is judged again only when it does
_NEIGHBOURS = 500  # products that are judged along with new ones, which may be part of their batch


def current_plan(site: Site, db: Db, model: Model) -> Plan | None:
    """Read the plan. Columns that it lacks are taken from what was listed of its products."""
    if (table := flags.plan_table(db)) is None:
        return None
    plan = load_plan(table, site.read_options, model.learnt)
    headers = plan.rows.column_names
    if stored := stored_columns(db, plan.products.ids.tolist(), [*headers, *plan.roles]):
        rows = pa.table([*plan.rows.columns, *stored.values()], [*headers, *stored])
        options = site.read_options.model_copy(update={"columns": site.read_options.columns | plan.roles})
        plan = load_plan(Table.from_arrow(rows, table.name), options, model.learnt)
    return counted_as_logged(plan, model, table.name)


def begun_of(site: Site, db: Db, plan: Plan) -> Mask:
    """Return which products of the plan have begun."""
    begun = have_begun(db, plan.products.ids.tolist())
    if plan.row is None:
        return begun
    since = min(state.get(db, "plan")["at"], state.get(db, "clock", 0)) - WEEK
    loaded = load_log(db, active_since(since), site.read_options)
    return begun | pieces_begun(plan, loaded.log.products) if loaded else begun


def judge_plan(site: Site, db: Db) -> list[Flag]:
    """Return the judgement of each batch of the current plan."""
    model = site.knowledge(db).model
    if model is None or (plan := current_plan(site, db, model)) is None:
        return []
    ids = product_ids(db, plan.products.ids.tolist())
    return _judge(site, db, model, plan.products, ids, _unbegun(db, ids))


def judge_listed(site: Site, db: Db, listed: Ints, changed: Ints) -> None:
    """Judge new rows of a products file, unless they belong to a history that is being loaded."""
    expected = np.intersect1d(_still_to_come(site, db, listed), changed)
    db.execute(f"UPDATE products AS p SET expected = ? WHERE {AMONG}", (site.now(), id_list(expected)))
    if len(expected) and site.has_caught_up(db):
        _judge_stored(site, db, expected)


def judge_begun(site: Site, db: Db, begun: list[int]) -> None:
    """Judge the products that were never judged before their first event."""
    model = site.knowledge(db).model
    if model is None or not model.can_flag:
        return
    query = f"SELECT id FROM products p WHERE {AMONG} AND flag IS NULL AND first >= ?"
    new = np.array([id for (id,) in db.execute(query, (id_list(begun), site.since(db)))], np.int64)
    if not len(new):
        return
    near, parameters = _with_neighbours(new)
    alike = f"(p.cells > 0) IN (SELECT cells > 0 FROM products p WHERE {AMONG})"  # listed, or only in the log
    loaded = load_log(
        db, (f"{near} AND {alike}", (*parameters, id_list(new))), site.read_options, model.learnt
    )
    if loaded and not loaded.log.products.attributes.empty:
        order = np.argsort(loaded.ids)
        products = _as_usual_batches(loaded.log.products.take(order), site.knowledge(db).survey.batch_size)
        _judge(site, db, model, products, loaded.ids[order], new.tolist())


def judge_again(site: Site, db: Db) -> None:
    """Judge all that is not yet made. Call it whenever the model has changed."""
    with suppress(InputError):  # a plan that does not fit this model must not undo it; the page says why
        judge_plan(site, db)
    if state.get(db, "clock", 0) >= site.since(db):
        query = "SELECT id FROM products WHERE expected >= ? ORDER BY id"
        recent = np.array([id for (id,) in db.execute(query, (site.now() - EXPECTED_FOR_S,))], np.int64)
        _judge_stored(site, db, _still_to_come(site, db, recent))


def _judge_stored(site: Site, db: Db, wanted: Ints) -> None:
    model = site.knowledge(db).model
    if model and len(wanted):
        products, ids = load_products(db, _with_neighbours(wanted), site.read_options, model.learnt)
        _judge(site, db, model, products, ids, wanted.tolist())


def _judge(
    site: Site, db: Db, model: Model, products: Products, ids: Ints, news: Collection[int]
) -> list[Flag]:
    """Store and announce the flags of the batches that have a product among `news`."""
    judged, is_news = flag_batches(products, model), np.isin(ids, list(news))
    batch_of, now = group_batches(products).of_product, site.now()
    order = np.argsort(batch_of, kind="stable")
    members = np.split(ids[order], np.flatnonzero(np.diff(batch_of[order])) + 1)
    for batch in np.unique(batch_of[is_news]):
        flag, own = judged[batch], members[batch]
        known = flags.flag_of(db, own, flag.batch, now - EXPECTED_FOR_S)
        if known or flag.flagged:
            id = flags.save(db, known, own, flag_document(flag), now)
        if flag.flagged and not known:
            site.announce(db, "batch.flagged", f"flag {id}", messages.batch_flagged(flag, model), "/plan")
    flags.mark_judged(db, ids[is_news])
    return judged


def _unbegun(db: Db, ids: Ints) -> list[int]:
    return [
        id
        for (id,) in db.execute(f"SELECT id FROM products p WHERE {AMONG} AND first IS NULL", (id_list(ids),))
    ]


def _still_to_come(site: Site, db: Db, ids: Ints) -> Ints:
    """Those listed ahead of a product of old history are no news, although the log lacks them."""
    query = f"SELECT id FROM products p WHERE {AMONG} AND first < ?"
    old = np.isin(ids, [id for (id,) in db.execute(query, (id_list(ids), site.since(db)))])
    later = ids[np.flatnonzero(old).max(initial=-1) + 1 :]
    return later[np.isin(later, _unbegun(db, later))]


def _with_neighbours(ids: Ints) -> Selection:
    return among(np.union1d(ids, np.arange(ids.min() - _NEIGHBOURS, ids.min())))


def _as_usual_batches(products: Products, usual_size: float) -> Products:
    """The batch that is just beginning will be larger than the log has shown so far."""
    batch_of = group_batches(products).of_product
    beginning = batch_of == batch_of[-1]
    quantity = products.quantities(1.0)
    return replace(products, quantity=quantity * np.where(beginning, max(usual_size / beginning.sum(), 1), 1))
