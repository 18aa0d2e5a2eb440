"""The contrast dataset: the products that a machine worked on just before each surge."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.log import Ints
from simulator.mining.causes import Explanation
from simulator.thresholds.findings import INTERLEAVED_BATCHES

Snapshot = Callable[[Machine, Explanation], Ints]  # the visits that one surge adds


def behind_surge(machine: Machine, explanation: Explanation) -> Ints:
    """Return the visits in work in a surge's window, and those of the batch being set up at its end.

    A surge that products did not cause adds none.
    """
    if explanation.surge.cause != "products":
        return explanation.visits[:0]
    runs = machine.runs
    last = explanation.visits[-1]
    coming = machine.runs.of_visit[last]
    if runs.opener[coming] != last:
        return explanation.visits
    ahead = runs.of_visit[last + 1 : last + INTERLEAVED_BATCHES * runs.visits[coming]]
    return np.append(explanation.visits, last + 1 + np.flatnonzero(ahead == coming))


def contrast_products(history: History, explanations: Sequence[Explanation], snapshot: Snapshot) -> Ints:
    """Return the products that the surges add, each as often as it was taken."""
    products = [np.empty(0, np.int64)]
    for explanation in explanations:
        machine = history.machines[explanation.surge.machine]
        products.append(machine.visits.product[snapshot(machine, explanation)])
    return np.concatenate(products)


def contrast_table(history: History, explanations: Sequence[Explanation], snapshot: Snapshot) -> pd.DataFrame:
    """Return a row for each product and surge: machine, surge start, product, start and the attributes."""
    taken = [
        (one.surge, machine.visits, snapshot(machine, one))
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
