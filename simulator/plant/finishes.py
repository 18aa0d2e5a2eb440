"""When each product will be done: the simulation's draws and its stand-in's, corrected."""

from dataclasses import dataclass
from math import isnan
from typing import Literal

import numpy as np
import pandas as pd

from simulator.log import Floats
from simulator.model.validation import Correction, Method
from simulator.plant.orders import Orders
from simulator.plant.stays import finishes_by_stays

# Of the draws come from past stays, which hold the waits that no model explains. On simulated job shops
# and a real one, a quarter gave the least error, and ranges that held eight in ten.
STAYS_SHARE = 0.25
USUAL_METHOD: Method = "simulation and past stays"
# Where the simulation fits badly, a product's median is moved this far toward what those at its machine have
# usually had left. That was the best of a few tries on two real logs.
PULL = 0.7
LEVELS = (0.1, 0.5, 0.9)

State = Literal["planned", "waiting", "in work"]


@dataclass(frozen=True)
class Place:
    """Where a product under way is likeliest to be."""

    machine: str
    probability: float
    in_work: bool
    since: float
    there_s: float  # by the start of the forecast


@dataclass(frozen=True)
class ProductForecast:
    product: str
    batch: str
    finish: tuple[float, float, float]  # p10, p50 and p90, if it is not done already
    due: float | None
    late_probability: float | None
    open_probability: float  # a log does not say which products are done
    place: Place | None  # None for one that is only planned

    @property
    def state(self) -> State:
        return "planned" if self.place is None else "in work" if self.place.in_work else "waiting"


def time_left(
    orders: Orders, simulated: Floats | None, seed: int, stays: int, fits: bool
) -> dict[Method, Floats]:
    """Return, by method, the plant's working seconds until each real product is done: a row a draw.

    `simulated` holds finish times, and NaN where a replication took the product to be done. `fits` says
    whether the simulation fits the plant.
    """
    count = 0 if simulated is None else len(simulated)
    extra = round(count * STAYS_SHARE / (1 - STAYS_SHARE))
    by_stays = finishes_by_stays(orders, seed, max(stays, count + extra))
    draws: dict[Method, Floats] = {"past stays": by_stays}
    if simulated is not None:
        draws["simulation"] = np.where(np.isnan(simulated), by_stays[:count], orders.working(simulated))
        draws[USUAL_METHOD] = np.r_[draws["simulation"], by_stays[count : count + extra]]
    return draws if fits else {method: _pulled(orders, own) for method, own in draws.items()}


def _pulled(orders: Orders, left_s: Floats) -> Floats:
    """Scale each product's draws so that their median moves toward what is usual for its place."""
    underway, plant = orders.underway, orders.plant
    usual_s = np.array([station.left_s for station in plant.stations], float)
    usual_s = usual_s[plant.routes.machine_of[orders.standing_at]]
    weight = underway.chances * ~np.isnan(usual_s)
    known, total_s = (
        np.bincount(underway.product, one, orders.real) for one in (weight, weight * np.nan_to_num(usual_s))
    )
    median_s = np.maximum(np.median(left_s, axis=0), 1)
    target_s = np.where(known > 0, total_s / np.maximum(known, 1e-9), median_s)
    return np.asarray(left_s * (1 - PULL + PULL * target_s / median_s))


def quantiles(draws: Floats) -> Floats:
    """Return p10, p50 and p90 of each column: a further draw falls within them eight times in ten."""
    return np.quantile(draws, LEVELS, axis=0, method="weibull")


def corrected_finishes(orders: Orders, left_s: Floats, correction: Correction) -> Floats:
    """Return draws of the time left as clock times. A second is taken off, so that a job ends on its day."""
    return orders.clock(np.maximum(correction.applied(left_s) - 1, 0)) + 1


def product_forecasts(orders: Orders, finish: Floats) -> tuple[ProductForecast, ...]:
    """Describe each real product, given draws of its finish."""
    count, places, names = orders.real, _places(orders), orders.batches.names(orders.products)
    due, is_open = orders.due[:count], open_chances(orders)
    late = (finish > due).mean(axis=0) * is_open
    columns = (
        orders.products.ids[:count],
        orders.batches.of_product[:count],
        quantiles(finish).T,
        due,
        late,
        is_open,
    )
    return tuple(
        ProductForecast(
            product=product,
            batch=names[batch],
            finish=tuple(times),
            due=None if isnan(due_at) else due_at,
            late_probability=None if isnan(due_at) else chance,
            open_probability=open_chance,
            place=places.get(number),
        )
        for number, (product, batch, times, due_at, chance, open_chance) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        )
    )


def _places(orders: Orders) -> dict[int, Place]:
    underway, routes = orders.underway, orders.plant.routes
    machine = routes.machine_of[orders.standing_at]
    at_machine = (
        pd.Series(underway.chances).groupby([underway.product, machine]).transform("sum").to_numpy(float)
    )
    return {  # of a product's places the likeliest comes last, and stays
        int(underway.product[row]): Place(
            machine=routes.machines[machine[row]],
            probability=min(float(at_machine[row]), 1),
            in_work=not isnan(underway.start[row]),
            since=float(underway.arrival[row]),
            there_s=orders.begin - float(underway.arrival[row]),
        )
        for row in np.lexsort((underway.chances, at_machine))
        if orders.standing_at[row] >= 0
    }


def open_chances(orders: Orders) -> Floats:
    """Return the chance that each real product is not done yet."""
    chances = np.bincount(orders.underway.product, orders.underway.chances, orders.real).astype(float)
    chances[orders.planned] = 1
    return np.where(chances > 0.98, 1, chances)
