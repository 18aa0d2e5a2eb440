"""Everything random in one replication, drawn ahead so that two orders can meet the same draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.flow.journeys import grouped
from simulator.log import Floats, Ints
from simulator.model.plant import Pace, draw
from simulator.plant.orders import Orders

_MOST_STEPS = 200  # ends a route that goes round for ever


@dataclass(frozen=True)
class Draws:
    """A row a visit, product by product and in the order of each one's route."""

    product: Ints
    machine: Ints
    work_s: Floats
    slowed_s: Floats  # the part of `work_s` that is due to slowdowns
    setup_s: Floats  # paid only if the batch changes
    pause_s: Floats  # handling and breakdowns
    transport_s: Floats
    release: Floats  # for each place in the order of release


def draw_times(orders: Orders, seed: int | tuple[int, ...], disruptions: bool = False) -> Draws:
    """`disruptions` adds breakdowns, rushes and batches that are slow for no known reason."""
    routing, releasing, *streams = np.random.default_rng(seed).spawn(2 + len(orders.plant.machines))
    product, machine = _routes(orders, routing)
    times = np.zeros((5, len(product)))
    order, bounds = grouped(machine, len(streams))
    for number in np.flatnonzero(np.diff(bounds)):
        here = order[bounds[number] : bounds[number + 1]]
        times[:, here] = _times(orders, int(number), product[here], streams[number], disruptions)
    if not orders.plant.timing.sees_first_queue:  # a release is then a start, with its pauses behind it
        times[2:, np.diff(product, prepend=-1).astype(bool) & np.isin(product, orders.planned)] = 0
    work_s, slowed_s, setup_s, pause_s, transport_s = times
    gaps = draw_gaps(
        orders.plant.timing.pace, orders.batches.of_product[orders.planned], releasing, disruptions
    )
    return Draws(product, machine, work_s, slowed_s, setup_s, pause_s, transport_s, releases(orders, gaps))


def draw_gaps(pace: Pace, batch: Ints, rng: np.random.Generator, disruptions: bool) -> Floats:
    """Return the time from each release to the one before."""
    opens = np.diff(batch, prepend=-1) != 0
    gaps = np.where(opens, draw(pace.batch_gap_s, rng, len(batch)), draw(pace.gap_s, rng, len(batch)))
    if disruptions:
        stretch = (np.arange(len(batch)) + rng.integers(pace.stretch)) // pace.stretch
        gaps *= pace.rushes.draw(rng, len(batch) // pace.stretch + 2, otherwise=1)[stretch]
    return gaps


def releases(orders: Orders, gaps: Floats) -> Floats:
    """Keep the planned times. A product without one follows the product before it at the plant's pace."""
    paced = np.cumsum(gaps) - gaps[:1].sum()
    return np.asarray(paced + pd.Series(orders.planned_release - paced).ffill().fillna(0))


def _routes(orders: Orders, rng: np.random.Generator) -> tuple[Ints, Ints]:
    outside = len(orders.plant.machines)
    known = orders.standing_at >= 0
    product, at = orders.planned, np.full(len(orders.planned), outside)
    at = np.r_[_next_machines(orders, product, at, rng), orders.standing_at[known]]
    product = np.r_[product, orders.underway.product[known]]
    steps = []
    for _ in range(_MOST_STEPS):
        product, at = product[at < outside], at[at < outside]
        steps.append((product, at))
        if not len(product):
            break
        at = _next_machines(orders, product, at, rng)
    product, at = (np.concatenate(column).astype(np.int32) for column in zip(*steps, strict=True))
    order = np.argsort(product, kind="stable")
    return product[order], at[order]


def _next_machines(orders: Orders, product: Ints, at: Ints, rng: np.random.Generator) -> Ints:
    if orders.plant.routes.together:
        dice = rng.random(len(orders.batches))[orders.batches.of_product[product]]
    else:
        dice = rng.random(len(product))
    following = np.empty(len(product), np.int64)
    for machine in np.unique(at):
        (taken, shares), here = orders.forks[machine], at == machine
        following[here] = (shares[:, :-1].cumsum(axis=1)[taken[product[here]]] <= dice[here, None]).sum(
            axis=1
        )
    return following


def _times(
    orders: Orders, machine: int, product: Ints, rng: np.random.Generator, disruptions: bool
) -> Floats:
    station = orders.plant.timing.stations[orders.plant.machines[machine]]
    count, batches, batch = len(product), len(orders.batches), orders.batches.of_product[product]
    usual_s = draw(station.work_s, rng, batches)[batch] * draw(station.variation, rng, count)
    cost = orders.costs[machine]
    usual_s *= cost.units[product]
    slowed_s = usual_s * (cost.factor[product] - 1)
    setup_s, pause_s, transport_s = (
        draw(spread, rng, count) for spread in (station.setup_s, station.handling_s, station.transport_s)
    )
    if disruptions:
        usual_s *= station.odd_batches.draw(rng, batches, otherwise=1)[batch]
        pause_s += station.breakdowns.draw(rng, count, otherwise=0)
    return np.array([usual_s + slowed_s, slowed_s, setup_s, pause_s, transport_s])
