"""What a new order may do, and the bounds on each product that follow from that and from due times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.log import Floats, Ints, Mask
from simulator.plant.draws import draw_times
from simulator.plant.ordering.rating import Bounds
from simulator.plant.ordering.search import runs_of
from simulator.plant.ordering.workloads import Workloads
from simulator.plant.orders import Orders
from simulator.thresholds.plant import BREAK_COST_SHARE, DAY_BATCHES, DUE_MARGIN, LATE_WEIGHT, PROMISE_WEIGHT
from simulator.units import DAY
from simulator.wording import listed


@dataclass(frozen=True)
class Constraints:
    """The planner's limits on a new order."""

    split: bool = True  # batches may be split
    pinned: tuple[str, ...] = ()  # batches that keep their place
    furthest_s: float | None = None  # the most working time by which a product may move


def bounds_for(
    orders: Orders, workloads: Workloads, constraints: Constraints, late_chance: Floats, wait_s: float
) -> Bounds:
    """Return the bounds of the search. `late_chance`, by batch, and `wait_s` are those of the given order."""
    ahead, back = _room_to_move(orders, workloads, constraints)
    days = min(len(orders.batches) / DAY_BATCHES, workloads.slot_s[-1] / DAY)
    mostly_late = late_chance[workloads.batch] > 0.5
    return Bounds(
        ahead=_least_of_run(ahead, workloads),
        back=_least_of_run(back, workloads),
        deadline_s=_least_of_run(_deadlines(orders), workloads),
        late_weight=np.where(mostly_late, LATE_WEIGHT, PROMISE_WEIGHT),
        break_cost=float(BREAK_COST_SHARE * wait_s / max(days, 1)),
    )


def tightened(bounds: Bounds, workloads: Workloads, places: Ints, made_late: Mask) -> Bounds:
    """Keep the products that an order made late from moving back, and have them made sooner than it did."""
    done_s = np.empty(len(places))
    done_s[places] = workloads.slot_s[1:]
    run_done_s = -_least_of_run(-done_s, workloads)
    return bounds._replace(
        back=np.where(made_late, 0, bounds.back),
        deadline_s=np.where(made_late, np.minimum(bounds.deadline_s, run_done_s), bounds.deadline_s),
    )


def _room_to_move(orders: Orders, workloads: Workloads, constraints: Constraints) -> tuple[Ints, Ints]:
    """Return how many places each product may move ahead, and back."""
    names = orders.batch_names
    if unknown := [name for name in constraints.pinned if name not in names]:
        raise InputError(f"the plan has no batch {unknown[0]!r} to pin; it has {listed(names)}")
    slot_s = workloads.slot_s[:-1]
    places = np.arange(len(slot_s))
    furthest_s = np.inf if constraints.furthest_s is None else constraints.furthest_s
    free = ~np.isin(names, constraints.pinned)[workloads.batch]
    ahead = free * (places - np.searchsorted(slot_s, slot_s - furthest_s))
    back = free * (np.searchsorted(slot_s, slot_s + furthest_s, "right") - 1 - places)
    # One that may reach an end of the plan must not hold back the rest of its run.
    ahead[free & (ahead == places)] = len(places)
    back[free & (places + back == len(places) - 1)] = len(places)
    return ahead, back


def _deadlines(orders: Orders) -> Floats:
    """Return each planned product's due time less its own work, with some to spare."""
    draws = draw_times(orders, 0)
    own_s = np.bincount(draws.product, draws.work_s + draws.transport_s + draws.away_s, len(orders.products))
    return np.nan_to_num(orders.working(orders.due) - DUE_MARGIN * own_s, nan=np.inf)[orders.planned]


def _least_of_run(values: NDArray[Any], workloads: Workloads) -> NDArray[Any]:
    """Give each product the least value in its stretch of one batch."""
    first, stop = runs_of(workloads.batch).T
    return np.repeat(np.minimum.reduceat(values, first), stop - first)
