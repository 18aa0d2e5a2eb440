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

LEAST_OPEN = 0.02  # a product with less chance of being in the plant is taken to be done

_RECENT = 10_000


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
    wip, chance = (Wip.empty(), np.empty(0)) if wip is None or chance is None else (wip, chance)
    known = known[np.unique(visits.product[known], return_index=True)[1]]
    free = ~np.isin(visits.product[wip.row], visits.product[known]) & (wip.step >= 0) & (chance > 0)
    wip, chance = wip[free], np.r_[np.ones(len(known)), chance[free]]
    row, moved_on = np.r_[known, wip.row], np.r_[np.zeros(len(known), bool), ~wip.stays]
    step = np.r_[routes.steps_of(visits[known], history.pools.names), wip.step]
    is_open = np.bincount(visits.product[row], chance * (step >= 0))[visits.product[row]] >= LEAST_OPEN
    since = np.r_[visits.arrival[known], wip.since]
    row, moved_on, step, chance, since = (
        one[is_open & (step >= 0)] for one in (row, moved_on, step, chance, since)
    )
    chosen, product = np.unique(visits.product[row], return_inverse=True)
    arrival = np.where(moved_on, since, visits.arrival[row])
    return chosen, Underway(
        product=product,
        step=[routes.steps[one] for one in step.tolist()],
        arrival=arrival,
        start=np.where(moved_on | (visits.start[row] > now), np.nan, visits.start[row]),
        chance=chance,
        progress=_progress_ahead(history, routes, row, moved_on),
        passed_over=_passed_over(history, routes, step, arrival, now),
    )


def silent_since(history: History, machines: Sequence[str], now: float) -> dict[str, Floats]:
    """Return the last ends of some machines by `now`, one for each of their servers."""
    silent = {}
    for pool in (history.machines[name] for name in machines if name in history.machines):
        ended = np.flatnonzero(pool.visits.end <= now)[-_RECENT:]
        end, member = pool.visits.end[ended], pool.workload.member[ended]
        own = (np.sort(end[member == at])[-count:] for at, count in enumerate(pool.workload.member_servers))
        silent[pool.name] = np.sort(np.concatenate([np.empty(0), *own]))
    return silent


def as_planned(history: History, chosen: Ints) -> Products:
    """Return some products of a history as a plan holds them, with their batches and quantities."""
    quantity = np.full(len(history.products), np.nan)
    quantity[history.visits.product] = history.visits.weight
    products = history.products.take(chosen)
    names = history.batches.names(history.products) if products.batch is None else None
    batch = (
        products.batch
        if names is None
        else pd.Categorical([names[one] for one in history.batches.of_product[chosen]])
    )
    return replace(products, batch=batch, quantity=quantity[chosen])


def _passed_over(history: History, routes: Routes, step: Ints, arrival: Floats, now: float) -> Ints:
    passed, machine = np.zeros(len(step), np.int64), routes.machine_of[step]
    for number in np.unique(machine):
        if pool := history.machines.get(routes.machines[number]):
            taken = np.sort(pool.visits.arrival[(pool.visits.end <= now) & ~pool.visits.first])
            passed[machine == number] = len(taken) - np.searchsorted(
                taken, arrival[machine == number], "right"
            )
    return passed


def _progress_ahead(history: History, routes: Routes, row: Ints, moved_on: Mask) -> Ints:
    progress = progress_after(history, row, routes.machines)
    machine = routes.machine_of[routes.steps_of(history.visits[row], history.pools.names)]
    progress[moved_on, -1] = machine[moved_on]
    progress[~moved_on, machine[~moved_on]] -= 1
    return progress
