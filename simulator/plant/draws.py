"""Everything random in one replication, drawn ahead so that two orders can meet the same draws."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulemine.conditions import matches
from simulator.accounts.transfers import transfer_taken
from simulator.flow.journeys import grouped
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.model.plant import draw
from simulator.plant.journeys import DrawnRoutes, draw_gaps, draw_routes, releases
from simulator.plant.orders import Orders

Seed = int | tuple[int, ...]


@dataclass(frozen=True)
class Draws:
    """A row a visit, product by product and in the order of each one's route."""

    product: Ints
    machine: Ints
    work_s: Floats
    slowed_s: Floats  # the part of `work_s` that is due to slowdowns
    expected_s: Floats  # the work as it can be known beforehand
    setup_s: Floats  # paid only if the batch changes
    pause_s: Floats  # handling and breakdowns
    transport_s: Floats
    away_s: Floats  # in clock time
    whim: Floats  # from 0 to 1: it decides whether a machine keeps to its rule
    standing: Ints  # as in `DrawnRoutes`
    order: Ints  # the products to release
    release: Floats  # for each place in that order

    def first_visits(self, products: int) -> Ints:
        """Return the row of each product's first visit, or -1 if it makes none."""
        bounds = np.searchsorted(self.product, np.arange(products + 1, dtype=self.product.dtype))
        return np.where(np.diff(bounds) > 0, bounds[:-1], -1)


_AHEAD_OF_WORK = ("setup_s", "pause_s", "transport_s", "away_s")
_DRAWN = ("work_s", "slowed_s", "expected_s", *_AHEAD_OF_WORK, "whim")


def draw_times(orders: Orders, seed: Seed, disruptions: bool = False) -> Draws:
    """Draw the routes, times and releases of one replication.

    `disruptions` adds breakdowns, rushes and batches that are slow for no known reason.
    """
    routing, releasing, *streams = np.random.default_rng(seed).spawn(2 + len(orders.plant.machines))
    order = np.r_[orders.planned, _arrivals(orders, routing)]
    routes = draw_routes(orders, order, routing)
    # The cells of one visit lie side by side, as the engine reads them together.
    columns = dict(zip(_DRAWN, np.zeros((len(routes.product), len(_DRAWN))).T, strict=True))
    by_machine, bounds = grouped(routes.machine, len(streams))
    for number in np.flatnonzero(np.diff(bounds)).tolist():
        here = by_machine[bounds[number] : bounds[number + 1]].astype(np.intp)
        for name, values in _at_machine(orders, number, routes, here, streams[number], disruptions).items():
            columns[name][here] = values
    gaps = draw_gaps(orders.plant.timing.pace, orders.batches.of_product[order], releasing, disruptions)
    release = releases(orders, gaps)
    draws = Draws(
        routes.product, routes.machine, **columns, standing=routes.standing, order=order, release=release
    )
    if not orders.plant.timing.sees_first_queue:  # a release is then a start, with its pauses behind it
        first = draws.first_visits(len(orders.products))[order]
        for name in _AHEAD_OF_WORK:
            columns[name][first[first >= 0]] = 0
    for rework in orders.plant.mended:
        kept = ~_spared(rework, orders, draws, routing)
        draws = replace(
            draws, **{name: getattr(draws, name)[kept] for name in ("product", "machine", *_DRAWN)}
        )
    return draws


def _arrivals(orders: Orders, rng: np.random.Generator) -> Ints:
    """Return some of the usual products, batch by batch in any order."""
    usual = np.arange(orders.real, len(orders.products))
    if not len(usual):
        return usual
    turn = rng.permutation(len(orders.batches))[orders.batches.of_product[usual]]
    return usual[np.argsort(turn, kind="stable")][: orders.arriving]


def _at_machine(
    orders: Orders, machine: int, routes: DrawnRoutes, here: Ints, rng: np.random.Generator, disruptions: bool
) -> dict[str, Floats]:
    """Return the drawn columns of the visits to one machine."""
    station = orders.plant.stations[machine]
    cost = orders.costs[machine]
    product = routes.product[here]
    batch = orders.batches.of_product[product]
    count = len(here)
    size = cost.units[product] * orders.step_factors[routes.step[here]]
    factor = cost.factor[product]
    usual_s = (
        draw(station.work_s, rng, len(orders.batches))[batch] * draw(station.variation, rng, count) * size
    )
    slowed_s = usual_s * (factor - 1)
    drawn = {
        "slowed_s": slowed_s,
        "expected_s": size * factor * station.mean_work_s,
        "setup_s": draw(station.setup_s, rng, count),
        "pause_s": draw(station.handling_s, rng, count),
        "transport_s": draw(station.transport_s, rng, count),
        "away_s": _away_s(orders, machine, routes.source[here], product, rng),
        "whim": rng.random(count),
    }
    if disruptions:
        usual_s *= station.odd_batches.draw(rng, len(orders.batches), otherwise=1)[batch]
        drawn["pause_s"] += station.breakdowns.draw(rng, count, otherwise=0)
    return drawn | {"work_s": usual_s + slowed_s}


def _away_s(orders: Orders, machine: int, source: Ints, product: Ints, rng: np.random.Generator) -> Floats:
    """Draw the time that some products take to come to a machine from the one before."""
    station = orders.plant.stations[machine]
    away_s = draw(station.away_s, rng, len(product)) * (source < len(orders.plant.machines))
    if station.transfers:
        taken = transfer_taken(station.transfers, source, orders.plant.machines, orders.meets, product)
        counts = np.bincount(taken + 1)[1:]
        for number in counts.nonzero()[0]:
            away_s[taken == number] = draw(station.transfers[number].clock_s, rng, counts[number])
    return away_s


def _spared(rework: Slowdown, orders: Orders, draws: Draws, rng: np.random.Generator) -> Mask:
    """Mark the loops back to a machine that its products would not make, were they like the others."""
    chance = rework.context_share * (1 - rework.usual_rework / rework.rework)
    spared = (rng.random(len(orders.products)) < chance) & matches(
        orders.products.attributes, rework.conditions
    )
    there = pd.Series(draws.machine == orders.plant.machines.index(rework.machine))
    by_product = there.groupby(draws.product)
    earlier = by_product.cumsum() - there
    return np.asarray(spared[draws.product] & (earlier >= 1) & (earlier < by_product.transform("sum")))
