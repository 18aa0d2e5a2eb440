"""Rework: products that come back to a machine more often than their route has them."""

from dataclasses import dataclass

import numpy as np

from rulemine.conditions import matches
from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.routing.splits import Splitter
from simulator.thresholds.findings import FEWEST_RETURNS, MOST_PASSING_SHARE, PLANNED_PASS_SHARE

_SAMPLE = 10_000  # recent products that show which passes are planned


@dataclass(frozen=True)
class _Returns:
    """The products that came back to one pool beyond their route."""

    product: Ints
    redone_from: Floats  # when the pass began that had to be made again


def find_returns(history: History) -> dict[str, Floats]:
    """Return, for the pools that have any, the share of each first run's products that came back.

    A product that goes round a loop is laid to the machine at which the loop begins, and not to those that
    it passes on the way, such as the check that sent it back. NaN is not known.
    """
    machines = [one for one in history.machines.values() if np.count_nonzero(one.passes) >= FEWEST_RETURNS]
    returns = [_returns(machine, history) for machine in machines]
    earliest = np.full(len(history.products), np.inf)
    for one in returns:
        np.minimum.at(earliest, one.product, one.redone_from)
    shares = {}
    for machine, one in zip(machines, returns, strict=True):
        passing = np.count_nonzero(one.redone_from > earliest[one.product])
        if passing > MOST_PASSING_SHARE * np.count_nonzero(machine.passes == 0):
            continue
        came_back = np.where(history.cut_short, np.nan, 0)
        came_back[one.product] = np.where(
            one.redone_from == earliest[one.product], came_back[one.product] + 1, np.nan
        )
        own = np.where(machine.passes == 0, came_back[machine.visits.product], np.nan)
        runs = machine.runs
        known = ~np.isnan(own)
        counts = np.bincount(runs.of_visit, known, len(runs))
        sums = np.bincount(runs.of_visit, np.nan_to_num(own), len(runs))
        if np.count_nonzero(sums) >= FEWEST_RETURNS:
            shares[machine.name] = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    return shares


def _returns(machine: Machine, history: History) -> _Returns:
    """Find the products that made more passes here than their route has."""
    visits = machine.visits
    count = len(history.products)
    repeats = np.bincount(visits.product, machine.passes > 0, count).astype(np.int64)
    planned = _planned_repeats(history, np.unique(visits.product), repeats)
    order = np.argsort(visits.product, kind="stable")
    product = visits.product[order]
    again = machine.passes[order] > 0
    so_far = np.cumsum(again) - (np.cumsum(repeats) - repeats)[product]
    first_unplanned = np.flatnonzero(again & (so_far == planned[product] + 1))
    return _Returns(product[first_unplanned], visits.start[order[first_unplanned - 1]])


def _planned_repeats(history: History, visitors: Ints, repeats: Ints) -> Ints:
    """Return how many further passes each product's route has here, going by those that are like it."""
    attributes = history.products.attributes
    batch_of = history.batches.of_product
    sample = visitors[~history.cut_short[visitors]][-_SAMPLE:]
    weight = 1 / np.bincount(batch_of[sample])[batch_of[sample]]
    planned = np.zeros(len(attributes), np.int64)
    kinds = Splitter(attributes.take(sample)).groups(np.arange(len(sample)), repeats[sample], weight)
    for conditions, shares in kinds:
        at_least = {
            count: sum(share for other, share in shares.items() if other >= count) for count in shares
        }
        planned[matches(attributes, conditions)] = max(
            count for count, share in at_least.items() if share >= PLANNED_PASS_SHARE
        )
    return planned
