"""Judging each batch as soon as it is known, and again with each new model. Each is announced once."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from daemon.documents.flags import BatchDocument
from daemon.service import messages
from daemon.service.plan import current_plan
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.selections import (
    ProductFilter,
    among,
    begun_before,
    described_like,
    expected_since,
    finished_before,
    unbegun,
    unjudged_since,
)
from simulator.errors import InputError
from simulator.flagging.flags import Flag, flag_batches
from simulator.flow.batches import group_batches
from simulator.log import Ints, Mask, Products
from simulator.model import Model
from simulator.thresholds.flow import BATCH_PAUSE_S
from simulator.units import DAY

EXPECTED_FOR_S = 30 * DAY  # a product that has not begun by then is judged again only when it does
_NEIGHBOURS = 500  # products that are judged along with new ones, which may be part of their batch


def judge_plan(site: Site, tx: Transaction) -> list[Flag]:
    """Return the judgement of each batch of the current plan, and announce those that are newly flagged."""
    if (current := current_plan(site, tx)) is None:
        return []
    products = current.plan.products
    ids = tx.products.ids(products.ids.tolist())
    _record(site, tx, products, ids, current.flags, np.isin(ids, _unbegun(tx, ids)), is_plan=True)
    return current.flags


def judge_listed(site: Site, tx: Transaction, listed: Ints, changed: Ints) -> None:
    """Judge new rows of a products file, unless they belong to a history that is being loaded."""
    expected = np.intersect1d(_still_to_come(site, tx, listed), changed)
    tx.products.expect(expected, site.now())
    if len(expected) and site.has_caught_up(tx):
        _judge_stored(site, tx, expected)


def judge_begun(site: Site, tx: Transaction, begun: list[int]) -> None:
    """Judge the products that were never judged before their first event."""
    model = site.knowledge(tx).model
    if model is None or not model.can_flag:
        return
    new = tx.products.selected(among(begun).also(unjudged_since(site.since(tx))))
    if not len(new):
        return
    loaded = tx.load.log(_with_neighbours(new).also(described_like(new)), site.read_options, model.learnt)
    if loaded and not loaded.log.products.attributes.empty:
        order = np.argsort(loaded.ids)
        products = _as_usual_batches(loaded.log.products.take(order), site.knowledge(tx).survey.batch_size)
        _judge(site, tx, model, products, loaded.ids[order], new)


def judge_again(site: Site, tx: Transaction) -> None:
    """Judge all that is not yet made. Call it whenever the model has changed."""
    with suppress(InputError):  # a plan that does not fit this model must not undo it; the page says why
        judge_plan(site, tx)
    if tx.state.clock >= site.since(tx):
        recent = tx.products.selected(expected_since(site.now() - EXPECTED_FOR_S))
        _judge_stored(site, tx, _still_to_come(site, tx, recent))


def _judge_stored(site: Site, tx: Transaction, wanted: Ints) -> None:
    model = site.knowledge(tx).model
    if model and len(wanted):
        products, ids = tx.load.products(_with_neighbours(wanted), site.read_options, model.learnt)
        _judge(site, tx, model, products, ids, wanted)


def _judge(site: Site, tx: Transaction, model: Model, products: Products, ids: Ints, new: Ints) -> None:
    """Judge the batches that have a product among the `new` ids."""
    kept = _without_namesakes(tx, products, ids, new)
    products = products.take(kept)
    ids = ids[kept]
    _record(site, tx, products, ids, flag_batches(products, model), np.isin(ids, new), is_plan=False)


def _record(
    site: Site, tx: Transaction, products: Products, ids: Ints, flags: list[Flag], is_new: Mask, is_plan: bool
) -> None:
    """Store and announce the flags of the batches that have a new product."""
    model = site.mined_model(tx)
    batch_of = group_batches(products).of_product
    now = site.now()
    order = np.argsort(batch_of, kind="stable")
    members = np.split(ids[order], np.flatnonzero(np.diff(batch_of[order])) + 1)
    for batch in np.unique(batch_of[is_new]):
        flag = flags[batch]
        own = members[batch]
        known = tx.flags.on(own, None if products.batch is None else flag.batch)
        known = known or tx.flags.named(flag.batch, now, may_have_begun=not is_plan)
        if known or flag.flagged:
            id = tx.flags.save(known, own, BatchDocument.of(flag), now)
        if flag.flagged and not known:
            site.announce(tx, "batch.flagged", f"flag {id}", messages.batch_flagged(flag, model), "/plan")
    tx.flags.mark_judged(ids[is_new])


def _without_namesakes(tx: Transaction, products: Products, ids: Ints, new: Ints) -> Ints:
    """Leave out what was finished long ago, as its batch's name may be in use again.

    The products that lead straight up to the first of the `new` ones stay, as their batch has only paused.
    """
    old = np.isin(ids, tx.products.selected(among(ids).also(finished_before(tx.state.clock - BATCH_PAUSE_S))))
    if products.batch is None or not old.any():
        return np.arange(len(ids))
    run = np.cumsum(np.diff(products.batch.codes, prepend=-2) != 0)
    return np.flatnonzero(~old | (run == run[np.isin(ids, new).argmax()]))


def _unbegun(tx: Transaction, ids: Ints) -> Ints:
    return tx.products.selected(among(ids).also(unbegun()))


def _still_to_come(site: Site, tx: Transaction, ids: Ints) -> Ints:
    """Return the listed products that are yet to be made.

    Those listed ahead of a product of old history are no news, although the log lacks them.
    """
    old = np.isin(ids, tx.products.selected(among(ids).also(begun_before(site.since(tx)))))
    later = ids[np.flatnonzero(old).max(initial=-1) + 1 :]
    return later[np.isin(later, _unbegun(tx, later))]


def _with_neighbours(ids: Ints) -> ProductFilter:
    return among(np.union1d(ids, np.arange(ids.min() - _NEIGHBOURS, ids.min())))


def _as_usual_batches(products: Products, usual_size: float) -> Products:
    """Scale the last batch up to the usual size.

    The batch that is just beginning will be larger than the log has shown so far.
    """
    batch_of = group_batches(products).of_product
    beginning = batch_of == batch_of[-1]
    quantity = products.quantities(1.0)
    return replace(products, quantity=quantity * np.where(beginning, max(usual_size / beginning.sum(), 1), 1))
