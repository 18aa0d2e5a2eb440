"""Taking in a plan. It says what is to come, and never changes what was made."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.service import flagging
from daemon.service.intake.receipt import Receipt
from daemon.service.plan import begun_of, current_plan, plan_options
from daemon.service.queues import watch
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.selections import among
from daemon.store.state import PlanNote
from simulator.errors import InputError
from simulator.log import Ints, Mask
from simulator.plans import is_numbered, other_products
from simulator.reading import Parsed, Plan, Table, load_plan
from simulator.units import WEEK

_LISTED = 5  # rows that were left out
_MAY_CHANGE = ("due", "release")  # of a product that is under way


def take_plan(site: Site, tx: Transaction, table: Table, parsed: Parsed) -> Receipt:
    """Make a table the current plan, describe its products, and judge its batches."""
    watch.settle(site, tx)  # which products are finished must be known
    now = site.now()
    last = np.array(tx.state.plan_products, np.int64)
    is_next = _is_used_up(site, tx) and not _is_current(tx, table)
    since = _pieces_since(tx, is_next, now)
    left_out = parsed.rejected[:_LISTED]
    note = PlanNote(table.name, now, since, parsed.date_order, parsed.rejected_count, left_out)
    plan = load_plan(table, plan_options(site, table, note), site.knowledge(tx).learnt)
    ids, changed = _describe(site, tx, plan, parsed.rows, revised=last[:0] if is_next else last)
    tx.flags.take_off(last if is_next else np.setdiff1d(last, ids[~changed] if is_numbered(table) else ids))
    tx.state.plan_products = ids.tolist()
    tx.plan.save(table, note)
    return replace(Receipt.of(parsed, int(changed.sum())), flags=flagging.judge_plan(site, tx))


def _describe(site: Site, tx: Transaction, plan: Plan, rows: pa.Table, revised: Ints) -> tuple[Ints, Mask]:
    """Return the product of each planned id, and which of them the plan has changed.

    A finished product's id stands for a new one if the plan describes it otherwise. Where ids come round
    as a rule it always does, unless the plan only still lists it from the one that is `revised`.
    """
    place, names = pd.factorize(rows["product"].to_pandas())
    rows = rows.take(np.unique(place, return_index=True)[1])
    ids = tx.products.ids(names.tolist())
    status = tx.products.status(ids)
    is_rule = tx.state.reuse.is_rule
    now = site.now()
    others = _are_others(site, tx, plan, ids, names)
    returned = status.finished & (others | is_rule & ~np.isin(ids, revised))
    ids[returned] = [tx.uses.open_next(id) for id in ids[returned].tolist()]

    cells = tx.products.cells_of(rows, status.cells)
    under_way = status.begun & ~status.finished
    for one in np.flatnonzero(under_way & others & is_rule):  # its next use is meant
        tx.listings.put(int(ids[one]), [int(status.cells[one]), int(cells[one])], now)
    if (own := under_way & ~(others & is_rule)).any():
        cells[own] = tx.products.cells_of(rows.filter(own), status.cells[own], changing=_MAY_CHANGE)
    changed = returned | (~status.begun | own) & (~status.listed | (cells != status.cells))
    tx.products.describe(ids[changed], cells[changed], now)
    tx.state.rows_taken += int(changed.sum())
    watch.mark(tx, tx.timeline.reopen(ids[changed]))
    return ids, changed


def _is_current(tx: Transaction, table: Table) -> bool:
    current = tx.plan.table()
    return bool(current and current.data.equals(table.data))


def _is_used_up(site: Site, tx: Transaction) -> bool:
    """Say whether all of the current plan has begun."""
    try:
        current = current_plan(site, tx)
    except InputError:
        return False
    return bool(current and begun_of(site, tx, current.plan).all())


def _are_others(site: Site, tx: Transaction, plan: Plan, ids: Ints, names: pd.Index) -> Mask:
    """Mark the planned products whose id the log has for another batch, or with other attributes."""
    learnt = site.knowledge(tx).learnt
    if (loaded := tx.load.log(among(ids), site.read_options, learnt)) is None:
        return np.zeros(len(ids), bool)
    planned = plan.products
    return np.asarray(names.isin(planned.ids[other_products(planned, loaded.log.products)]))


def _pieces_since(tx: Transaction, is_next: bool, now: float) -> float:
    """Batches may be numbered from 1 in each plan, so the pieces of one that is used up no longer count."""
    clock = tx.state.clock
    note = tx.state.plan
    return clock if is_next else max(min(now, clock) - WEEK, note.since or 0 if note else 0)
