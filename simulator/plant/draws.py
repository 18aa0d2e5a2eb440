"""Everything random in one replication, drawn ahead so that two orders can meet the same draws."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulemine.conditions import matches
from simulator.accounts.transfers import transfer_taken
from simulator.flow.journeys import grouped
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.model.plant import Pace, draw
from simulator.plant.orders import Orders
from simulator.routing.progress import no_progress

Seed = int | tuple[int, ...]


@dataclass(frozen=True)
class Journeys:
    """Each product's route as a list of steps: a row a visit, product by product."""

    product: Ints
    step: Ints
    source: Ints  # the machine before; the number of machines for none
    standing: Ints  # for each product under way, the row of `Underway` at which it stands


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
    away_s: Floats  # in clock time
    whim: Floats  # from 0 to 1: it decides whether a machine keeps to its rule
    expected_s: Floats  # the work as it can be known beforehand
    standing: Ints  # as in `Journeys`
    order: Ints  # the products to release
    release: Floats  # for each place in that order


_TIMES = ("work_s", "slowed_s", "setup_s", "pause_s", "transport_s", "away_s", "whim", "expected_s")


def draw_times(orders: Orders, seed: Seed, disruptions: bool = False) -> Draws:
    """`disruptions` adds breakdowns, rushes and batches that are slow for no known reason."""
    routing, releasing, *streams = np.random.default_rng(seed).spawn(2 + len(orders.plant.machines))
    order = np.r_[orders.planned, _arrivals(orders, routing)]
    journeys = draw_journeys(orders, order, routing)
    product, machine = journeys.product, orders.plant.routes.machine_of[journeys.step].astype(np.int32)
    times = np.zeros((len(_TIMES), len(product)))
    by_machine, bounds = grouped(machine, len(streams))
    for number in np.flatnonzero(np.diff(bounds)):
        here = by_machine[bounds[number] : bounds[number + 1]]
        times[:, here] = _times(orders, int(number), journeys, here, streams[number], disruptions)
    if not orders.plant.timing.sees_first_queue:  # a release is then a start, with its pauses behind it
        times[2:6, np.diff(product, prepend=-1).astype(bool) & np.isin(product, order)] = 0
    gaps = draw_gaps(orders.plant.timing.pace, orders.batches.of_product[order], releasing, disruptions)
    columns = dict(zip(_TIMES, times, strict=True))
    draws = Draws(
        product, machine, **columns, standing=journeys.standing, order=order, release=releases(orders, gaps)
    )
    for rework in orders.plant.mended:
        kept = ~_redone(rework, orders, draws, routing)
        draws = replace(
            draws, **{name: getattr(draws, name)[kept] for name in ("product", "machine", *_TIMES)}
        )
    return draws


def draw_journeys(
    orders: Orders, released: Ints, rng: np.random.Generator, all_open: bool = False
) -> Journeys:
    """Put each product under way at one of its places, and send those and the `released` on their way.

    One that may be done already is left out by that chance, unless `all_open`.
    """
    underway, routes = orders.underway, orders.plant.routes
    # Of several waits that race, each wins by its share of the rates.
    racing = np.lexsort((rng.exponential(size=len(underway.product)) / underway.chances, underway.product))
    racing = racing[orders.standing_at[racing] >= 0]
    standing = racing[np.diff(underway.product[racing], prepend=-1) != 0]
    is_open = np.bincount(underway.product, underway.chances)[underway.product[standing]]
    standing = standing[all_open | (rng.random(len(standing)) < is_open + 0.01)]
    product = np.r_[underway.product[standing], released]
    step = np.r_[orders.standing_at[standing], np.full(len(released), orders.walker.outside)]
    progress = no_progress(len(product), len(routes.machines))
    if underway.progress is not None:
        progress[: len(standing)] = underway.progress[standing]
    in_order = np.argsort(product, kind="stable")
    product, step, progress = product[in_order], step[in_order], progress[in_order]
    dice = rng.integers(2**62) + (orders.batches.of_product[product] if routes.together else product).astype(
        np.int64
    )
    place, steps = orders.walker.walk(product, step, progress, dice)
    source = np.where(
        np.diff(place, prepend=-1) != 0, progress[place, -1], np.roll(routes.machine_of[steps], 1)
    )
    return Journeys(product[place].astype(np.int32), steps, source, standing)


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
    planned = np.pad(orders.planned_release, (0, len(gaps) - len(orders.planned)), constant_values=np.nan)
    if np.isnan(planned).all():
        return np.asarray(paced)
    return np.asarray(paced + pd.Series(planned - paced).ffill().fillna(0))


def _arrivals(orders: Orders, rng: np.random.Generator) -> Ints:
    """Return some of the usual products, batch by batch in any order."""
    usual = np.arange(orders.real, len(orders.products))
    if not len(usual):
        return usual
    turn = rng.permutation(len(orders.batches))[orders.batches.of_product[usual]]
    return usual[np.argsort(turn, kind="stable")][: orders.arriving]


def _times(
    orders: Orders, machine: int, journeys: Journeys, here: Ints, rng: np.random.Generator, disruptions: bool
) -> Floats:
    station, product = orders.plant.stations[machine], journeys.product[here]
    count, batches, batch = len(product), len(orders.batches), orders.batches.of_product[product]
    usual_s = draw(station.work_s, rng, batches)[batch] * draw(station.variation, rng, count)
    cost = orders.costs[machine]
    scale = cost.units[product] * orders.step_factors[journeys.step[here]]
    usual_s *= scale
    slowed_s = usual_s * (cost.factor[product] - 1)
    setup_s, pause_s, transport_s, away_s = (
        draw(spread, rng, count)
        for spread in (station.setup_s, station.handling_s, station.transport_s, station.away_s)
    )
    away_s *= journeys.source[here] < len(orders.plant.machines)
    taken = transfer_taken(
        station.transfers, journeys.source[here], orders.plant.machines, orders.meets, product
    )
    for number, transfer in enumerate(station.transfers):
        away_s[taken == number] = draw(transfer.clock_s, rng, int(np.count_nonzero(taken == number)))
    whim = rng.random(count)
    if disruptions:
        usual_s *= station.odd_batches.draw(rng, batches, otherwise=1)[batch]
        pause_s += station.breakdowns.draw(rng, count, otherwise=0)
    return np.array(
        [
            usual_s + slowed_s,
            slowed_s,
            setup_s,
            pause_s,
            transport_s,
            away_s,
            whim,
            scale * cost.factor[product] * station.mean_work_s,
        ]
    )


def _redone(rework: Slowdown, orders: Orders, draws: Draws, rng: np.random.Generator) -> Mask:
    """Mark the loops back to a machine that its products would not make, were they like the others."""
    spared = rng.random(len(orders.products)) < rework.context_share * (
        1 - rework.usual_rework / rework.rework
    )
    spared &= matches(orders.products.attributes, rework.conditions)
    there = pd.Series(draws.machine == orders.plant.machines.index(rework.machine)).groupby(draws.product)
    earlier, in_all = there.cumsum() - there.obj, there.transform("sum")
    return np.asarray(spared[draws.product] & (earlier >= 1) & (earlier < in_all))
