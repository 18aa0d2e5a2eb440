"""Progress: what a route remembers of where a product has been.

It is a row a product, with the visits so far to each machine. A last column holds the machine before the
present one, or the number of machines for none.
"""

import numpy as np
import pandas as pd

from rulemine.compiled import kernel
from simulator.history import History
from simulator.log import Ints
from simulator.thresholds.routing import MOST_PASSES


def progress_after(history: History, rows: Ints, machines: tuple[str, ...]) -> Ints:
    """Return the progress of each of these visits' products, up to and with that visit."""
    visits = history.visits
    column_of = pd.Index(machines).get_indexer(pd.Index(history.pools.names))
    progress = np.zeros((len(rows), len(machines) + 1), np.int16)
    by_start = np.argsort(visits.start[rows], kind="stable")
    pool = visits.pool.astype(np.int32, copy=False)
    _count_visits(rows.astype(np.int64), by_start, visits.previous, pool, column_of, MOST_PASSES, progress)
    return progress


def no_progress(products: int, machines: int) -> Ints:
    """Return the progress of products that have not begun."""
    progress = np.zeros((products, machines + 1), np.int16)
    progress[:, -1] = machines
    return progress


@kernel
def _count_visits(
    rows: Ints, by_start: Ints, previous: Ints, pool: Ints, column_of: Ints, most_passes: int, progress: Ints
) -> None:
    """Fill `progress`. Walk back from each visit, but only as far as one that is counted already."""
    machines = progress.shape[1] - 1
    counted_at = np.full(len(previous), -1, np.int32)
    for at in by_start:
        row = rows[at]
        came_from = column_of[pool[previous[row]]] if previous[row] >= 0 else -1
        progress[at, machines] = came_from if came_from >= 0 else machines
        while row >= 0 and counted_at[row] < 0:
            if column_of[pool[row]] >= 0:
                progress[at, column_of[pool[row]]] += 1
            row = previous[row]
        for machine in range(machines):
            earlier = progress[counted_at[row], machine] if row >= 0 else 0
            progress[at, machine] = min(progress[at, machine] + earlier, most_passes)
        counted_at[rows[at]] = at
