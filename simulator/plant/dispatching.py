"""Dispatching: a rule is a function that picks the next visit from a machine's queue."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simulator.log import Floats, Ints
from simulator.model.plant import Rule
from simulator.plant.draws import Draws
from simulator.plant.orders import Orders

Pick = Callable[[deque[int], int], int]  # takes the queue, oldest first, and the last product or -1

IN_SIGHT = 200  # of a longer queue, only the oldest so many are looked at


def first_come(queue: deque[int], last: int) -> int:
    return queue[0]


def last_come(queue: deque[int], last: int) -> int:
    return queue[-1]


def lowest(rank: Mapping[int, float]) -> Pick:
    """Pick the visit with the lowest rank, and of those the oldest."""
    return lambda queue, last: min(islice(queue, IN_SIGHT), key=rank.__getitem__)


def same_kind(kind: Mapping[int, int], of_product: Ints) -> Pick:
    """Pick the oldest visit whose product is of the kind of the last, which saves a set-up."""

    def pick(queue: deque[int], last: int) -> int:
        wanted = int(of_product[last])
        return next((visit for visit in islice(queue, IN_SIGHT) if kind[visit] == wanted), queue[0])

    return pick


def urgent_first(urgent: Mapping[int, bool], then: Pick) -> Pick:
    return lambda queue, last: then(deque(filter(urgent.__getitem__, islice(queue, IN_SIGHT))) or queue, last)


def mostly(rule: Pick, obeyed: float, whims: Iterator[float]) -> Pick:
    """Keep to a rule for a share of the picks, and otherwise take any visit."""

    def pick(queue: deque[int], last: int) -> int:
        beyond = (next(whims) - obeyed) / (1 - obeyed)
        return queue[int(beyond * len(queue))] if beyond > 0 else rule(queue, last)

    return pick


def pick_for(machine: int, orders: Orders, draws: Draws, due: Floats) -> Pick:
    """Return the function that a machine's rule describes, for the visits of one replication."""
    rule = orders.plant.stations[machine].rule
    pick: Pick = last_come if rule.order == "newest" else first_come
    if rule == Rule():
        return pick
    visits = np.flatnonzero(draws.machine == machine)
    product = draws.product[visits]

    def by_visit(values: NDArray[Any]) -> dict[int, Any]:
        return dict(zip(visits.tolist(), values.tolist(), strict=True))

    if rule.order == "due":
        pick = lowest(by_visit(np.nan_to_num(due[product], nan=np.inf)))
    elif rule.order == "shortest":
        pick = lowest(by_visit(draws.expected_s[visits]))
    elif rule.order == "same" and rule.attribute in orders.products.attributes:
        kind = pd.factorize(orders.products.attributes[rule.attribute])[0]
        pick = same_kind(by_visit(kind[product]), np.append(kind, -2))
    if rule.first:
        pick = urgent_first(by_visit(orders.meets((rule.first,))[product]), pick)
    return pick if rule.obeyed >= 1 else mostly(pick, rule.obeyed, cycle(draws.whim[visits].tolist()))
