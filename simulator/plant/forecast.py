"""What a plan will do to the queues, from seeded replications of the plant model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simulator.log import Floats, Products
from simulator.model import Model
from simulator.model.validation import Correction, Method, Validation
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
from simulator.plant.scenario import Outcome, Scenario, caveats, play
from simulator.units import DAY, HOUR, MINUTE
from simulator.wording import counted, duration

_VISITS = 300_000  # simulated in all, which sets the number of replications
_POINTS = 200
_STEPS_S = (*(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 4, 8, 12)))
_BEHIND_SHARE = 0.2  # of the time that the worst batch loses
LIKELY_OPEN = 0.5  # the chance from which a product counts as open; a log does not say which are done
_MOST_BEHIND = 5
_LEAST_JAM = 0.1  # a batch that is behind a surge in fewer of the replications is not listed
_METHODS: dict[Method, str] = {
    "simulation": "the simulation",
    "simulation and past stays": "the simulation, mixed with how long past visits took",
    "past stays": "how long past visits took, and not from today's queues",
}


class Range(NamedTuple):
    """Eight in ten replications lie between `p10` and `p90`."""

    p10: float
    p50: float
    p90: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        return cls(*np.quantile(np.asarray(values, float), [0.1, 0.5, 0.9], method="nearest").tolist())


@dataclass(frozen=True)
class Jam:
    """A batch that loses much of the time in a surge."""

    batch: str
    probability: float
    at: Range  # the start of that surge, in the replications that have one


@dataclass(frozen=True)
class MachineForecast:
    machine: str
    peak_queue: Range
    surge_probability: float  # that at least one surge starts
    surge_at: Range | None  # the start of the first, in the replications that have one
    batches: tuple[str, ...]  # those that lose the most time in its surges, worst first
    jams: tuple[Jam, ...]  # in order of time
    queue: Floats  # rows p10, p50 and p90 of the highest queue from each of the forecast's `times`


@dataclass(frozen=True)
class Forecast:
    start: float
    finish: Range
    times: Floats
    machines: tuple[MachineForecast, ...]  # those that the plan comes to, most endangered first
    late: Mapping[str, float]  # the chance of missing its due time, for each batch that may
    products: tuple[ProductForecast, ...]  # those under way, and then the planned ones
    method: Method  # that gave their finish times
    wait_s: float  # of a product on average, within the machines' hours
    replications: int
    trust: Validation | None
    notes: tuple[str, ...]

    @property
    def planned(self) -> int:
        return sum(one.state == "planned" for one in self.products)

    @property
    def underway(self) -> float:
        """How many products are expected to be in the plant at the start."""
        return sum(one.open_probability for one in self.products) - self.planned

    @property
    def late_products(self) -> float:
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
    outcomes = [play(orders, draws, model) for draws in scenario.replications(orders, _VISITS)]
    method, finish = _finishes(orders, model, scenario, outcomes)
    likely = open_chances(orders) >= LIKELY_OPEN
    last = Range.of(finish[:, likely].max(axis=1, initial=orders.begin))
    ends = [outcome.trace.end.max(initial=orders.begin) for outcome in outcomes]
    edges = _edges(orders.begin, Range.of(ends).p90)
    names = orders.batches.names(orders.products)
    visited = np.unique(np.concatenate([outcome.trace.machine for outcome in outcomes]))
    machines = [_at_machine(int(number), orders, outcomes, edges, names, model) for number in visited]
    machines.sort(key=lambda one: (-one.surge_probability, -one.peak_queue.p50))
    products = product_forecasts(orders, finish)
    return Forecast(
        start=orders.begin,
        finish=last,
        times=edges[:-1],
        machines=tuple(machines),
        late=_late_batches(orders, finish, names),
        products=products,
        method=method,
        wait_s=float(
            np.mean([one.trace.wait_s.sum() / max(len(np.unique(one.trace.product)), 1) for one in outcomes])
        ),
        replications=len(outcomes),
        trust=model.trust,
        notes=(*caveats(plan.take(orders.planned), model), *_finish_notes(model, orders, method)),
    )


def _finishes(
    orders: Orders, model: Model, scenario: Scenario, outcomes: list[Outcome]
) -> tuple[Method, Floats]:
    """Return draws of each product's finish. Those from a plant at work are made as they were checked."""
    simulated = np.array([outcome.finish for outcome in outcomes])
    if not len(orders.underway.product) or not any(station.stay for station in orders.plant.stations):
        return "simulation", np.nan_to_num(simulated, nan=orders.begin)
    if not scenario.disruptions:
        replications = replace(scenario, disruptions=True).replications(orders, _VISITS // 2)
        simulated = np.array(
            [simulate(orders, one).finish(len(orders.products))[: orders.real] for one in replications]
        )
    check = model.trust and model.trust.finish
    fits = not model.trust or model.trust.fit != "poor"
    unchecked: Method = USUAL_METHOD if fits else "past stays"
    method, correction = (check.method, check.correction) if check else (unchecked, Correction())
    left_s = time_left(orders, simulated, scenario.seed, len(outcomes), fits)[method]
    return method, corrected_finishes(orders, left_s, correction)


def _finish_notes(model: Model, orders: Orders, method: Method) -> Iterator[str]:
    """Say what gave the finish times of a plant at work, and how it has done."""
    if not len(orders.underway.product):
        return
    tried = "Too few products were done lately to check them, so their ranges may be too narrow."
    if check := model.trust and model.trust.finish:
        tried = (
            f"Tried on {counted(check.products, 'product')} of days that it was not learnt from, that was "
            f"off by {duration(check.error_s)} on average, and {check.within:.0%} were within their range. "
            "The ranges here allow for those errors."
        )
    poor = model.trust and model.trust.fit == "poor"
    mostly = "mostly from what products at the same machine have had left, and in part " if poor else ""
    yield f"Finish times come {mostly}from {_METHODS[method]}. {tried}"


def _late_batches(orders: Orders, finish: Floats, names: list[str]) -> dict[str, float]:
    is_open = open_chances(orders) >= LIKELY_OPEN
    late = pd.DataFrame(((finish > orders.due[: orders.real]) & is_open).T)
    chances = late.groupby(orders.batches.of_product[: orders.real]).any().mean(axis=1)
    return {
        names[batch]: float(chance) for batch, chance in zip(chances.index, chances, strict=True) if chance
    }


def _edges(begin: float, end: float) -> Floats:
    least_s = (end - begin) / _POINTS
    step_s = next((step_s for step_s in _STEPS_S if step_s >= least_s), np.ceil(least_s / DAY) * DAY)
    return begin + step_s * np.arange((end - begin) // step_s + 3)


def _at_machine(
    number: int, orders: Orders, outcomes: list[Outcome], edges: Floats, names: list[str], model: Model
) -> MachineForecast:
    name = orders.plant.machines[number]
    queues = [outcome.queues[number] for outcome in outcomes]
    firsts = [outcome.surges[number][0].start for outcome in outcomes if outcome.surges[number]]
    window_s = model.machines[name].limit.window_s
    losses = [list(_lost_in_surges(number, orders, outcome, window_s)) for outcome in outcomes]
    lost_s = sum((own_s for run in losses for _, own_s in run), np.zeros(len(orders.batches)))
    worst = np.argsort(-lost_s, kind="stable")[:_MOST_BEHIND]
    return MachineForecast(
        machine=name,
        peak_queue=Range.of([queue.peak for queue in queues]),
        surge_probability=len(firsts) / len(outcomes),
        surge_at=Range.of(firsts) if firsts else None,
        batches=tuple(names[batch] for batch in worst if lost_s[batch] > _BEHIND_SHARE * lost_s.max()),
        jams=_jams(losses, names),
        queue=np.quantile(
            [queue.peaks(edges) for queue in queues], [0.1, 0.5, 0.9], axis=0, method="nearest"
        ),
    )


def _lost_in_surges(
    number: int, orders: Orders, outcome: Outcome, window_s: int
) -> Iterator[tuple[float, Floats]]:
    """Yield each surge's start, and the time that each batch loses from a window before it to its end."""
    trace = outcome.trace
    slowed = np.flatnonzero((trace.machine == number) & (trace.lost_s > 0) & (trace.product < orders.real))
    batch = orders.batches.of_product[trace.product[slowed]]
    for surge in outcome.surges[number]:
        during = (trace.end[slowed] > surge.start - window_s) & (trace.start[slowed] < (surge.end or np.inf))
        lost_s = np.bincount(batch, trace.lost_s[slowed] * during, len(orders.batches))
        yield surge.start, lost_s.astype(float)


def _jams(losses: list[list[tuple[float, Floats]]], names: list[str]) -> tuple[Jam, ...]:
    """Gather, over the replications, the first surge that each batch is behind."""
    starts: dict[int, list[float]] = {}
    for run in losses:
        first: dict[int, float] = {}
        for start, lost_s in run:
            for batch in np.flatnonzero(lost_s > _BEHIND_SHARE * lost_s.max(initial=0)).tolist():
                first.setdefault(batch, start)
        for batch, start in first.items():
            starts.setdefault(batch, []).append(start)
    jams = (Jam(names[batch], len(own) / len(losses), Range.of(own)) for batch, own in starts.items())
    return tuple(sorted((one for one in jams if one.probability >= _LEAST_JAM), key=lambda one: one.at.p50))
