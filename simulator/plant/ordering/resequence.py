"""Proposing an order, and keeping it only if the plant model shows a clear gain and no broken promise."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.log import Floats, Ints, Mask, Products
from simulator.model import Model
from simulator.model.validation import Validation
from simulator.plant.draws import Draws, draw_times
from simulator.plant.forecast import Range
from simulator.plant.ordering.backlog import Bounds, Ledger, draw_up
from simulator.plant.ordering.changes import Change, changes_between
from simulator.plant.ordering.search import Search, runs_of
from simulator.plant.orders import Orders
from simulator.plant.scenario import Scenario, caveats, play
from simulator.units import DAY
from simulator.wording import listed

_VISITS = 200_000  # simulated for each order that is judged
_EFFORTS = (1.0, 0.3, 0.3)  # of the search: once, and again while its order makes a batch late
_BREAK_COST = 0.0015  # of the given order's waiting, so that a move must be worth a planner's while
_DAY_BATCHES = 150  # in a plan with more, and of several days, only a day's waiting counts for that
_LATE_WEIGHT, _PROMISE_WEIGHT = 100.0, 100_000.0  # seconds of waiting that a second's lateness is worth
_LEAST_GAIN = 0.1
_SHUFFLES, _SHUFFLED = 4, 12  # random orders, and the replications of each
_LATE_CHANCE = 0.1  # a batch's chance of being late may rise by no more


@dataclass(frozen=True)
class Freedom:
    """What a new order may do."""

    split: bool = True
    pinned: tuple[str, ...] = ()  # batches that keep their place
    furthest_s: float | None = None  # the most working time by which a product may move


@dataclass(frozen=True)
class Measure:
    """One figure under the given order and the new one, with the same draws in both."""

    before: float  # means over the replications, or medians of times
    after: float
    gain: Range

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Self:
        return cls(float(before.mean()), float(after.mean()), Range.of(before - after))

    @classmethod
    def of_times(cls, before: Floats, after: Floats) -> Self:
        """Take medians, as the mean of an evening and the next morning is a time when the plant is shut."""
        return cls(Range.of(before).p50, Range.of(after).p50, Range.of(before - after))


@dataclass(frozen=True)
class Proposal:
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


def resequence(
    plan: Products, model: Model, freedom: Freedom | None = None, scenario: Scenario | None = None
) -> Proposal:
    """Products change places and the times of release stay. The same arguments give the same result."""
    scenario = scenario or Scenario()
    orders = scenario.orders(plan, model)
    names, replications = orders.batches.names(plan), list(scenario.replications(orders, _VISITS))
    given = _scores(orders, replications, model, orders.planned)
    better = (
        _better(orders, replications, model, given, freedom or Freedom()) if len(orders.planned) else None
    )
    places, new = better or (np.arange(len(orders.planned)), given)
    return Proposal(
        given=orders.planned if better else np.sort(orders.planned),
        order=orders.planned[places] if better else np.sort(orders.planned),
        changes=changes_between(places, orders.batches.of_product[orders.planned], names) if better else (),
        surges=Measure.of(given.surges, new.surges),
        wait_s=Measure.of(given.wait_s, new.wait_s),
        late_batches=Measure.of(*(np.sum(one.late_s > 0, axis=1, dtype=float) for one in (given, new))),
        finish=Measure.of_times(given.finish, new.finish),
        replications=len(replications),
        trust=model.trust,
        notes=caveats(plan, model),
        order_matters=bool(better) or _order_matters(orders, replications[:_SHUFFLED], model, given),
    )


def _order_matters(orders: Orders, replications: list[Draws], model: Model, given: _Scores) -> bool:
    """Say whether releasing the batches in any other order changes the waiting by much."""
    rng, batch = np.random.default_rng(0), orders.batches.of_product[orders.planned]
    shuffles = (
        np.argsort(rng.permutation(len(orders.batches))[batch], kind="stable") for _ in range(_SHUFFLES)
    )
    waits_s = [_scores(orders, replications, model, orders.planned[one]).wait_s.mean() for one in shuffles]
    own_s = given.wait_s[: len(replications)].mean()
    return bool(np.abs(np.array(waits_s) - own_s).max() > _LEAST_GAIN * own_s)


def _better(
    orders: Orders, replications: list[Draws], model: Model, given: _Scores, freedom: Freedom
) -> tuple[Ints, _Scores] | None:
    """The search never sees the replications, so their gain is not flattered by a choice among many."""
    ledger = draw_up(orders, model)
    was_late = (given.late_s > 0).mean(axis=0)
    days = min(len(orders.batches) / _DAY_BATCHES, ledger.slot_s[-1] / DAY)
    break_cost = float(_BREAK_COST * given.wait_s.mean() / max(days, 1))
    bounds = _bounds(orders, ledger, freedom, was_late, break_cost)
    for effort in _EFFORTS:
        places = Search(ledger, bounds, freedom.split, effort).best_order()
        new = _scores(orders, replications, model, orders.planned[places])
        broken = (new.late_s > 0).mean(axis=0) > was_late + _LATE_CHANCE
        if not broken.any():
            return (places, new) if _clearly_better(given, new) else None
        bounds = _tightened(bounds, ledger, places, broken[ledger.batch])
    return None


def _scores(orders: Orders, replications: list[Draws], model: Model, order: Ints) -> _Scores:
    rows = []
    for outcome in (play(orders, draws, model, order) for draws in replications):
        finish = np.fmax.reduce(outcome.finish, initial=orders.begin)
        rows.append((sum(map(len, outcome.surges)), outcome.trace.wait_s.sum(), finish, outcome.late_s))
    return _Scores(*(np.array(column, float) for column in zip(*rows, strict=True)))


def _clearly_better(given: _Scores, new: _Scores) -> bool:
    """Lateness counts first, then surges, then waiting. The first that clearly differs decides."""
    late_s = (given.late_s.sum(axis=1), new.late_s.sum(axis=1))
    for before, after in (late_s, (given.surges, new.surges), (given.wait_s, new.wait_s)):
        gain = before - after
        noise = max(gain.std(), 3 * gain.std() / len(gain) ** 0.5)
        if abs(gain.mean()) > max(noise, _LEAST_GAIN * before.mean()):
            return bool(gain.mean() > 0)
    return False


def _bounds(orders: Orders, ledger: Ledger, freedom: Freedom, was_late: Floats, break_cost: float) -> Bounds:
    names, slot_s = orders.batches.names(orders.products), ledger.slot_s[:-1]
    if unknown := [name for name in freedom.pinned if name not in names]:
        raise InputError(f"the plan has no batch {unknown[0]!r} to pin; it has {listed(names)}")
    places, furthest_s = np.arange(len(slot_s)), np.inf if freedom.furthest_s is None else freedom.furthest_s
    free = ~np.isin(names, freedom.pinned)[ledger.batch]
    ahead = free * (places - np.searchsorted(slot_s, slot_s - furthest_s))
    back = free * (np.searchsorted(slot_s, slot_s + furthest_s, "right") - 1 - places)
    back[free & (places + back == len(places) - 1)] = ahead[free & (ahead == places)] = len(places)
    return Bounds(
        ahead=_least_of_run(ahead, ledger),
        back=_least_of_run(back, ledger),
        deadline_s=_least_of_run(_deadlines(orders), ledger),
        late_weight=np.where(was_late[ledger.batch] > 0.5, _LATE_WEIGHT, _PROMISE_WEIGHT),
        break_cost=break_cost,
    )


def _deadlines(orders: Orders) -> Floats:
    """Return each due time less the product's own work, with as much again to spare."""
    draws = draw_times(orders, 0)
    own_s = np.bincount(draws.product, draws.work_s + draws.transport_s + draws.away_s, len(orders.products))
    return np.nan_to_num(orders.working(orders.due) - 2 * own_s, nan=np.inf)[orders.planned]


def _tightened(bounds: Bounds, ledger: Ledger, places: Ints, broken: Mask) -> Bounds:
    """Keep the batches that were made late from moving back, and have them made sooner than they were."""
    was_s = np.empty(len(places))
    was_s[places] = ledger.slot_s[1:]
    sooner_s = np.minimum(bounds.deadline_s, -_least_of_run(-was_s, ledger))
    return bounds._replace(
        back=np.where(broken, 0, bounds.back), deadline_s=np.where(broken, sooner_s, bounds.deadline_s)
    )


def _least_of_run(values: NDArray[Any], ledger: Ledger) -> NDArray[Any]:
    first, stop = runs_of(ledger.batch).T
    return np.repeat(np.minimum.reduceat(values, first), stop - first)
