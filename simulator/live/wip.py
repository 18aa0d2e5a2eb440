"""Where each product is that the log has lost sight of."""

from collections.abc import Mapping

import numpy as np

from simulator.flow.visits import Waiting
from simulator.history import History
from simulator.log import Floats, Ints, Log
from simulator.routing.routes import Routes


def presumed_waiting(
    log: Log, history: History, routes: Routes, least_share: Mapping[str, float]
) -> dict[str, Waiting]:
    """Put each product that has ended one visit and begun no other in front of its next machine.

    That is the row's `next_machine`, or else the machine that gets its `least_share` of such products.
    A name that has no such share, like "stock", is the end of the way.
    """
    rows = _last_rows(log)
    ready, quantity = _ready(log, history, rows)
    told = np.full(len(rows), -1) if log.next_machine is None else log.next_machine[rows]
    between = ~np.isnan(ready)
    needed = np.array([least_share.get(name, np.inf) for name in routes.machines])
    bound: dict[str, list[Ints]] = {}
    for number in np.unique(told[between & (told >= 0)]):
        bound[log.machines[number]] = [np.flatnonzero(between & (told == number))]
    for number, name in enumerate(log.machines):
        left = np.flatnonzero(between & (told < 0) & (log.machine[rows] == number))
        if len(left) and any(way.to for way in routes.after.get(name, ())):
            goes = routes.next_shares(name, log.products.attributes.iloc[left])[:, :-1] >= needed
            for column in np.flatnonzero(goes.any(axis=0)):
                bound.setdefault(routes.machines[column], []).append(left[goes[:, column]])
    found = {name: np.concatenate(parts) for name, parts in bound.items() if name in least_share}
    found = {name: products[np.argsort(ready[products], kind="stable")] for name, products in found.items()}
    return {name: Waiting(products, ready[products], quantity[products]) for name, products in found.items()}


def _last_rows(log: Log) -> Ints:
    """Return each product's last row, in the order that visits have."""
    begun = np.where(np.isnan(log.start), log.end, log.start)
    if log.arrival is not None:
        begun = np.where(np.isnan(begun), log.arrival, begun)
    steps = () if log.step is None else (log.step,)
    order = np.lexsort((*steps, log.end, begun))
    rows = np.zeros(len(log.products), np.int64)
    rows[log.product[order]] = order
    return rows


def _ready(log: Log, history: History, rows: Ints) -> tuple[Floats, Floats]:
    """Return when each product left its last machine, or NaN if it is still there, and its quantity."""
    ready, quantity, last = np.full(len(rows), np.nan), np.ones(len(rows)), log.machine[rows]
    for name, machine in history.machines.items():
        visits = machine.visits
        here = last[visits.product] == log.machines.index(name)
        ready[visits.product[here]], quantity[visits.product[here]] = visits.end[here], visits.quantity[here]
    for machine in history.machines.values():
        ready[machine.visits.waiting.product] = np.nan
    return ready, quantity
