"""What a plan will do to the queues, from seeded replications of the plant model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from simulator.log import Floats, Mask, Products
from simulator.model import Model
from simulator.model.validation import Correction, FinishMethod, Validation
from simulator.plant.caveats import caveats, finish_caveat
from simulator.plant.engine import simulate
from simulator.plant.finishes import (
    USUAL_METHOD,
    ProductForecast,
    corrected_finishes,
    open_chances,
    product_forecasts,
    time_left,
)
from simulator.plant.orders import Orders
from simulator.plant.outcomes import Outcome, play
from simulator.plant.queues import MachineForecast, forecast_machine
from simulator.plant.ranges import Range
from simulator.plant.scenario import Scenario
from simulator.thresholds.plant import (
    FEWEST_REPLICATIONS,
    FEWEST_ROUGH_REPLICATIONS,
    FORECAST_VISITS,
    LIKELY_OPEN_CHANCE,
)
from simulator.units import DAY, HOUR, MINUTE

__all__ = ["Forecast", "MachineForecast", "Range", "forecast"]

_MOST_POINTS = 200  # of a queue over time, at the shortest of these steps that gives no more
_STEPS_S = (*(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 4, 8, 12)))


@dataclass(frozen=True)
class Forecast:
    """When the work will be done, and what it will do to each machine."""

    start: float
    finish: Range
    times: Floats
    machines: tuple[MachineForecast, ...]  # those that the plan comes to, most endangered first
    late: Mapping[str, float]  # the chance of missing its due time, for each batch that may
    products: tuple[ProductForecast, ...]  # those under way, and then the planned ones
    method: FinishMethod  # that gave their finish times
    wait_s: float  # of a product on average, within the machines' hours
    replications: int  # or the draws of each finish, where a note says that the queues had too few
    trust: Validation | None
    notes: tuple[str, ...]

    @property
    def planned(self) -> int:
        """How many products are still to be released."""
        return sum(one.state == "planned" for one in self.products)

    @property
    def underway(self) -> float:
        """How many products are expected to be in the plant at the start."""
        return sum(one.open_probability for one in self.products) - self.planned

    @property
    def late_products(self) -> float:
        """How many products are expected to miss their due time."""
        return sum(one.late_probability or 0 for one in self.products)

    @property
    def time_left_s(self) -> float:
        """The mean of the products' likely times until they are done."""
        left_s = sum(one.open_probability * (one.finish[1] - self.start) for one in self.products)
        return left_s / max(self.planned + self.underway, 1e-9)


def forecast(plan: Products, model: Model, scenario: Scenario | None = None) -> Forecast:
    """Simulate the plan in its order until the plant is empty. The same arguments give the same result."""
    scenario = scenario or Scenario()
    orders = scenario.orders(plan, model)
    method = _finish_method(orders, model)
    rough = method == "past stays" and not model.simulation_fits
    replications = scenario.replications(
        orders, FORECAST_VISITS, FEWEST_ROUGH_REPLICATIONS if rough else FEWEST_REPLICATIONS
    )
    outcomes = list(map(partial(play, orders, model=model), replications))
    finish = _finishes(orders, model, scenario, outcomes, method)
    likely_open = open_chances(orders) >= LIKELY_OPEN_CHANCE
    edges = _edges(orders.begin, Range.of([outcome.end for outcome in outcomes]).p90)
    return Forecast(
        start=orders.begin,
        finish=Range.of(finish[:, likely_open].max(axis=1, initial=orders.begin)),
        times=edges[:-1],
        machines=_machines(orders, outcomes, edges),
        late=_late_batches(orders, (finish > orders.due[: orders.real]) & likely_open),
        products=product_forecasts(orders, finish),
        method=method,
        wait_s=float(np.mean([outcome.wait_s / max(outcome.products, 1) for outcome in outcomes])),
        replications=len(finish) if len(outcomes) < FEWEST_REPLICATIONS else len(outcomes),
        trust=model.trust,
        notes=(*caveats(plan.take(orders.planned), model), *_notes(orders, model, method, len(outcomes))),
    )


def _notes(orders: Orders, model: Model, method: FinishMethod, replications: int) -> Iterator[str]:
    if len(orders.underway.product):
        yield finish_caveat(model, method)
    if replications < FEWEST_REPLICATIONS:
        yield f"The plant is large, so its queues come from only {replications} replications."


def _is_at_work(orders: Orders) -> bool:
    """Say whether products are under way in a plant whose past stays are known."""
    return bool(len(orders.underway.product)) and any(station.stay for station in orders.plant.stations)


def _finish_method(orders: Orders, model: Model) -> FinishMethod:
    if not _is_at_work(orders):
        return "simulation"
    if model.trust and model.trust.finish:
        return model.trust.finish.method
    return USUAL_METHOD if model.simulation_fits else "past stays"


def _finishes(
    orders: Orders, model: Model, scenario: Scenario, outcomes: list[Outcome], method: FinishMethod
) -> Floats:
    """Return draws of each product's finish. Those from a plant at work are made as they were checked."""
    simulated = np.array([outcome.finish for outcome in outcomes])
    if not _is_at_work(orders):
        return np.nan_to_num(simulated, nan=orders.begin)
    if not scenario.disruptions and method != "past stays":
        replications = replace(scenario, disruptions=True).replications(orders, FORECAST_VISITS // 2)
        simulated = np.array([simulate(orders, draws).finish()[: orders.real] for draws in replications])
    left_s = time_left(orders, simulated, scenario.seed, model.simulation_fits)[method]
    check = model.trust and model.trust.finish
    return corrected_finishes(orders, left_s, check.correction if check else Correction())


def _machines(orders: Orders, outcomes: list[Outcome], edges: Floats) -> tuple[MachineForecast, ...]:
    visited = np.flatnonzero(np.sum([outcome.visits for outcome in outcomes], axis=0)).tolist()
    machines = [
        forecast_machine(orders.plant.machines[number], number, outcomes, edges, orders.batch_names)
        for number in visited
    ]
    return tuple(sorted(machines, key=lambda one: (-one.surge_probability, -one.peak_queue.p50)))


def _late_batches(orders: Orders, late: Mask) -> dict[str, float]:
    """Return the chance of each batch that may be late, given which products (columns) are in each draw."""
    batch_late = pd.DataFrame(late.T).groupby(orders.batches.of_product[: orders.real]).any()
    chances = zip(batch_late.index, batch_late.mean(axis=1), strict=True)
    return {orders.batch_names[batch]: float(chance) for batch, chance in chances if chance}


def _edges(begin: float, end: float) -> Floats:
    """Return evenly spaced times from `begin` to just beyond `end`."""
    least_s = (end - begin) / _MOST_POINTS
    step_s = next((step_s for step_s in _STEPS_S if step_s >= least_s), np.ceil(least_s / DAY) * DAY)
    return begin + step_s * np.arange((end - begin) // step_s + 3)
