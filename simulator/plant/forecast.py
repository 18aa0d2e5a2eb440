"""What a plan will do to the queues, from seeded replications of the plant model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from simulator.log import Floats, Products
from simulator.model import Model
from simulator.model.validation import Validation
from simulator.plant.orders import Orders
from simulator.plant.scenario import Outcome, Scenario, caveats, play
from simulator.units import DAY, HOUR, MINUTE

_VISITS = 300_000  # simulated in all, which sets the number of replications
_POINTS = 200
_STEPS_S = (*(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 4, 8, 12)))
_BEHIND_SHARE = 0.2  # of the time that the worst batch loses
_MOST_BEHIND = 5


class Range(NamedTuple):
    """Eight in ten replications lie between `p10` and `p90`."""

    p10: float
    p50: float
    p90: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        return cls(*np.quantile(np.asarray(values, float), [0.1, 0.5, 0.9], method="nearest").tolist())


@dataclass(frozen=True)
class MachineForecast:
    machine: str
    peak_queue: Range
    surge_probability: float  # that at least one surge starts
    surge_at: Range | None  # the start of the first, in the replications that have one
    batches: tuple[str, ...]  # those that lose the most time in its surges, worst first
    queue: Floats  # rows p10, p50 and p90 of the highest queue from each of the forecast's `times`


@dataclass(frozen=True)
class Forecast:
    start: float
    finish: Range
    times: Floats
    machines: tuple[MachineForecast, ...]  # those that the plan comes to, most endangered first
    late: Mapping[str, float]  # the chance of missing its due time, for each batch that may
    products: int
    replications: int
    trust: Validation | None
    notes: tuple[str, ...]


def forecast(plan: Products, model: Model, scenario: Scenario | None = None) -> Forecast:
    """Simulate the plan in its order until the plant is empty. The same arguments give the same result."""
    scenario = scenario or Scenario()
    orders = scenario.orders(plan, model)
    replications = scenario.replications(orders, _VISITS)
    outcomes = [play(orders, draws, model) for draws in replications]
    finish = Range.of([np.fmax.reduce(outcome.finish, initial=orders.begin) for outcome in outcomes])
    edges = _edges(orders.begin, finish.p90)
    names = orders.batches.names(plan)
    visited = np.unique(np.concatenate([outcome.trace.machine for outcome in outcomes]))
    machines = [_at_machine(int(number), orders, outcomes, edges, names, model) for number in visited]
    machines.sort(key=lambda one: (-one.surge_probability, -one.peak_queue.p50))
    late = np.mean([outcome.late_s > 0 for outcome in outcomes], axis=0)
    return Forecast(
        start=orders.begin,
        finish=finish,
        times=edges[:-1],
        machines=tuple(machines),
        late={names[batch]: float(late[batch]) for batch in np.flatnonzero(late)},
        products=len(plan),
        replications=len(outcomes),
        trust=model.trust,
        notes=caveats(plan, model),
    )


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
    lost_s = np.sum([_lost_in_surges(number, orders, outcome, window_s) for outcome in outcomes], axis=0)
    worst = np.argsort(-lost_s, kind="stable")[:_MOST_BEHIND]
    return MachineForecast(
        machine=name,
        peak_queue=Range.of([queue.peak for queue in queues]),
        surge_probability=len(firsts) / len(outcomes),
        surge_at=Range.of(firsts) if firsts else None,
        batches=tuple(names[batch] for batch in worst if lost_s[batch] > _BEHIND_SHARE * lost_s.max()),
        queue=np.quantile(
            [queue.peaks(edges) for queue in queues], [0.1, 0.5, 0.9], axis=0, method="nearest"
        ),
    )


def _lost_in_surges(number: int, orders: Orders, outcome: Outcome, window_s: int) -> Floats:
    """Return the time that each batch loses at the machine from a window before each surge to its end."""
    trace = outcome.trace
    slowed = np.flatnonzero((trace.machine == number) & (trace.lost_s > 0))
    during = np.zeros(len(slowed), bool)
    for surge in outcome.surges[number]:
        during |= (trace.end[slowed] > surge.start - window_s) & (trace.start[slowed] < (surge.end or np.inf))
    batch = orders.batches.of_product[trace.product[slowed]]
    return np.bincount(batch, trace.lost_s[slowed] * during, len(orders.batches)).astype(float)
