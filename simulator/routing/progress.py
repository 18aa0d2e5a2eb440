"""Progress: what a route remembers of where a product has been."""

import numpy as np
import pandas as pd

from rulemine.compiled import kernel
from simulator.history import History
from simulator.log import Ints
from simulator.routing.routes import MOST_PASSES


def progress_after(history: History, rows: Ints, machines: tuple[str, ...]) -> Ints:
    """Return a row for each of these visits: its product's visits to each of `machines` up to and with it.

    A last column holds the machine before this one, or their number if that is none of them.
    """
    place = pd.Index(machines).get_indexer(pd.Index(history.pools.names))
    progress = np.zeros((len(rows), len(machines) + 1), np.int16)
    visits, order = history.visits, np.argsort(history.visits.start[rows], kind="stable")
    _count(
        rows.astype(np.int64),
        order,
        visits.previous,
        visits.pool.astype(np.int32, copy=False),
        place,
        progress,
    )
    return progress


def no_progress(products: int, machines: int) -> Ints:
    """Return the same for products that have not begun."""
    progress = np.zeros((products, machines + 1), np.int16)
    progress[:, -1] = machines
    return progress


@kernel
def _count(rows: Ints, order: Ints, previous: Ints, pool: Ints, place: Ints, progress: Ints) -> None:
    """Walk back from each visit, but only as far as one that is counted already."""
    machines, counted = progress.shape[1] - 1, np.full(len(previous), -1, np.int32)
    for at in order:
        row = rows[at]
        came_from = place[pool[previous[row]]] if previous[row] >= 0 else -1
        progress[at, machines] = came_from if came_from >= 0 else machines
        while row >= 0 and counted[row] < 0:
            if place[pool[row]] >= 0:
                progress[at, place[pool[row]]] += 1
            row = previous[row]
        for machine in range(machines):
            earlier = progress[counted[row], machine] if row >= 0 else 0
            progress[at, machine] = min(progress[at, machine] + earlier, MOST_PASSES)
        counted[rows[at]] = at
