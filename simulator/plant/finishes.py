"""When each product will be done: the simulation's draws and its stand-in's, corrected."""

from dataclasses import dataclass
from math import isnan
from typing import Literal

import numpy as np
import pandas as pd

from simulator.log import Floats
from simulator.model.validation import Correction, FinishMethod
from simulator.plant.orders import Orders
from simulator.plant.stays import finishes_by_stays
from simulator.thresholds.plant import (
    FEWEST_STAY_DRAWS,
    PULL_TO_USUAL,
    RANGE_QUANTILES,
    STAYS_SHARE,
    SURELY_OPEN_CHANCE,
)

USUAL_METHOD: FinishMethod = "simulation and past stays"

ProductState = Literal["planned", "waiting", "in work"]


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
    """When one product will be done, and where it is now."""

    product: str
    batch: str
    finish: tuple[float, float, float]  # p10, p50 and p90, if it is not done already
    due: float | None
    late_probability: float | None
    open_probability: float  # a log does not say which products are done
    place: Place | None  # None for one that is only planned

    @property
    def state(self) -> ProductState:
        """Whether it is only planned, waits, or is in work."""
        if self.place is None:
            return "planned"
        return "in work" if self.place.in_work else "waiting"


def time_left(orders: Orders, simulated: Floats | None, seed: int, fits: bool) -> dict[FinishMethod, Floats]:
    """Return, by method, the plant's working seconds until each real product is done: a row a draw.

    `simulated` holds finish times, and NaN where a replication took the product to be done. `fits` says
    whether the simulation fits the plant.
    """
    count = 0 if simulated is None else len(simulated)
    extra = round(count * STAYS_SHARE / (1 - STAYS_SHARE))
    by_stays = finishes_by_stays(orders, seed, max(FEWEST_STAY_DRAWS, count + extra))
    draws: dict[FinishMethod, Floats] = {"past stays": by_stays}
    if simulated is not None:
        draws["simulation"] = np.where(np.isnan(simulated), by_stays[:count], orders.working(simulated))
        draws[USUAL_METHOD] = np.r_[draws["simulation"], by_stays[count : count + extra]]
    return draws if fits else {method: _pulled(orders, own) for method, own in draws.items()}


def _pulled(orders: Orders, left_s: Floats) -> Floats:
    """Scale each product's draws so that their median moves toward what is usual for its place."""
    underway = orders.underway
    by_machine_s = np.array([station.left_s for station in orders.plant.stations], float)
    by_place_s = by_machine_s[orders.plant.routes.machine_of[orders.standing_at]]
    weight = underway.chances * ~np.isnan(by_place_s)
    known = np.bincount(underway.product, weight, orders.real)
    total_s = np.bincount(underway.product, weight * np.nan_to_num(by_place_s), orders.real)
    median_s = np.maximum(np.median(left_s, axis=0), 1)
    usual_s = np.where(known > 0, total_s / np.maximum(known, 1e-9), median_s)
    return np.asarray(left_s * (1 - PULL_TO_USUAL + PULL_TO_USUAL * usual_s / median_s))


def quantiles(draws: Floats) -> Floats:
    """Return p10, p50 and p90 of each column: a further draw falls within them eight times in ten."""
    return np.quantile(draws, RANGE_QUANTILES, axis=0, method="weibull")


def corrected_finishes(orders: Orders, left_s: Floats, correction: Correction) -> Floats:
    """Return draws of the time left as clock times. A second is taken off, so that a job ends on its day."""
    return orders.clock(np.maximum(correction.applied(left_s) - 1, 0)) + 1


def product_forecasts(orders: Orders, finish: Floats) -> tuple[ProductForecast, ...]:
    """Describe each real product, given draws of its finish."""
    real = slice(orders.real)
    places = _places(orders)
    open_chance = open_chances(orders)
    late_chance = (finish > orders.due[real]).mean(axis=0) * open_chance
    rows = zip(
        orders.products.ids[real].tolist(),
        orders.batches.of_product[real].tolist(),
        quantiles(finish).T.tolist(),
        orders.due[real].tolist(),
        late_chance.tolist(),
        open_chance.tolist(),
        strict=True,
    )
    return tuple(
        ProductForecast(
            product=product,
            batch=orders.batch_names[batch],
            finish=tuple(times),
            due=None if isnan(due) else due,
            late_probability=None if isnan(due) else late,
            open_probability=is_open,
            place=places.get(number),
        )
        for number, (product, batch, times, due, late, is_open) in enumerate(rows)
    )


def _places(orders: Orders) -> dict[int, Place]:
    """Return the likeliest place of each product under way."""
    underway = orders.underway
    routes = orders.plant.routes
    machine = routes.machine_of[orders.standing_at]
    by_machine = pd.Series(underway.chances).groupby([underway.product, machine])
    machine_chance = by_machine.transform("sum").to_numpy(float)
    rows = np.lexsort((underway.chances, machine_chance))
    rows = rows[orders.standing_at[rows] >= 0]
    likeliest = dict(zip(underway.product[rows].tolist(), rows.tolist(), strict=True))  # the last stays
    return {
        product: Place(
            machine=routes.machines[machine[row]],
            probability=min(float(machine_chance[row]), 1),
            in_work=not isnan(underway.start[row]),
            since=float(underway.arrival[row]),
            there_s=orders.begin - float(underway.arrival[row]),
        )
        for product, row in likeliest.items()
    }


def open_chances(orders: Orders) -> Floats:
    """Return the chance that each real product is not done yet."""
    chances = np.bincount(orders.underway.product, orders.underway.chances, orders.real).astype(float)
    chances[orders.planned] = 1
    return np.where(chances > SURELY_OPEN_CHANCE, 1, chances)
