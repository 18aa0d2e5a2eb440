"""The products that are in the plant when a run begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from simulator.flow.queues import Queue
from simulator.history import History
from simulator.log import Floats, Ints, Mask, Products
from simulator.routing.progress import progress_after
from simulator.routing.routes import Routes
from simulator.routing.wip import Wip
from simulator.thresholds.plant import LEAST_OPEN_CHANCE

_RECENT = 10_000  # visits, among which each server's last is looked for


@dataclass(frozen=True)
class Underway:
    """A row for each place at which a product may be. Each replication puts it at one of them."""

    product: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # positions in the plan
    step: Sequence[str] = ()  # at which it waits or is in work: a machine, or an operation of the routes
    arrival: Floats = field(default_factory=lambda: np.empty(0))
    start: Floats = field(default_factory=lambda: np.empty(0))  # NaN while it waits
    queues: Mapping[str, Queue] = field(default_factory=dict)  # until now; one left out has been level
    chance: Floats | None = None  # None: each product has one row
    progress: Ints | None = None  # of its route, ahead of that step
    passed_over: Ints | None = None  # how many products that came later its machine has taken since
    # By machine, where only finished work is reported: since when its servers may have been on a job.
    silent_since: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def chances(self) -> Floats:
        """The chance of each row."""
        return np.ones(len(self.product)) if self.chance is None else self.chance


def underway_at(
    history: History,
    routes: Routes,
    now: float,
    known: Ints,
    wip: Wip | None = None,
    chance: Floats | None = None,
) -> tuple[Ints, Underway]:
    """Return the products in the plant, as positions in the history, and where they stand.

    `known` are the rows of visits that wait or are in work. The others are at the places of `wip`.
    """
    visits = history.visits
    if wip is None or chance is None:
        wip = Wip.empty()
        chance = np.empty(0)
    known = known[np.unique(visits.product[known], return_index=True)[1]]
    elsewhere = np.isin(visits.product[wip.row], visits.product[known])
    row = np.r_[known, wip.row]
    step = np.r_[routes.steps_of(visits[known], history.pools.names), wip.step]
    chance = np.r_[np.ones(len(known)), chance * ~elsewhere] * (step >= 0)
    open_chance = np.bincount(visits.product[row], chance)[visits.product[row]]
    kept = (chance > 0) & (open_chance >= LEAST_OPEN_CHANCE)
    row = row[kept]
    step = step[kept]
    moved_on = np.r_[np.zeros(len(known), bool), ~wip.stays][kept]
    arrival = np.where(moved_on, np.r_[visits.arrival[known], wip.since][kept], visits.arrival[row])
    chosen, product = np.unique(visits.product[row], return_inverse=True)
    return chosen, Underway(
        product=product,
        step=[routes.steps[one] for one in step.tolist()],
        arrival=arrival,
        start=np.where(moved_on | (visits.start[row] > now), np.nan, visits.start[row]),
        chance=chance[kept],
        progress=_progress_ahead(history, routes, row, moved_on),
        passed_over=_passed_over(history, routes, step, arrival, now),
    )


def silent_since(history: History, machines: Sequence[str], now: float) -> dict[str, Floats]:
    """Return the last ends of some machines by `now`, one for each of their servers."""
    silent = {}
    for pool in (history.machines[name] for name in machines if name in history.machines):
        ended = np.flatnonzero(pool.visits.end <= now)[-_RECENT:]
        end = pool.visits.end[ended]
        member = pool.workload.member[ended]
        own = (np.sort(end[member == at])[-count:] for at, count in enumerate(pool.workload.member_servers))
        silent[pool.name] = np.sort(np.concatenate([np.empty(0), *own]))
    return silent


def as_planned(history: History, chosen: Ints) -> Products:
    """Return some products of a history as a plan holds them, with their batches and quantities."""
    products = history.products.take(chosen)
    quantity = np.ones(len(history.products))
    if history.counts_pieces:
        quantity[history.visits.product] = history.visits.weight
    batch = products.batch
    if batch is None:  # each is called after its first product
        batches = history.batches
        batch = pd.Categorical(history.products.ids[batches.first[batches.of_product[chosen]]].tolist())
    return replace(products, batch=batch, quantity=quantity[chosen])


def _passed_over(history: History, routes: Routes, step: Ints, arrival: Floats, now: float) -> Ints:
    """Return how many products that came later than each of these its machine has finished by `now`."""
    passed = np.zeros(len(step), np.int64)
    machine = routes.machine_of[step]
    for number in np.unique(machine):
        if pool := history.machines.get(routes.machines[number]):
            here = machine == number
            visits = pool.visits
            since = slice(np.searchsorted(visits.start, arrival[here].min()), None)
            taken = np.sort(visits.arrival[since][(visits.end[since] <= now) & ~visits.first[since]])
            passed[here] = len(taken) - np.searchsorted(taken, arrival[here], "right")
    return passed


def _progress_ahead(history: History, routes: Routes, row: Ints, moved_on: Mask) -> Ints:
    """Return the progress ahead of each product's step: after its visit if it has moved on, else before."""
    progress = progress_after(history, row, routes.machines)
    machine = routes.machine_of[routes.steps_of(history.visits[row], history.pools.names)]
    progress[moved_on, -1] = machine[moved_on]
    progress[~moved_on, machine[~moved_on]] -= 1
    return progress
