"""Work in progress: where each product is that the log has lost sight of."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.flow.visits import Visits
from simulator.history import History
from simulator.log import Ints
from simulator.routing.routes import Routes


def presumed_waiting(
    history: History, routes: Routes, least_share: Mapping[str, float], pool_of: Mapping[str, str]
) -> dict[str, Visits]:
    """Put each product that has ended one visit and begun no other in front of its next machine.

    That is the row's `next_machine`, or else the machine that gets its `least_share` of such products.
    A name that has no such share, like "stock", is the end of the way.
    """
    visits = history.visits
    left = np.flatnonzero((history.floor.next_pool < 0) & ~np.isnan(visits.end))
    told = np.full(len(left), -1) if visits.next_machine is None else visits.next_machine[left]
    needed = np.array([least_share.get(name, np.inf) for name in routes.machines])
    bound: dict[str, list[Ints]] = {}
    for number in np.unique(told[told >= 0]):
        name = history.pools.machines[number]
        bound.setdefault(pool_of.get(name, name), []).append(left[told == number])
    for pool, name in enumerate(history.pools.names):
        rows = left[(told < 0) & (visits.pool[left] == pool)]
        if len(rows) and any(way.to for way in routes.after.get(name, ())):
            shares = routes.next_shares(name, history.products.attributes.iloc[visits.product[rows]])
            goes = shares[:, :-1] >= needed
            for column in np.flatnonzero(goes.any(axis=0)):
                bound.setdefault(routes.machines[column], []).append(rows[goes[:, column]])
    return {
        name: _next_visits(visits, np.concatenate(parts))
        for name, parts in bound.items()
        if name in least_share
    }


def _next_visits(visits: Visits, rows: Ints) -> Visits:
    """Return the visits, not yet started, that follow these rows of the table, in order of arrival."""
    rows = rows[np.lexsort((visits.product[rows], visits.end[rows]))]
    last, unknown, no = visits[rows], np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    blank = np.full(len(rows), -1)
    return replace(
        last,
        previous=rows,
        arrival=last.end,
        start=unknown,
        end=unknown,
        first=no,
        estimated_start=no,
        estimated_end=no,
        overlap_s=np.zeros(len(rows)),
        operation=None
        if last.operation is None
        else pd.Categorical.from_codes(blank, dtype=last.operation.dtype),
        planned_s=None if last.planned_s is None else unknown,
    )
