"""The routes and the releases of one replication."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints
from simulator.model.plant import Pace, draw
from simulator.plant.orders import Orders
from simulator.routing.progress import no_progress
from simulator.thresholds.plant import OPEN_CHANCE_SLACK


@dataclass(frozen=True)
class DrawnRoutes:
    """Each product's route as a list of steps: a row a visit, product by product."""

    product: Ints
    step: Ints
    machine: Ints
    source: Ints  # the machine before; the number of machines for none
    standing: Ints  # for each product under way, the row of `Underway` at which it stands


def draw_routes(
    orders: Orders, released: Ints, rng: np.random.Generator, all_open: bool = False
) -> DrawnRoutes:
    """Put each product under way at one of its places, and send those and the `released` on their way.

    One that may be done already is left out by that chance, unless `all_open`.
    """
    underway = orders.underway
    routes = orders.plant.routes
    standing = _draw_places(orders, rng, all_open)
    product = np.r_[underway.product[standing], released]
    step = np.r_[orders.standing_at[standing], np.full(len(released), orders.walker.outside)]
    progress = no_progress(len(product), len(routes.machines))
    if underway.progress is not None:
        progress[: len(standing)] = underway.progress[standing]
    order = np.argsort(product, kind="stable")
    product = product[order].astype(np.int32)
    progress = progress[order]
    thrower = orders.batches.of_product[product] if routes.together else product
    dice = rng.integers(2**62) + thrower.astype(np.int64)
    walk, steps = orders.walker.walk(product, step[order], progress, dice)
    machine = routes.machine_of.astype(np.int32)[steps]
    source = np.roll(machine, 1)
    begins = np.flatnonzero(np.diff(walk, prepend=np.int32(-1)))
    source[begins] = progress[walk[begins], -1]
    return DrawnRoutes(product[walk], steps, machine, source, standing)


def draw_gaps(pace: Pace, batch: Ints, rng: np.random.Generator, disruptions: bool) -> Floats:
    """Return the time from each release to the one before."""
    opens = np.diff(batch, prepend=-1) != 0
    gaps = np.where(opens, draw(pace.batch_gap_s, rng, len(batch)), draw(pace.gap_s, rng, len(batch)))
    if disruptions:
        stretch = (np.arange(len(batch)) + rng.integers(pace.stretch)) // pace.stretch
        gaps *= pace.rushes.draw(rng, len(batch) // pace.stretch + 2, otherwise=1)[stretch]
    return gaps


def releases(orders: Orders, gaps: Floats) -> Floats:
    """Return the working time of each release: as planned, or else a gap after the one before."""
    paced = np.cumsum(gaps) - gaps[:1].sum()
    if np.isnan(orders.planned_release).all():
        return np.asarray(paced)
    planned = np.pad(orders.planned_release, (0, len(gaps) - len(orders.planned)), constant_values=np.nan)
    return np.asarray(paced + pd.Series(planned - paced).ffill().fillna(0))


def _draw_places(orders: Orders, rng: np.random.Generator, all_open: bool) -> Ints:
    """Return a row of `Underway` for each product that is drawn to be in the plant."""
    underway = orders.underway
    # Of several waits that race, each wins by its share of the rates.
    racing = np.lexsort((rng.exponential(size=len(underway.product)) / underway.chances, underway.product))
    racing = racing[orders.standing_at[racing] >= 0]
    winners: Ints = racing[np.diff(underway.product[racing], prepend=-1) != 0]
    open_chance = np.bincount(underway.product, underway.chances)[underway.product[winners]]
    return winners[all_open | (rng.random(len(winners)) < open_chance + OPEN_CHANCE_SLACK)]
