"""Proposing an order, and keeping it only if the plant model shows a clear gain and no broken promise."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simulator.log import Floats, Ints, Products
from simulator.model import Model
from simulator.model.validation import Validation
from simulator.plant.caveats import caveats
from simulator.plant.draws import Draws
from simulator.plant.ordering.bounds import Constraints, bounds_for, tightened
from simulator.plant.ordering.changes import Change, changes_between
from simulator.plant.ordering.search import Search
from simulator.plant.ordering.workloads import workloads_of
from simulator.plant.orders import Orders
from simulator.plant.outcomes import play
from simulator.plant.ranges import Range
from simulator.plant.scenario import Scenario
from simulator.thresholds.plant import (
    LEAST_ORDER_GAIN,
    MOST_ADDED_LATE_CHANCE,
    ORDER_GAIN_STANDARD_ERRORS,
    RANDOM_ORDER_REPLICATIONS,
    RANDOM_ORDERS,
    RESEQUENCE_VISITS,
    SEARCH_EFFORTS,
)

__all__ = ["Constraints", "Measure", "Proposal", "resequence"]


@dataclass(frozen=True)
class Measure:
    """One figure under the given order and the new one, with the same draws in both."""

    before: float  # means over the replications, or medians of times
    after: float
    gain: Range

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Self:
        """Return the measure of a figure, given its value in each replication."""
        return cls(float(before.mean()), float(after.mean()), Range.of(before - after))

    @classmethod
    def of_times(cls, before: Floats, after: Floats) -> Self:
        """Return the measure of a clock time, by its medians.

        The mean of an evening and the next morning would be a time when the plant is shut.
        """
        return cls(Range.of(before).p50, Range.of(after).p50, Range.of(before - after))


@dataclass(frozen=True)
class Proposal:
    """A new order for a plan, the moves that lead to it, and what it gains."""

    given: Ints  # the products still to be released, as positions in the plan
    order: Ints  # the same in the new order; each takes the time of release of the one that it replaces
    changes: tuple[Change, ...]  # none if the plan is best left alone
    surges: Measure
    wait_s: Measure  # working seconds, over all products
    late_batches: Measure
    finish: Measure
    replications: int
    trust: Validation | None
    notes: tuple[str, ...]
    order_matters: bool  # otherwise even a random order of release waits about as long


class _Scores(NamedTuple):
    """A row a replication."""

    surges: Floats
    wait_s: Floats
    finish: Floats
    late_s: Floats  # and a column a batch

    @property
    def late_chance(self) -> Floats:
        return np.asarray((self.late_s > 0).mean(axis=0))

    @property
    def late_batches(self) -> Floats:
        return np.asarray((self.late_s > 0).sum(axis=1), float)


def resequence(
    plan: Products, model: Model, constraints: Constraints | None = None, scenario: Scenario | None = None
) -> Proposal:
    """Return a clearly better order for the plan, or else the plan as it is.

    Products change places and the times of release stay. The same arguments give the same result.
    """
    scenario = scenario or Scenario()
    orders = scenario.orders(plan, model)
    replications = list(scenario.replications(orders, RESEQUENCE_VISITS))
    before = after = _scores(orders, replications, model, orders.planned)
    given = order = np.sort(orders.planned)
    changes: tuple[Change, ...] = ()
    if better := _better(orders, replications, model, before, constraints or Constraints()):
        places, after = better
        given = orders.planned
        order = given[places]
        changes = changes_between(places, orders.batches.of_product[given], orders.batch_names)
    return Proposal(
        given=given,
        order=order,
        changes=changes,
        surges=Measure.of(before.surges, after.surges),
        wait_s=Measure.of(before.wait_s, after.wait_s),
        late_batches=Measure.of(before.late_batches, after.late_batches),
        finish=Measure.of_times(before.finish, after.finish),
        replications=len(replications),
        trust=model.trust,
        notes=caveats(plan, model),
        order_matters=bool(better) or _order_matters(orders, replications, model, before),
    )


def _better(
    orders: Orders, replications: list[Draws], model: Model, given: _Scores, constraints: Constraints
) -> tuple[Ints, _Scores] | None:
    """Return a clearly better order, as places in the given one, with its scores; or None.

    The search never sees the replications, so their gain is not flattered by a choice among many.
    """
    if not len(orders.planned):
        return None
    workloads = workloads_of(orders, model)
    bounds = bounds_for(orders, workloads, constraints, given.late_chance, float(given.wait_s.mean()))
    for effort in SEARCH_EFFORTS:
        places = Search(workloads, bounds, constraints.split, effort).best_order()
        if (places == np.arange(len(places))).all():
            return None
        new = _scores(orders, replications, model, orders.planned[places])
        made_late = new.late_chance > given.late_chance + MOST_ADDED_LATE_CHANCE
        if not made_late.any():
            return (places, new) if _clearly_better(given, new) else None
        bounds = tightened(bounds, workloads, places, made_late[workloads.batch])
    return None


def _order_matters(orders: Orders, replications: list[Draws], model: Model, given: _Scores) -> bool:
    """Say whether releasing the batches in a random order changes the waiting by much."""
    rng = np.random.default_rng(0)
    batch = orders.batches.of_product[orders.planned]
    given_s = given.wait_s[:RANDOM_ORDER_REPLICATIONS].mean()
    for _ in range(RANDOM_ORDERS):
        order = orders.planned[np.argsort(rng.permutation(len(orders.batches))[batch], kind="stable")]
        wait_s = _scores(orders, replications[:RANDOM_ORDER_REPLICATIONS], model, order).wait_s.mean()
        if abs(wait_s - given_s) > LEAST_ORDER_GAIN * given_s:
            return True
    return False


def _scores(orders: Orders, replications: list[Draws], model: Model, order: Ints) -> _Scores:
    rows = []
    for outcome in (play(orders, draws, model, order) for draws in replications):
        finish = np.fmax.reduce(outcome.finish, initial=orders.begin)
        rows.append((sum(map(len, outcome.surges)), outcome.wait_s, finish, outcome.late_s))
    return _Scores(*(np.array(column, float) for column in zip(*rows, strict=True)))


def _clearly_better(given: _Scores, new: _Scores) -> bool:
    """Say whether the first of lateness, surges and waiting that clearly differs is less in the new order."""
    late_s = (given.late_s.sum(axis=1), new.late_s.sum(axis=1))
    for before, after in (late_s, (given.surges, new.surges), (given.wait_s, new.wait_s)):
        gain = before - after
        noise = gain.std() * max(1, ORDER_GAIN_STANDARD_ERRORS / len(gain) ** 0.5)
        if abs(gain.mean()) > max(noise, LEAST_ORDER_GAIN * before.mean()):
            return bool(gain.mean() > 0)
    return False
