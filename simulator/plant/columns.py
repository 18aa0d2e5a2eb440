"""The visits of one replication, as the engine reads and writes them: a cell at a time."""

from collections.abc import MutableSequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from simulator.plant.draws import Draws
from simulator.plant.orders import Orders

NEVER = float("inf")
LEAVES = -1  # in place of the next machine


def cells(column: NDArray[Any]) -> MutableSequence[Any]:
    """Return a view that gives plain Python numbers. It is about as quick as a list, and copies nothing."""
    return cast(MutableSequence[Any], column.data)


class VisitColumns:
    """Columns by visit, as in `Draws`. The visit after one of a product has the next number."""

    def __init__(self, orders: Orders, draws: Draws) -> None:
        self.product = cells(draws.product)
        self.machine = cells(draws.machine)
        goes_on = np.append(draws.product[1:] == draws.product[:-1], False)
        self.next_machine = cells(np.where(goes_on, np.roll(draws.machine, -1), LEAVES))
        self.work_s = cells(draws.work_s)
        self.setup_s = cells(draws.setup_s)
        self.pause_s = cells(draws.pause_s)
        self.transport_s = cells(draws.transport_s)
        self.away_s = cells(draws.away_s)
        self.whim = cells(draws.whim)
        # These two are by product.
        self.batch_of = cells(orders.batches.of_product)
        self.group_of = cells(orders.setup_groups)
        # The run fills these in. Those of one visit lie side by side, which makes a large plant quicker.
        results = np.full((len(draws.product), 4), NEVER)
        results[:, -1] = draws.slowed_s
        self.arrival, self.start, self.end, self.lost_s = map(cells, results.T)
