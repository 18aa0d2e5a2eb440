"""Dispatching: a rule is a function that picks the next visit from a machine's queue."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice

import numpy as np
import pandas as pd

from simulator.log import Floats
from simulator.model.plant import DispatchRule
from simulator.plant.columns import cells
from simulator.plant.draws import Draws
from simulator.plant.orders import Orders
from simulator.thresholds.plant import QUEUE_IN_SIGHT

Pick = Callable[[deque[int], int], int]  # takes the queue, oldest first, and the last product or -1


def first_come(queue: deque[int], last: int) -> int:
    """Pick the oldest visit."""
    return queue[0]


def last_come(queue: deque[int], last: int) -> int:
    """Pick the newest visit."""
    return queue[-1]


def lowest(rank: Callable[[int], float]) -> Pick:
    """Return the rule that picks the visit with the lowest rank, and of those the oldest."""
    return lambda queue, last: min(islice(queue, QUEUE_IN_SIGHT), key=rank)


def same_kind(product_of: Sequence[int], kind_of: Sequence[int]) -> Pick:
    """Return the rule that picks the oldest visit of the last product's kind, which saves a set-up."""

    def pick(queue: deque[int], last: int) -> int:
        if last >= 0:
            wanted = kind_of[last]
            for visit in islice(queue, QUEUE_IN_SIGHT):
                if kind_of[product_of[visit]] == wanted:
                    return visit
        return queue[0]

    return pick


def urgent_first(product_of: Sequence[int], is_urgent: Sequence[bool], then: Pick) -> Pick:
    """Return the rule that picks as another does, but among the urgent products while any wait."""

    def pick(queue: deque[int], last: int) -> int:
        urgent = [visit for visit in islice(queue, QUEUE_IN_SIGHT) if is_urgent[product_of[visit]]]
        return then(deque(urgent) if urgent else queue, last)

    return pick


def mostly(rule: Pick, obeyed: float, whims: Iterator[float]) -> Pick:
    """Return the rule that keeps to another for a share of the picks, and otherwise takes any visit."""

    def pick(queue: deque[int], last: int) -> int:
        beyond = (next(whims) - obeyed) / (1 - obeyed)
        return queue[int(beyond * len(queue))] if beyond > 0 else rule(queue, last)

    return pick


def pick_for(machine: int, orders: Orders, draws: Draws, due: Floats) -> Pick | None:
    """Return the function that a machine's rule describes, or None for plain first come, first served."""
    rule = orders.plant.stations[machine].rule
    if rule.order == "arrival" and not rule.first and rule.obeyed >= 1:
        return None
    pick = _by_order(rule, orders, draws, due)
    if rule.first:
        pick = urgent_first(cells(draws.product), cells(orders.meets((rule.first,))), pick)
    if rule.obeyed < 1:
        pick = mostly(pick, rule.obeyed, cycle(cells(draws.whim[draws.machine == machine])))
    return pick


def _by_order(rule: DispatchRule, orders: Orders, draws: Draws, due: Floats) -> Pick:
    product_of = cells(draws.product)
    if rule.order == "due":
        due_of = cells(np.where(np.isnan(due), np.inf, due))
        return lowest(lambda visit: due_of[product_of[visit]])
    if rule.order == "shortest":
        return lowest(cells(draws.expected_s).__getitem__)
    if rule.order == "same" and rule.attribute in orders.products.attributes:
        return same_kind(product_of, cells(pd.factorize(orders.products.attributes[rule.attribute])[0]))
    return last_come if rule.order == "newest" else first_come
