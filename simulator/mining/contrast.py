"""The contrast dataset: the products that a machine worked on just before each surge."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simulator.flow.history import History, Machine
from simulator.log import Ints
from simulator.mining.causes import Explanation
from simulator.options import Method

CLASSIC_PRODUCTS = 50
_INTERLEAVED = 4  # batches that may take turns on a machine


def snapshot(machine: Machine, explanation: Explanation, method: Method) -> Ints:
    """Return the visits that one surge adds.

    Classic: the last 50 that started. Default: those in work in the surge's window and the batch being
    set up at its end, and none if a stoppage or inflow made the surge.
    """
    if method == "classic":
        started = int(np.searchsorted(machine.visits.start, explanation.surge.start, "right"))
        return np.arange(max(started - CLASSIC_PRODUCTS, 0), started)
    if explanation.surge.cause != "products":
        return explanation.visits[:0]
    runs, last = machine.runs, explanation.visits[-1]
    coming = machine.runs.of_visit[last]
    if runs.opener[coming] != last:
        return explanation.visits
    ahead = runs.of_visit[last + 1 : last + _INTERLEAVED * runs.visits[coming]]
    return np.append(explanation.visits, last + 1 + np.flatnonzero(ahead == coming))


def contrast_visits(machine: Machine, explanations: Sequence[Explanation], method: Method) -> Ints:
    """Return the visits that the machine's surges add, each as often as it was taken."""
    own = (snapshot(machine, one, method) for one in explanations if one.surge.machine == machine.name)
    return np.concatenate([np.empty(0, np.int64), *own])


def contrast_table(history: History, explanations: Sequence[Explanation], method: Method) -> pd.DataFrame:
    """Return a row for each product and surge: machine, surge start, product, start and the attributes."""
    taken = [
        (one.surge, machine.visits, snapshot(machine, one, method))
        for one in explanations
        for machine in [history.machines[one.surge.machine]]
    ]
    sizes = [len(chosen) for _, _, chosen in taken]
    product = np.concatenate([np.empty(0, int), *(visits.product[chosen] for _, visits, chosen in taken)])
    products = history.products.take(product)
    where = pd.DataFrame(
        {
            "machine": np.repeat([surge.machine for surge, _, _ in taken], sizes),
            "surge": np.repeat([surge.start for surge, _, _ in taken], sizes),
            "product": products.ids,
            "start": np.concatenate([np.empty(0), *(visits.start[chosen] for _, visits, chosen in taken)]),
        }
    )
    return pd.concat([where, products.attributes], axis=1)
